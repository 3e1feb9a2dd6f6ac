package connection_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/internal/connection"
)

func TestPrintingLeaksNothing(t *testing.T) {
	exec := &connection.Exec{Args: []string{marker}}
	credential := connection.Credential{Token: marker, Password: marker, KeyData: []byte(marker), Exec: exec}
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q"} {
		printed := fmt.Sprintf(verb+verb+verb+verb, credential, &credential, connection.Connection{Credential: credential}, exec)
		NewWithT(t).Expect(printed).To(And(ContainSubstring("redacted"), Not(ContainSubstring(marker))))
	}
}

func TestNilAndEmptyAreAlike(t *testing.T) {
	g := NewWithT(t)
	g.Expect(connection.Credential{CertData: []byte{}}.IsZero()).To(BeTrue())
	g.Expect(connection.Credential{Exec: &connection.Exec{}}.IsZero()).To(BeFalse())
	empty := running(connection.Exec{Args: []string{}, Env: map[string]string{}})
	empty.CAData = []byte{}
	g.Expect(empty.Equal(running(connection.Exec{}))).To(BeTrue())
}

// A field that Equal overlooked would never reach Argo CD when it changed.
func TestEqualSeesEveryField(t *testing.T) {
	changed, original := running(connection.Exec{}), running(connection.Exec{})
	changed.Credential.AWS, original.Credential.AWS = &connection.AWS{}, &connection.AWS{}
	samples := map[reflect.Type]any{
		reflect.TypeFor[string]():            "changed",
		reflect.TypeFor[bool]():              true,
		reflect.TypeFor[[]byte]():            []byte("changed"),
		reflect.TypeFor[json.RawMessage]():   json.RawMessage("{}"),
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
