package faults

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// upstream is the API server. The operator's own token is passed on to it.
type upstream struct {
	url       *url.URL
	transport http.RoundTripper
}

func (u upstream) send(ctx context.Context, r request) (*http.Response, error) {
	target := *r.URL
	target.Scheme, target.Host = u.url.Scheme, u.url.Host
	out, err := http.NewRequestWithContext(ctx, r.Method, target.String(), bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	out.Header = r.Header.Clone()
	out.Header.Del("Accept-Encoding") // Replies are read here.
	return u.transport.RoundTrip(out)
}

// proxy stands between one run of the operator and the API server.
type proxy struct {
	*supervisor
	traffic
	watches watches
	started time.Time
	// doomed asks for SIGKILL, and dead is closed once the process has gone.
	doomed chan struct{}
	doom   sync.Once
	dead   chan struct{}
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, raw *http.Request) {
	body, err := io.ReadAll(raw.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r := request{Request: raw, body: body}
	if r.isReview() {
		p.relayReview(w, r)
		return
	}
	if !r.isEvent() && !r.isOnWholeFleet() {
		r.cluster = p.fleet.named(raw.URL.Path + string(body))
	}
	p.tally.requests.Add(1)
	p.begin(r)
	if !r.isOnArgoCDSecret() {
		p.fleet.report(checkNoSecret(r.String(), string(body)))
	}

	injected := p.injector.before(r)
	p.record(r, injected)
	switch {
	case injected == killBeforeRequest:
		p.kill(injected)
	case injected == serverError && r.isWrite():
		refuse(w, http.StatusInternalServerError, metav1.StatusReasonInternalError)
	case injected == serverError:
		refuse(w, http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable)
	case injected == throttled:
		// With this header the client retries by itself; without, the operator has to.
		if p.tally.faults.of(throttled)%2 == 0 {
			w.Header().Set("Retry-After", "0")
		}
		refuse(w, http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests)
	case r.isWatch():
		p.relayWatch(w, r)
	default:
		p.relay(w, r)
	}
}

// relayReview fails a few of the reviews that each start begins with. They use up no planned kill,
// or those would all fall before the operator has done anything.
func (p *proxy) relayReview(w http.ResponseWriter, r request) {
	switch p.injector.beforeReview() {
	case serverError:
		refuse(w, http.StatusInternalServerError, metav1.StatusReasonInternalError)
	case throttled:
		refuse(w, http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests)
	case replyLost:
		panic(http.ErrAbortHandler)
	default:
		p.relay(w, r)
	}
}

func (i *injector) beforeReview() fault {
	i.mu.Lock()
	defer i.mu.Unlock()
	if !i.on {
		return none
	}
	return i.roll(100, serverError, throttled, replyLost)
}

func (p *proxy) relay(w http.ResponseWriter, r request) {
	// A write is seen through even if the operator dies, so that the ledger has its result.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), waitTimeout)
	defer cancel()
	made := p.beginEntry(ctx, r)
	response, err := p.upstream.send(ctx, r)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	if r.isWrite() && r.cluster != nil {
		r.cluster.history.note("operator", "%s: %d %s", r, response.StatusCode, r.readiness())
	}

	injected := none
	if r.isWrite() && !r.isEvent() && response.StatusCode < http.StatusMultipleChoices {
		made.ended = time.Now()
		p.enter(r, reply, made)
		injected = p.injector.afterWrite(made.ofUpdate)
	}
	p.record(r, injected)
	switch injected {
	case killAfterWrite:
		p.kill(injected)
	case replyLost:
		panic(http.ErrAbortHandler)
	case replyTimedOut:
		refuse(w, http.StatusGatewayTimeout, metav1.StatusReasonTimeout)
	default:
		maps.Copy(w.Header(), response.Header)
		w.WriteHeader(response.StatusCode)
		_, _ = w.Write(reply) // It fails only if the operator is gone.
	}
}

// beginEntry notes what the operator could have known before a write to a Secret.
func (p *proxy) beginEntry(ctx context.Context, r request) entry {
	e := entry{byOperator: true, span: span{began: time.Now()}, operatorStarted: p.started}
	if !r.isWrite() || !r.isOnArgoCDSecret() || r.cluster.group == declarations {
		return e
	}
	e.fc = &v1alpha1.FleetCluster{}
	if err := p.hub.Get(ctx, r.cluster.key, e.fc); err != nil {
		e.fc = nil
		p.fleet.report(client.IgnoreNotFound(err))
	}
	r.cluster.mu.Lock()
	defer r.cluster.mu.Unlock()
	e.applications, e.wait = r.cluster.applicationSets(), r.cluster.wait
	sent, _ := decode(r.body).(*corev1.Secret)
	e.ofUpdate = write{before: r.cluster.watched, after: sent}.isUpdate()
	return e
}

func (p *proxy) enter(r request, reply []byte, e entry) {
	if !r.isOnArgoCDSecret() {
		if r.Method == http.MethodDelete && r.cluster != nil {
			p.fleet.report(r.cluster.checkSetDeletion(e.span))
		} else if r.cluster != nil && r.isOnStatus() {
			p.fleet.report(r.cluster.noteStored(reply))
		}
		return
	}
	if change, made := r.changeMade(reply); made {
		p.ledger.enter(change, e)
		p.tally.secretWrites.Add(1)
	} else {
		p.fleet.report(r.cluster.violates(idleWrite, "%s stored what was there", r))
	}
}

func (p *proxy) record(r request, injected fault) {
	if injected == none {
		return
	}
	if injected != killBeforeRequest && injected != killAfterWrite {
		p.tally.faults.add(injected)
	}
	if r.cluster != nil {
		r.cluster.history.note("proxy", "%s: %s", r, injected)
		p.failed(r.cluster)
	}
}

// kill holds the request until the operator is dead. Two requests may ask at once, for what is one kill.
func (p *proxy) kill(kind fault) {
	p.doom.Do(func() {
		p.tally.faults.add(kind)
		close(p.doomed)
	})
	<-p.dead
}
