package plan

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/inputs"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// These make up the connection of a cluster whose source cannot be read.
const (
	unknownServerSuffix = ".unknown.invalid"
	standInToken        = "stand-in"
)

// readInputs does without a source that is hidden or still to come: what the labels select can be told all the same.
func (r *run) readInputs(ctx context.Context, o *observation, reader inputs.Reader, operator Operator) {
	o.Inputs = reader.Read(ctx, o.FleetCluster)
	switch err := o.Inputs.ConnectionErr; {
	case apierrors.IsForbidden(err):
		o.unknown = "you may not read its source, so its server and credential are not known"
	case problem.Reason(err) == v1alpha1.ReasonSourceNotFound || problem.Reason(err) == v1alpha1.ReasonSourcePending:
		o.note = "this happens once its source is there"
	case problem.Reason(err) == v1alpha1.ReasonNotAllowed && operator.Assumed && r.tree != nil:
		// There is no Deployment to read the flags from, and a guess at them must not hide what happens to workloads.
		o.note = "the operator's flags are taken to permit this; by default, " + err.Error()
		reader.Rules = permissive(reader.Rules, o.FleetCluster)
		o.Inputs = reader.Read(ctx, o.FleetCluster)
		if o.Inputs.ConnectionErr == nil {
			return
		}
	default:
		return
	}
	r.standInForSource(o, operator)
}

func permissive(rules registration.Rules, fc *v1alpha1.FleetCluster) registration.Rules {
	rules.AllowLoopbackServers = true
	rules.AllowInsecureTLS = true
	rules.AllowInCluster = []string{fc.Namespace}
	rules.AllowCloudAuth = []string{"*"}
	return rules
}

// standInForSource keeps the connection that Argo CD has, where a real source gave that. Otherwise it makes up a
// source, so that the spec's connection and auth still show.
func (r *run) standInForSource(o *observation, operator Operator) {
	fc := o.FleetCluster
	o.Inputs.ConnectionErr = nil
	if o.Current != nil && (r.tree == nil || o.Current.Name != clustersecret.SecretName(fc.Key())) {
		o.Inputs.Connection, _ = clustersecret.ConnectionOf(o.Current)
		if override := fc.Spec.Connection; override != nil && override.Server != "" {
			o.Inputs.Connection.Server = strings.TrimRight(override.Server, "/")
		}
		return
	}

	source := fc.Key()
	key := "kubeconfig"
	if ref := fc.Spec.SecretRef; ref != nil {
		source, _ = fc.SourceKey()
		key = cmp.Or(ref.Key, key)
	}
	// FleetClusters have the same server if they read the same context of the same source.
	server := fmt.Sprintf("https://%.6x%s", sha256.Sum256([]byte(source.String()+"/"+key+"/"+fc.Spec.Context)), unknownServerSuffix)
	if fc.Spec.Connection == nil && fc.Spec.Auth == nil && !fc.Spec.InCluster {
		o.Inputs.Connection = connection.Connection{Server: server, Credential: connection.Credential{Token: standInToken}}
		return
	}
	kubeconfig := fmt.Appendf(nil, `{"clusters": [{"name": "c", "cluster": {"server": %q}}],
		"users": [{"name": "u", "user": {"token": %q}}],
		"contexts": [{"name": %q, "context": {"cluster": "c", "user": "u"}}]}`, server, standInToken, cmp.Or(fc.Spec.Context, "c"))
	var err error
	o.Inputs.Connection, _, err = permissive(operator.Rules, fc).Connect(fc, map[string][]byte{key: kubeconfig})
	if err != nil {
		o.Inputs.Connection = connection.Connection{Server: server} // The spec needs more from its source than can be made up.
	}
}
