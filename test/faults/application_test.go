package faults

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// revisionKind is what a sync of a version does.
type revisionKind string

const (
	good      revisionKind = "good"
	unhealthy revisionKind = "unhealthy"
	// uneven is unhealthy on one cluster in two, so that it can turn out badly in the middle of a rollout.
	uneven      revisionKind = "uneven"
	failingSync revisionKind = "failing"
	// pruning lacks the StatefulSet that all others have.
	pruning revisionKind = "pruning"
)

// targetRevision is a version of a workload, such as v7-pruning.
type targetRevision string

const (
	firstRevision targetRevision = "v0-good"
	// editedRevision is one that no set generates.
	editedRevision targetRevision = "edit-good"
)

func (r targetRevision) kind() revisionKind {
	_, kind, _ := strings.Cut(string(r), "-")
	return revisionKind(kind)
}

// The healths and phases that the model has, as Argo CD spells them.
const (
	healthy, progressing, degraded, healthMissing = "Healthy", "Progressing", "Degraded", "Missing"
	syncRunning, syncSucceeded, syncFailed        = "Running", "Succeeded", "Failed"
)

// application is what one ApplicationSet generates for one cluster, through all its lives.
type application struct {
	applicationState
	// set is the ApplicationSet's name, and the label that it selects.
	set string
	// resourceVersion is the stored object's.
	resourceVersion string
	// lives and wellDuring are when it existed, and when it was well. The last of each may have no end yet.
	lives, wellDuring periods
}

// applicationState is zero for an Application that does not exist.
type applicationState struct {
	// compared lags behind spec. All of status speaks of it, so health can be older than the spec.
	spec, compared, deployed targetRevision
	health                   string
	lastSync                 syncOperation
	deleting                 bool
}

type syncOperation struct {
	revision  targetRevision
	phase     string
	startedAt string
	// replaced is what was deployed before it.
	replaced targetRevision
}

func (o syncOperation) prunesStatefulSet() bool {
	return o.phase == syncSucceeded && o.revision.kind() == pruning && o.replaced != "" && o.replaced.kind() != pruning
}

func (s applicationState) exists() bool { return s.spec != "" }

// lingers is true of the states that must last long enough for an operator to pass them by mistake.
func (s applicationState) lingers() bool {
	return s.deleting || s.spec == editedRevision && s.compared != s.spec
}

func (s applicationState) hasFailedSync() bool {
	return s.lastSync.revision == s.compared && s.lastSync.phase == syncFailed
}

// isWell is the test's own answer to whether an Application has settled.
func (s applicationState) isWell() bool {
	isCurrent := s.exists() && !s.deleting && s.compared == s.spec && s.deployed == s.spec
	return isCurrent && s.health == healthy && s.lastSync.phase != syncRunning && !s.hasFailedSync()
}

// causes returns how a revision has turned out badly here.
func (s applicationState) causes(revision targetRevision) []v1alpha1.UpdateCause {
	var causes []v1alpha1.UpdateCause
	if s.compared != revision {
		return nil
	}
	if s.hasFailedSync() {
		causes = append(causes, v1alpha1.UpdateCauseSyncFailed)
	}
	if s.health == degraded {
		causes = append(causes, v1alpha1.UpdateCauseDegraded)
	}
	if s.lastSync.revision == revision && s.lastSync.prunesStatefulSet() {
		causes = append(causes, v1alpha1.UpdateCausePruned)
	}
	return causes
}

// generated is one step of the ApplicationSet controller's. wanted is empty if the set no longer selects the cluster.
func (s applicationState) generated(wanted targetRevision) applicationState {
	switch {
	case s.deleting:
		return applicationState{}
	case wanted == "":
		s.deleting = s.exists()
	default:
		s.spec = wanted
	}
	return s
}

// reconciled is one step of the application controller's.
func (s applicationState) reconciled(rng *rand.Rand) applicationState {
	switch {
	case !s.exists() || s.deleting:
	case s.lastSync.phase == syncRunning && s.lastSync.revision.kind() == failingSync:
		s.lastSync.phase = syncFailed
	case s.lastSync.phase == syncRunning:
		s.lastSync.phase, s.deployed, s.health = syncSucceeded, s.lastSync.revision, progressing
	case s.compared == "":
		s.compared, s.health = s.spec, healthMissing
	case s.compared != s.spec:
		s.compared = s.spec
	case s.deployed != s.compared && !s.hasFailedSync():
		s.lastSync = s.nextSync()
	case s.health == progressing && (s.deployed.kind() == unhealthy || s.deployed.kind() == uneven && rng.IntN(2) == 0):
		s.health = degraded
	case s.health == progressing:
		s.health = healthy
	}
	return s
}

func (s applicationState) nextSync() syncOperation {
	return syncOperation{revision: s.compared, phase: syncRunning, startedAt: time.Now().Format(time.RFC3339Nano), replaced: s.deployed}
}

