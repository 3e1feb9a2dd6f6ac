package cli

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// source is the Secret of the FleetCluster a.
func source(server, user string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {namespace: fleet, name: a}, stringData: {kubeconfig: %q}}\n",
		fmt.Sprintf(`{clusters: [{name: c, cluster: {server: %q}}], users: [{name: u, user: {%s}}], contexts: [{name: c, context: {cluster: c, user: u}}]}`, server, user))
}

func TestPlanWithBaseReadsNoKubeconfig(t *testing.T) {
	t.Setenv("KUBECONFIG", fileWith(t, "not: [a kubeconfig"))
	NewWithT(t).Expect(change{both: set{}.String() + selected}.expect(t)).To(Equal("No change.\n"))
}

func TestNothingHidesALostLabel(t *testing.T) {
	losing := func(both, spec string) change {
		return change{both: set{}.String() + both, before: fleetCluster("a", `labels: {dns: "on"}, `+spec), after: fleetCluster("a", spec), code: deletes, says: leavesDNS}
	}
	rewritten := func(old, replacement string) change {
		c := losing("", "")
		c.before, c.after = strings.Replace(c.before, old, replacement, 1), strings.Replace(c.after, old, replacement, 1)
		return c
	}
	elsewhere := losing(configMap("gitops", "argocd-cmd-params-cm", ""), "")
	elsewhere.both = strings.Replace(elsewhere.both, "namespace: argocd", "namespace: gitops", 1)
	named := losing("", "argocdNamespace: gitops")
	named.both = set{namespace: "gitops"}.String()

	expectEach(t, map[string]change{
		"a missing source":              losing("", ""),
		"a source":                      losing(source("https://a.fleet.test", "token: never-shown"), ""),
		"a broken source":               losing(source("not a URL", "token: never-shown"), ""),
		"a source in another namespace": rewritten("secretRef: {", "secretRef: {namespace: other, "),
		"a cloud login":                 losing("", "auth: {gcp: {}}"),
		"a cloud login from the source": losing("", "auth: {aws: {}}"),
		"a service account":             losing("", "auth: {serviceAccount: {}}"),
		"a loopback server":             losing(source("https://127.0.0.1:6443", "token: never-shown"), ""),
		"an exec plugin":                losing(source("https://a.fleet.test", "exec: {apiVersion: client.authentication.k8s.io/v1, command: login}"), ""),
		"Argo CD's own cluster":         rewritten("secretRef: {name: a}", "inCluster: true, name: a"),
		"Argo CD in another namespace":  elsewhere,
		"an Argo CD that it names":      named,
	})
}

