package main

import (
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
)

// standIn answers the probes of a whole fleet, each cluster under its own path. A real API server would use up
// the cores that are being measured.
type standIn struct{ *httptest.Server }

func newStandIn() *standIn {
	return &standIn{httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"kind": "ConfigMapList", "gitVersion": "v1.34.0"}`) // The prober may have gone.
	}))}
}

func (s *standIn) ca() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})
}
