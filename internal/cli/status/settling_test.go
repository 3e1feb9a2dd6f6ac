package status

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/fleet"
)

const (
	onProd = "{name: prod}"
	onHub  = "{server: 'https://kubernetes.default.svc'}"
	// forWeb selects the cluster prod.
	forWeb = "{clusters: {selector: {matchExpressions: [{key: web, operator: Exists}]}}}"
)

// webSet makes the Application web-CLUSTER, at the version that the label web gives. fields are the rest of its spec.
func webSet(generator, destination, fields string) string {
	return fmt.Sprintf(`{kind: ApplicationSet, metadata: {namespace: argocd, name: web}, spec: {generators: [%s],
  template: {metadata: {name: "web-{{name}}"}, spec: {source: {targetRevision: "{{metadata.labels.web}}"}, destination: %s}}, %s}}`,
		generator, destination, fields)
}

// application is Synced and Healthy. One whose name starts with web is the set's.
func application(name, destination, version string, children ...string) string {
	var owner, resources string
	if strings.HasPrefix(name, "web") {
		owner = "{kind: ApplicationSet, name: web}"
	}
	for _, child := range children {
		resources += "{group: argoproj.io, kind: Application, namespace: argocd, name: " + child + "},"
	}
	return fmt.Sprintf(`{kind: Application, metadata: {namespace: argocd, name: %s, ownerReferences: [%s]},
  spec: %[3]s, status: {sync: {status: Synced, comparedTo: %[3]s}, health: {status: Healthy}, resources: [%s]}}`,
		name, owner, "{source: {targetRevision: "+version+"}, destination: "+destination+"}", resources)
}

func argoCDWith(t *testing.T, manifests ...string) map[string]*argoCD {
	g := NewWithT(t)
	index := applications.NewIndex()
	for _, manifest := range manifests {
		data, err := yaml.YAMLToJSON([]byte(manifest))
		g.Expect(err).NotTo(HaveOccurred())
		var kind metav1.TypeMeta
		g.Expect(json.Unmarshal(data, &kind)).To(Succeed())
		object, _ := applications.Decode(applications.Kind(kind.Kind), data)
		index.Put(object)
		if object.Kind == applications.KindApplication {
			var decoded applications.Manifest
			g.Expect(json.Unmarshal(data, &decoded)).To(Succeed())
			index.PutStatus(decoded.ApplicationStatus())
		}
	}
	return map[string]*argoCD{"argocd": {index: index, settings: applications.SettingsFrom("argocd", &corev1.ConfigMap{})}}
}

// prodHub has one cluster, which Argo CD has with the label web=v2.
func prodHub() (*Hub, *v1alpha1.FleetCluster, *corev1.Secret) {
	fc := fleetCluster("prod")
	fc.Spec.Labels = map[string]v1alpha1.LabelValue{"web": "v2"}
	fc.Status.Name = "prod"
	fc.Status.ArgoCDSecretRef = &v1alpha1.ArgoCDSecretReference{Namespace: "argocd", Name: "prod"}
	secret := clustersecret.Edit(&corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "argocd", Name: "prod", Labels: map[string]string{clustersecret.SecretTypeLabel: clustersecret.SecretTypeCluster},
		},
		Data: map[string][]byte{"name": []byte("prod"), "server": []byte("https://prod.test")},
	})
	secret.SetOrigins(clustersecret.Origins{Spec: clustersecret.Metadata{Labels: clustersecret.Values(fc.Spec.Labels)}})
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, v1alpha1.OwnerAnnotation, fc.Key().String())
	hub := hubOf(fc)
	hub.Secrets = []corev1.Secret{*secret.Secret}
	hub.ArgoCDNamespaces = []string{"argocd"}
	return hub, &hub.FleetClusters[0], &hub.Secrets[0]
}

