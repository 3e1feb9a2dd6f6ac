package cli

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func withOutputs(labels, entries string) string {
	return fleetCluster("a", "labels: {"+labels+"}, annotationsFrom: ["+entries+"]")
}

func secretWith(name, data string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {namespace: fleet, name: %s}, stringData: {%s}}\n", name, data)
}

// readsVPC fails for a cluster that lacks the annotation.
var readsVPC = set{goTemplate: true, path: "{{.metadata.annotations.aws_vpc}}", more: "goTemplateOptions: [missingkey=error]"}

const (
	dnsOn        = `dns: "on"`
	allOfNetwork = "{configMapRef: {name: network}, prefix: aws_}"
	vpcOfNetwork = "{configMapRef: {name: network}, prefix: aws_, keys: [vpc]}"
	vpcOfSecret  = "{secretRef: {name: terraform}, prefix: aws_, keys: [vpc]}"
)

func TestPlanFollowsOutputsInTheTrees(t *testing.T) {
	cluster := readsVPC.String() + withOutputs(dnsOn, allOfNetwork)
	network := func(data string) string { return configMap("fleet", "network", data) }
	expectEach(t, map[string]change{
		"a value changes": {
			both: cluster, before: network("vpc: vpc-1"), after: network("vpc: vpc-2"), code: changes, says: "vpc-1 → vpc-2",
		},
		"a value vanishes": {
			both: cluster, before: network("vpc: vpc-1, b: b"), after: network("b: b"), code: refused, says: "any last value is kept",
		},
		"its ConfigMap is pruned": {both: cluster, before: network("vpc: vpc-1"), code: refused, says: "0 updated, 0 deleted"},
		"a key that is not taken": {
			both:   readsVPC.String() + withOutputs(dnsOn, vpcOfNetwork),
			before: network("vpc: vpc-1, b: b"), after: network("vpc: vpc-1, b: c"), code: noChange,
		},
		"a new cluster names a key that is not there": {
			both: network("b: b"), after: withOutputs(dnsOn, vpcOfNetwork), code: refused, says: "has no value for vpc",
		},
		"a Secret without keys": {
			both: network(""), after: withOutputs(dnsOn, "{secretRef: {name: terraform}}"), code: refused, says: "name the keys",
		},
	})
}

func TestPlanDoesWithoutOutputsThatAreOutOfSight(t *testing.T) {
	for _, entry := range []string{allOfNetwork, vpcOfNetwork, vpcOfSecret} {
		cluster := withOutputs(dnsOn, entry)
		moved := withOutputs(dnsOn, strings.NewReplacer("network", "other", "terraform", "other").Replace(entry))
		named := set{goTemplate: true, appName: "dns-{{.metadata.annotations.aws_vpc}}"}
		t.Run(entry, func(t *testing.T) {
			for name, c := range map[string]change{
				"nothing changes": {both: readsVPC.String() + cluster, code: noChange},
				"a label is added": {
					both: readsVPC.String(), before: cluster, after: withOutputs(dnsOn+", b: b", entry), code: changes, says: "0 updated",
				},
				"a label is dropped": {both: readsVPC.String(), before: cluster, after: withOutputs("", entry), code: deletes},
				"an add-on is turned on": {
					both: readsVPC.String(), before: withOutputs("", entry), after: cluster, code: changes, says: "1 added",
				},
				"the cluster is new": {both: readsVPC.String(), after: cluster, code: changes, says: "has its values"},
				"the set is edited elsewhere": {
					both: cluster, before: readsVPC.String(), after: strings.Replace(readsVPC.String(), "project: default", "project: b", 1),
					code: changes, says: "1 updated",
				},
				"the set begins to read it": {
					both: cluster, before: set{}.String(), after: readsVPC.String(), code: cannotTell, says: "annotation aws_vpc",
				},
				"an entry that is read is edited": {
					both: readsVPC.String(), before: cluster, after: moved, code: cannotTell, says: "annotation aws_vpc",
				},
				"an entry that is not read is edited": {both: set{}.String(), before: cluster, after: moved, code: changes, says: "other"},
				"a name depends on it":                {both: named.String(), before: cluster, after: moved, code: cannotTell},
				"a new entry may override a value": {
					both:   readsVPC.String() + configMap("fleet", "seen", "aws_vpc: vpc-1"),
					before: withOutputs(dnsOn, "{configMapRef: {name: seen}}"), after: withOutputs(dnsOn, "{configMapRef: {name: seen}}, "+entry),
					code: cannotTell,
				},
			} {
				t.Run(name, func(t *testing.T) {
					c.expect(t)
					c.flags = []string{"-o", "json"}
					c.says = ""
					NewWithT(t).Expect(c.expect(t)).NotTo(ContainSubstring("missingKeys"))
				})
			}
		})
	}

	inventory := func(vpc string) string { return configMap("fleet", "a", "a.yaml: 'vpc: "+vpc+"'") }
	maker := func(kind, spec string) string {
		return fmt.Sprintf("---\n{apiVersion: example.com/v1, kind: %s, metadata: {namespace: fleet, name: terraform}, spec: {%s}}\n", kind, spec)
	}
	elsewhere := func(spec string) string {
		return strings.Replace(maker("ExternalSecret", spec), "terraform", "other", 1)
	}
	fromSecret := withOutputs(dnsOn, vpcOfSecret)
	expectEach(t, map[string]change{
		"the inventory's edit is not hidden by an entry that takes every key": {
			both: set{path: "{{metadata.annotations.vpc}}"}.String() +
				fleetCluster("a", "labels: {"+dnsOn+"}, inventoryRef: {name: a}, annotationsFrom: [{configMapRef: {name: network}}]"),
			before: inventory("vpc-1"), after: inventory("vpc-2"), code: changes, says: "vpc-1 → vpc-2",
		},
		"a SealedSecret is edited": {
			both: fromSecret, before: maker("SealedSecret", "encryptedData: {vpc: a}"), after: maker("SealedSecret", "encryptedData: {vpc: b}"),
			code: cannotTell, says: "makes a Secret that annotationsFrom names",
		},
		"an ExternalSecret of another name is edited": {
			both: fromSecret, before: elsewhere("target: {name: terraform}, key: a"), after: elsewhere("target: {name: terraform}, key: b"),
			code: cannotTell,
		},
		"another ExternalSecret is edited":         {both: fromSecret, before: elsewhere("key: a"), after: elsewhere("key: b"), code: noChange},
		"an ExternalSecret comes with its cluster": {both: set{}.String(), after: fromSecret + maker("ExternalSecret", "key: a"), code: changes},
	})
}

