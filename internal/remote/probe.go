package remote

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/connection"
)

// plainVersion is the one part of a reply that is ever shown.
var plainVersion = regexp.MustCompile(`^v\d{1,3}\.\d{1,3}\.\d{1,3}([-+][-+.\w]{1,32})?$`)

// Probe finds out whether Argo CD could work with a target.
func (d Dialer) Probe(ctx context.Context, target connection.Target) connection.ProbeResult {
	ctx, c, err := d.open(ctx, target.Connection)
	if err != nil {
		return resultOf(err)
	}
	defer c.close()
	return c.probe(ctx, target)
}

// Identify is Probe, and also finds out which cluster a connection that works leads to, if its credential may know.
func (d Dialer) Identify(ctx context.Context, target connection.Target) connection.ProbeResult {
	ctx, c, err := d.open(ctx, target.Connection)
	if err != nil {
		return resultOf(err)
	}
	defer c.close()
	result := c.probe(ctx, target)
	// A proxy that knows its caller may tell the operator too.
	mayKnow := result.Reason == v1alpha1.ReasonAuthenticated || result.Works() && target.Connection.Credential.IsZero()
	if !mayKnow {
		return result
	}
	reply := c.core.RESTClient().Get().Resource("namespaces").Name(metav1.NamespaceSystem).Param("resourceVersion", "0")
	if namespace, err := decode[namespaceUID](reply.DoRaw(ctx)); err == nil {
		result.ClusterUID = fmt.Sprintf("%.64s", namespace.Metadata.UID)
	}
	return result
}

type namespaceUID struct {
	Metadata struct{ UID string }
}

func (c *client) probe(ctx context.Context, target connection.Target) connection.ProbeResult {
	// /version proves no login, as it is usually public. Where it is not, a refusal still proves the connection.
	info, err := decode[version.Info](c.core.RESTClient().Get().AbsPath("/version").DoRaw(ctx))
	if err != nil && !hasStatus(err, http.StatusUnauthorized) && !hasStatus(err, http.StatusForbidden) {
		return resultOf(err)
	}
	result := connection.ProbeResult{
		Reason:  v1alpha1.ReasonConnectionOnly,
		Message: "the server answers; only the connection was checked, as Argo CD logs in by itself",
	}
	switch credential := target.Connection.Credential; {
	case credential.IsZero():
		result.Message = "the server answers; only the connection was checked, as it may not treat the operator as it does Argo CD"
	case credential.IsStatic():
		result = c.probeLists(ctx, target.Namespaces)
	}
	if plainVersion.MatchString(info.GitVersion) {
		result.Version = info.GitVersion
	}
	return result
}

func (c *client) probeLists(ctx context.Context, namespaces []string) connection.ProbeResult {
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	anyError := func(err error) bool { return err != nil }
	if err := forEach(namespaces, anyError, func(namespace string) error { return c.probeList(ctx, namespace) }); err != nil {
		return resultOf(err)
	}
	return connection.ProbeResult{
		Reason:  v1alpha1.ReasonAuthenticated,
		Message: "the credential can list wherever Argo CD needs to",
	}
}

// probeList does what Argo CD does first. The selector keeps the reply empty.
func (c *client) probeList(ctx context.Context, namespace string) error {
	where := "across the cluster"
	if namespace != "" {
		where = "in namespace " + namespace
	}
	list, err := decode[metav1.TypeMeta](c.core.RESTClient().Get().Namespace(namespace).Resource("configmaps").
		Param("resourceVersion", "0").Param("fieldSelector", "metadata.name=fleetcluster-probe").DoRaw(ctx))
	switch {
	case hasStatus(err, http.StatusForbidden):
		return failure(v1alpha1.ReasonForbidden, "the credential may not list ConfigMaps "+where+"; "+
			"grant it Argo CD's permissions there, or correct spec.namespaces")
	case err == nil && list.Kind != "ConfigMapList":
		return errNotKubernetes
	}
	return err
}

// decode reads only T's fields of a reply. A typed List would accept any JSON object, and allocate for every item.
func decode[T version.Info | metav1.TypeMeta | namespaceUID](reply []byte, err error) (decoded T, _ error) {
	if err == nil {
		err = json.Unmarshal(reply, &decoded)
	}
	return decoded, err
}

func resultOf(err error) connection.ProbeResult {
	f := failureOf(err)
	return connection.ProbeResult{Reason: f.Reason, Message: f.Message}
}