func TestWhichApplicationsMustSettle(t *testing.T) {
	const (
		byName = `{name: "{{name}}"}`
		inGit  = `{git: {repoURL: "https://git.test", revision: main, directories: [{path: "*"}]}}`
		none   = "{clusters: {selector: {matchLabels: {web: none}}}}"
	)
	set := webSet(forWeb, byName, "")
	fromGit := func(clusters string) string {
		return webSet("{matrix: {generators: ["+clusters+", "+inGit+"]}}", byName, "")
	}
	goSet := func(version string) string {
		toGo := strings.NewReplacer("{{name}}", "{{.name}}", "{{metadata.labels.web}}", version)
		return toGo.Replace(webSet(forWeb, byName, "goTemplate: true, goTemplateOptions: [missingkey=error]"))
	}
	v1 := application("web-prod", onProd, "v1")
	v2 := application("web-prod", onProd, "v2")

	for name, c := range map[string]struct {
		manifests                []string
		counts, lacking, warning string
	}{
		"all is well":       {manifests: []string{set, v2, application("other", "{name: other}", "v1")}, counts: "1 Healthy"},
		"none":              {counts: "none", warning: "no Application targets"},
		"not generated yet": {manifests: []string{set}, counts: "1 Missing", lacking: "web-prod does not exist yet"},
		"not updated yet":   {manifests: []string{set, v1}, counts: "1 Unknown", lacking: "web-prod has yet to be updated"},
		"not deleted yet":   {manifests: []string{webSet(none, byName, ""), v1}, counts: "1 Healthy", lacking: "has yet to be deleted"},
		"not compared yet":  {manifests: []string{set, strings.Replace(v1, "v1", "v2", 1)}, counts: "1 Unknown", lacking: "not been compared"},
		"out of sync":       {manifests: []string{set, strings.Replace(v2, "Synced", "OutOfSync", 1)}, counts: "1 Healthy", lacking: "is OutOfSync"},
		"degraded": {
			manifests: []string{set, strings.Replace(v2, "Healthy", "Degraded", 1), application("by-hand", onProd, "v1")},
			counts:    "1 Healthy, 1 Degraded", lacking: "web-prod is Degraded",
		},
		"never updated": {manifests: []string{webSet(forWeb, byName, "syncPolicy: {applicationsSync: create-only}"), v1}, counts: "1 Healthy"},
		"never deleted": {manifests: []string{webSet(none, byName, "syncPolicy: {applicationsSync: create-update}"), v1}, counts: "1 Healthy"},
		"allowed to differ": {
			manifests: []string{webSet(forWeb, byName, "ignoreApplicationDifferences: [{jsonPointers: [/spec/source]}]"), v1}, counts: "1 Healthy",
		},
		"given all annotations": {manifests: []string{goSet("{{toJson .metadata.annotations}}"), v1}, counts: "1 Healthy"},
		"an app of apps": {
			manifests: []string{
				webSet(forWeb, onHub, ""), application("web-prod", onHub, "v2", "dns", "absent", "elsewhere"),
				application("dns", onProd, "v1"), application("elsewhere", "{name: other}", "v1"),
			},
			counts: "2 Healthy, 1 Missing", lacking: "Application absent does not exist yet",
		},
		"children for another Argo CD": {manifests: []string{application("root", onProd, "v1", "remote")}, counts: "1 Healthy"},
		"a set that fails": {
			manifests: []string{goSet("{{.metadata.labels.typo}}"), v2}, counts: "1 Healthy", lacking: "web cannot generate",
		},
		"from Git, and made":     {manifests: []string{fromGit(forWeb), v1}, counts: "1 Healthy"},
		"from Git, and not made": {manifests: []string{fromGit(forWeb)}, counts: "none", lacking: "has made no Application for it yet"},
		"from Git, for any cluster": {
			manifests: []string{fromGit("{clusters: {}}"), application("by-hand", onProd, "v1")}, counts: "1 Healthy", warning: "web cannot be evaluated",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			hub, fc, secret := prodHub()
			cluster := hub.evaluate(fc, secret, now)
			s := newSettling(hub, argoCDWith(t, c.manifests...))
			s.judge(&cluster, fc, secret)

			g.Expect(cluster.ApplicationCounts.cell()).To(Equal(c.counts))
			g.Expect(cluster.HasProblem()).To(Equal(c.lacking != ""), cluster.Lacking())
			g.Expect(cluster.Lacking()).To(ContainSubstring(c.lacking))
			if c.warning == "" {
				g.Expect(s.warnings()).To(BeEmpty())
			} else {
				g.Expect(s.warnings()).To(ConsistOf(ContainSubstring(c.warning)))
			}
		})
	}
}

func TestAChangeThatTheOperatorHasYetToSeeFailsTheCheck(t *testing.T) {
	live := fleet.ConfigMaps{
		"files":   {Data: map[string]string{"cluster.yaml": "workloads: {dns: v1}"}},
		"broken":  {Data: map[string]string{"cluster.yaml": "{"}},
		"network": {Data: map[string]string{"vpc": "vpc-1"}},
	}
	for name, c := range map[string]struct{ change, lacking string }{
		"none":                           {change: "{}"},
		"a label that may not be copied": {change: "metadata: {labels: {private: a}}"},
		"a label that is copied":         {"metadata: {labels: {team: a}}", "declared for team yet"},
		"a dropped label":                {"spec: {labels: null}", "declared for web yet"},
		"an inventory":                   {"spec: {inventoryRef: {name: files}}", "declared for workloads.dns yet"},
		"a broken one":                   {"spec: {inventoryRef: {name: broken}}", "has a fault that status does not show"},
		"an output":                      {"spec: {annotationsFrom: [{configMapRef: {name: network}}]}", "declared for vpc yet"},
		"a set":                          {"metadata: {annotations: {" + v1alpha1.SetAnnotation + ": fleet/all}}", "FleetClusterSet fleet/all: the operator has not reported"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			hub, fc, secret := prodHub()
			g.Expect(yaml.Unmarshal([]byte(c.change), fc)).To(Succeed())
			set := &v1alpha1.FleetClusterSet{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: "all", Generation: 1}}
			hub.Sets = map[types.NamespacedName]*v1alpha1.FleetClusterSet{set.Key(): set}
			other := clustersecret.Edit(&corev1.Secret{})
			other.SetOrigins(clustersecret.Origins{Metadata: clustersecret.Metadata{Labels: map[string]string{"team": "b"}}})
			hub.Secrets = append(hub.Secrets, *other.Secret)

			hub.ConfigMaps = map[string]fleet.ConfigMaps{"fleet": live}

			cluster := hub.evaluate(fc, secret, now)
			g.Expect(cluster.HasProblem()).To(Equal(c.lacking != ""), cluster.Lacking())
			g.Expect(cluster.Lacking()).To(ContainSubstring(c.lacking))
		})
	}
}
