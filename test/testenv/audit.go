package testenv

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"sync"
)

const (
	auditPolicyFile = "audit-policy.yaml"
	auditLogFile    = "audit.log"

	// A watch is recorded when it starts, any other request when it ends: each once, and with its outcome.
	auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- {level: Metadata, userGroups: ["system:serviceaccounts"], verbs: [watch], omitStages: [ResponseComplete]}
- {level: Metadata, userGroups: ["system:serviceaccounts"]}
`
)

// Request is one that a service account made of the API server.
type Request struct {
	User, Verb, URI string
	// These are empty where they do not apply, as in discovery.
	Resource, Subresource, Namespace, Name string
	// Code is the HTTP status of the response.
	Code int
}

// IsWrite reports whether the request tried to change something, successfully or not. A review stores nothing.
func (r Request) IsWrite() bool {
	return r.Resource != "selfsubjectaccessreviews" && slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, r.Verb)
}

// IsForbidden reports whether the request was refused for lack of a permission.
func (r Request) IsForbidden() bool { return r.Code == http.StatusForbidden }

// AuditLog reads the requests that service accounts make from some moment on.
type AuditLog struct {
	path string

	mu       sync.Mutex
	offset   int64
	requests []Request
}

// Audit returns the log of the requests made from now on. The control plane needs Options.Audit.
func (c *ControlPlane) Audit() (*AuditLog, error) {
	log := &AuditLog{path: c.path(auditLogFile)}
	_, err := log.newLines()
	return log, err
}

// Requests returns the requests answered so far, oldest first.
func (l *AuditLog) Requests() ([]Request, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	lines, err := l.newLines()
	if err != nil {
		return nil, err
	}
	for line := range bytes.Lines(lines) {
		var event struct {
			Verb, RequestURI string
			User             struct{ Username string }
			ObjectRef        struct{ Resource, Subresource, Namespace, Name string }
			ResponseStatus   struct{ Code int }
		}
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("reading the audit log: %w", err)
		}
		l.requests = append(l.requests, Request{
			User: event.User.Username, Verb: event.Verb, URI: event.RequestURI,
			Resource: event.ObjectRef.Resource, Subresource: event.ObjectRef.Subresource,
			Namespace: event.ObjectRef.Namespace, Name: event.ObjectRef.Name,
			Code: event.ResponseStatus.Code,
		})
	}
	return slices.Clone(l.requests), nil
}

// newLines returns the whole lines added since the last call. The API server may be halfway through another.
func (l *AuditLog) newLines() ([]byte, error) {
	file, err := os.Open(l.path)
	if err != nil {
		return nil, fmt.Errorf("opening the audit log, which needs Options.Audit: %w", err)
	}
	defer file.Close()
	if _, err := file.Seek(l.offset, io.SeekStart); err != nil {
		return nil, err
	}
	added, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	added = added[:bytes.LastIndexByte(added, '\n')+1]
	l.offset += int64(len(added))
	return added, nil
}
