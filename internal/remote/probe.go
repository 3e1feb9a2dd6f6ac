package remote

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/kubeconfig"
)

// Target is a connection, and where its credential is meant to work.
type Target struct {
	Connection kubeconfig.Connection
	// Namespaces are those that Argo CD is limited to, if any.
	Namespaces []string
}

// Finding is the result of a probe.
type Finding struct {
	// Reason is one of the Reachable condition's.
	Reason  string
	Message string
	// Version is the cluster's version of Kubernetes, if it told.
	Version string
}

// Works reports whether the credential was shown to work.
func (f Finding) Works() bool { return f.Reason == v1alpha1.ReasonAuthenticated }

// Rejected reports whether the server definitely turned the credential down.
func (f Finding) Rejected() bool {
	return f.Reason == v1alpha1.ReasonUnauthorized || f.Reason == v1alpha1.ReasonForbidden
}

// plainVersion is the one thing that is taken from a reply.
var plainVersion = regexp.MustCompile(`^v\d{1,3}\.\d{1,3}\.\d{1,3}([-+][-+.\w]{1,32})?$`)

// Probe finds out whether Argo CD could work with a target.
func (d Dialer) Probe(ctx context.Context, target Target) Finding {
	c, err := d.open(target.Connection)
	if err != nil {
		return findingOf(err)
	}
	defer c.close()

	// /version proves no login, as it is usually public. Where it is not, a refusal still proves the connection.
	info, err := get[version.Info](ctx, c, "/version")
	if err != nil && !hasStatus(err, http.StatusUnauthorized) && !hasStatus(err, http.StatusForbidden) {
		return findingOf(err)
	}
	finding := Finding{
		Reason:  v1alpha1.ReasonConnectionOnly,
		Message: "the server answers; only the connection was checked, as Argo CD logs in by itself",
	}
	if target.Connection.Credential.IsStatic() {
		finding = c.tryLists(ctx, target.Namespaces)
	}
	if info != nil && plainVersion.MatchString(info.GitVersion) {
		finding.Version = info.GitVersion
	}
	return finding
}

func (c *client) tryLists(ctx context.Context, namespaces []string) Finding {
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	for _, namespace := range namespaces {
		if err := c.tryList(ctx, namespace); err != nil {
			return findingOf(err)
		}
	}
	return Finding{Reason: v1alpha1.ReasonAuthenticated, Message: "the credential can list wherever Argo CD needs to"}
}

// tryList does what Argo CD does first. The selector keeps the reply empty.
func (c *client) tryList(ctx context.Context, namespace string) error {
	path, where := "/api/v1", "across the cluster"
	if namespace != "" {
		path, where = path+"/namespaces/"+url.PathEscape(namespace), "in namespace "+namespace
	}
	list, err := get[metav1.TypeMeta](ctx, c, path+"/configmaps?resourceVersion=0&fieldSelector=metadata.name%3Dfleetcluster-probe")
	switch {
	case hasStatus(err, http.StatusForbidden):
		return failure(v1alpha1.ReasonForbidden, "the credential may not list ConfigMaps "+where+"; grant it Argo CD's rights there, or mend spec.namespaces")
	case err == nil && list.Kind != "ConfigMapList":
		return errNotKubernetes
	}
	return err
}

func findingOf(err error) Finding {
	f, _ := errors.AsType[*Failure](err) // A client returns no other error.
	return Finding{Reason: f.Reason, Message: f.Message}
}
