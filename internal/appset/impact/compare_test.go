package impact_test

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/appsettest"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/connection"
)

func TestChangesThatWereOnceMisjudged(t *testing.T) {
	postSelected := goTemplate + generators(`{clusters: {selector: {matchLabels: {env: prod}}},
		selector: {matchExpressions: [{key: metadata.labels.stage, operator: NotIn, values: [two]}]}}`)
	toStageTwo := fleet(cluster("a", "env=prod", "stage=two"), inProd[1])
	byFile := generators(`{git: {repoURL: REPO, files: [{path: 'clusters/*.yaml'}]}}`) +
		`template: {metadata: {name: '{{cluster.name}}-app'}, spec: {destination: {server: 'https://a.example.com'}}}`
	renamed := []generate.InventoryEdit{{Before: "cluster: {name: a}", After: "cluster: {name: z}", Key: "inventory.yaml", Names: []string{"a"}}}
	run(t, []scenario{
		{name: "a set in any namespace", set: prodSet, before: inProd, after: aLeft, want: deletesApp},
		{
			name: "the controller's policy outranks the set's", set: prodSet + "syncPolicy: {applicationsSync: create-update}",
			argoCD: generate.ArgoCDFrom(map[string]string{"applicationsetcontroller.policy": "sync"}), before: inProd, after: aLeft, want: deletesApp,
		},
		{
			name: "elementsYaml ranges over labels",
			set: goTemplate + deploys("{{.name}}-{{.addon}}", "app") + generators(matrix(prodClusters,
				`{list: {elementsYaml: '[{{ range $k, $v := .metadata.labels }}{{ if hasPrefix "addon-" $k }}{addon: {{ $v }}},{{ end }}{{ end }}]'}}`)),
			before: fleet(cluster("a", "env=prod", "addon-x=one")), after: fleet(cluster("a", "env=prod", "addon-x=two")),
			want: lines("Deleted a-one: deletes workloads", "Added a-two"),
		},
		{name: "a post-selector on a label, in any version", set: postSelected, before: inProd, after: toStageTwo, want: lines("Deleted a-app: deletes workloads; only on Argo CD 3.4 and later")},
		{name: "a post-selector on a label, in 3.4", set: postSelected, argoCD: argoCD("3.4"), before: inProd, after: toStageTwo, want: deletesApp},
		{name: "a post-selector on a label, in 3.3", set: postSelected, argoCD: argoCD("3.3"), before: inProd, after: toStageTwo},
		{
			name: "the namespace follows a label", set: goTemplate + prodSet + deploys("{{.name}}-app", "app-{{.metadata.labels.home}}"),
			before: fleet(cluster("a", "env=prod", "home=x")), after: fleet(cluster("a", "env=prod", "home=y")),
			want: lines("Updated a-app [spec.destination.namespace]: deletes workloads; it moves from namespace app-x to app-y"),
		},
		{
			name: "the set's source is edited", set: prodSet + "template: {spec: {source: {path: old}}}", edit: []string{"old", "new"}, before: inProd,
			want: lines("Updated a-app [spec.source.path]: safe", "Updated b-app [spec.source.path]: safe"),
		},
		{
			name: "a name is edited in a file, with a checkout", set: byFile, before: inProd, inventories: renamed, repo: files{"clusters/a.yaml": "cluster: {name: z}"},
			want: lines("Deleted a-app: deletes workloads", "Added z-app"),
		},
		{name: "a name is edited in a file, without one", set: byFile, before: inProd, inventories: renamed, want: lines("Unknown for a: …an inventory file is edited…--repo")},
		{name: "a Git generator reads no cluster", set: generators(`{git: {repoURL: REPO, files: [{path: 'metrics/environments/*/config.yaml'}]}}`), before: inProd, after: aLeft},
		{
			name: "a merge of cluster generators, which preserves resources",
			set: preserve + generators(merge("server", `{clusters: {selector: {matchLabels: {enable_metrics: "true"}}, values: {chart: "1"}}}`,
				`{clusters: {selector: {matchLabels: {env: prod}}, values: {chart: "2"}}}`)),
			before: fleet(cluster("a", "env=prod", "enable_metrics=true")), after: fleet(cluster("a", "env=prod", "enable_metrics=false")),
			want: lines("Deleted a-app: spared, as preserveResourcesOnDeletion is set"),
		},
		{
			name: "a merge with a list of overrides", set: generators(merge("nameNormalized", prodClusters, `{list: {elements: [{nameNormalized: a, size: large}]}}`)),
			before: inProd, after: aLeft, want: deletesApp,
		},
	})
}

