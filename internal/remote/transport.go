package remote

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/metrics"
	_ "sigs.k8s.io/controller-runtime/pkg/metrics" // sets metrics.RequestResult before our init wraps it

	"fleetcluster.dev/fleetcluster/internal/connection"
)

const (
	// requestTimeout bounds one request, from the name's look-up to the reply's last byte.
	requestTimeout = 5 * time.Second
	maxReplyBytes  = 1 << 20
	maxHeaderBytes = 64 << 10
	// maxReplyValues bounds what decoding allocates: each "{}," in a list becomes a struct of hundreds of bytes.
	maxReplyValues = 1 << 15

	// placeholderHost is all that client-go knows of a server. It labels metrics by host, and never drops a series.
	placeholderHost = "fleet.invalid"
)

// transport sends client-go's requests to one server, through the address guard and within the limits.
type transport struct {
	server string
	base   *http.Transport
}

func (d Dialer) newTransport(conn connection.Connection) (*transport, error) {
	if connection.IsEKSARN(conn.Server) {
		return nil, errEKSARN
	}
	server, err := url.Parse(conn.Server)
	if err != nil || server.Scheme != "https" {
		return nil, errNotHTTPS
	}
	// A proxy does the dialling, so only an address that is spelt out can be checked.
	if err := d.checkHost(server.Hostname()); err != nil {
		return nil, err
	}
	tlsConfig, err := rest.TLSConfigFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{
		Insecure: conn.Insecure, ServerName: conn.TLSServerName, CAData: conn.CAData,
		CertData: conn.Credential.CertData, KeyData: conn.Credential.KeyData,
	}})
	if err != nil {
		return nil, errBadPEM
	}
	base := &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            (&net.Dialer{Timeout: requestTimeout, Control: d.control}).DialContext,
		TLSClientConfig:        tlsConfig,
		TLSHandshakeTimeout:    requestTimeout,
		MaxResponseHeaderBytes: maxHeaderBytes,
		MaxIdleConnsPerHost:    maxWorkers,
		DisableCompression:     true,
	}
	if conn.ProxyURL != "" {
		base.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(conn.ProxyURL) }
	}
	address, _, _ := strings.Cut(conn.Server, "?") // Argo CD does not send the query either.
	return &transport{server: strings.TrimRight(address, "/"), base: base}, nil
}

// RoundTrip returns the body of a 2xx reply, or a *Failure. It passes on no header, which leaves client-go no
// redirect to follow, no Retry-After to wait for, no warning to log, and no format but JSON to decode.
func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	if request.Method != http.MethodGet && ctx.Err() == nil {
		ctx = context.WithoutCancel(ctx) // A write that was abandoned could still be stored, after we have cleaned up.
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	target, err := url.Parse(t.server + request.URL.RequestURI())
	if err != nil {
		return nil, errNotHTTPS
	}
	request = request.Clone(ctx)
	request.Host = ""
	request.URL = target
	response, err := t.base.RoundTrip(request)
	if err != nil {
		return nil, transportFailure(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	switch {
	case response.StatusCode/100 != 2:
		return nil, statusFailure(response.StatusCode)
	case err != nil, ctx.Err() != nil: // A server may end its reply in good order once we hang up.
		return nil, transportFailure(cmp.Or(ctx.Err(), err))
	case bytes.Count(body, []byte(",")) > maxReplyValues:
		return nil, errNotKubernetes
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(body))}, nil
}

// hubRequests keeps rest_client_requests_total a count of the requests to the operator's own cluster.
type hubRequests struct{ metrics.ResultMetric }

func init() { metrics.RequestResult = hubRequests{metrics.RequestResult} }

func (m hubRequests) Increment(ctx context.Context, code, method, host string) {
	if host != placeholderHost {
		m.ResultMetric.Increment(ctx, code, method, host)
	}
}
