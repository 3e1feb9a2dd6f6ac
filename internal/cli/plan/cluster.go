package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
	"fleetcluster.dev/fleetcluster/internal/inputs"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

func (r *run) planFleetClusters(ctx context.Context) error {
	live, err := r.before.fleetClusters(ctx, r.input)
	if err != nil {
		return err
	}
	live = maps.Clone(live)
	r.live = live
	byHand := maps.Clone(r.input.FleetClusters)
	maps.DeleteFunc(byHand, func(_ types.NamespacedName, fc *v1alpha1.FleetCluster) bool { return inSet(fc) })
	declaredIn := namespacesOf(maps.Keys(byHand))

	// Deletions come first, since a newcomer waits for the server or the name that one frees.
	for _, fc := range r.undiscovered {
		delete(live, fc.Key())
		if err := r.planDeletion(ctx, fc); err != nil {
			return fmt.Errorf("FleetCluster %s: %w", fc.Key(), err)
		}
	}
	var staying []types.NamespacedName
	for _, key := range keysOf(live, r.input.FleetClusters) {
		if r.input.FleetClusters[key] != nil || inSet(live[key]) || !r.prunes(live[key], declaredIn) {
			staying = append(staying, key)
		} else if err := cmp.Or(r.planDeletion(ctx, live[key]), r.findFileEdits(ctx, live[key], nil)); err != nil {
			return fmt.Errorf("FleetCluster %s: %w", key, err)
		}
	}
	for _, key := range staying {
		if err := r.planStaying(ctx, key, live[key]); err != nil {
			return fmt.Errorf("FleetCluster %s: %w", key, err)
		}
	}
	for _, namespace := range slices.Sorted(maps.Keys(r.argoCDs)) {
		r.reportClusterSecrets(r.argoCDs[namespace])
	}
	return nil
}

// planStaying plans a FleetCluster that is not deleted. live is as it is, or nil for a new one.
func (r *run) planStaying(ctx context.Context, key types.NamespacedName, live *v1alpha1.FleetCluster) error {
	fc := live
	if manifest := r.changes.FleetClusters[key]; manifest != nil {
		fc = applied(key, live, manifest)
	} else {
		r.noteHiddenSet(fc)
	}
	if r.Base != nil && r.Base.FleetClusters[key] != nil && r.input.FleetClusters[key] == nil && !inSet(fc) {
		r.noteUnpruned(v1alpha1.Kind, key.String())
	}
	drainsAnew, err := r.drainsAmongOtherSets(ctx, fc)
	if err != nil {
		return err
	}
	r.noteOutputSecrets(live, fc)
	if drainsAnew || r.touches(fc) && !r.isApplied(ctx, live, fc) {
		if err := r.planApply(ctx, live, fc); err != nil {
			return err
		}
	}
	return r.findFileEdits(ctx, live, fc)
}

// planApply plans one FleetCluster as it would be. live is as it is, or nil.
func (r *run) planApply(ctx context.Context, live, fc *v1alpha1.FleetCluster) error {
	result := r.add(report.Cluster{FleetCluster: fc.Key().String(), Name: registeredName(live)})
	operator, watched := r.operatorOf(fc)
	if !watched {
		result.Refusal = notWatched
		return nil
	}
	result.Refusal = refusalOf(fc.Spec)
	if result.Refusal != "" {
		return nil
	}
	if err := checkSightOfLayers(fc); err != nil {
		result.Unknown = err.Error() + "; " + r.howToSeeValues()
		return nil //nolint:nilerr // The report has it.
	}
	sameConnection := keepsConnection(r.changes, live, fc)
	after, err := r.observe(ctx, operator, r.after(), fc, sameConnection)
	if err != nil {
		return err
	}
	result.Note = after.note
	result.Unknown = after.unknown
	decision := after.preview(operator)

	var existing []registration.Hold
	if live != nil && len(decision.Problems()) > 0 {
		before, err := r.observe(ctx, operator, r.before, live, sameConnection)
		if err != nil {
			return err
		}
		existing = before.preview(operator).Holds
	}
	explainProblems(result, decision.Problems(), existing, operator)
	result.Omissions = decision.Omissions
	if r.tree != nil && live != nil {
		result.Unknown = cmp.Or(result.Unknown, r.tree.doubtAbout(live, fc, decision))
	}

	if desired := cmp.Or(decision.Secret, after.Current); desired != nil {
		after.argo.put(desired.Name, desired)
		after.argo.hideKeysFromSecrets(desired.Name, fc)
		describeSecret(result, after.argo, desired.Name)
		if decision.Action == registration.ActionUpdate && after.Own() == nil {
			result.Action = report.ActionAdopt
		}
		after.noteChange(result, operator, desired.Name)
		addClause(&result.Unknown, r.doubtAboutLayers(live, after.Observation, desired))
	}
	if live != nil {
		result.Fields = append(result.Fields, changedSafeguards(live.Spec, fc.Spec)...)
		r.noteHeldBack(result, live)
	}
	return nil
}

