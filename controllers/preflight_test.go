package controllers_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// These specs break the install, so each has a hub of its own.
var _ = Describe("The check at start-up", core, ownHub, func() {
	const (
		fleetClusterCRD = "crd/fleetclusters.fleetcluster.dev"
		setCRD          = "crd/fleetclustersets.fleetcluster.dev"
		fields          = "/spec/versions/0/schema/openAPIV3Schema/properties"
		declaration     = `{apiVersion: fleetcluster.dev/v1alpha1, kind: FleetCluster,
  metadata: {namespace: default, name: waiting, finalizers: [fleetcluster.dev/registration]}, spec: {secretRef: {name: absent}, deletionPolicy: Orphan}}`
	)
	flags := append(electing("check"), "--probe-interval=0")
	start := func() (*testenv.Operator, error) {
		return hub.StartOperator(ctx, testenv.OperatorOptions{Flags: flags})
	}
	withoutVerb := func(rules []rbacv1.PolicyRule, verb, resource string) {
		for i, rule := range rules {
			if slices.Contains(rule.Resources, resource) {
				rules[i].Verbs = slices.DeleteFunc(rule.Verbs, func(each string) bool { return each == verb })
			}
		}
	}
	awaitDenial := func(args ...string) {
		GinkgoHelper()
		Eventually(func() string {
			answer, _ := hub.Kubectl(ctx, append([]string{"auth", "can-i", "--as=" + testenv.OperatorAccount.User()}, args...)...) // A no exits with 1.
			return answer
		}).Should(HavePrefix("no"))
	}
	awaitSchemaWithout := func(text string) {
		GinkgoHelper()
		Eventually(hub.Kubectl).WithArguments(ctx, "get", "--raw=/openapi/v3/apis/fleetcluster.dev/v1alpha1").ShouldNot(ContainSubstring(text))
	}

	BeforeEach(func() {
		startOwnHub()
		Expect(hub.Install(ctx)).To(Succeed())
		Expect(hub.Apply(ctx, declaration)).To(Succeed())
	})

	It("names all that is outdated or missing and what to apply, writes nothing, and exits with 1", func() {
		kubectl("delete", setCRD)
		kubectl("patch", fleetClusterCRD, "--type=json", `--patch=[
			{"op": "replace", "path": "`+fields+`/spec/properties/deletionPolicy/enum", "value": ["Delete", "Orphan", "WaitForApplications", "Newer"]},
			{"op": "replace", "path": "`+fields+`/status/properties/conditions/maxItems", "value": 2},
			{"op": "remove", "path": "`+fields+`/status/properties/foreignInventory"}]`)
		awaitSchemaWithout(`"foreignInventory"`)
		roles := hub.Clientset.RbacV1()
		clusterRole := must(roles.ClusterRoles().Get(ctx, "fleetcluster", metav1.GetOptions{}))
		withoutVerb(clusterRole.Rules, "watch", "fleetclustersets")
		must(roles.ClusterRoles().Update(ctx, clusterRole, metav1.UpdateOptions{}))
		role := must(roles.Roles(firstArgoCD).Get(ctx, testenv.ArgoCDRole, metav1.GetOptions{}))
		withoutVerb(role.Rules, "update", "configmaps")
		must(roles.Roles(firstArgoCD).Update(ctx, role, metav1.UpdateOptions{}))
		awaitDenial("update", "configmaps/fleetcluster-removals", "--namespace="+firstArgoCD)

		var inBoth sync.WaitGroup
		var scopedErr error
		inBoth.Go(func() {
			_, scopedErr = hub.StartOperator(ctx, testenv.OperatorOptions{
				Account: testenv.Account{Namespace: "default", Name: "unbound"},
				Flags:   append(electing("check"), "--probe-interval=0", "--watch-namespace=one,two"),
			})
		})
		_, err := start()
		inBoth.Wait()

		Expect(err).To(MatchError(And(ContainSubstring("exit status 1"), ContainSubstring(strings.Join([]string{
			"the hub lacks what this version needs, so the operator has written nothing:",
			"- The CRD fleetclusters.fleetcluster.dev is outdated: it lacks status.foreignInventory, " +
				"the higher limit of status.conditions, the value Drain of spec.deletionPolicy.",
			"- The CRD fleetclustersets.fleetcluster.dev is missing.",
			"Apply this version's CRDs: upgrade the chart with crds.enabled=true, or run 'kubectl apply -k config/crd'.",
			"- The ClusterRole fleetcluster lacks watch on fleetclustersets.fleetcluster.dev.",
			"- The Role fleetcluster-argocd in namespace argocd lacks update on configmaps/fleetcluster-removals.",
			"Apply this version's RBAC: upgrade the chart or the OLM bundle, or run 'kubectl apply -k config/rbac'.",
		}, "\n  ")))))
		for _, role := range []string{
			"fleetcluster in namespace one", "fleetcluster in namespace two",
			"fleetcluster-argocd in namespace argocd", "fleetcluster-leader-election in namespace fleetcluster-system",
		} {
			Expect(scopedErr).To(MatchError(ContainSubstring("- The Role " + role + " is missing")))
		}
		Expect(audit.Requests()).To(And(Not(BeEmpty()), Not(ContainElement(Satisfy(testenv.Request.IsWrite)))))
	})

	It("rides out an install that is under way, and requests that fail", func() {
		// The operator waits ten seconds for these, which is too little to run kubectl on a busy machine.
		var lagging unstructured.UnstructuredList
		Expect(lagging.UnmarshalJSON([]byte(kubectl("get", setCRD, "clusterrolebinding/fleetcluster", "--output=json")))).To(Succeed())
		kubectl("delete", setCRD, "clusterrolebinding/fleetcluster")
		awaitDenial("list", "namespaces")
		var count atomic.Int32
		var failing atomic.Bool
		failing.Store(true)
		proxy := must(hub.NewProxy(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			switch turn := count.Add(1) % 4; {
			case !failing.Load() || turn == 0:
				next.ServeHTTP(w, r)
			case turn == 1:
				w.WriteHeader(http.StatusInternalServerError)
			case turn == 2:
				w.WriteHeader(http.StatusTooManyRequests)
			default:
				panic(http.ErrAbortHandler)
			}
		}))
		DeferCleanup(proxy.Close)

		started := make(chan error, 1)
		var running *testenv.Operator
		go func() {
			var err error
			running, err = hub.StartOperator(ctx, testenv.OperatorOptions{Flags: flags, Proxy: proxy})
			started <- err
		}()
		Eventually(count.Load).Should(BeNumerically(">", 100))
		failing.Store(false)
		Eventually(count.Load).Should(BeNumerically(">", count.Load()+100), "it asks again about what is denied")
		Expect(started).NotTo(Receive())
		for _, object := range lagging.Items {
			object.SetResourceVersion("")
			Expect(k8s.Create(ctx, &object)).To(Succeed())
		}

		Eventually(started).Should(Receive(Succeed()))
		Expect(running.Stop()).To(Succeed())
	})

	It("lets the operator finish the deletion of both CRDs, and then stops it", func() {
		kubectl("delete", "--wait=false", fleetClusterCRD, setCRD)
		kubectl("wait", "--for=delete", setCRD)
		Expect(kubectl("get", "fleetclusters", "--namespace=default", "--output=name")).To(ContainSubstring("waiting"))

		running := must(start())
		DeferCleanup(running.Kill)

		kubectl("wait", "--for=delete", fleetClusterCRD)
		Eventually(running.Running).Should(BeFalse())
		Expect(running.Log()).To(ContainSubstring("the CRDs have been deleted"))
	})
})
