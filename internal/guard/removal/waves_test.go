package removal_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/appsettest"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
)

// prod returns the Secret of a FleetCluster. Each label is "key=value", and each annotation "@key=value".
func prod(metadata ...string) *corev1.Secret {
	declared := appsettest.Cluster("prod", metadata...)
	delete(declared.Labels, clustersecret.SecretTypeLabel)
	draft := clustersecret.Edit(appsettest.Cluster("prod"))
	draft.SetOrigins(clustersecret.Origins{Spec: clustersecret.Metadata{Labels: declared.Labels, Annotations: declared.Annotations}})
	return draft.Secret
}

// set is an automated ApplicationSet, with the live Applications that are named.
type set struct {
	name, generator, source, options string
	// application is the template of the name, if that is not the set's and the cluster's.
	application string
	live        []string
}

func having(label string) string {
	return `{clusters: {selector: {matchExpressions: [{key: ` + label + `, operator: Exists}]}}}`
}

func withGit(generator string) string {
	return `{matrix: {generators: [{git: {repoURL: r, revision: main, directories: [{path: "*"}]}}, ` + generator + `]}}`
}

func fleetOf(g Gomega, all ...set) removal.Fleet {
	fleet := removal.Fleet{Clusters: impact.IndexClusters(nil)}
	for _, s := range all {
		if s.application == "" {
			s.application = s.name + "-{{.name}}"
		}
		data, err := yaml.YAMLToJSON(fmt.Appendf(nil, `{metadata: {namespace: argocd, name: %s}, spec: {goTemplate: true, goTemplateOptions: [%s],
			generators: [%s], template: {metadata: {name: %q}, spec: {source: {repoURL: r, %s}, destination: {server: "{{.server}}"},
			syncPolicy: {automated: {}}}}}}`, s.name, s.options, s.generator, s.application, s.source))
		g.Expect(err).NotTo(HaveOccurred())
		var live []impact.LiveApplication
		for _, name := range s.live {
			live = append(live, impact.LiveApplication{Name: name, Destination: impact.Destination{Server: appsettest.Server("prod")}, Automated: true})
		}
		fleet.Sets = append(fleet.Sets, impact.NewLiveSet(generate.Parse(data), live))
	}
	return fleet
}

// describe has, for each wave, its Applications, the sets that it waits to see, and after a bar the labels that it holds back.
func describe(waves []removal.Wave) []string {
	var described []string
	for _, wave := range waves {
		var words []string
		for _, application := range wave.Applications {
			words = append(words, application.Name)
		}
		for _, set := range wave.Unevaluated {
			words = append(words, "?"+set.Name)
		}
		described = append(described, strings.Join(append(append(words, "|"), wave.HeldBack...), " "))
	}
	return described
}

func TestWhatWavesMakeAndHoldBack(t *testing.T) {
	a := set{name: "a", generator: having("a")}
	b := set{name: "b", generator: having("b")}
	c := set{name: "c", generator: having("c")}
	lacking := func(label string) string { return strings.Replace(having(label), "Exists", "DoesNotExist", 1) }
	for name, test := range map[string]struct {
		sets   []set
		before *corev1.Secret
		want   []string
	}{
		"a set for each label": {sets: []set{a, b, c}, want: []string{"a-prod | b c", "b-prod | c", "c-prod |"}},
		"a set for all clusters": {
			sets: []set{a, {name: "all", generator: `{clusters: {}}`}},
			want: []string{"a-prod | b c", "| c", "|"},
		},
		"an absence that adds an Application": {
			sets: []set{a, b, c, {name: "fallback", generator: lacking("b")}},
			want: []string{"a-prod | c", "b-prod | c", "c-prod |"},
		},
		"an absence that leaves an Application as it is": {
			sets:   []set{a, b, {name: "fallback", generator: lacking("b"), live: []string{"fallback-prod"}}},
			before: prod(),
			want:   []string{"a-prod | b c", "b-prod | c", "|"},
		},
		"an absence that stops a set once its wave has come": {
			sets: []set{a, {name: "b", generator: having("b"), options: "missingkey=error", source: `helm: {values: "{{.metadata.labels.c}}"}`}},
			want: []string{"a-prod | b c", "b-prod |", "?b |"},
		},
		"an absence that leaves a revision empty": {
			sets: []set{{name: "a", generator: having("a"), source: `targetRevision: "{{.metadata.labels.c}}"`}, b},
			want: []string{"a-prod | b", "b-prod |", "a-prod |"},
		},
		"an app of apps": {
			sets: []set{{name: "root", generator: `{clusters: {}}`, source: `helm: {values: "{{toJson .metadata.labels}}"}`}},
			want: []string{"root-prod | b c", "root-prod | c", "root-prod |"},
		},
		"a label that takes another's place": {
			sets:   []set{a, {name: "web", generator: having("old") + ", " + having("c"), live: []string{"web-prod"}}},
			before: prod("old=on"),
			want:   []string{"a-prod | b", "|", "web-prod |"},
		},
		"Applications from Git, before there are any": {
			sets: []set{{name: "git", generator: withGit(having("a")), application: "{{.name}}-{{.path.basename}}"}, b},
			want: []string{"?git | b c", "b-prod | c", "|"},
		},
		"Applications from Git, once they are seen": {
			sets: []set{{name: "git", generator: withGit(having("a")), application: "{{.name}}-{{.path.basename}}", live: []string{"prod-cni"}}, b},
			want: []string{"prod-cni ?git | b c", "b-prod | c", "|"},
		},
		"labels that are named in Git": {
			sets: []set{{name: "git", generator: withGit(having(`"{{.path.basename}}"`)), application: "{{.name}}-{{.path.basename}}"}},
			want: []string{"?git | b c", "?git | c", "?git |"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			waves := removal.Waves{
				Before:    test.before,
				Secret:    prod("a=on", "b=on", "c=on", "env=prod"),
				Waves:     []v1alpha1.Wave{{Labels: []string{"a"}}, {Labels: []string{"b"}}, {Labels: []string{"?"}}},
				Unwritten: []string{"a", "b", "c"},
			}
			g.Expect(describe(waves.Judge(fleetOf(g, test.sets...)))).To(Equal(test.want))
		})
	}
}
