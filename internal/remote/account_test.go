package remote_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/remote"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// cluster is a real API server with 300 namespaces.
type cluster struct {
	*testenv.ControlPlane
	namespaces []string
}

func TestAccounts(t *testing.T) {
	g := NewWithT(t)
	plane, err := testenv.Start(t.Context(), testenv.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(plane.Stop()).To(Succeed()) })
	c := cluster{ControlPlane: plane}
	var creations errgroup.Group
	creations.SetLimit(8)
	for i := range 300 {
		name := fmt.Sprintf("team-%03d", i)
		c.namespaces = append(c.namespaces, name)
		creations.Go(func() error { return plane.CreateNamespace(t.Context(), name) })
	}
	g.Expect(creations.Wait()).To(Succeed())

	t.Run("attempts that are cut short add up", c.testProgress)
	t.Run("requests overlap, within a bound", c.testParallelism)
	t.Run("one namespace's failure is its own", c.testFailure)
	t.Run("each write is logged", c.testLog)
}

// behind returns an administrator's connection through a proxy that hands each request to handle.
func (c cluster) behind(t *testing.T, handle func(w http.ResponseWriter, r *http.Request, apiServer http.Handler)) connection.Connection {
	g := NewWithT(t)
	server, err := url.Parse(c.Server)
	g.Expect(err).NotTo(HaveOccurred())
	proxy := httputil.NewSingleHostReverseProxy(server)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.Transport, err = rest.TransportFor(c.Config)
	g.Expect(err).NotTo(HaveOccurred())
	target, _ := serve(t, func(w http.ResponseWriter, r *http.Request) { handle(w, r, proxy) })
	return target.Connection
}

func forward(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
	apiServer.ServeHTTP(w, r)
}

func accountNamed(name string, grants ...string) check.Account {
	return check.Account{Namespace: "default", Name: name, Owner: "fleet/prod", Grants: grants, TokenLifetime: time.Hour}
}

// expectGrants checks where the account has a Role and a RoleBinding.
func (c cluster) expectGrants(t *testing.T, account check.Account, namespaces []string) {
	t.Helper()
	g := NewWithT(t)
	for _, kind := range []string{"roles", "rolebindings"} {
		found, err := c.Kubectl(t.Context(), "get", kind, "--all-namespaces", "--output=jsonpath={.items[*].metadata.namespace}",
			"--field-selector=metadata.name=fleetcluster:default:"+account.Name)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(found).To(Equal(strings.Join(namespaces, " ")), kind)
	}
}

func (c cluster) testProgress(t *testing.T) {
	g := NewWithT(t)
	// A budget of requests stands for the deadline. It is too small to read every namespace once.
	var budget atomic.Int32
	source := c.behind(t, func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if budget.Add(-1) < 0 {
			panic(http.ErrAbortHandler)
		}
		apiServer.ServeHTTP(w, r)
	})
	account := accountNamed("progress")
	for _, account.Grants = range [][]string{c.namespaces, c.namespaces[:1]} {
		provision := func() (string, error) {
			budget.Store(250)
			return dialer.Provision(t.Context(), source, account, "", time.Now())
		}
		// Each direction takes about 600 writes.
		for range 2 {
			g.Expect(provision()).Error().To(MatchError(remote.IsUnreachable, "IsUnreachable"))
		}
		g.Expect(provision()).To(Satisfy(account.Issued))
		c.expectGrants(t, account, account.Grants)
	}
}

func (c cluster) testParallelism(t *testing.T) {
	const least, most = 4, 16
	g := NewWithT(t)
	var mu sync.Mutex
	var inFlight, peak int
	var overlapped context.Context
	var release context.CancelFunc
	source := c.behind(t, func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		switch {
		case strings.HasPrefix(r.URL.Path, "/apis/rbac.authorization.k8s.io/v1/role"):
			w.WriteHeader(http.StatusForbidden) // as for a source without cluster-wide permissions
			return
		case strings.Contains(r.URL.Path, "/namespaces/team-"):
			mu.Lock()
			inFlight++
			if peak = max(peak, inFlight); peak >= least {
				release()
			}
			released := overlapped.Done()
			mu.Unlock()
			// Requests made one at a time would wait here until they time out.
			select {
			case <-released:
			case <-r.Context().Done():
			}
			w = beforeReply{w, sync.OnceFunc(func() {
				mu.Lock()
				defer mu.Unlock()
				inFlight--
			})}
		}
		apiServer.ServeHTTP(w, r)
	})
	expectOverlap := func(call func()) {
		mu.Lock()
		peak = 0
		overlapped, release = context.WithCancel(t.Context())
		mu.Unlock()
		call()
		mu.Lock()
		defer mu.Unlock()
		g.Expect(peak).To(And(BeNumerically(">=", least), BeNumerically("<=", most)))
	}

	account := accountNamed("parallel", c.namespaces...)
	expectOverlap(func() {
		g.Expect(dialer.Provision(t.Context(), source, account, "", time.Now())).To(Satisfy(account.Issued))
	})
	c.expectGrants(t, account, c.namespaces)
	expectOverlap(func() {
		g.Expect(dialer.Probe(t.Context(), connection.Target{Connection: source, Namespaces: c.namespaces}).Reason).To(Equal(v1alpha1.ReasonAuthenticated))
	})
	expectOverlap(func() { g.Expect(dialer.Remove(t.Context(), source, account)).To(Succeed()) })
	c.expectGrants(t, account, nil)
}

