package faults

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// outage is how a fleet cluster's API server fails.
type outage string

const (
	answering outage = ""
	failing   outage = "answers 503"
	stalling  outage = "stalls"
	down      outage = "drops connections"
)

// startServers serves every fleet cluster from one loopback address, each under a path of its own.
func (f *fleet) startServers() (*httptest.Server, error) {
	certificate, err := newCertificate()
	if err != nil {
		return nil, err
	}
	server := httptest.NewUnstartedServer(f)
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // Every kill breaks a connection.
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, CurvePreferences: []tls.CurveID{tls.X25519}}
	server.StartTLS()
	f.url = server.URL
	f.ca = testenv.CAOf(server)
	return server, nil
}

// newCertificate is for loopback. Each probe makes a handshake, which with httptest's RSA key is the test's largest cost.
func newCertificate() (tls.Certificate, error) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		NotAfter: time.Now().AddDate(1, 0, 0), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}, err
}

func (f *fleet) serverNamed(name string) string { return f.url + "/" + name }

func (f *fleet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name, path, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	// A server that is named for no cluster is one that several contend for. It takes any token.
	c := f.named(name)
	if c != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		if !c.admit(w, r, path) {
			return
		}
	}
	switch {
	case path == "version":
		reply(w, version.Info{GitVersion: "v1.34.0"})
	case strings.HasSuffix(path, "/configmaps"):
		reply(w, metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMapList"})
	case c != nil:
		c.serveAccount(w, r.Method, path, body)
	default:
		http.NotFound(w, r)
	}
}

// admit answers a request that meets an outage or has a bad token. It releases the cluster's lock during a stall.
func (c *cluster) admit(w http.ResponseWriter, r *http.Request, path string) bool {
	for c.declared().outage == stalling && r.Context().Err() == nil {
		c.mu.Unlock()
		select {
		case <-r.Context().Done():
		case <-time.After(50 * time.Millisecond):
		}
		c.mu.Lock()
	}
	code := http.StatusOK
	switch outage := c.declared().outage; {
	case outage == down || r.Context().Err() != nil:
		panic(http.ErrAbortHandler)
	case outage == failing:
		code = http.StatusServiceUnavailable
	case path != "version":
		code = c.authorize(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), placeIn(path))
	}
	if code != http.StatusOK {
		// A careless server repeats the token, and the operator must not pass that on.
		http.Error(w, r.Header.Get("Authorization"), code)
	}
	return code == http.StatusOK
}

// authorize returns the status that the cluster answers a token with, in a namespace or everywhere.
func (c *cluster) authorize(token, place string) int {
	if serial, own := c.serialOf(token); own && !c.neverValid[serial] && serial > c.declared().revoked {
		return http.StatusOK
	}
	return c.account.authorize(token, place)
}

func reply[T any](w http.ResponseWriter, object T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(object) // It fails only if the operator is gone.
}
