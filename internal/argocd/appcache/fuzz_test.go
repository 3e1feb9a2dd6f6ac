package appcache

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

func FuzzArgoCDObjects(f *testing.F) {
	for _, object := range []string{
		`{"metadata": {"name": "a", "finalizers": ["resources-finalizer.argocd.argoproj.io"], "ownerReferences": [{"kind": "ApplicationSet", "name": "s"}],
		  "annotations": {"argocd.argoproj.io/tracking-id": "apps_root:argoproj.io/Application:argocd/a"}},
		"spec": {"source": {"path": "a"}, "destination": {"server": "https://a/"}, "syncPolicy": {"automated": {"prune": true}}},
		"status": {"health": {"status": "Healthy"}, "resources": [{"group": "argoproj.io", "kind": "Application", "name": "b"}],
		  "sync": {"status": "Synced", "revision": "r", "comparedTo": {"source": {"path": "a"}, "destination": {"server": "https://a/"}}},
		  "operationState": {"phase": "Failed", "syncResult": {"revision": "r", "resources": [{"kind": "Pod", "status": "Pruned"}]}}}}`,
		`{"metadata": {"name": "s"}, "spec": {"generators": [{"clusters": {}}], "sourceNamespaces": ["a*"], "sources": 1}}`,
		`{"metadata": {"name": "argocd-cmd-params-cm"}, "data": {"application.namespaces": "a, /b.*/", "applicationsetcontroller.policy": "create-only"}}`,
	} {
		f.Add([]byte(object))
	}
	f.Fuzz(func(t *testing.T, object []byte) {
		if !json.Valid(object) || object[0] != '{' {
			t.Skip("the API server sends only JSON objects")
		}
		g := NewWithT(t)
		page := fmt.Appendf(nil, `{"items": [%s, {"metadata": {"name": "next"}}], "metadata": {"resourceVersion": "7"}}`, object)
		for _, kind := range []applications.Kind{
			applications.KindApplication, applications.KindApplicationSet, applications.KindAppProject, applications.KindConfigMap,
		} {
			list, err := decoder{kind, json.NewDecoder(bytes.NewReader(page))}.list()
			g.Expect(err).NotTo(HaveOccurred(), "one broken object hides no other")
			g.Expect(list.ResourceVersion).To(Equal("7"))
			g.Expect(list.Items).To(HaveExactElements(Not(BeNil()), HaveField("Name", "next")))
		}

		event := fmt.Appendf(nil, `{"type": "MODIFIED", "object": %s}`, object)
		_, streamed, err := eventDecoder{decoder: decoder{applications.KindApplication, json.NewDecoder(bytes.NewReader(event))}}.Decode()
		g.Expect(err).NotTo(HaveOccurred())
		whole, _ := applications.Decode(applications.KindApplication, object)
		g.Expect(streamed.(*item).object).To(Equal(whole))
		if !bytes.Contains(object, []byte("Healthy")) && !bytes.Contains(object, []byte(`\u`)) {
			g.Expect(streamed.(*item).status.IsWell()).To(BeFalse(), "only Argo CD's word makes an Application well")
		}
	})
}
