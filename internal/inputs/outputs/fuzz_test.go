package outputs_test

import (
	"encoding/base64"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/inputs/outputs"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// dataKey matches the keys that the API server stores.
var dataKey = regexp.MustCompile(`^[-._A-Za-z0-9]{1,253}$`)

func FuzzOutputs(f *testing.F) {
	const token, last = "the-clusters-own-token", "the-last-value"
	for _, value := range []string{
		"vpc-0123\n", "", "\xff\xfea\x00", "ENC[AES256_GCM,data:a]", "Bearer " + token, "clusters: [{server: a}]\nusers: []",
		base64.StdEncoding.EncodeToString([]byte("token: " + token)), "H4sIAAAAAAAAA0tMSgYAwkEkNQMAAAA=",
	} {
		f.Add("vpc_id", []byte(value))
	}
	f.Fuzz(func(t *testing.T, key string, value []byte) {
		if !dataKey.MatchString(key) {
			t.Skip("no object has such a key")
		}
		g := NewWithT(t)
		entry := v1alpha1.AnnotationsSource{SecretRef: &v1alpha1.LocalReference{Name: "terraform"}, Keys: []string{key}}
		resolve := func(value string, cluster outputs.Cluster) outputs.Result {
			cluster.TokensAndPasswords = []string{token}
			return outputs.Resolve(objects(outputs.Object{Entry: entry, Exists: true, Data: map[string][]byte{key: []byte(value)}}), cluster)
		}
		before := resolve(last, outputs.Cluster{})
		got := resolve(string(value), outputs.Cluster{Last: before.Metadata})

		g.Expect(apivalidation.ValidateAnnotations(got.Annotations, nil)).To(BeEmpty())
		g.Expect(utf8.ValidString(got.Annotations[key])).To(BeTrue())
		g.Expect(got.Annotations[key]).NotTo(ContainSubstring(token))
		if got.Err == nil {
			g.Expect(got.Annotations[key]).NotTo(BeEmpty())
			return
		}
		g.Expect(got.Annotations).To(Equal(before.Annotations), "a fault keeps the last value")
		g.Expect(problem.Reason(got.Err)).To(BeElementOf(v1alpha1.ReasonValueMissing, v1alpha1.ReasonValueInvalid))
		g.Expect(len(got.Err.Error())).To(BeNumerically("<", 1024))
		g.Expect(strings.ReplaceAll(got.Err.Error(), key, "")).NotTo(Or(ContainSubstring(token), ContainSubstring(last)))
	})
}