func TestPlanWithBase(t *testing.T) {
	dns, noInventory := set{}.String(), "inventoryRef: {name: elsewhere}"
	offered := withMetadata(handMade("a", `dns: "on"`), "annotations: {fleetcluster.dev/adopt: fleet/a}")
	expectEach(t, map[string]change{
		"a new cluster": {both: dns, after: selected, code: changes,
			says: "  + server: \"(from the source)\"\n  > joins ApplicationSet dns (dns-a)\n  # this happens once its source is there"},
		"a new hand-made cluster": {both: dns, after: handMade("a", `dns: "on"`), code: changes, says: "cluster a: register"},
		"a Secret that stops being a cluster": {both: dns, before: handMade("a", ""),
			after: strings.Replace(handMade("a", ""), "secret-type: cluster", "secret-type: other", 1), code: removes, says: "cluster a: unregister"},
		"an adoption":            {both: dns + offered, after: unselected, code: changes, says: "fleet/a: adopt"},
		"a new credential":       {both: selected, before: source("https://a.fleet.test", "token: old"), after: source("https://a.fleet.test", "token: never-shown"), code: changes, says: `"(old)" → "(new)"`},
		"a new login":            {before: unselected, after: fleetCluster("a", "auth: {gcp: {}}"), code: changes, says: `+ authType: "GCP"`},
		"a new server":           {before: unselected, after: fleetCluster("a", `connection: {server: "https://b.fleet.test"}`), code: changes, says: `→ "https://b.fleet.test"`},
		"another source":         {before: unselected, after: strings.Replace(unselected, "{name: a}", "{name: b}", 1), code: changes, says: `→ "(another)"`},
		"a source used twice":    {both: unselected, after: strings.Replace(labelled("b", ""), "{name: b}", "{name: a}", 1), code: refused, says: "same server or name"},
		"a rename":               {before: withInventory("a", "cluster: {name: a}"), after: withInventory("a", "cluster: {name: b}"), code: refused, says: `keeps the name "a"`},
		"a flag that is assumed": {both: dns, after: strings.Replace(selected, "secretRef: {name: a}", "inCluster: true", 1), code: changes, says: "taken to permit this"},
		"a flag that is not given": {both: dns, after: strings.Replace(selected, "secretRef: {name: a}", "inCluster: true", 1),
			flags: []string{"--allow-in-cluster=other"}, code: refused, says: "--allow-in-cluster=fleet"},
		"a suspended cluster": {both: dns, before: fleetCluster("a", `suspend: true, labels: {dns: "on"}`), after: fleetCluster("a", "suspend: true"), code: noChange, says: "the change waits"},
		"a resumed cluster":   {both: dns, before: fleetCluster("a", "suspend: true"), after: unselected, code: cannotTell, says: "it is resumed"},
		"an inventory in neither tree": {both: dns, before: fleetCluster("a", noInventory+`, labels: {dns: "on"}`), after: fleetCluster("a", noInventory),
			code: cannotTell, says: "neither tree shows"},
		"the same, under an edited set":  {both: fleetCluster("a", noInventory), before: dns, after: set{appName: "other-{{name}}"}.String(), code: cannotTell, says: "neither tree shows"},
		"sets where no Argo CD is known": {both: set{namespace: "gitops"}.String(), before: selected, after: unselected, code: cannotTell, says: "--argocd-namespace"},
		"sets that Argo CD does not serve": {both: set{namespace: "team"}.String() + argoCDSettings(""), before: selected, after: unselected,
			code: changes, says: "# the ApplicationSets in namespace team are passed over"},
		"a set without a namespace": {both: strings.Replace(dns, "namespace: argocd, ", "", 1) + argoCDSettings(""), before: selected, after: unselected,
			code: cannotTell, says: "metadata.namespace"},
	})
}

func TestPlanRefusesBadInput(t *testing.T) {
	const secret = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n"
	with := func(says string, flags ...string) change {
		return change{both: selected, flags: flags, code: refused, says: says}
	}
	broken := func(text, says string) change {
		return change{both: selected, after: text, code: refused, says: "standard input: " + says}
	}
	expectEach(t, map[string]change{
		"a bad token":          broken(secret+"  a: b\n  token: never-shown: x\n  c: d\n", "line 12: document 2 is not valid YAML"),
		"a bad indent":         broken(secret+"  a: b\n token: never-shown\n  c: d\n", "line 12: document 2 is not valid YAML"),
		"an open list":         broken(secret+"  token: [never-shown\n", "line 11: document 2 is not valid YAML"),
		"a key twice":          broken(secret+"  never-shown: a\n  never-shown: b\n", "line 12: document 2 has a key twice"),
		"an unknown alias":     broken(secret+"  token: *never-shown\n", "line 7: document 2, which starts here"),
		"an unknown field":     broken(fleetCluster("b", "lables: {}"), `line 7: document 2: FleetCluster fleet/b: unknown field "spec.lables"`),
		"a broken base":        {before: "a: b\nc: d: e\n", after: selected, code: refused, says: "file.yaml: line 2"},
		"an empty base":        {after: selected, code: refused, says: "file.yaml has no Kubernetes object"},
		"an empty input":       {before: selected, code: refused, says: "standard input has no Kubernetes object"},
		"standard input twice": with("only one of", "--base=-"),
		"a bad version":        with("not a version", "--argocd-version=latest"),
		"a repository alone":   with("URL=DIR", "--repo=https://user:never-shown@git.example.com/a"),
		"no such checkout":     with("give the folder", "--repo="+repoURL+"="+t.TempDir()+"/absent"),
		"a repository twice":   with("twice", "--repo="+repoURL+"=.", "--repo=git@git.example.com:fleet=."),
		"only a base checkout": with("--repo does not", "--base-repo="+repoURL+"=."),
		"a bad format":         with("use json, yaml or markdown", "-o=html"),
	})
	NewWithT(t).Expect(run(t, selected, "plan", "--base", t.TempDir(), "-f", "-").code).To(Equal(changes), "an empty folder is an empty tree")
}
