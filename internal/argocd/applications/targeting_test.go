package applications_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

// Each object is its kind, a space, and its manifest.
const (
	clusterSet = `ApplicationSet {metadata: {namespace: argocd, name: set}, spec: {generators: [{clusters: {}}]}}`
	owned      = `ownerReferences: [{kind: ApplicationSet, name: set}]`
	cascading  = `finalizers: [resources-finalizer.argocd.argoproj.io]`
	deleting   = `deletionTimestamp: "2026-01-02T03:04:05Z"`
	tracked    = `annotations: {argocd.argoproj.io/tracking-id: "parent:argoproj.io/Application:argocd/app"}`
)

func app(metadata ...string) string {
	return `Application {metadata: {namespace: argocd, name: app, ` + strings.Join(metadata, ", ") + `}, spec: {destination: {server: "https://prod/"}}}`
}

func parent(metadata, rest string) string {
	return `Application {metadata: {namespace: argocd, name: parent, ` + metadata + `}, ` + rest + `}`
}

func indexOf(g Gomega, objects ...string) *applications.Index {
	index := applications.NewIndex()
	for _, object := range objects {
		index.Put(decode(g, object))
	}
	return index
}

func decode(g Gomega, text string) *applications.Object {
	kind, manifest, _ := strings.Cut(text, " ")
	data, err := yaml.YAMLToJSON([]byte(manifest))
	g.Expect(err).NotTo(HaveOccurred())
	object, _ := applications.Decode(applications.Kind(kind), data)
	return object
}

func TestWhatAnApplicationDependsOn(t *testing.T) {
	generatedParent := parent(owned+", "+cascading, "")
	for name, test := range map[string]struct {
		objects           []string
		depends, deleting bool
	}{
		"made by hand":             {[]string{clusterSet, app()}, false, false},
		"deleted by hand":          {[]string{app(deleting)}, false, false},
		"generated":                {[]string{clusterSet, app(owned)}, true, false},
		"generated, and going":     {[]string{clusterSet, app(owned, deleting)}, true, true},
		"generated from a list":    {[]string{strings.Replace(clusterSet, "clusters", "list", 1), app(owned, deleting)}, false, false},
		"merged with clusters":     {[]string{strings.Replace(clusterSet, "{clusters: {}}", "{merge: {generators: [{list: {}}, {clusters: {}}]}}", 1), app(owned)}, true, false},
		"of a set with bare words": {[]string{strings.Replace(clusterSet, "clusters: {}", "list: {elements: [dev]}", 1), app(owned)}, true, false},
		"going after its set":      {[]string{app(owned, deleting)}, true, true},
		"a tracked child":          {[]string{clusterSet, generatedParent, app(tracked)}, true, false},
		"a labelled child":         {[]string{clusterSet, generatedParent, app("labels: {app.kubernetes.io/instance: argocd_parent}")}, true, false},
		"a listed child": {[]string{clusterSet, app(), parent(owned+", "+cascading,
			"status: {resources: [{group: argoproj.io, kind: Application, namespace: argocd, name: app}]}")}, true, false},
		"a child of a going parent":   {[]string{clusterSet, parent(owned+", "+cascading+", "+deleting, ""), app(tracked)}, true, true},
		"a child that is left alone":  {[]string{clusterSet, parent(owned, ""), app(tracked)}, false, false},
		"a child that may be pruned":  {[]string{clusterSet, parent(owned, "spec: {syncPolicy: {automated: {prune: true}}}"), app(tracked)}, true, false},
		"a child of a hand-made one":  {[]string{clusterSet, parent(cascading, ""), app(tracked)}, false, false},
		"a child that was left":       {[]string{app(tracked)}, false, false},
		"going after its parent":      {[]string{app(tracked, deleting)}, true, true},
		"a parent that tracks itself": {[]string{parent(cascading+", "+tracked, ""), app(tracked, deleting)}, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			found, _ := indexOf(g, test.objects...).Targeting(applications.Settings{Namespace: "argocd"}, applications.Destination{Server: "https://prod"})
			g.Expect(found).To(HaveLen(1))
			g.Expect(found[0].MayGoWithCluster(generate.ArgoCD{})).To(Equal(test.depends), "depends")
			g.Expect(found[0].Deleting).To(Equal(test.deleting), "deleting")
		})
	}
}

func TestAStatusUpdateIsNoChange(t *testing.T) {
	g := NewWithT(t)
	index := indexOf(g, parent(owned, "status: {sync: {status: Synced}}"))
	g.Expect(index.Put(decode(g, parent(owned, "status: {sync: {status: OutOfSync}}")))).To(BeEmpty())
	g.Expect(index.Put(decode(g, parent(owned+", "+deleting, "")))).To(HaveLen(2))
}

func TestServedNamespaces(t *testing.T) {
	for patterns, serves := range map[string]bool{
		"": false, "team-a": true, "other, team-*": true, "team-[!a]": false, "/^team-(a|b)$/": true, "/^other/": false, "/^((?!other).)*$/": true,
	} {
		settings := applications.SettingsFrom("argocd", &corev1.ConfigMap{Data: map[string]string{"application.namespaces": patterns}})
		NewWithT(t).Expect(settings.Serves("team-a")).To(Equal(serves), patterns)
	}
}

func TestThePolicyIsSeenOnlyInAConfigMapThatArgoCDReads(t *testing.T) {
	g := NewWithT(t)
	unseen := func(metadata string) bool {
		return decode(g, "ConfigMap {metadata: {namespace: argocd, name: argocd-cmd-params-cm, "+metadata+"}}").Settings.ArgoCD.PolicyUnseen
	}
	g.Expect(unseen("")).To(BeFalse())
	g.Expect(unseen("ownerReferences: [{kind: ArgoCD, name: gitops}]")).To(BeTrue())
	g.Expect(applications.SettingsFrom("argocd", &corev1.ConfigMap{}).ArgoCD.PolicyUnseen).To(BeTrue())
}
