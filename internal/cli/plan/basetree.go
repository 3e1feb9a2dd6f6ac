package plan

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// baseTree is the baseline without a hub: the one that applying the base manifests would give.
type baseTree struct {
	manifests *tree.Manifests
	// users are the namespaces with FleetClusters. Each is taken to be permitted any source.
	users string
	// settled has the FleetClusters with their status, and secrets the clusters by Argo CD's namespace.
	settled map[types.NamespacedName]*v1alpha1.FleetCluster
	secrets map[string][]*corev1.Secret
	// faults says why a FleetCluster gives no Secret. On the hub, it may have one from an earlier state.
	faults map[types.NamespacedName]string

	// valueProblems are those that the FleetClusterSets have already.
	valueProblems []v1alpha1.ClusterProblem
	// snapshot is nil, or has the objects that the base manifests were applied to. onlySnapshot is whether there were none.
	snapshot     *tree.Manifests
	onlySnapshot bool
	argoCDs      []SnapshotArgoCD
	// servers has those that the snapshot shows for sources, by sourceOf.
	servers map[string]string
	// hiddenLabels are the keys of which the snapshot hides some cluster's value.
	hiddenLabels map[string]bool
	// onHub are the snapshot's FleetClusters, and stored is what it has of their ConfigMaps.
	onHub  map[types.NamespacedName]*v1alpha1.FleetCluster
	stored KeysRead
	// annotationsNamed are those that the ApplicationSets of either tree read by name.
	annotationsNamed sets.Set[string]
}

// settleBase makes the baseline by planning the base manifests on the snapshot, or else on an empty hub.
func (r *run) settleBase(ctx context.Context) error {
	r.tree = &baseTree{
		settled: map[types.NamespacedName]*v1alpha1.FleetCluster{},
		secrets: map[string][]*corev1.Secret{},
		faults:  map[types.NamespacedName]string{},
		servers: map[string]string{},
		stored:  KeysRead{},
	}
	if r.Snapshot != nil {
		if err := r.startFromSnapshot(); err != nil {
			return err
		}
	}
	r.inferArgoCDs()
	r.tree.manifests = r.Base
	r.tree.annotationsNamed = annotationsNamedIn(r.trees())
	r.before = r.tree
	r.changes = changedFrom(r.input, r.Base)

	base := &run{
		Planner: r.Planner, now: r.now, before: r.tree, tree: r.tree,
		input: r.Base, changes: r.Base, argoCDs: map[string]*argoCD{},
	}
	if err := cmp.Or(base.expandFleetClusterSets(ctx), base.planClusterSecrets(ctx)); err != nil {
		return err
	}
	r.tree.valueProblems = base.valueProblems
	users := namespacesOf(maps.Keys(r.Base.FleetClusters), maps.Keys(r.input.FleetClusters), maps.Keys(r.input.FleetClusterSets))
	r.tree.users = strings.Join(users, ",")
	for _, key := range keysOf(r.Base.FleetClusters, r.tree.settled) {
		live := r.tree.settled[key]
		fc := live
		if manifest := r.Base.FleetClusters[key]; manifest != nil {
			fc = applied(key, live, manifest)
		}
		r.tree.settled[key] = fc
		var err error
		if r.snapshotShows(live, fc) {
			err = base.completeWaves(ctx, fc)
		} else {
			err = base.settle(ctx, fc, keepsConnection(r.Base, live, fc))
		}
		if err != nil {
			return err
		}
	}
	for namespace, argo := range base.argoCDs {
		r.tree.secrets[namespace] = slices.Collect(maps.Values(argo.after))
	}
	return nil
}

// settle registers a FleetCluster of the base tree. Neither a suspension nor a faulty source takes a cluster from
// Argo CD, so neither may hide what a change does to it.
func (r *run) settle(ctx context.Context, fc *v1alpha1.FleetCluster, sameConnection bool) error {
	operator, watched := r.operatorOf(fc)
	if !watched {
		return nil
	}
	if err := checkSightOfLayers(fc); err != nil {
		r.tree.faults[fc.Key()] = err.Error()
		return nil //nolint:nilerr // It is reported if it matters.
	}
	o, err := r.observe(ctx, operator, r.before, fc, sameConnection)
	if err != nil {
		return err
	}
	if o.Inputs.ConnectionErr != nil {
		r.standInForSource(&o, operator)
		o.Conflicts = o.argo.conflicts(o.Current, operator.Rules.PossibleClaims(o.Observation))
	}
	o.FleetCluster = fc.DeepCopy()
	o.FleetCluster.Spec.Suspend = false
	if validity := o.Inputs.Connection.Credential.Validity(); validity.Expired(o.Now) {
		o.Now = validity.Until.AddDate(0, 0, -1)
	}

	decision := o.preview(operator)
	secret := decision.Secret
	if secret == nil {
		r.tree.faults[fc.Key()] = decision.Err().Error()
		return nil
	}
	o.argo.put(secret.Name, secret)
	fc.Status.Name = clustersecret.Name(secret)
	fc.Status.Server = clustersecret.Server(secret)
	if len(fc.Spec.AnnotationsFrom) > 0 {
		fc.Status.Outputs = registration.OutputsStatus(fc, clustersecret.Edit(secret))
	}
	fc.Status.ArgoCDSecretRef = &v1alpha1.ArgoCDSecretReference{Namespace: secret.Namespace, Name: secret.Name, UID: secret.UID}
	return nil
}

