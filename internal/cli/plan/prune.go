package plan

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// prunes reports whether an object that the input lacks is deleted. declaredIn are the namespaces where the input has
// others of its kind: on a hub, nothing else says that it came from the same place.
func (r *run) prunes(object metav1.Object, declaredIn []string) bool {
	options := strings.Split(strings.ReplaceAll(object.GetAnnotations()["argocd.argoproj.io/sync-options"], " ", ""), ",")
	kept := metav1.GetControllerOf(object) != nil || slices.Contains(options, "Prune=false")
	return r.mayPrune(object.GetNamespace(), declaredIn) && !kept
}

func (r *run) mayPrune(namespace string, declaredIn []string) bool {
	return r.Prune && (r.Base != nil || slices.Contains(declaredIn, namespace))
}

// dropsConfigMap reports whether only the base tree has a ConfigMap.
func (r *run) dropsConfigMap(key types.NamespacedName) bool {
	return r.Base != nil && r.Base.ConfigMaps[key] != nil && r.input.ConfigMaps[key] == nil
}

func (r *run) prunesConfigMap(key types.NamespacedName) bool {
	return r.dropsConfigMap(key) && r.prunes(r.Base.ConfigMaps[key], nil)
}

func (r *run) prunesSecret(key types.NamespacedName) bool {
	return r.Base != nil && r.Base.Secrets[key] != nil && r.input.Secrets[key] == nil && r.prunes(r.Base.Secrets[key], nil)
}
