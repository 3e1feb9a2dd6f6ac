package plan

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/cli/fleet"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
)

// concern is why an object that a plan does not evaluate could matter. Its pruning always does.
type concern struct {
	why string
	// advice is empty if the object can only be checked by hand.
	advice string
	// part returns what matters of it in an edit. It is nil if no edit does.
	part func(*unstructured.Unstructured) map[string]any
	// evenIfNew is whether it can alter what is there by being added.
	evenIfNew bool
}

var (
	deploysWorkloads   = &concern{why: "it decides what Argo CD deploys and prunes", part: bodyOf}
	permitsDeployments = &concern{why: "it decides what its Applications may deploy, and where", part: permissionsOf}
	configuresArgoCD   = &concern{why: "it decides what Argo CD takes for its own", part: argoCDSettingsOf, evenIfNew: true}
	runsOperator       = &concern{why: "it has the operator's flags", part: operatorFlagsOf}
	feedsGenerator     = &concern{why: "a generator gets its elements by it", part: bodyOf, evenIfNew: true}
	holdsFleet         = &concern{why: "clusters, Applications or their sets are deleted with it"}
)

var (
	crdKind        = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	deploymentKind = schema.GroupKind{Group: appsv1.GroupName, Kind: "Deployment"}
	// argoCDKind is the Argo CD Operator's.
	argoCDKind = schema.GroupKind{Group: tree.ArgoGroup, Kind: "ArgoCD"}
)

// concerns has what it takes to tell whether an object could matter.
type concerns struct {
	onHub         bool
	unread        unread
	outputSecrets outputSecrets
	// generatorConfigMaps are the names that the generators in the manifests refer to.
	generatorConfigMaps sets.Set[string]
	// namespaces and kinds are those that hold the fleet. Most plans never ask.
	namespaces func() sets.Set[string]
	kinds      func() sets.Set[schema.GroupKind]
}

// configMapRef matches that of a plugin generator, and that of a cluster decision resource generator.
var configMapRef = regexp.MustCompile(`"configMapRef":(?:\{"name":)?"([^"]+)"`)

func (r *run) newConcerns() concerns {
	c := concerns{
		onHub:               r.Base == nil,
		unread:              r.newUnread(),
		outputSecrets:       r.newOutputSecrets(),
		generatorConfigMaps: sets.New[string](),
		namespaces:          sync.OnceValue(r.namespacesOfFleet),
		kinds:               sync.OnceValue(r.kindsOfFleet),
	}
	for _, manifests := range r.trees() {
		for _, set := range manifests.ByKind[tree.ApplicationSetKind] {
			for _, match := range configMapRef.FindAllSubmatch(set, -1) {
				c.generatorConfigMaps.Insert(string(match[1]))
			}
		}
	}
	return c
}

func (c concerns) aboutChange(change objectChange) *concern {
	if change.ownsCluster {
		return makesClusters
	}
	return cmp.Or(c.about(change.after), c.about(change.before))
}

// about is nil for no object, and for a harmless one.
func (c concerns) about(object *unstructured.Unstructured) *concern {
	if object == nil {
		return nil
	}
	kind := object.GroupVersionKind().GroupKind()
	switch {
	case kind == tree.ConfigMapKind && object.GetName() == applications.MainConfigMap:
		return configuresArgoCD
	case kind == tree.ConfigMapKind && c.feedsGenerator(object):
		return feedsGenerator
	case c.unread.mayBeReadBySet(object):
		return isReadByUnseenClusters
	case c.unread.mayBeInventory(object):
		return isUnreadInventory
	case c.unread.mayBeSelected(object):
		return isUnselectedCluster
	case kind == deploymentKind && len(operatorFlagsOf(object)) > 0:
		return runsOperator
	case kind == tree.NamespaceKind && c.namespaces().Has(object.GetName()),
		kind == crdKind && c.kinds().Has(kindDefinedBy(object)):
		return holdsFleet
	}
	if concern := concernAboutContents(object); concern != nil {
		return concern
	}
	if concern := c.outputSecrets.concernAbout(object); concern != nil {
		return concern
	}
	switch kind {
	case tree.ApplicationKind:
		return deploysWorkloads
	case tree.AppProjectKind:
		return permitsDeployments
	case argoCDKind:
		return configuresArgoCD
	default:
		return nil
	}
}

