package clustersecret_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

func TestADraftKeepsItsAnnotationInStepAndLeavesItsOriginalAlone(t *testing.T) {
	g := NewWithT(t)
	original := clustersecret.Edit(&corev1.Secret{})
	original.SetOrigins(clustersecret.Origins{Spec: clustersecret.Metadata{Labels: pairs{"a": "1", "b": "2"}}})
	original.SetDrained([]string{"a"})
	stored := original.DeepCopy()

	for _, edit := range []func(*clustersecret.Draft){
		func(d *clustersecret.Draft) { d.SetOrigins(d.Origins()) },
		func(d *clustersecret.Draft) { d.SetOrigins(clustersecret.Origins{}) },
		func(d *clustersecret.Draft) { d.SetDrained([]string{"b", "a"}) },
		func(d *clustersecret.Draft) { d.SetRecord(clustersecret.Record{Secret: "x"}) },
		(*clustersecret.Draft).DeleteRecord,
	} {
		draft := original.Copy()
		edit(draft)
		g.Expect(draft.Record()).To(Equal(clustersecret.RecordOf(draft.Secret)))
		g.Expect(draft.Record()).NotTo(Equal(original.Record()))
		g.Expect(original.Secret).To(Equal(stored))
		g.Expect(original.Record()).To(Equal(clustersecret.RecordOf(stored)))
	}
}

func TestOnlyACopyOfOurSecretHasNoOwner(t *testing.T) {
	for record, owned := range map[string]bool{
		`{"secret":"a","spec":{}}`:   true,
		`{"spec":{}, "secret": "a"}`: true,
		`{"spec":{}}`:                true,
		`{"secret":"b",`:             true,
		`{"secret":"ab"}`:            false,
		`{"spec":{}, "secret": "b"}`: false,
	} {
		annotations := pairs{v1alpha1.OwnerAnnotation: "fleet/a", v1alpha1.RecordAnnotation: record}
		_, hasOwner := clustersecret.Owner(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "a", Annotations: annotations}})
		NewWithT(t).Expect(hasOwner).To(Equal(owned), record)
	}
}