// inferArgoCDs takes from the trees which Argo CDs an operator writes to, if its flags are not given.
func (r *run) inferArgoCDs() {
	if !r.Operators[0].Assumed {
		return
	}
	operator := r.Operators[0]
	namespaces := slices.Clone(operator.Rules.ArgoCDNamespaces)
	configured := distinct(slices.Concat(configuredArgoCDs(r.Base), configuredArgoCDs(r.input)))
	if len(configured) > 0 && !r.treesShow(namespaces[0]) {
		namespaces = configured
	}
	for _, manifests := range []*tree.Manifests{r.Base, r.input} {
		for _, fc := range manifests.FleetClusters {
			if namespace := fc.Spec.ArgoCDNamespace; namespace != "" && !slices.Contains(namespaces, namespace) {
				namespaces = append(namespaces, namespace)
			}
		}
	}
	operator.Rules.ArgoCDNamespaces = namespaces
	r.Operators = []Operator{operator}
}

// treesShow reports whether either tree has an object that only Argo CD would read in a namespace.
func (r *run) treesShow(namespace string) bool {
	return slices.ContainsFunc([]*tree.Manifests{r.Base, r.input}, func(m *tree.Manifests) bool {
		return slices.Contains(slices.Concat(configuredArgoCDs(m), clusterNamespaces(m), namespacesOf(maps.Keys(m.Sets))), namespace)
	})
}

func (t *baseTree) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	switch object := object.(type) {
	case *corev1.ConfigMap:
		return copyOf(t.manifests.ConfigMaps, key, object)
	case *corev1.Secret:
		return copyOf(t.manifests.Secrets, key, object)
	case *corev1.Namespace:
		object.Annotations = map[string]string{v1alpha1.AllowedNamespacesAnnotation: t.users}
		return nil
	default:
		return errors.ErrUnsupported
	}
}

func (*baseTree) List(context.Context, client.ObjectList, ...client.ListOption) error {
	return errors.ErrUnsupported
}

func (t *baseTree) fleetClusters(context.Context, *tree.Manifests) (map[types.NamespacedName]*v1alpha1.FleetCluster, error) {
	return t.settled, nil
}

func (t *baseTree) allFleetClusters(context.Context) ([]*v1alpha1.FleetCluster, error) {
	return slices.Collect(maps.Values(t.settled)), nil
}

func (t *baseTree) clusterSecrets(_ context.Context, namespace string) ([]*corev1.Secret, error) {
	return t.secrets[namespace], nil
}

// sourceNamespaces has none without a snapshot. The sets of a tree are reported unless some Argo CD is known to serve them.
func (t *baseTree) sourceNamespaces(_ context.Context, argoCD string) ([]string, error) {
	return t.argoCD(argoCD).SourceNamespaces, nil
}

// argoCD is zero for one that no snapshot shows.
func (t *baseTree) argoCD(namespace string) SnapshotArgoCD {
	for _, argo := range t.argoCDs {
		if argo.Namespace == namespace {
			return argo
		}
	}
	return SnapshotArgoCD{}
}

// targeting has none, as a tree shows only the Applications that its sets generate.
func (*baseTree) targeting(context.Context, settings, applications.Destination) (applications.View, error) {
	return applications.View{}, nil
}

func (t *baseTree) sets(_ context.Context, argoCD settings) (existingSets, error) {
	found := existingSets{sets: map[types.NamespacedName]impact.LiveSet{}, autoSync: map[types.NamespacedName]*AutoSync{}}
	stored := t.argoCD(argoCD.Namespace)
	for key, set := range t.manifests.Sets {
		served := argoCD.Serves(key.Namespace)
		if t.snapshot != nil && t.snapshot.Sets[key] != nil {
			served = slices.Contains(stored.ApplicationSets, key.String())
		}
		if served {
			found.sets[key] = impact.NewLiveSet(set.Set, nil)
			found.autoSync[key] = stored.AutoSync[key.String()]
		}
	}
	return found, nil
}

func (t *baseTree) setMetadata(_ context.Context, key types.NamespacedName) (metav1.Object, error) {
	return &t.manifests.Sets[key].Metadata, nil
}

// rollouts has none without a snapshot.
func (t *baseTree) rollouts(_ context.Context, argoCD string, _ []*v1alpha1.FleetCluster) (map[string]OngoingRollout, error) {
	return t.argoCD(argoCD).Rollouts, nil
}

const unknownInTrees = "neither tree shows what Argo CD has of it; plan against the hub, or fix this: "

// doubtAbout says why the base tree does not show what a FleetCluster's Secret holds on the hub, if that matters.
func (t *baseTree) doubtAbout(live, fc *v1alpha1.FleetCluster, decision registration.Decision) string {
	switch fault := t.faults[fc.Key()]; {
	case fault != "" && decision.Secret == nil:
		return unknownInTrees + fault
	case live.Spec.Suspend && !fc.Spec.Suspend && !t.showsSuspended(fc.Key()):
		return "it is resumed, and only the hub shows which changes have waited; plan against the hub"
	default:
		return ""
	}
}

// showsSuspended reports whether the snapshot has a FleetCluster's Secret as its suspension has kept it.
func (t *baseTree) showsSuspended(key types.NamespacedName) bool {
	return t.snapshot != nil && t.snapshot.FleetClusters[key] != nil && t.snapshot.FleetClusters[key].Spec.Suspend
}
