package removal_test

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/internal/guard/removal"
)

func TestWhichChangesAreUpdates(t *testing.T) {
	at := func(key string) string { return `targetRevision: "{{.metadata.annotations.` + key + `}}"` }
	web := set{name: "web", generator: having("web"), source: at("web")}
	db := set{name: "db", generator: having("db"), source: at("db")}
	both := set{
		name:        "addons",
		generator:   `{matrix: {generators: [{list: {elements: [{app: web}, {app: db}]}}, ` + having(`"{{.app}}"`) + `]}}`,
		application: "{{.app}}-{{.name}}",
		source:      `targetRevision: "{{index .metadata.annotations .app}}", path: "{{.metadata.annotations.vpc}}"`,
	}
	before := []string{"web=on", "@web=v1", "@db=v1"}
	for name, test := range map[string]struct {
		sets  []set
		after []string
		// want has, for each update, its keys and after a colon its Applications.
		want []string
	}{
		"a version":                         {[]set{web, db}, []string{"@web=v2"}, []string{"@web : web-prod"}},
		"a key that no set reads":           {[]set{web, db}, []string{"@team=red"}, nil},
		"a version that no Application has": {[]set{web, db}, []string{"@db=v2"}, nil},
		"a new Application beside it":       {[]set{web, db}, []string{"@web=v2", "db=on", "@team=red"}, []string{"@web : web-prod"}},
		"one key in two sets": {
			[]set{web, {name: "api", generator: having("web"), source: at("web")}},
			[]string{"@web=v2"}, []string{"@web : web-prod api-prod"},
		},
		"a key for each of two sets": {
			[]set{web, {name: "api", generator: having("web"), source: at("db")}},
			[]string{"@web=v2", "@db=v2"}, []string{"@web : web-prod", "@db : api-prod"},
		},
		"a new Application of the same set":       {[]set{both}, []string{"@web=v2", "db=on", "@db=v2"}, []string{"@web : web-prod"}},
		"a new Application that needs what waits": {[]set{both}, []string{"@vpc=main", "db=on"}, []string{"db @vpc : web-prod"}},
		"a label that only selects among what Git has": {
			[]set{{
				name: "git", application: "{{.name}}-{{.path.basename}}", source: `path: "{{.path.path}}"`, live: []string{"prod-web"},
				generator: `{matrix: {generators: [{git: {repoURL: r, directories: [{path: "*"}]}}, ` + having(`"{{.path.basename}}"`) + `]}}`,
			}},
			[]string{"db=on"}, nil,
		},
		"Applications from Git": {
			[]set{{name: "git", generator: withGit(having("web")), source: at("web"), application: "{{.name}}-{{.path.basename}}", live: []string{"prod-a", "prod-b"}}},
			[]string{"@web=v2"}, []string{"@web : prod-a prod-b"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			request := removal.Updates{Before: prod(before...), After: prod(slices.Concat(before, test.after)...)}
			updates, _ := removal.Judgements{}.With(fleetOf(g, test.sets...), request).OfUpdates(request)
			var got []string
			for _, update := range updates {
				got = append(got, describeUpdate(update))
			}
			g.Expect(got).To(Equal(test.want))
		})
	}
}

func describeUpdate(update removal.Update) string {
	var words []string
	for _, change := range update.Changes {
		if change.Field == "annotations" {
			change.Key = "@" + change.Key
		}
		words = append(words, change.Key)
	}
	words = append(words, ":")
	for _, set := range update.Sets {
		for _, application := range set.Applications {
			words = append(words, application.Name)
		}
	}
	return strings.Join(words, " ")
}