// observation is what the operator would observe, as far as a plan can tell.
type observation struct {
	registration.Observation
	argo *argoCD
	// fleet is filled only for a drain, which needs it to tell which labels stay.
	fleet removal.Fleet
	// note and unknown say why the source's connection, or a value, is made up.
	note, unknown string
}

// preview returns where the operator ends up.
func (o observation) preview(operator Operator) registration.Decision {
	return operator.Rules.PreviewIn(o.fleet, o.Observation)
}

// observeArgoCD returns what the operator would find in an Argo CD.
func (r *run) observeArgoCD(ctx context.Context, namespace string, fc *v1alpha1.FleetCluster) (observation, error) {
	argo, err := r.argoCD(ctx, namespace)
	if err != nil {
		return observation{}, err
	}
	o := observation{argo: argo, Observation: registration.Observation{
		FleetCluster: fc,
		Now:          r.now,
		Current:      clustersecret.Choose(fc, namespace, argo.candidatesFor(fc)),
	}}
	if drain := fc.Spec.Drain; drain != nil && drain.Active {
		o.fleet, err = r.fleetOf(ctx, argo)
	}
	return o, err
}

// observe returns what the operator would find on a hub.
func (r *run) observe(
	ctx context.Context, operator Operator, hub client.Reader, fc *v1alpha1.FleetCluster, sameConnection bool,
) (observation, error) {
	namespace, notServed := operator.Rules.Namespace(fc)
	if notServed != nil {
		o := registration.Observation{FleetCluster: fc, Now: r.now, CurrentErr: notServed}
		return observation{Observation: o}, nil //nolint:nilerr // The decision reports it.
	}
	o, err := r.observeArgoCD(ctx, namespace, fc)
	if err != nil {
		return o, err
	}

	reader := inputs.Reader{Hub: hub, Rules: operator.Rules, WatchNamespaces: operator.WatchNamespaces}
	if o.Own() != nil && sameConnection {
		// The source is not read, so that a rotation under way is no part of the plan.
		o.Inputs.Inventory, o.Inputs.InventoryErr = reader.Inventory(ctx, fc)
		o.Inputs.Outputs = reader.Outputs(ctx, fc)
		o.Inputs.Connection, _ = clustersecret.ConnectionOf(o.Current)
	} else {
		r.readInputs(ctx, &o, reader, operator)
	}
	for _, err := range []error{o.Inputs.InventoryErr, o.Inputs.ConnectionErr} {
		if err != nil && problem.Reason(err) == "" {
			return o, err
		}
	}
	o.Conflicts = o.argo.conflicts(o.Current, operator.Rules.PossibleClaims(o.Observation))
	err = r.standInForOutputs(ctx, &o)
	return o, err
}

// explainProblems tells the problems that the change brings from those that are there already, or that we only assume.
func explainProblems(c *report.Cluster, problems, existing []registration.Hold, operator Operator) {
	var refusals []string
	for _, hold := range problems {
		switch {
		case hold.Reason == v1alpha1.ReasonSuspended:
			c.Note = "it is suspended, so the change waits"
		case hold.Reason == v1alpha1.ReasonNotAllowed && operator.Assumed:
			c.Unknown = "the operator's flags were not found, so give them to plan; by default, " + hold.Message
		case slices.Contains(existing, hold):
			c.Note = "it has a fault already: " + hold.Message
		default:
			refusals = append(refusals, hold.Message)
		}
	}
	c.Refusal = strings.Join(refusals, "; ")
}
