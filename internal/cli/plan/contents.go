package plan

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
	"fleetcluster.dev/fleetcluster/internal/toolkeys"
)

// Many tools make objects from a template: External Secrets, Sealed Secrets, Crossplane, Kyverno, Helm.
// So an object is judged by what it holds, and not by its kind.
var (
	makesClusters   = &concern{why: "it makes clusters", part: contentsOf, evenIfNew: true}
	makesSets       = &concern{why: "it makes ApplicationSets", part: contentsOf, evenIfNew: true}
	selectsClusters = &concern{why: "it selects cluster Secrets, which it may change", part: contentsOf, evenIfNew: true}
)

// These match in JSON, and in any YAML or JSON that one of its strings holds.
var (
	// secretType has the start of the label's value, which may be a template, or stand in a field of its own.
	secretType = regexp.MustCompile(`io(?:/|~1)secret-type(?:\\n|\W|operator\W+In\b|values?\b)*(\w{0,4})`)
	// labelSelector is one in JSON, the first entry of one in YAML, or kubectl's flag.
	labelSelector = regexp.MustCompile(`match(?:Labels|Expressions)(?:\\*"?: ?[{\[][^}\]]*[}\]]|:\\n[^\\]*)` +
		`|[ "](?:-l|--selector)\W+[\w./=,-]+`)

	fleetAPIVersion = regexp.MustCompile(`apiVersion\W+fleetcluster\.dev/`)
	fleetKind       = regexp.MustCompile(`kind\W+FleetCluster`)
	argoAPIVersion  = regexp.MustCompile(`apiVersion\W+argoproj\.io/`)
	setKind         = regexp.MustCompile(`kind\W+ApplicationSet\b`)
	// The values of the charts argo-cd and argocd-apps.
	chartClusters = regexp.MustCompile(`clusterCredentials(?:\\*":[{\[][^}\]]|:\\n)`)
	chartSets     = regexp.MustCompile(`applicationsets(?:\\*":[{\[][^}\]]|:\\n)`)
)

// mayHoldObjects spares a large tree the decoding of what none of the patterns can match.
func mayHoldObjects(kind schema.GroupKind, documents [][]byte) [][]byte {
	words := []string{"secret-type", "FleetCluster", "ApplicationSet", "clusterCredentials", "applicationsets"}
	return slices.DeleteFunc(slices.Clone(documents), func(document []byte) bool {
		has := func(word string) bool { return bytes.Contains(document, []byte(word)) }
		return kind != tree.SecretKind && !slices.ContainsFunc(words, has) // A Secret's data is in base64.
	})
}

// concernAboutContents is nil for an object that holds nothing that a plan would evaluate.
func concernAboutContents(object *unstructured.Unstructured) *concern {
	kind := object.GroupVersionKind().GroupKind()
	onlyDescribes := kind == crdKind || strings.HasPrefix(kind.Kind, "Validating")
	if onlyDescribes || kind == tree.SecretKind && hasClusterLabel(object) {
		return nil
	}
	encoded, _ := json.Marshal(contentsOf(object)) // It was decoded from JSON.
	text := string(encoded)
	namesLabel := namesClusterLabel(text)
	switch {
	case namesLabel && namesClusterLabel(labelSelector.ReplaceAllString(text, "")), chartClusters.MatchString(text),
		fleetAPIVersion.MatchString(text) && fleetKind.MatchString(text):
		return makesClusters
	case argoAPIVersion.MatchString(text) && setKind.MatchString(text), chartSets.MatchString(text):
		return makesSets
	case namesLabel:
		return selectsClusters
	default:
		return nil
	}
}

// namesClusterLabel takes any type for a cluster's, but for those of repositories and their credentials.
func namesClusterLabel(text string) bool {
	isOther := func(match []string) bool { return match[1] != "repo" && match[1] != "scm" }
	return slices.ContainsFunc(secretType.FindAllStringSubmatch(text, -1), isOther)
}

func hasClusterLabel(object *unstructured.Unstructured) bool {
	return object.GetLabels()[clustersecret.SecretTypeLabel] == clustersecret.SecretTypeCluster
}

// contentsOf returns what an object declares. Its own metadata counts only if it has the label of a cluster:
// an ExternalSecret without a template passes that on.
func contentsOf(object *unstructured.Unstructured) map[string]any {
	if object.GroupVersionKind().GroupKind() == tree.SecretKind {
		return dataOf(object)
	}
	contents := bodyOf(object)
	if hasClusterLabel(object) && isCustom(object.GroupVersionKind().GroupKind()) {
		contents["labels"] = declaredKeys(object.GetLabels())
		contents["annotations"] = declaredKeys(object.GetAnnotations())
	}
	return contents
}

// bodyOf returns the spec, or what a kind has in its place.
func bodyOf(object *unstructured.Unstructured) map[string]any {
	body := object.DeepCopy().Object
	for _, field := range []string{"apiVersion", "kind", "metadata", "status", "operation"} {
		delete(body, field)
	}
	dropNulls(body)
	return body
}

// dropNulls does as an API server does.
func dropNulls(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropNulls(item)
		}
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, field any) bool { return field == nil })
		for _, field := range value {
			dropNulls(field)
		}
	}
}

func dataOf(object *unstructured.Unstructured) map[string]any {
	encoded, _ := object.MarshalJSON()      // It was decoded from JSON,
	secret, _ := tree.DecodeSecret(encoded) // and as a Secret too.
	data := map[string]any{}
	for key, value := range secret.Data {
		data[key] = string(value)
	}
	return data
}

func declaredKeys(values map[string]string) map[string]string {
	declared := map[string]string{}
	for key, value := range values {
		if !toolkeys.IsAddedOnApply(key) {
			declared[key] = value
		}
	}
	return declared
}

func isCustom(kind schema.GroupKind) bool {
	return strings.Contains(kind.Group, ".") && !strings.HasSuffix(kind.Group, ".k8s.io")
}