// recovered is after someone has mended what was wrong on the cluster.
func (s applicationState) recovered() applicationState {
	switch {
	case s.deleting || s.compared != s.spec:
	case s.hasFailedSync():
		s.lastSync = s.nextSync()
		s.lastSync.phase, s.deployed, s.health = syncSucceeded, s.compared, healthy
	case s.health == degraded:
		s.health = healthy
	}
	return s
}

// specTemplate is that of the sets' templates, and of the Applications.
const specTemplate = `{project: default, syncPolicy: {automated: {prune: true}}, source: %s, destination: %s}`

func sourceOf(set string, revision targetRevision) string {
	return fmt.Sprintf(`{repoURL: "https://git.test/fleet", path: %s, targetRevision: %q}`, set, revision)
}

func destinationOf(server string) string { return fmt.Sprintf(`{server: %q, namespace: apps}`, server) }

// manifestOf returns an Application as Argo CD would store it.
func (c *cluster) manifestOf(a *application, s applicationState) (*unstructured.Unstructured, error) {
	destination := destinationOf(c.declared().server)
	object := &unstructured.Unstructured{}
	return object, yaml.Unmarshal(fmt.Appendf(nil, `{apiVersion: argoproj.io/v1alpha1, kind: Application,
  metadata: {namespace: %[1]s, name: %[2]s-%[3]s, resourceVersion: %[4]q, finalizers: [resources-finalizer.argocd.argoproj.io],
    ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, name: %[2]s, uid: %[2]s, controller: true}]},
  spec: %[5]s, status: {%[6]s}}`, c.group.argoCD, a.set, c.key.Name, a.resourceVersion,
		fmt.Sprintf(specTemplate, sourceOf(a.set, s.spec), destination), s.status(a.set, destination)), object)
}

func (s applicationState) status(set, destination string) string {
	if s.compared == "" {
		return ""
	}
	sync := "OutOfSync"
	if s.deployed == s.compared {
		sync = "Synced"
	}
	// What is deployed stays in the list until it is pruned.
	resources := slices.Concat(resourcesOf(s.compared), resourcesOf(s.deployed))
	slices.Sort(resources)
	status := fmt.Sprintf(`controllerNamespace: %s, health: {status: %s}, resources: [{%s}],
    sync: {status: %s, revision: %s, comparedTo: {source: %s, destination: %s}}`,
		orderedArgoCD, s.health, strings.Join(slices.Compact(resources), "}, {"), sync, s.compared, sourceOf(set, s.compared), destination)
	if o := s.lastSync; o.revision != "" {
		status += fmt.Sprintf(`, operationState: {phase: %s, startedAt: %q, syncResult: {revision: %s, source: %s, resources: [%s]}}`,
			o.phase, o.startedAt, o.revision, sourceOf(set, o.revision), strings.Join(o.pruned(), ", "))
	}
	return status
}

// resourcesOf has a ConfigMap that is named for the revision, so every update prunes one.
func resourcesOf(revision targetRevision) []string {
	if revision == "" {
		return nil
	}
	resources := []string{"group: apps, kind: Deployment, namespace: apps, name: web", "kind: ConfigMap, namespace: apps, name: " + string(revision)}
	if revision.kind() != pruning {
		resources = append(resources, "group: apps, kind: StatefulSet, namespace: apps, name: database")
	}
	return resources
}

func (o syncOperation) pruned() []string {
	var pruned []string
	for _, resource := range resourcesOf(o.replaced) {
		if o.phase == syncSucceeded && !slices.Contains(resourcesOf(o.revision), resource) {
			pruned = append(pruned, "{status: Pruned, "+resource+"}")
		}
	}
	return pruned
}

// periods are when something was so, oldest first. The last has no end while it still is.
type periods []span

// record notes whether it is so after a write. A period includes the writes that begin and end it.
func (p periods) record(isSo bool, write span) periods {
	switch lasts := !p.since().IsZero(); {
	case isSo && !lasts:
		return append(p, span{began: write.began})
	case !isSo && lasts:
		p[len(p)-1].ended = write.ended
	}
	return p
}

// since returns when it last became so, or zero if it is not so now.
func (p periods) since() time.Time {
	if len(p) == 0 || !p[len(p)-1].ended.IsZero() {
		return time.Time{}
	}
	return p[len(p)-1].began
}

// touch reports whether it was so at some moment of a span.
func (p periods) touch(during span) bool {
	return slices.ContainsFunc(p, func(period span) bool {
		return period.began.Before(during.ended) && (period.ended.IsZero() || period.ended.After(during.began))
	})
}

// cover reports whether it was so throughout a span.
func (p periods) cover(during span) bool {
	return slices.ContainsFunc(p, func(period span) bool {
		return period.began.Before(during.began) && (period.ended.IsZero() || period.ended.After(during.ended))
	})
}
