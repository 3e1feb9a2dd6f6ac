package main

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
)

// standIn answers the probes of a whole fleet, each cluster under its own path. A real API server would use up
// the cores that are being measured.
type standIn struct{ *httptest.Server }

func newStandIn() *standIn {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"kind": "ConfigMapList", "gitVersion": "v1.34.0"}`) // The prober may have gone.
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // A stopped operator cuts handshakes short.
	server.StartTLS()
	return &standIn{server}
}

func (s *standIn) ca() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})
}