func ours(secret *corev1.Secret, name string) *corev1.Secret {
	secret = secret.DeepCopy()
	secret.Name, secret.Annotations = name, map[string]string{v1alpha1.OwnerAnnotation: "fleet/" + name}
	return secret
}

func TestWhenWorkloadsAreDeleted(t *testing.T) {
	const noPrune = "template: {spec: {syncPolicy: {automated: {prune: false}}, destination: {namespace: old}}}\n"
	moved := []string{"old", "new"}
	onA := generators(`{list: {elements: [{name: a, server: 'https://a.example.com'}]}}`)
	hub := with(cluster("hub"), "server", connection.InClusterServer)
	run(t, []scenario{
		{name: "another label changes", set: prodSet, before: inProd, after: aLabelled},
		{name: "a cluster joins", set: prodSet, before: aLeft, after: inProd, want: lines("Added a-app")},
		{name: "a Secret stops being a cluster", set: prodSet, before: inProd, after: fleet(&corev1.Secret{}, inProd[1]), want: lines("Deleted a-app: spared, as Argo CD can no longer reach")},
		{name: "a cluster is removed", set: prodSet, before: inProd, after: aRemoved, want: lines("Deleted a-app: spared, as Argo CD can no longer reach")},
		{
			name: "a second Secret keeps the server known", set: prodSet, before: append(fleet(with(cluster("twin"), "server", appsettest.Server("a")+"/")), inProd...),
			after: fleet(with(cluster("twin"), "server", appsettest.Server("a")+"/"), inProd[1]), want: deletesApp,
		},
		{name: "a new Secret of ours waits", set: prodSet, before: inProd, after: fleet(ours(cluster("a"), "new"), inProd[1]), want: lines("Deleted a-app: spared")},
		{name: "a cluster is renamed", set: prodSet, before: inProd, after: fleet(with(inProd[0], "name", "z"), inProd[1]), want: lines("Deleted a-app: deletes workloads", "Added z-app")},
		{name: "the hub is registered under a name", set: generators("{clusters: {}}"), after: fleet(ours(hub, "hub")), want: lines("Added hub-app", "Deleted in-cluster-app: deletes workloads")},
		{name: "the hub's Secret is removed", set: generators("{clusters: {}}"), before: fleet(hub), after: []*corev1.Secret{}, want: lines("Deleted hub-app: deletes workloads", "Added in-cluster-app")},
		{name: "the template has a finalizer of its own", set: prodSet + preserve + "template: {metadata: {finalizers: [resources-finalizer.argocd.argoproj.io/background]}}", before: inProd, after: aLeft, want: deletesApp},
		{name: "the template has only another finalizer", set: prodSet + "template: {metadata: {finalizers: [example.com/x]}}", before: inProd, after: aLeft, want: lines("Deleted a-app: spared, as the template has no")},
		{name: "the set keeps its Applications", set: prodSet + "syncPolicy: {applicationsSync: create-update}", before: inProd, after: aLeft, want: lines("Deleted a-app: spared, as applicationsSync: create-update")},
		{
			name: "the controller lets the set choose", set: prodSet + "syncPolicy: {applicationsSync: sync}", before: inProd, after: aLeft, want: deletesApp,
			argoCD: generate.ArgoCDFrom(map[string]string{"applicationsetcontroller.policy": "create-only", "applicationsetcontroller.enable.policy.override": "true"}),
		},
		{name: "a set is deleted, whatever its policy", set: onA + "syncPolicy: {applicationsSync: create-only}", setAfter: none, before: inProd, want: deletesApp},
		{name: "a set is added", set: none, setAfter: onA, before: inProd, want: lines("Added a-app")},
		{name: "it moves and does not prune", set: onA + noPrune, edit: moved, before: inProd, want: lines("Updated a-app…: safe; it moves from namespace old to new, and leaves")},
		{name: "it moves and starts to prune", set: onA + noPrune, edit: []string{"old", "new", "false", "true"}, before: inProd, want: lines("Updated a-app…: deletes workloads")},
		{name: "it moves with automation off", set: onA + noPrune, edit: []string{"old", "new", "prune: false", "enabled: false"}, before: inProd, want: lines("Updated a-app…enabled…: safe")},
		{name: "it would move, but is never updated", set: onA + deploys("a-app", "old") + "syncPolicy: {applicationsSync: create-delete}", edit: moved, before: inProd},
		{name: "it moves to another cluster", set: onA + deploys("a-app", "old"), edit: []string{"//a.", "//b.", "old", "new"}, before: inProd, want: lines("Updated a-app…: safe; it is pointed at another cluster")},
		{name: "it moves between clusters whose Secrets are not given", set: onA, edit: []string{"//a.", "//b."}, want: lines("Updated a-app…: safe; it is pointed at another cluster")},
		{
			name: "a Helm value is set to false", set: onA + "template: {spec: {source: {helm: {valuesObject: {x: 1}}}}}", edit: []string{"x: 1", "x: 1, tls: false"},
			want: lines("Updated a-app [spec.source.helm.valuesObject.tls]"),
		},
		{name: "Argo CD has padded the set", set: prodSet, setAfter: generators(`{clusters: {selector: {matchLabels: {env: prod}}, template: {metadata: {}, spec: {destination: {}, project: ""}}}}`), before: inProd},
		{
			name: "a name is generated twice", set: generators(`{list: {elements: [{ns: x}]}}`) + deploys("app", "{{ns}}"), edit: []string{"{ns: x}", "{ns: x}, {ns: z}"},
			want: lines("DuplicateName app", "Unknown…generates app more than once"),
		},
		{
			name: "a second Secret takes a cluster's name", set: prodSet + deploys("{{name}}-{{metadata.labels.tier}}", "app"),
			before: fleet(cluster("a", "env=prod", "tier=x")), after: fleet(cluster("a", "env=prod", "tier=x"), with(cluster("twin", "env=prod", "tier=z"), "name", "a")),
			want: lines("Added a-z", `Unknown for a: …cluster-a and cluster-twin both name their cluster "a"`),
		},
		{
			name: "the change breaks a template", set: goTemplate + prodSet + "goTemplateOptions: [missingkey=error]\n" + deploys("{{.name}}", "{{.metadata.labels.other}}"),
			before: aLabelled[:1], after: inProd[:1], want: lines(`Fails for a: …"other"`),
		},
		{name: "the change leaves a template unclosed", set: goTemplate + prodSet + deploys("{{.name}}", "{{.name}}-x"), edit: []string{"}}-x", "}-x"}, before: inProd, want: lines("Fails…does not parse")},
	})
}

