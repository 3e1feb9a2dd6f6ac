package controllers_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("fleetcluster plan, of clusters with defaults, outputs and overrides", func() {
	const (
		noChange, refused, changes, deletes, cannotTell = 0, 1, 2, 3, 4
		// Each value of Terraform's Secret begins with this.
		private = "quiet"
	)
	type values = map[string]string

	// commit is what Git has. Terraform's ConfigMap and Secret, and the producer's objects, are only on the hub.
	type commit struct{ all, prod, overrides string }
	manifestsOf := func(c commit) string {
		return fmt.Sprintf(`---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %[1]s, name: defaults}, data: {all.yaml: %[2]q, prod.yaml: %[3]q, dev.yaml: "addons: {size: s}"}}
---
apiVersion: fleetcluster.dev/v1alpha1
kind: FleetClusterSet
metadata: {namespace: %[1]s, name: all}
spec:
  %[4]s
  copyLabels: [env]
  annotationsFrom: {oidc: .status.oidc, db_password: .spec.password}
  template:
    spec:
      inventoryRef: {labelsAt: addons, defaults: [{name: defaults, key: all.yaml}, {name: defaults, keyFrom: env}]}
      annotationsFrom: [{configMapRef: {name: network}, prefix: aws_, keys: [vpc, cidrs]}, {secretRef: {name: terraform}, keys: [role]}]
  overrides: [%[5]s]
`, namespace, c.all, c.prod, capiSource, c.overrides)
	}
	expectNothingPrivate := func(text string) {
		GinkgoHelper()
		Expect(strings.ToLower(text)).NotTo(ContainSubstring(private))
	}
	planned := func(code int, args ...string) report.Report {
		GinkgoHelper()
		folder := filepath.Join(GinkgoT().TempDir(), "out")
		got := fleetcluster(append([]string{"plan", "-n", namespace, "-o", "json", "--emit", folder}, args...)...)
		Expect(got.Code).To(Equal(code), "%v\n%s%s", args, got.Stdout, got.Stderr)
		expectNothingPrivate(got.Stdout + got.Stderr)
		for _, file := range must(filepath.Glob(filepath.Join(folder, "*", "*", "*"))) {
			expectNothingPrivate(file + string(must(os.ReadFile(file))))
		}
		var plan report.Report
		Expect(json.Unmarshal([]byte(got.Stdout), &plan)).To(Succeed())
		return plan
	}
	metadataOf := func(c *cluster) values {
		all := values{}
		for key, value := range c.labels() {
			all["label "+key] = value
		}
		for key, value := range c.annotations() {
			all["annotation "+key] = value
		}
		return all
	}
	predictedBy := func(plan report.Report, c *cluster) values {
		all := metadataOf(c)
		for _, each := range plan.Clusters {
			for _, field := range each.Fields {
				switch {
				case each.Name != c.name:
				case field.After == nil:
					delete(all, field.Field)
				default:
					all[field.Field] = *field.After
				}
			}
		}
		return all
	}

	It("predicts on the hub and on a snapshot what the operator does, and shows no value from a Secret", func() {
		installArgoCRDs()
		capiKind.install()
		argoCD := "--argocd-namespace=" + firstArgoCD
		named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }
		put(&corev1.ConfigMap{ObjectMeta: named("network")}, func(cm *corev1.ConfigMap) {
			cm.Data = values{"vpc": "vpc-1", "cidrs": "*[not YAML", "unnamed": private}
		})
		put(&corev1.Secret{ObjectMeta: named("terraform")}, func(s *corev1.Secret) { s.Data = secretData{"role": []byte(private + "-1")} })
		dns := createForSpec(argoObject, "ApplicationSet", "dns", "", `{goTemplate: true, goTemplateOptions: [missingkey=error],
			generators: [{clusters: {selector: {matchLabels: {dns: "on"}}}}],
			template: {metadata: {name: "{{.name}}-{{.metadata.annotations.role}}"}, spec: {destination: {name: "{{.name}}"},
				source: {path: "{{.metadata.labels.size}}/{{.metadata.annotations.aws_vpc}}/{{.metadata.annotations.role | upper}}"}}}}`)

		now := commit{all: "addons: {dns: 'on'}", prod: "addons: {size: l}"}
		kubectl("apply", "-f", fileWith(manifestsOf(now)))
		DeferCleanup(kubectl, "delete", "-f", fileWith(manifestsOf(now)))
		prod := newCluster()
		dev := newCluster()
		for env, c := range map[string]*cluster{"prod": prod, "dev": dev} {
			c.producedByCAPI("metadata: {labels: {env: "+env+"}}", "spec: {password: "+private+"-Word1}", "status: {oidc: issuer}")
			c.isDiscovered()
			createApplication("{name: "+c.name+"}", dns, func(u *unstructured.Unstructured) { u.SetName(c.name + "-" + private + "-1") })
		}

		merge := func(code int, next commit) {
			GinkgoHelper()
			after := fileWith(manifestsOf(next))
			snapshot := must(run("snapshot", argoCD))
			expectNothingPrivate(snapshot)
			offline := []string{"--snapshot", fileWith(snapshot), "-f", after, "--kubeconfig", "/none"}
			onHub := planned(code, "-f", after, argoCD)
			want := map[*cluster]values{prod: predictedBy(onHub, prod), dev: predictedBy(onHub, dev)}
			for _, plan := range []report.Report{planned(code, offline...), planned(code, append(offline, "--base", fileWith(manifestsOf(now)))...)} {
				Expect(plan.Summary).To(Equal(onHub.Summary))
				Expect(predictedBy(plan, prod)).To(Equal(want[prod]))
				Expect(predictedBy(plan, dev)).To(Equal(want[dev]))
			}
			kubectl("apply", "-f", after)
			for c, metadata := range want {
				Eventually(metadataOf).WithArguments(c).Should(Equal(metadata))
			}
			now = next
		}

		merge(noChange, now)
		By("editing the defaults of one environment")
		merge(changes, commit{all: now.all, prod: "addons: {size: xl}"})
		Expect(prod.labels()).To(HaveKeyWithValue("size", "xl"))

		By("changing the Secret, and planning without the permission to read it")
		rotated := fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: terraform}, stringData: {role: %s-%%d}}", private)
		planned(noChange, "-f", fileWith(fmt.Sprintf(rotated, 1)), argoCD)
		onlySnapshot := planned(cannotTell, "-f", fileWith(fmt.Sprintf(rotated, 1)), "--snapshot", fileWith(must(run("snapshot", argoCD))))
		Expect(onlySnapshot.Summary.ClustersChanged).To(BeZero())
		// The Applications are named after the value.
		Expect(planned(cannotTell, "-f", fileWith(fmt.Sprintf(rotated, 2)), argoCD).Summary.ClustersChanged).To(Equal(2))
		planner := testenv.Account{Namespace: namespace, Name: "planner"}
		expectingForbidden = true
		for verb, resource := range map[string]string{"list": "*", "get": "configmaps"} {
			rule := rbacv1.PolicyRule{APIGroups: []string{"*"}, Resources: []string{resource}, Verbs: []string{verb}}
			Expect(hub.Grant(ctx, planner.User(), "", rule)).To(Succeed())
		}
		edited := fileWith(manifestsOf(commit{all: "addons: {dns: 'on', more: x}", prod: now.prod}))
		Expect(planned(changes, "-f", edited, argoCD, loggedInAs(planner))).To(Equal(planned(changes, "-f", edited, argoCD)))

		By("making an exception")
		exception := "{selector: {matchLabels: {env: dev}}, template: {spec: {annotations: {aws_vpc: vpc-dev}, labels: {dns: 'off'}}}}"
		merge(deletes, commit{all: now.all, prod: now.prod, overrides: exception})
		Expect(dev.annotations()).To(HaveKeyWithValue("aws_vpc", "vpc-dev"))

		By("damaging a layer")
		merge(refused, commit{all: now.all, prod: "addons: [", overrides: exception})
		prod.reports(v1alpha1.ReasonInventoryInvalid)
		Expect(prod.labels()).To(HaveKeyWithValue("size", "xl"))

		By("wiping the record that says where a value came from")
		stopOperator()
		prod.tamper(func(secret *corev1.Secret) { delete(secret.Annotations, v1alpha1.RecordAnnotation) })
		expectNothingPrivate(must(run("snapshot", argoCD)))
		planned(changes, argoCD, "-f", fileWith(fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet,
			metadata: {namespace: %s, name: new}, spec: {generators: [{clusters: {selector: {matchLabels: {env: prod}}}}],
			template: {metadata: {name: "{{metadata.annotations.role}}"}}}}`, firstArgoCD)))
	})
})
