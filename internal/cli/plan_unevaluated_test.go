package cli

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// editable is a manifest with an X that stands for something different before and after.
type editable string

func objectOf(apiVersion, kind, name, body string) editable {
	const object = "---\n{apiVersion: %s, kind: %s, metadata: {namespace: argocd, name: %s}, %s}\n"
	return editable(fmt.Sprintf(object, apiVersion, kind, name, body))
}

func (e editable) with(value string) string { return strings.ReplaceAll(string(e), "X", value) }

func operatorWith(args, image string) editable {
	body := fmt.Sprintf("spec: {template: {spec: {containers: [{name: manager, image: %s, args: [controller, %s]}]}}}", image, args)
	operator := objectOf("apps/v1", "Deployment", "operator", body)
	return editable(withMetadata(string(operator), "labels: {app.kubernetes.io/name: fleetcluster}"))
}

const (
	clusterLabels  = "labels: {argocd.argoproj.io/secret-type: cluster, tier: X}"
	clusterAsText  = "kind: Secret\nmetadata:\n  labels:\n    argocd.argoproj.io/secret-type: cluster\n    tier: X\n"
	externalSecret = "external-secrets.io/v1"
	argoV1         = "argoproj.io/v1alpha1"
)

var someFleet = set{}.String() + labelled("a", `dns: "on"`)

func TestAnObjectThatMakesClustersOrSetsIsUnknown(t *testing.T) {
	helmRelease := func(values string) editable {
		return objectOf("helm.toolkit.fluxcd.io/v2", "HelmRelease", "b", "spec: {values: {"+values+"}}")
	}
	for name, object := range map[string]editable{
		"an ExternalSecret": objectOf(externalSecret, "ExternalSecret", "b", "spec: {target: {template: {metadata: {"+clusterLabels+"}}}}"),
		"one that passes on its labels": editable(
			withMetadata(string(objectOf(externalSecret, "ExternalSecret", "b", "spec: {}")), clusterLabels)),
		"a templated type": objectOf("example.com/v1", "Maker", "b", `spec: {argocd.argoproj.io/secret-type: "{{.type}}", tier: X}`),
		"a ConfigMap":      editable(configMap("argocd", "b", fmt.Sprintf("manifest: %q", clusterAsText))),
		"a Secret":         objectOf("v1", "Secret", "b", fmt.Sprintf("stringData: {manifest: %q, token: never-shown}", clusterAsText)),
		"a Crossplane Object": objectOf("kubernetes.crossplane.io/v1alpha2", "Object", "b",
			"spec: {forProvider: {manifest: {apiVersion: fleetcluster.dev/v1alpha1, kind: FleetCluster, spec: {name: X}}}}"),
		"a policy that mutates": objectOf("kyverno.io/v1", "Policy", "b",
			"spec: {match: {selector: {matchLabels: {argocd.argoproj.io/secret-type: cluster}}}, mutate: X}"),
		"a set in values":      helmRelease("extraObjects: [{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, spec: X}]"),
		"argocd-apps's values": helmRelease("applicationsets: {X: {}}"),
		"argo-cd's values":     helmRelease("configs: {clusterCredentials: {X: {}}}"),
	} {
		t.Run(name, func(t *testing.T) {
			expectEach(t, map[string]change{
				"edited": {both: someFleet, before: object.with("one"), after: object.with("two"), code: cannotTell, says: "argocd/b changes"},
				"new":    {both: someFleet, after: object.with("one"), code: cannotTell, says: "argocd/b is new"},
				"pruned": {both: someFleet, before: object.with("one"), code: cannotTell, says: "argocd/b is pruned"},
				"kept":   {both: someFleet, before: withMetadata(object.with("one"), noPrune), code: noChange},
				"same":   {both: someFleet + object.with("one"), code: noChange},
			})
		})
	}
}

