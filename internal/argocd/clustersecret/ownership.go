package clustersecret

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// SecretName returns the name of the Secret that a FleetCluster creates.
// Existing Secrets are found by it, so it must never change.
func SecretName(owner types.NamespacedName) string {
	const prefix = "fleetcluster-"
	sum := sha256.Sum256([]byte(owner.String()))
	suffix := "-" + hex.EncodeToString(sum[:5])
	name := owner.Name
	if room := validation.DNS1123SubdomainMaxLength - len(prefix) - len(suffix); len(name) > room {
		name = strings.TrimRight(name[:room], ".-")
	}
	return prefix + name + suffix
}

// Owner returns the FleetCluster that a Secret names as its owner. Someone's copy of our Secret has none.
func Owner(secret *corev1.Secret) (types.NamespacedName, bool) {
	if secret.Annotations[v1alpha1.OwnerAnnotation] == "" || isCopy(secret) {
		return types.NamespacedName{}, false
	}
	return parseKey(secret.Annotations[v1alpha1.OwnerAnnotation])
}

// Adopter returns the FleetCluster that a Secret is offered to.
func Adopter(secret *corev1.Secret) (types.NamespacedName, bool) {
	return parseKey(secret.Annotations[v1alpha1.AdoptAnnotation])
}

// IsOrphaned reports whether a Secret was left behind on purpose.
func IsOrphaned(secret *corev1.Secret) bool {
	return secret.Annotations[v1alpha1.OrphanedAnnotation] != ""
}

// OwnedBy reports whether a Secret belongs to a FleetCluster. The annotation proves it; so does the UID
// in status, once Argo CD has wiped the annotation.
func OwnedBy(secret *corev1.Secret, fc *v1alpha1.FleetCluster) bool {
	if owner, ok := Owner(secret); ok {
		return owner == fc.Key()
	}
	ref := fc.Status.ArgoCDSecretRef
	return ref != nil && ref.UID != "" && ref.UID == secret.UID
}

func parseKey(value string) (types.NamespacedName, bool) {
	namespace, name, _ := strings.Cut(strings.TrimSpace(value), "/")
	return types.NamespacedName{Namespace: namespace, Name: name}, namespace != "" && name != ""
}

// MarkOrphaned says that a Secret's FleetCluster has left it behind. It names the owner again, as the UID in status is about to go.
func MarkOrphaned(secret *corev1.Secret, owner types.NamespacedName) {
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, v1alpha1.OwnerAnnotation, owner.String())
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, v1alpha1.OrphanedAnnotation, "true")
}

// IsProtected reports whether protection is recorded on a Secret.
func IsProtected(secret *corev1.Secret) bool {
	return secret.Annotations[v1alpha1.ProtectedAnnotation] != ""
}

// IsExpendable reports whether spec.expendable has taken effect on a Secret.
func IsExpendable(secret *corev1.Secret) bool {
	return secret.Annotations[v1alpha1.ExpendableAnnotation] == "true"
}

// IsGuarded reports whether a cluster is one of those of which the removal budget is a share: a FleetCluster manages it,
// and it is not expendable. Many previews would otherwise make room for a commit that reaches every other cluster.
func IsGuarded(secret *corev1.Secret) bool {
	return IsCluster(secret) && secret.Annotations[v1alpha1.OwnerAnnotation] != "" && !IsOrphaned(secret) && !IsExpendable(secret)
}
