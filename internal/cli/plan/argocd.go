package plan

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
)

// argoCD is one Argo CD's cluster Secrets.
type argoCD struct {
	namespace string
	// before and after are by name. after has what is planned so far, and shares the Secrets that do not change.
	before, after map[string]*corev1.Secret
	// byClaim and byUser index after. A user is the key of a FleetCluster that a Secret names, or the Secret's UID.
	byClaim map[clustersecret.Claim][]*corev1.Secret
	byUser  map[string][]*corev1.Secret
	// byNormalizedName indexes the clusters of after.
	byNormalizedName map[string][]*corev1.Secret
	// reported has the report's entries by Secret name.
	reported map[string]*report.Cluster
	// fromSecrets has, by Secret name, the annotations that a FleetCluster takes from another Secret.
	fromSecrets map[string]sets.Set[string]
	// guarded counts those of before that the removal budget is a share of.
	guarded int
	// changes are those that the operator's guard gets to see, and losses what they may take from which sets.
	changes []plannedChange
	losses  losses
	// updates are those of the changes that roll, set by set.
	updates []setUpdates
	// protected, the names of such Secrets, and sets are filled on first use.
	protected sets.Set[string]
	sets      *guardedSets
}

func (r *run) argoCD(ctx context.Context, namespace string) (*argoCD, error) {
	if known := r.argoCDs[namespace]; known != nil {
		return known, nil
	}
	secrets, err := r.before.clusterSecrets(ctx, namespace)
	if err != nil {
		return nil, err
	}
	argo := newArgoCD(namespace, secrets)
	argo.losses = r.newLosses()
	r.argoCDs[namespace] = argo
	return argo, r.hideUnrecorded(ctx, argo)
}

func newArgoCD(namespace string, secrets []*corev1.Secret) *argoCD {
	argo := &argoCD{
		namespace:        namespace,
		after:            map[string]*corev1.Secret{},
		byClaim:          map[clustersecret.Claim][]*corev1.Secret{},
		byUser:           map[string][]*corev1.Secret{},
		fromSecrets:      map[string]sets.Set[string]{},
		reported:         map[string]*report.Cluster{},
		byNormalizedName: map[string][]*corev1.Secret{},
	}
	for _, secret := range secrets {
		argo.put(secret.Name, secret)
		if clustersecret.IsGuarded(secret) {
			argo.guarded++
		}
	}
	argo.before = maps.Clone(argo.after)
	return argo
}

// put plans a Secret, or its deletion for nil.
func (a *argoCD) put(name string, secret *corev1.Secret) {
	old := a.after[name]
	if old == secret {
		return
	}
	a.protected = nil
	reindex(a.byClaim, old, secret, clustersecret.ClaimsOf)
	reindex(a.byUser, old, secret, usersOf)
	reindex(a.byNormalizedName, old, secret, normalizedNameOf)
	if secret == nil {
		delete(a.after, name)
	} else {
		a.after[name] = secret
	}
}

func reindex[K comparable](index map[K][]*corev1.Secret, old, secret *corev1.Secret, keysOf func(*corev1.Secret) []K) {
	for _, key := range keysOf(old) {
		index[key] = slices.DeleteFunc(index[key], func(have *corev1.Secret) bool { return have == old })
	}
	for _, key := range keysOf(secret) {
		index[key] = append(index[key], secret)
	}
}

// usersOf only narrows the search. clustersecret.Choose decides.
func usersOf(secret *corev1.Secret) []string {
	if secret == nil {
		return nil
	}
	users := []string{
		strings.TrimSpace(secret.Annotations[v1alpha1.OwnerAnnotation]),
		strings.TrimSpace(secret.Annotations[v1alpha1.AdoptAnnotation]),
		string(secret.UID),
	}
	return slices.DeleteFunc(users, func(user string) bool { return user == "" })
}

// candidatesFor returns the Secrets that a FleetCluster may own, or be offered.
func (a *argoCD) candidatesFor(fc *v1alpha1.FleetCluster) []*corev1.Secret {
	if ref := fc.Status.ArgoCDSecretRef; ref != nil {
		return slices.Concat(a.byUser[fc.Key().String()], a.byUser[string(ref.UID)])
	}
	return a.byUser[fc.Key().String()]
}

// conflicts returns who else has any of the claims, once what is planned so far is done.
func (a *argoCD) conflicts(own *corev1.Secret, claims []clustersecret.Claim) []clustersecret.Conflict {
	var conflicts []clustersecret.Conflict
	for _, claim := range claims {
		if conflict, found := clustersecret.ConflictAmong(a.byClaim[claim], claim, own); found {
			conflicts = append(conflicts, conflict)
		}
	}
	return conflicts
}

// changesClusters reports whether anything changes that a generator can read. It cannot read a credential.
func (a *argoCD) changesClusters() bool {
	return !maps.EqualFunc(a.before, a.after, func(was, is *corev1.Secret) bool {
		return was == is || len(clustersecret.Changes(was, is).SeenByGenerators()) == 0
	})
}