func TestTheOrderOfTwoChangesIsNotKnown(t *testing.T) {
	onBoth := generators(`{list: {elements: [{name: a, server: 'https://a.example.com'}, {name: b, server: 'https://b.example.com'}]}}`)
	live := fleet(cluster("a", "env=live"))
	run(t, []scenario{
		{
			name: "a label and its selector change together", set: prodSet, edit: []string{"prod", "live"}, before: inProd[:1], after: live,
			want: lines("Unknown for a: if Argo CD sees the change to the set or its repository first, it deletes the workloads of a-app", "Unknown for a: …the cluster first"),
		},
		{name: "the same, preserving resources", set: prodSet + preserve, edit: []string{"prod", "live"}, before: inProd[:1], after: live},
		{
			name: "a cluster is removed with its list element", set: onBoth, edit: []string{"{name: a, server: 'https://a.example.com'}, ", ""}, before: inProd, after: aRemoved,
			want: lines("Deleted a-app: spared", "Unknown for a: …the set or its repository first, it deletes the workloads of a-app"),
		},
		{
			name: "a cluster leaves as the set stops preserving", set: prodSet + preserve, edit: []string{"true", "false"}, before: inProd[:1], after: aLeft[:1],
			want: lines("Deleted a-app: spared", "Unknown for a: …the set or its repository first, it deletes"),
		},
		{
			name: "a cluster is removed as the source is edited", set: prodSet + "template: {spec: {source: {path: old}}}", edit: []string{"old", "new"}, before: inProd, after: aRemoved,
			want: lines("Deleted a-app: spared", "Updated b-app"),
		},
	})
}