func TestWhichEditsAreUnknown(t *testing.T) {
	edit := func(object editable, code int) change {
		return change{both: someFleet, before: object.with("one"), after: object.with("two"), code: code}
	}
	withLabels := func(labels string) editable {
		return objectOf(externalSecret, "ExternalSecret", "b", "spec: {target: {template: {metadata: {labels: {"+labels+"}}}}}")
	}
	maker := withLabels("argocd.argoproj.io/secret-type: cluster")
	application := objectOf(argoV1, "Application", "b", "spec: {source: {path: X}}")
	plugin := edit(editable(configMap("argocd", "b", "baseUrl: X")), cannotTell)
	plugin.both = set{generator: "{plugin: {configMapRef: {name: b}}}"}.String()
	encoded := base64.StdEncoding.EncodeToString([]byte(clusterAsText))

	expectEach(t, map[string]change{
		"the last label of a cluster": {both: someFleet, before: string(maker), after: string(withLabels("")), code: cannotTell},
		"an Application":              edit(application, cannotTell),
		"a pruned Application":        {both: someFleet, before: string(application), code: cannotTell, says: "Application argocd/b"},
		"an AppProject":               edit(objectOf(argoV1, "AppProject", "b", "spec: {sourceRepos: [X]}"), cannotTell),
		"an ArgoCD":                   edit(objectOf("argoproj.io/v1beta1", "ArgoCD", "b", "spec: {sourceNamespaces: [X]}"), cannotTell),
		"the tracking method":         edit(editable(configMap("argocd", "argocd-cm", "application.resourceTrackingMethod: X")), cannotTell),
		"the operator's flags":        edit(operatorWith("--ignore-label=X", "a"), cannotTell),
		"a new argocd-cm":             {both: someFleet, after: configMap("argocd", "argocd-cm", `cluster.inClusterEnabled: "false"`), code: cannotTell},
		"an Application twice":        {both: someFleet + application.with("one"), after: application.with("two"), code: refused, says: "given twice"},
		"a plugin's ConfigMap":        plugin,

		"a new Application":    {both: someFleet, after: string(application), code: noChange},
		"a plain argocd-cm":    {both: someFleet, after: configMap("argocd", "argocd-cm", `cluster.inClusterEnabled: "true"`), code: noChange},
		"without --prune":      {both: someFleet, before: string(maker), flags: []string{"--prune=false"}, code: noChange},
		"a repository":         edit(withLabels("argocd.argoproj.io/secret-type: repository, tier: X"), noChange),
		"a maker's own label":  edit(editable(withMetadata(string(maker), "labels: {team: X}")), noChange),
		"a maker's apiVersion": edit(editable(strings.Replace(string(maker), "/v1", "/v1X", 1)), noChange),
		"Argo CD's banner":     edit(editable(configMap("argocd", "argocd-cm", "ui.bannercontent: X")), noChange),
		"the operator's image": edit(operatorWith("--zap-log-level=X", "X"), noChange),
		"another ConfigMap":    edit(editable(configMap("argocd", "b", "baseUrl: X")), noChange),
		"another Deployment": edit(objectOf("apps/v1", "Deployment", "b",
			"spec: {template: {spec: {containers: [{name: a, args: [controller, X]}]}}}"), noChange),
		"a Role": edit(objectOf("rbac.authorization.k8s.io/v1", "Role", "b",
			"rules: [{apiGroups: [argoproj.io], resources: [applicationsets], verbs: [X]}]"), noChange),
		"a Secret's spelling": {
			both:   someFleet,
			before: string(objectOf("v1", "Secret", "b", fmt.Sprintf("stringData: {a: %q}", clusterAsText))),
			after:  string(objectOf("v1", "Secret", "b", "data: {a: "+encoded+"}")),
			code:   noChange,
		},
	})
}

func TestPruningWhatHoldsTheFleetIsUnknown(t *testing.T) {
	namespace := func(name string) string {
		return "---\n{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}\n"
	}
	crd := func(group, kind string) string {
		return fmt.Sprintf("---\n{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, "+
			"metadata: {name: crd}, spec: {group: %s, names: {kind: %s}}}\n", group, kind)
	}
	maker := objectOf("bitnami.com/v1alpha1", "SealedSecret", "b", "spec: {template: {metadata: {"+clusterLabels+"}}}")
	expectEach(t, map[string]change{
		"the FleetClusters' Namespace": {both: someFleet, before: namespace("fleet"), code: cannotTell, says: "Namespace fleet is pruned"},
		"Argo CD's Namespace":          {both: someFleet, before: namespace("argocd"), code: cannotTell},
		"our CRD":                      {both: someFleet, before: crd("fleetcluster.dev", "FleetCluster"), code: cannotTell},
		"a maker's CRD":                {both: someFleet + string(maker), before: crd("bitnami.com", "SealedSecret"), code: cannotTell},
		"another Namespace":            {both: someFleet, before: namespace("other"), code: noChange},
		"another CRD":                  {both: someFleet, before: crd("bitnami.com", "SealedSecret"), code: noChange},
		"an edited Namespace": {
			both: someFleet, before: namespace("fleet"), after: withMetadata(namespace("fleet"), "labels: {a: b}"), code: noChange,
		},
	})
}

func TestASnapshotAloneCannotShowThatAnApplicationIsUnchanged(t *testing.T) {
	g := NewWithT(t)
	tree := configMap("fleet", "a", "") + string(objectOf(argoV1, "Application", "b", "spec: {}"))
	args := []string{"plan", "--snapshot", fileWith(t, snapshotOf(configMap("fleet", "a", ""))), "-f", "-"}
	got := run(t, tree, args...)
	g.Expect(got.code).To(Equal(cannotTell), got.stdout+got.stderr)
	g.Expect(got.stdout).To(ContainSubstring("argocd/b may have changed"))
	g.Expect(run(t, tree, append(args, "--base", fileWith(t, tree))...).code).To(Equal(noChange))
}
