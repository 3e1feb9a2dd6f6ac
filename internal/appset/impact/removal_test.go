package impact_test

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
)

const ignoresSyncPolicy = "ignoreApplicationDifferences: [{jsonPointers: [/spec/syncPolicy]}]\n"

func TestWhichChangeIsARemoval(t *testing.T) {
	path := func(template string) string {
		return prodSet + fmt.Sprintf("template: {spec: {source: {path: %q}}}\n", template)
	}
	live := func(prunes bool) []impact.LiveApplication {
		application := liveOn("a-app", "a")
		application.Prunes = prunes
		return []impact.LiveApplication{application}
	}
	var (
		full    = fleet(cluster("a", "env=prod", "zone=eu", "v=1", "@vpc=vpc-1"))
		noZone  = fleet(cluster("a", "env=prod", "v=1", "@vpc=vpc-1"))
		noVPC   = fleet(cluster("a", "env=prod", "zone=eu", "v=2", "@other=x"))
		blank   = fleet(cluster("a", "env=prod", "zone=", "v=1", "@vpc=vpc-1"))
		newZone = fleet(cluster("a", "env=prod", "zone=e", "v=1", "@vpc=vpc-1"))
	)
	const byIndex = `lb/{{index .metadata.labels "zone"}}`
	type removal struct{ ordinary, protected bool }
	always, ifProtected, never := removal{true, true}, removal{false, true}, removal{}

	for name, test := range map[string]struct {
		scenario
		want removal
	}{
		"a preserved Application is deleted": {scenario{set: prodSet + preserve, before: inProd, after: aLeft}, always},
		"a policy keeps it":                  {scenario{set: prodSet + "syncPolicy: {applicationsSync: create-update}", before: inProd, after: aLeft}, never},
		"that policy cannot be seen": {
			scenario{set: prodSet + "syncPolicy: {applicationsSync: create-update}", argoCD: generate.ArgoCD{PolicyUnseen: true}, before: inProd, after: aLeft}, always,
		},
		"a dropped label renders nothing":   {scenario{set: goTemplate + path(byIndex), before: full, after: noZone}, always},
		"it renders <no value>":             {scenario{set: goTemplate + path("lb/{{.metadata.labels.zone}}"), before: full, after: noZone}, always},
		"it leaves its tag":                 {scenario{set: path("lb/{{metadata.labels.zone}}"), before: full, after: noZone}, always},
		"it passes through functions":       {scenario{set: goTemplate + path(`{{index .metadata.labels "zone" | upper | quote}}`), before: full, after: noZone}, always},
		"its value becomes empty":           {scenario{set: goTemplate + path(byIndex), before: full, after: blank}, always},
		"an annotation, beside a new value": {scenario{set: goTemplate + path(`{{.metadata.labels.v}}/{{index .metadata.annotations "vpc"}}`), before: full, after: noVPC}, always},
		"it has a default":                  {scenario{set: goTemplate + path(`{{index .metadata.labels "zone" | default "global"}}`), before: full, after: noZone}, ifProtected},
		"nothing reads it":                  {scenario{set: goTemplate + path("lb"), before: full, after: noZone}, never},
		"a shorter value":                   {scenario{set: goTemplate + path(byIndex), live: live(true), before: full, after: newZone}, ifProtected},
		"only the template prunes":          {scenario{set: goTemplate + path(byIndex) + ignoresSyncPolicy, live: live(false), before: full, after: newZone}, never},
		"only the live Application prunes": {
			scenario{set: goTemplate + prodSet + `template: {spec: {syncPolicy: {automated: {enabled: false}}, source: {path: '` + byIndex + `'}}}`, live: live(true), before: full, after: newZone}, ifProtected,
		},
		"only its metadata changes": {
			scenario{set: goTemplate + prodSet + `template: {metadata: {labels: {zone: "{{.metadata.labels.zone}}"}}}`, live: live(true), before: full, after: newZone}, never,
		},
		"a new address": {scenario{set: prodSet, live: live(true), before: full, after: fleet(with(full[0], "server", "https://new.example.com"))}, never},
	} {
		t.Run(name, func(t *testing.T) {
			effect := test.effect(t)
			removes := func(protected bool) bool {
				return slices.ContainsFunc(effect.Applications, func(change impact.ApplicationChange) bool { return change.IsRemoval(protected) })
			}
			NewWithT(t).Expect(effect.Unknown).To(BeEmpty())
			NewWithT(t).Expect(removal{removes(false), removes(true)}).To(Equal(test.want))
		})
	}
}

func TestDeleteHooksCountAsALoss(t *testing.T) {
	hooked := liveOn("a-app", "a")
	hooked.Cascades, hooked.DeleteHooks = false, true
	live := []impact.LiveApplication{hooked}
	runsHooks := lines("Deleted a-app: deletes workloads; its delete hooks run")
	run(t, []scenario{
		{name: "though resources are preserved", set: prodSet + preserve, live: live, before: inProd, after: aLeft, want: runsHooks},
		{
			name: "in the template", set: prodSet + preserve + "template: {metadata: {finalizers: [pre-delete-finalizer.argocd.argoproj.io/cleanup]}}",
			before: inProd, after: aLeft, want: runsHooks,
		},
		{name: "but not on a cluster that Argo CD no longer knows", set: prodSet + preserve, live: live, before: inProd, after: aRemoved, want: lines("Deleted a-app: spared")},
	})
}
