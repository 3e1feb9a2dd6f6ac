package importer

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// Request asks for one cluster Secret to be imported.
type Request struct {
	Secret *corev1.Secret
	// As is the FleetCluster to be.
	As types.NamespacedName
	// Upstream is the Secret that upstreamOf names, if that exists.
	Upstream *corev1.Secret
	// InDefaultArgoCD is whether the Secret is in the operator's first --argocd-namespace.
	InDefaultArgoCD bool
}

// Proposal is how a cluster Secret can be adopted as it is.
type Proposal struct {
	FleetCluster *v1alpha1.FleetCluster
	// Source is a Secret to create, or nil if none is needed. It is the only field that holds a credential.
	Source *corev1.Secret
	// Flags are those without which the operator would refuse.
	Flags []string
	// Notes are what a person has to do, or know.
	Notes []string
}

// Propose returns a proposal, or the reason why any adoption would change the Secret's meaning.
func Propose(request Request, now time.Time) (Proposal, error) {
	secret := request.Secret
	current, err := checkSecret(request, now)
	if err != nil {
		return Proposal{}, err
	}

	if err := checkSchema(declare(request)); err != nil {
		return Proposal{}, err
	}

	var refusal error
	for _, option := range authOptions(request, current) {
		fc := declare(request)
		option.declare(&fc.Spec)
		flags, omissions, err := prove(fc, option.data, secret, now)
		if err != nil {
			refusal = fmt.Errorf("%s, %w", option.name, err) // The last option can say the most, so its cause is the real one.
			continue
		}
		proposal := Proposal{FleetCluster: fc, Flags: flags}
		if option.copied {
			proposal.Source = &corev1.Secret{
				TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
				ObjectMeta: metav1.ObjectMeta{Namespace: fc.Namespace, Name: fc.Spec.SecretRef.Name},
				Data:       option.data,
			}
		}
		proposal.Notes = append(notes(request, proposal, current), omissions...)
		return proposal, nil
	}
	return Proposal{}, refusal
}

// checkSecret returns the connection in a Secret, unless no FleetCluster could describe it.
func checkSecret(request Request, now time.Time) (connection.Connection, error) {
	secret := request.Secret
	current, parsed := clustersecret.ConnectionOf(secret)
	adopter, offered := clustersecret.Adopter(secret)
	shard := clustersecret.Shard(secret)
	unknown := clustersecret.UnknownConfigKeys(secret)
	fromSecrets := sets.List(clustersecret.KeysFromSecrets(secret, nil))
	sendsOwnIdentity := current.Credential.IsZero() || current.Credential.Cloud() != ""
	var err error
	switch {
	case slices.ContainsFunc(secret.OwnerReferences, isArgoCD):
		err = errors.New("it belongs to an ArgoCD resource, whose operator would undo any change to it; leave it as it is")
	case len(fromSecrets) > 0:
		err = fmt.Errorf("its annotations %s were taken from a Secret, and no manifest may hold their values; "+
			"create its FleetCluster %s again, with the annotationsFrom that it had",
			problem.Names(fromSecrets), secret.Annotations[v1alpha1.OwnerAnnotation])
	case offered && adopter != request.As:
		err = fmt.Errorf("it is offered to FleetCluster %s; create that, or remove the annotation %s",
			adopter, v1alpha1.AdoptAnnotation)
	case secret.Immutable != nil && *secret.Immutable:
		err = errors.New("it is immutable, so its credential could never be rotated; register the cluster anew")
	case !parsed:
		err = errors.New("its config is not JSON that Argo CD can read; fix that first")
	case len(unknown) > 0:
		err = fmt.Errorf("its config has %s, which no FleetCluster can declare, and which the next rotation would drop; "+
			"remove that first if it is not needed", problem.Names(unknown))
	case clustersecret.Name(secret) == "":
		err = errors.New("it has no name, and gaining one can rename Applications; set its key 'name' first")
	case current.Server == "":
		err = errors.New("it has no server; set its key 'server' first")
	case shard != nil && *shard < 0:
		err = errors.New("its shard is negative, so Argo CD never processes it; fix or remove its key 'shard' first")
	case !usesOwnIdentity(current) && current.Credential.Validity().Expired(now):
		err = errors.New("its credential has expired, and the operator accepts none that has; renew it first")
	case !usesOwnIdentity(current) && current.Insecure && sendsOwnIdentity:
		err = errors.New("it may send Argo CD's own identity to a server that is not verified, which no flag permits; " +
			"in its config, set tlsClientConfig.insecure to false, and tlsClientConfig.caData to the server's CA unless that is a public one")
	}
	return current, err
}

// isArgoCD is true for the resource from which the Argo CD Operator, and so OpenShift GitOps, makes a whole Argo CD.
func isArgoCD(owner metav1.OwnerReference) bool { return owner.Kind == "ArgoCD" }

// declare returns the FleetCluster, but for its source and auth.
func declare(request Request) *v1alpha1.FleetCluster {
	secret := request.Secret
	scope := clustersecret.ScopeOf(secret)
	fc := &v1alpha1.FleetCluster{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: request.As.Namespace, Name: request.As.Name, Labels: carriedLabels(secret)},
		Spec: v1alpha1.FleetClusterSpec{
			Name:             clustersecret.Name(secret),
			Annotations:      carriedAnnotations(secret),
			Project:          scope.Project,
			Namespaces:       scope.Namespaces,
			ClusterResources: scope.ClusterResources,
			Shard:            clustersecret.Shard(secret),
		},
	}
	if !request.InDefaultArgoCD {
		fc.Spec.ArgoCDNamespace = secret.Namespace
	}
	return fc
}
