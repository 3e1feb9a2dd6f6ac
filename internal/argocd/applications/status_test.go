package applications_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

const (
	v1       = `source: {repoURL: r, path: web, targetRevision: v1}`
	v2       = `source: {repoURL: r, path: web, targetRevision: v2}`
	toProd   = `destination: {server: "https://prod", namespace: web}`
	specV2   = `spec: {` + v2 + `, ` + toProd + `, syncPolicy: {automated: {prune: true}}}`
	healthy  = `health: {status: Healthy}`
	syncedV2 = `sync: {status: Synced, revision: b, comparedTo: {` + v2 + `, ` + toProd + `}}`
)

func statusOf(g Gomega, name string, fields ...string) *applications.Status {
	var manifest applications.Manifest
	text := `{metadata: {namespace: argocd, name: ` + name + `}, ` + strings.Join(fields, ", ") + `}`
	g.Expect(yaml.Unmarshal([]byte(text), &manifest)).To(Succeed())
	return manifest.ApplicationStatus()
}

func status(fields ...string) string { return `status: {` + strings.Join(fields, ", ") + `}` }

func TestWhetherAnApplicationHasSettled(t *testing.T) {
	failed := func(result string) string { return `operationState: {phase: Failed, syncResult: {` + result + `}}` }
	hydrator := `sourceHydrator: {drySource: {repoURL: r, targetRevision: v2}}`
	hydrated := func(phase, commit string) string {
		return `sourceHydrator: {currentOperation: {phase: ` + phase + `, hydratedSHA: ` + commit + `, ` + hydrator + `}}`
	}
	for name, test := range map[string]struct {
		fields []string
		state  applications.State
	}{
		"Synced and Healthy":      {[]string{specV2, status(syncedV2, healthy)}, applications.StateWell},
		"no status":               {[]string{specV2}, applications.StateNotCompared},
		"another source":          {[]string{specV2, status(strings.Replace(syncedV2, "v2", "v1", 1), healthy)}, applications.StateNotCompared},
		"another namespace":       {[]string{specV2, status(strings.Replace(syncedV2, "namespace: web", "namespace: old", 1), healthy)}, applications.StateNotCompared},
		"no account of the spec":  {[]string{specV2, status(`sync: {status: Synced}`, healthy)}, applications.StateNotCompared},
		"empty fields added":      {[]string{specV2, status(strings.Replace(syncedV2, "path:", `helm: {values: ""}, chart: "", path:`, 1), healthy)}, applications.StateWell},
		"a name filled in":        {[]string{specV2, status(strings.Replace(syncedV2, "server:", "name: prod, server:", 1), healthy)}, applications.StateWell},
		"a sync asked for":        {[]string{specV2, `operation: {}`, status(syncedV2, healthy)}, applications.StateSyncing},
		"a hook that runs":        {[]string{specV2, status(syncedV2, healthy, `operationState: {phase: Running}`)}, applications.StateSyncing},
		"a hook that failed":      {[]string{specV2, status(syncedV2, healthy, failed(v2+", revision: b"))}, applications.StateSyncFailed},
		"an older spec's failure": {[]string{specV2, status(syncedV2, healthy, failed(v1))}, applications.StateWell},
		"an older commit's":       {[]string{specV2, status(syncedV2, healthy, failed(v2+", revision: a"))}, applications.StateWell},
		"a sync refused":          {[]string{specV2, status(syncedV2, healthy, `conditions: [{type: SyncError}]`)}, applications.StateSyncFailed},
		"out of sync":             {[]string{specV2, status(strings.Replace(syncedV2, "Synced", "OutOfSync", 1), healthy)}, applications.StateOutOfSync},
		"not rendered":            {[]string{specV2, status(strings.Replace(syncedV2, "Synced", "Unknown", 1), healthy)}, applications.StateSyncUnknown},
		"progressing":             {[]string{specV2, status(syncedV2, `health: {status: Progressing}`)}, "Progressing"},
		"several sources": {[]string{`spec: {sources: [{repoURL: a}, {repoURL: b}]}`,
			status(`sync: {status: Synced, comparedTo: {source: {repoURL: ""}, sources: [{repoURL: a}, {repoURL: b}]}}`, healthy)}, applications.StateWell},
		"hydrated":              {[]string{`spec: {` + hydrator + `}`, status(syncedV2, healthy, hydrated("Hydrated", "b"))}, applications.StateWell},
		"hydrating":             {[]string{`spec: {` + hydrator + `}`, status(syncedV2, healthy, hydrated("Hydrating", "b"))}, applications.StateNotCompared},
		"hydrated, not fetched": {[]string{`spec: {` + hydrator + `}`, status(syncedV2, healthy, hydrated("Hydrated", "c"))}, applications.StateNotCompared},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			fields := test.fields
			if strings.Contains(fields[0], "sourceHydrator") {
				fields = []string{strings.Replace(fields[0], "spec: {", "spec: {"+toProd+", ", 1), fields[1]}
			}
			g.Expect(statusOf(g, "web", fields...).State()).To(Equal(test.state))
		})
	}
}

func TestWhatAnApplicationHasPruned(t *testing.T) {
	g := NewWithT(t)
	const database = `group: apps, kind: StatefulSet, namespace: web, name: db`
	pruning := func(source string) string {
		return `operationState: {phase: Succeeded, syncResult: {` + source + `, resources: [{` + database + `, status: Pruned},
			{kind: ConfigMap, name: old, status: Pruned}, {kind: Service, name: web, status: Synced}]}}`
	}
	g.Expect(statusOf(g, "web", specV2, status(syncedV2, pruning(v2))).LastSync.Pruned).To(ConsistOf(HaveField("Name", "db")))
	g.Expect(statusOf(g, "web", specV2, status(syncedV2, pruning(v1))).LastSync.Pruned).To(BeEmpty(), "by an older spec")

	before := statusOf(g, "web", specV2, status(syncedV2,
		`resources: [{`+database+`}, {kind: Service, name: web}, {kind: Secret, name: old}, {group: batch, kind: Job, name: migrate, hook: true}]`))
	after := statusOf(g, "web", specV2, status(syncedV2, `resources: [{kind: Service, name: web}, {kind: Service, name: new}]`))
	g.Expect(before.Resources.KindsLostIn(after.Resources)).To(Equal([]string{"StatefulSet.apps"}))
	g.Expect(before.Resources.KindsLostIn("")).To(BeEmpty(), "while the resources are not known")
	g.Expect(before.Resources.StillIn(after.Resources).KindsLostIn(after.Resources)).To(BeEmpty())
}

func TestDescendantsAreThoseOnTheHub(t *testing.T) {
	g := NewWithT(t)
	deploying := func(child string) string {
		return status(`resources: [{group: argoproj.io, kind: Application, namespace: argocd, name: ` + child + `}]`)
	}
	const toHub = `spec: {destination: {name: in-cluster}}`
	root := statusOf(g, "root", toHub, deploying("child"))
	child := statusOf(g, "child", toHub, deploying("unborn"))
	loop := statusOf(g, "loop", toHub, deploying("loop"))
	remote := statusOf(g, "remote", specV2, deploying("theirs"))
	statuses := applications.NewStatuses(root, child, loop, remote)
	g.Expect(statuses.Descendants(root, loop, remote, nil)).To(ConsistOf(HaveField("Name", "child"), HaveField("Name", "unborn")))
}