// beforeReply calls notify before the client can see the reply, and so before it can send its next request.
type beforeReply struct {
	http.ResponseWriter
	notify func()
}

func (w beforeReply) WriteHeader(status int) {
	w.notify()
	w.ResponseWriter.WriteHeader(status)
}

func (c cluster) testFailure(t *testing.T) {
	g := NewWithT(t)
	source, namespaces := c.behind(t, forward), c.namespaces[:30]
	account := accountNamed("failure", slices.Concat([]string{"absent-b", "absent-a"}, namespaces)...)
	token, err := dialer.Provision(t.Context(), source, account, "", time.Now())
	g.Expect(err).To(MatchError(HaveSuffix("the cluster has no namespace absent-a; create it")))
	g.Expect(token).To(Satisfy(account.Issued))
	c.expectGrants(t, account, namespaces)

	// A listed Role is checked for its owner, as one that is read by name is.
	_, err = c.Kubectl(t.Context(), "annotate", "--namespace=team-007", "role/fleetcluster:default:failure", v1alpha1.OwnerAnnotation+"-")
	g.Expect(err).NotTo(HaveOccurred())
	account.Grants = namespaces
	_, err = dialer.Provision(t.Context(), source, account, token, time.Now())
	g.Expect(err).To(MatchError(HavePrefix("Role team-007/fleetcluster:default:failure exists")))
	g.Expect(dialer.Remove(t.Context(), source, account)).To(Succeed())
	g.Expect(c.Clientset.RbacV1().Roles("team-007").Get(t.Context(), "fleetcluster:default:failure", metav1.GetOptions{})).Error().NotTo(HaveOccurred())
}

func (c cluster) testLog(t *testing.T) {
	g := NewWithT(t)
	var lines []string
	ctx := logr.NewContext(t.Context(), funcr.New(func(_, line string) { lines = append(lines, line) }, funcr.Options{Verbosity: 10}))
	wrote := func(verb, object, reason string) string {
		return fmt.Sprintf(`"level"=0 "msg"="Wrote to the fleet cluster" "verb"=%q "object"=%q "reason"=%q`, verb, object, reason)
	}
	// The lines are compared whole, so none can hold a credential.
	expectLog := func(want ...string) {
		t.Helper()
		g.Expect(lines).To(HaveExactElements(want))
		lines = nil
	}
	const (
		serviceAccount, name      = "ServiceAccount default/log", "fleetcluster:default:log"
		missing, differs, surplus = "it did not exist", "it differed from what the FleetCluster declares", "the FleetCluster no longer needs it"
	)
	source, account := c.behind(t, forward), accountNamed("log", check.Everywhere)

	token, err := dialer.Provision(ctx, source, account, "", time.Now())
	g.Expect(err).NotTo(HaveOccurred())
	expectLog(
		wrote("create", serviceAccount, missing), wrote("create", "ClusterRole "+name, missing), wrote("create", "ClusterRoleBinding "+name, missing),
		wrote("create a token for", serviceAccount, "Argo CD had no token of this service account"))

	g.Expect(dialer.Provision(ctx, source, account, token, time.Now())).To(Equal(token))
	expectLog()

	account.Grants = []string{"team-000"}
	g.Expect(dialer.Provision(ctx, source, account, token, check.RenewAt(token))).NotTo(Equal(token))
	expectLog(
		wrote("update", serviceAccount, differs),
		wrote("create", "Role team-000/"+name, missing), wrote("create", "RoleBinding team-000/"+name, missing),
		wrote("delete", "ClusterRoleBinding "+name, surplus), wrote("delete", "ClusterRole "+name, surplus),
		wrote("update", serviceAccount, differs), wrote("create a token for", serviceAccount, "the token was past half of its lifetime"))

	g.Expect(dialer.Remove(ctx, source, account)).To(Succeed())
	expectLog(wrote("delete", "RoleBinding team-000/"+name, surplus), wrote("delete", "Role team-000/"+name, surplus), wrote("delete", serviceAccount, surplus))
}