func TestLiveApplications(t *testing.T) {
	onHub := func(name string, children ...impact.LiveApplication) impact.LiveApplication {
		return impact.LiveApplication{Name: name, Destination: impact.Destination{Server: connection.InClusterServer}, Cascades: true, OnlyChildren: len(children) > 0, Children: children}
	}
	parents := prodSet + "template: {spec: {destination: {server: 'https://kubernetes.default.svc'}}}"
	bare, deleting := liveOn("a-app", "a"), liveOn("a-old", "a")
	bare.Cascades, deleting.Deleting = false, true
	one := func(live ...impact.LiveApplication) []impact.LiveApplication { return live }
	run(t, []scenario{
		{name: "a finalizer that the template lacks", set: prodSet + preserve, live: one(liveOn("a-app", "a")), before: inProd, after: aLeft, want: deletesApp},
		{name: "a finalizer that the set gives back", set: prodSet, live: one(bare), before: inProd, after: aLeft, want: deletesApp},
		{name: "the same, as the cluster is removed", set: prodSet, live: one(bare), before: inProd, after: aRemoved, want: lines("Deleted a-app: spared")},
		{name: "one that is not there yet", set: prodSet, live: one(liveOn("b-app", "b")), before: inProd, after: aLeft, want: deletesApp},
		{name: "one that is not explained", set: prodSet, live: one(liveOn("a-old", "a")), before: inProd, after: aLabelled, want: lines("Unknown for a: it owns the Application a-old")},
		{name: "one on another cluster", set: prodSet, live: one(liveOn("b-old", "b")), before: inProd, after: aLabelled},
		{name: "one that is being deleted", set: prodSet, live: one(deleting), before: inProd, after: aLabelled},
		{name: "one on the hub that is named after the cluster", set: parents, live: one(onHub("old-a-app")), before: inProd, after: aLabelled, want: lines("Unknown for a: it owns the Application old-a-app")},
		{name: "another cluster's, on the hub", set: parents, live: one(onHub("a-app"), onHub("b-app")), before: inProd, after: aLabelled},
		{name: "a parent whose child cascades", set: parents, live: one(onHub("a-app", liveOn("child", "a"))), before: inProd, after: aLeft, want: deletesApp},
		{name: "a parent whose child does not", set: parents, live: one(onHub("a-app", bare)), before: inProd, after: aLeft, want: lines("Deleted a-app: spared, as it deploys only Applications")},
		{name: "a parent whose child loses its cluster", set: parents, live: one(onHub("a-app", liveOn("child", "a"))), before: inProd, after: aRemoved, want: lines("Deleted a-app: spared")},
		{
			name: "they give an opaque name", set: generators(matrix(prodClusters, gitFolders)) + deploys("{{name}}-{{path.basename}}", "app"),
			live: one(liveOn("a-db", "a"), liveOn("a-web", "a"), liveOn("b-web", "b")), before: inProd, after: aLeft,
			want: lines("Deleted a-db: deletes workloads", "Deleted a-web: deletes workloads"),
		},
		{
			name: "they rule out a version", live: one(liveOn("a-app", "a")), before: inProd, after: aLeft, want: lines("Deleted a-app: deletes workloads"),
			set: goTemplate + generators(`{clusters: {selector: {matchLabels: {env: prod}}}, selector: {matchLabels: {metadata.labels.env: prod}}}`),
		},
	})
}

func thousandClusters() []*corev1.Secret {
	secrets := make([]*corev1.Secret, 1000)
	for i := range secrets {
		secrets[i] = cluster(fmt.Sprint("c", i), "env=prod", "tier=gold", "@team=red")
	}
	return secrets
}

func TestAChangeToOneClusterGeneratesOnlyThat(t *testing.T) {
	before := thousandClusters()
	after, live := slices.Concat(fleet(cluster("c0")), before[1:]), make([]impact.LiveApplication, len(before))
	for i := range live {
		live[i] = liveOn(fmt.Sprintf("c%d-app", i), fmt.Sprint("c", i))
	}
	comparison := impact.Compare(impact.Change{Before: generate.State{Clusters: before}, After: generate.State{Clusters: after}})
	set := parse(t, goTemplate+generators(merge("server", prodClusters, `{clusters: {values: {size: large}}}`)))
	liveSet := impact.NewLiveSet(set, live)
	allocations := testing.AllocsPerRun(1, func() {
		expectEffect(t, comparison.Of(liveSet, set), lines("Deleted c0-app: deletes workloads"))
	})
	NewWithT(t).Expect(allocations).To(BeNumerically("<", 5*len(before)), "generating takes a hundred for each cluster")
}
