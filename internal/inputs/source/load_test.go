package source

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
)

// When client-go gains a field, this fails until someone decides to carry it over, refuse it or ignore it.
func TestEveryFieldOfClientGoIsAccountedFor(t *testing.T) {
	for object, carried := range map[reflect.Type][]string{
		reflect.TypeFor[clientcmdv1.Context](): {"cluster", "user"},
		reflect.TypeFor[clientcmdv1.Cluster](): {
			"server", "tls-server-name", "insecure-skip-tls-verify", "certificate-authority-data", "proxy-url", "disable-compression",
		},
		reflect.TypeFor[clientcmdv1.AuthInfo]():   {"client-certificate-data", "client-key-data", "token", "username", "password", "exec"},
		reflect.TypeFor[clientcmdv1.ExecConfig](): {"command", "args", "env", "apiVersion", "installHint", "provideClusterInfo", "interactiveMode"},
		reflect.TypeFor[clientcmdv1.ExecEnvVar](): {"name", "value"},
	} {
		rest := slices.DeleteFunc(slices.Collect(maps.Keys(fieldsOf(object))), func(name string) bool {
			return refusedFields[name] != "" || slices.Contains(ignoredFields, name)
		})
		NewWithT(t).Expect(rest).To(ConsistOf(carried), object.Name())
	}
}
