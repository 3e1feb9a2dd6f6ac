package kubeconfig_test

import (
	"fmt"
	"reflect"
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/internal/kubeconfig"
)

func TestPrintingLeaksNothing(t *testing.T) {
	exec := &kubeconfig.Exec{Args: []string{marker}}
	credential := kubeconfig.Credential{Token: marker, Password: marker, KeyData: []byte(marker), Exec: exec}
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q"} {
		printed := fmt.Sprintf(verb+verb+verb+verb, credential, &credential, kubeconfig.Connection{Credential: credential}, exec)
		NewWithT(t).Expect(printed).To(And(ContainSubstring("redacted"), Not(ContainSubstring(marker))))
	}
}

func TestNilAndEmptyAreAlike(t *testing.T) {
	g := NewWithT(t)
	g.Expect(kubeconfig.Credential{CertData: []byte{}}.IsZero()).To(BeTrue())
	g.Expect(kubeconfig.Credential{Exec: &kubeconfig.Exec{}}.IsZero()).To(BeFalse())
	empty := running(kubeconfig.Exec{Args: []string{}, Env: map[string]string{}})
	empty.CAData = []byte{}
	g.Expect(empty.Equal(running(kubeconfig.Exec{}))).To(BeTrue())
}

// A field that Equal overlooked would never reach Argo CD when it changed.
func TestEqualSeesEveryField(t *testing.T) {
	changed, original := running(kubeconfig.Exec{}), running(kubeconfig.Exec{})
	changed.Credential.AWS, original.Credential.AWS = &kubeconfig.AWS{}, &kubeconfig.AWS{}
	samples := map[reflect.Type]any{
		reflect.TypeFor[string]():            "changed",
		reflect.TypeFor[bool]():              true,
		reflect.TypeFor[[]byte]():            []byte("changed"),
		reflect.TypeFor[[]string]():          []string{"changed"},
		reflect.TypeFor[map[string]string](): map[string]string{"changed": ""},
	}
	var visit func(reflect.Value)
	visit = func(object reflect.Value) {
		for field, value := range object.Fields() {
			sample, isLeaf := samples[field.Type]
			if !isLeaf {
				visit(reflect.Indirect(value))
				continue
			}
			before := reflect.ValueOf(value.Interface())
			value.Set(reflect.ValueOf(sample))
			NewWithT(t).Expect(changed.Equal(original)).To(BeFalse(), field.Name)
			value.Set(before)
		}
	}
	visit(reflect.ValueOf(&changed).Elem())
	NewWithT(t).Expect(changed.Equal(original)).To(BeTrue())
}
