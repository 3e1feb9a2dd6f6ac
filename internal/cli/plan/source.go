package plan

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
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
	case err == nil && o.Current != nil && clustersecret.Server(o.Current) == StandInServer(o.Inputs.Connection.Server):
		o.Inputs.Connection.Server = clustersecret.Server(o.Current) // It has not moved from where a snapshot has it.
		return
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

	server := standInServerFor(sourceOf(fc))
	if r.tree != nil {
		server = cmp.Or(r.tree.servers[sourceOf(fc)], server)
	}
	o.Inputs.Connection = standInConnection(fc, server, operator)
}

// sourceOf is the same for FleetClusters that read the same context of the same source, and so have the same server.
func sourceOf(fc *v1alpha1.FleetCluster) string {
	source, hasSource := fc.SourceKey()
	if !hasSource {
		source = fc.Key()
	}
	return source.String() + "/" + sourceDataKey(fc) + "/" + fc.Spec.Context
}

func sourceDataKey(fc *v1alpha1.FleetCluster) string {
	if ref := fc.Spec.SecretRef; ref != nil && ref.Key != "" {
		return ref.Key
	}
	return "kubeconfig"
}

// standInConnection returns what a FleetCluster would make of a source with that server and a made-up token.
func standInConnection(fc *v1alpha1.FleetCluster, server string, operator Operator) connection.Connection {
	if fc.Spec.Connection == nil && fc.Spec.Auth == nil && !fc.Spec.InCluster {
		return connection.Connection{Server: server, Credential: connection.Credential{Token: standInToken}}
	}
	kubeconfig := fmt.Appendf(nil, `{"clusters": [{"name": "c", "cluster": {"server": %q}}],
		"users": [{"name": "u", "user": {"token": %q}}],
		"contexts": [{"name": %q, "context": {"cluster": "c", "user": "u"}}]}`, server, standInToken, cmp.Or(fc.Spec.Context, "c"))
	made, _, err := permissive(operator.Rules, fc).Connect(fc, map[string][]byte{sourceDataKey(fc): kubeconfig})
	if err != nil {
		return connection.Connection{Server: server} // The spec needs more from its source than can be made up.
	}
	return made
}

var standInServer = regexp.MustCompile(`https://[0-9a-f]+` + regexp.QuoteMeta(unknownServerSuffix))

// withoutStandIns keeps a made-up address from being taken for a real one. The value can be nil.
func withoutStandIns(value *string) *string {
	if value == nil || !strings.Contains(*value, unknownServerSuffix) {
		return value
	}
	return new(standInServer.ReplaceAllString(*value, "(a server)"))
}
