package snapshot

import (
	"bytes"
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/internal/cli/plan"
)

const smallSnapshot = header + `apiVersion: v1
kind: ConfigMap
metadata: {name: a, namespace: fleet, finalizers: [snapshot.fleetcluster.dev/do not apply]}
data: {a.yaml: "workloads: {dns: on}\n"}
---
apiVersion: snapshot.fleetcluster.dev/v1alpha1
kind: Snapshot
metadata: {name: hub}
argoCDs: [{namespace: argocd, applicationSets: [argocd/dns], sourceNamespaces: [apps]}]
operators: [{flags: [--removal-budget=2]}]
whole: true
`

func FuzzSnapshot(f *testing.F) {
	for _, cut := range []uint{0, 200, 290, uint(len(smallSnapshot)) - 3} {
		f.Add([]byte(smallSnapshot), cut)
	}
	f.Add([]byte(`{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}}]}`), uint(0))
	f.Fuzz(func(t *testing.T, file []byte, cut uint) {
		g := NewWithT(t)
		snapshot, err := plan.ParseSnapshot(file)
		if err != nil {
			g.Expect(err).To(MatchError(ContainSubstring("write it again")))
			return
		}
		if !snapshot.Whole {
			return
		}
		var written bytes.Buffer
		if Write(&written, snapshot) != nil {
			t.Skip("no hub has such an object")
		}
		again, err := plan.ParseSnapshot(written.Bytes())
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(again.Whole).To(BeTrue())
		g.Expect(again.Manifests).To(HaveLen(len(snapshot.Manifests)))
		g.Expect(again.ArgoCDs).To(HaveLen(len(snapshot.ArgoCDs)))

		// The last line end can go unnoticed, and nothing else can.
		part, err := plan.ParseSnapshot(written.Bytes()[:cut%uint(written.Len()-1)])
		g.Expect(err == nil && part.Whole).To(BeFalse(), "a file that is cut short passes for whole")
	})
}

func FuzzHiding(f *testing.F) {
	for _, file := range []string{
		"", "\xfe\xff", "a: b\n---", "workloads: {dns: deployed}\n", "db:\n  password: |\n    two\n    lines\n# a comment\n", "env:\n- {name: API_TOKEN, value: abc}\n",
		"args: [--password, abc]\nurl: https://me:abc@host/?sig=abcdefghij\n", "{{- if .a }}\nsecret: &a '{{ .b }}'\n",
	} {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		const value = "0123456789abcdefghijklmn"
		g := NewWithT(t)
		for _, line := range []string{"note: glpat-" + value, "# glpat-" + value} {
			text := file + "\n" + line + "\n"
			g.Expect(string(fileEditor{}.shown([]byte(text)))).NotTo(ContainSubstring("glpat-" + value))
		}
	})
}
