package controllers_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// These specs break the install, so each has a hub of its own.
var _ = Describe("The check at start-up", func() {
	const (
		fleetClusterCRD = "crd/fleetclusters.fleetcluster.dev"
		setCRD          = "crd/fleetclustersets.fleetcluster.dev"
		fields          = "/spec/versions/0/schema/openAPIV3Schema/properties"
		declaration     = `{apiVersion: fleetcluster.dev/v1alpha1, kind: FleetCluster,
  metadata: {namespace: default, name: waiting, finalizers: [fleetcluster.dev/registration]}, spec: {secretRef: {name: absent}, deletionPolicy: Orphan}}`
	)
	var (
		plane *testenv.ControlPlane
		log   *testenv.AuditLog
	)
	onPlane := func(args ...string) string {
		GinkgoHelper()
		return must(plane.Kubectl(ctx, args...))
	}
	start := func(flags ...string) (*testenv.Operator, error) {
		return plane.StartOperator(ctx, testenv.OperatorOptions{Flags: slices.Concat([]string{"--probe-interval=0"}, electing("check"), flags)})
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
			answer, _ := plane.Kubectl(ctx, append([]string{"auth", "can-i", "--as=" + testenv.OperatorAccount.User()}, args...)...) // A no exits with 1.
			return answer
		}).Should(HavePrefix("no"))
	}
	awaitSchemaWithout := func(text string) {
		GinkgoHelper()
		Eventually(plane.Kubectl).WithArguments(ctx, "get", "--raw=/openapi/v3/apis/fleetcluster.dev/v1alpha1").ShouldNot(ContainSubstring(text))
	}

	BeforeEach(func() {
		plane = must(testenv.Start(ctx, testenv.Options{Audit: true}))
		DeferCleanup(plane.Stop)
		Expect(plane.Install(ctx)).To(Succeed())
		Expect(plane.Apply(ctx, "---\n"+declaration)).To(Succeed())
		log = must(plane.Audit())
	})

	It("names all that is outdated or missing and what to apply, writes nothing, and exits with 1", func() {
		onPlane("delete", setCRD)
		onPlane("patch", fleetClusterCRD, "--type=json", `--patch=[
			{"op": "replace", "path": "`+fields+`/spec/properties/deletionPolicy/enum", "value": ["Delete", "Orphan", "WaitForApplications", "Newer"]},
			{"op": "replace", "path": "`+fields+`/status/properties/conditions/maxItems", "value": 2},
			{"op": "remove", "path": "`+fields+`/status/properties/foreignInventory"}]`)
		awaitSchemaWithout(`"foreignInventory"`)
		roles := plane.Clientset.RbacV1()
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
			_, scopedErr = plane.StartOperator(ctx, testenv.OperatorOptions{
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
		}, "\n")))))
		for _, role := range []string{
			"fleetcluster in namespace one", "fleetcluster in namespace two",
			"fleetcluster-argocd in namespace argocd", "fleetcluster-leader-election in namespace fleetcluster-system",
		} {
			Expect(scopedErr).To(MatchError(ContainSubstring("- The Role " + role + " is missing")))
		}
		Expect(log.Requests()).To(And(Not(BeEmpty()), Not(ContainElement(Satisfy(testenv.Request.IsWrite)))))
	})

	It("rides out an install that is under way, and requests that fail", func() {
		onPlane("delete", setCRD, "clusterrolebinding/fleetcluster")
		awaitDenial("list", "namespaces")
		var count atomic.Int32
		var failing atomic.Bool
		failing.Store(true)
		proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(plane.Server)))
		proxy.Transport = must(rest.TransportFor(rest.AnonymousClientConfig(plane.Config)))
		server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch turn := count.Add(1) % 4; {
			case !failing.Load() || turn == 0:
				proxy.ServeHTTP(w, r)
			case turn == 1:
				w.WriteHeader(http.StatusInternalServerError)
			case turn == 2:
				w.WriteHeader(http.StatusTooManyRequests)
			default:
				panic(http.ErrAbortHandler)
			}
		}))
		DeferCleanup(server.Close)
		kubeconfig := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
		source := kubeconfigFor(server.URL, trusting(server), withToken(must(plane.Token(ctx, testenv.OperatorAccount))))
		Expect(os.WriteFile(kubeconfig, source["kubeconfig"], 0o600)).To(Succeed())

		started := make(chan error, 1)
		var running *testenv.Operator
		go func() {
			var err error
			running, err = start("--kubeconfig=" + kubeconfig)
			started <- err
		}()
		Eventually(count.Load).Should(BeNumerically(">", 100))
		failing.Store(false)
		Eventually(count.Load).Should(BeNumerically(">", count.Load()+100), "it asks again about what is denied")
		Expect(started).NotTo(Receive())
		onPlane("apply", "--kustomize=config/crd")
		onPlane("apply", "--kustomize=config/rbac")

		Eventually(started).Should(Receive(Succeed()))
		Expect(running.Stop()).To(Succeed())
	})

	It("lets the operator finish the deletion of both CRDs, and then stops it", func() {
		onPlane("delete", "--wait=false", fleetClusterCRD, setCRD)
		onPlane("wait", "--for=delete", setCRD)
		Expect(onPlane("get", "fleetclusters", "--namespace=default", "--output=name")).To(ContainSubstring("waiting"))

		running := must(start())
		DeferCleanup(running.Kill)

		onPlane("wait", "--for=delete", fleetClusterCRD)
		Eventually(running.Running).Should(BeFalse())
		Expect(running.Log()).To(ContainSubstring("the CRDs have been deleted"))
	})
})