func TestPlanShowsNoValueFromASecret(t *testing.T) {
	const (
		annotation = ".metadata.annotations.aws_vpc"
		old, fresh = "quiet-old", "quiet-new"
	)
	cluster := withOutputs("env: dev", vpcOfSecret)
	was := secretWith("terraform", "vpc: "+old)
	is := secretWith("terraform", "vpc: "+fresh)
	reading := func(expression string) string { return addOn(`helm: {values: "vpc: {{`+expression+`}}"}`, "") }
	inName := strings.Replace(reading(annotation), "external-dns-{{.name}}", "{{"+annotation+"}}", 1)
	for name, c := range map[string]change{
		"as it is":       {both: cluster + reading(annotation), before: was, after: is, code: changes, says: "external-dns-a"},
		"in capitals":    {both: cluster + reading(annotation+" | upper"), before: was, after: is, code: changes},
		"in base64":      {both: cluster + reading(annotation+" | b64enc"), before: was, after: is, code: changes},
		"among all":      {both: cluster + reading("toJson .metadata"), before: was, after: is, code: changes},
		"in an error":    {both: cluster + reading("fail "+annotation), before: was, after: is, code: changes},
		"in a name":      {both: cluster + inName, before: was, after: is, code: cannotTell},
		"a new cluster":  {both: reading(annotation), after: cluster + is, code: changes, says: "aws_vpc"},
		"the entry goes": {both: reading(annotation) + was, before: cluster, after: labelled("a", "env: dev"), code: removes},
		"it is overridden": {
			both: reading(annotation) + was, before: cluster, code: changes,
			after: strings.Replace(cluster, "labels:", "annotations: {aws_vpc: b}, labels:", 1),
		},
		"it stays": {
			both: cluster + reading(annotation), before: was, after: secretWith("terraform", "b: b, vpc: "+old), code: noChange,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			folder := filepath.Join(t.TempDir(), "new")
			var printed string
			for _, flags := range [][]string{nil, {"-o", "markdown"}, {"-o", "json", "--emit", folder}} {
				c.flags = flags
				printed += c.expect(t)
			}
			printed += fmt.Sprint(filesIn(g, folder))
			g.Expect(strings.ToLower(printed)).NotTo(ContainSubstring("quiet"))
			g.Expect(printed).NotTo(ContainSubstring(base64.StdEncoding.EncodeToString([]byte("quiet-"))))
		})
	}
}
