// Package remote is the only code that dials a fleet cluster: to probe it, and to keep a service account on it.
//
// The address comes from a tenant, and the reply from whoever is there. So a request follows no redirect, avoids
// link-local addresses, is bounded in time and size, runs no plugin, and no error or log repeats any of the reply.
package remote

import (
	"context"
	"net/http"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	rbacv1client "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/rest"

	"fleetcluster.dev/fleetcluster/internal/connection"
)

// Dialer makes the requests to fleet clusters.
type Dialer struct {
	// AllowLoopback permits addresses that resolve to this machine.
	AllowLoopback bool
}

// client holds connections to one cluster, until close. Its errors go through failureOf before they are shown.
type client struct {
	core  corev1client.CoreV1Interface
	rbac  rbacv1client.RbacV1Interface
	log   logr.Logger
	close func()
}

// open returns a client, and the context for its requests, in which client-go cannot log the bodies.
func (d Dialer) open(ctx context.Context, conn connection.Connection) (context.Context, *client, error) {
	transport, err := d.newTransport(conn)
	if err != nil {
		return nil, nil, err
	}
	config := &rest.Config{
		Host: "https://" + placeholderHost, UserAgent: "fleetcluster", QPS: -1, BearerToken: conn.Credential.Token,
		ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeJSON},
	}
	if config.BearerToken == "" {
		config.Username = conn.Credential.Username
		config.Password = conn.Credential.Password
	}
	// These fail only for a plugin, a file or a bad host, and config has none.
	authenticated, _ := rest.HTTPWrappersForConfig(config, transport)
	httpClient := &http.Client{Transport: authenticated}
	c := &client{log: logr.FromContextOrDiscard(ctx), close: transport.base.CloseIdleConnections}
	c.core, _ = corev1client.NewForConfigAndClient(config, httpClient)
	c.rbac, _ = rbacv1client.NewForConfigAndClient(config, httpClient)
	return logr.NewContext(ctx, logr.Discard()), c, nil
}
