package clustersecret_test

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

func TestClusterInfoIsComparedByMeaning(t *testing.T) {
	const info = `,"provideClusterInfo":true`
	for name, test := range map[string]struct {
		command, a, b string
		equal         bool
	}{
		"added":                     {"login", "", info, false},
		"respelt":                   {"login", info + `,"config":{"a": 1, "b": "<"}`, info + `,"config":{"b":"\u003c","a":1}`, true},
		"another config":            {"login", info + `,"config":{"a":1}`, info + `,"config":{"a":2}`, false},
		"a null config":             {"login", info, info + `,"config":null`, true},
		"a config that is not sent": {"login", "", `,"config":{"a":1}`, true},
		"a cloud's plugin":          {"gke-gcloud-auth-plugin", "", info, true},
		"one with a config":         {"aws-iam-authenticator", "", info + `,"config":{"a":1}`, false},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			parse := func(rest string) (config clustersecret.Config) {
				g.Expect(json.Unmarshal([]byte(`{"execProviderConfig":{"command":"`+test.command+`"`+rest+`}}`), &config)).To(Succeed())
				return config
			}
			g.Expect(parse(test.a).Equal(parse(test.b))).To(Equal(test.equal))
		})
	}
}