// feedsGenerator also goes by a ConfigMap's keys on a hub, whose ApplicationSets need not be in the manifests.
func (c concerns) feedsGenerator(configMap *unstructured.Unstructured) bool {
	data, _, _ := unstructured.NestedStringMap(configMap.Object, "data")
	hasTheKeys := data["baseUrl"] != "" && data["token"] != "" || data["statusListKey"] != ""
	return c.generatorConfigMaps.Has(configMap.GetName()) || c.onHub && hasTheKeys
}

func (r *run) namespacesOfFleet() sets.Set[string] {
	namespaces := sets.New(r.operatorsArgoCDs()...)
	namespaces.Insert(namespacesOf(maps.Keys(r.live))...)
	for _, m := range r.trees() {
		namespaces.Insert(clusterNamespaces(m)...)
		namespaces.Insert(namespacesOf(
			maps.Keys(m.FleetClusters), maps.Keys(m.FleetClusterSets), maps.Keys(m.Sets), maps.Keys(m.Applications))...)
	}
	for _, object := range r.objectsThatMake(makesClusters, makesSets) {
		namespaces.Insert(keyOf(r.input, object).Namespace)
	}
	return namespaces
}

// kindsOfFleet leaves out those that FleetClusterSets select. A set keeps its clusters when their CRD goes.
func (r *run) kindsOfFleet() sets.Set[schema.GroupKind] {
	kinds := sets.New(
		tree.FleetClusterKind, tree.FleetClusterSetKind, tree.ApplicationSetKind, tree.ApplicationKind, tree.AppProjectKind,
	)
	for _, object := range r.objectsThatMake(makesClusters, makesSets) {
		kinds.Insert(object.GroupVersionKind().GroupKind())
	}
	return kinds
}

func kindDefinedBy(crd *unstructured.Unstructured) schema.GroupKind {
	group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
	return schema.GroupKind{Group: group, Kind: kind}
}

// permissionsOf returns an AppProject's spec, but for its description.
func permissionsOf(project *unstructured.Unstructured) map[string]any {
	body := bodyOf(project)
	unstructured.RemoveNestedField(body, "spec", "description")
	return body
}

// argoCDDefaults has the keys of argocd-cm that decide whether Argo CD's own cluster counts, and whose a resource is.
// The default of the tracking method depends on the version.
var argoCDDefaults = map[string]string{
	"cluster.inClusterEnabled":           "true",
	"application.instanceLabelKey":       "app.kubernetes.io/instance",
	"application.resourceTrackingMethod": "",
	"installationID":                     "",
}

// argoCDSettingsOf takes argocd-cm, or the ArgoCD from which the Argo CD Operator makes that and Argo CD's flags.
func argoCDSettingsOf(object *unstructured.Unstructured) map[string]any {
	settings := map[string]any{}
	data, _, _ := unstructured.NestedStringMap(object.Object, "data")
	extra, _, _ := unstructured.NestedStringMap(object.Object, "spec", "extraConfig")
	for key, byDefault := range argoCDDefaults {
		settings[key] = cmp.Or(data[key], extra[key], byDefault)
	}
	for _, field := range []string{
		"sourceNamespaces", "resourceTrackingMethod", "applicationInstanceLabelKey", "cmdParams",
		"applicationSet.enabled", "applicationSet.sourceNamespaces", "applicationSet.extraCommandArgs", "applicationSet.env",
	} {
		settings[field], _, _ = unstructured.NestedFieldNoCopy(object.Object, strings.Split("spec."+field, ".")...)
	}
	return settings
}

// operatorFlagsOf has the arguments by container, but for those of the log. It is empty for any other Deployment.
func operatorFlagsOf(object *unstructured.Unstructured) map[string]any {
	var deployment appsv1.Deployment
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &deployment) // The API server refuses a bad one.
	if deployment.Labels["app.kubernetes.io/name"] != "fleetcluster" {
		return nil
	}
	flags := map[string]any{}
	for _, container := range deployment.Spec.Template.Spec.Containers {
		args := slices.Concat(container.Command, fleet.ExpandedArgs(container, &deployment))
		if slices.Contains(args, "controller") {
			flags[container.Name] = slices.DeleteFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--zap-") })
		}
	}
	return flags
}
