package discovery_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
)

const crossplane = "preset: Crossplane, apiVersion: example.com/v1, kind: XCluster"

func conditionIs(name, status string) string {
	return fmt.Sprintf("conditions: [{type: Synced, status: 'True'}, {type: %s, status: '%s'}]", name, status)
}

const accessProviders = `accessProviders: [
  {name: other, cluster: {server: 'https://other.test'}},
  {name: kubeconfig-secretreader, cluster: {server: 'https://prod.test', certificate-authority-data: Y2E=, extensions: [
    {name: client.authentication.k8s.io/exec, extension: {name: access, key: config, context: admin, namespace: kube-system}}]}}]`

// The objects have the fields of each producer's published API.
func TestPresets(t *testing.T) {
	for name, test := range map[string]struct{ source, kind, waiting, ready, spec string }{
		"ClusterAPI v1beta2": {
			"preset: ClusterAPI", "Cluster.cluster.x-k8s.io",
			"status: {phase: Provisioned, initialization: {infrastructureProvisioned: true}}",
			"status: {initialization: {controlPlaneInitialized: true}}",
			"secretRef: {name: prod-kubeconfig, key: value}",
		},
		"ClusterAPI v1beta1": {
			"preset: ClusterAPI", "Cluster.cluster.x-k8s.io",
			"status: {phase: Provisioned, controlPlaneReady: false}", "status: {controlPlaneReady: true}",
			"secretRef: {name: prod-kubeconfig, key: value}",
		},
		"Crossplane, whose Secret is in the object's namespace whatever that says": {
			crossplane, "XCluster.example.com",
			"spec: {writeConnectionSecretToRef: {name: details}}, status: {" + conditionIs("Ready", "False") + "}",
			"spec: {writeConnectionSecretToRef: {name: details, namespace: kube-system}}, status: {" + conditionIs("Ready", "True") + "}",
			"secretRef: {name: details}",
		},
		"Crossplane v2 composite": {
			crossplane, "XCluster.example.com", "spec: {crossplane: {}}", "spec: {crossplane: {}}, status: {" + conditionIs("Ready", "True") + "}",
			"secretRef: {name: prod-connection}",
		},
		"Kamaji": {
			"preset: Kamaji", "TenantControlPlane.kamaji.clastix.io",
			"status: {kubeconfig: {admin: {secretName: prod-admin-kubeconfig}}, kubernetesResources: {version: {status: NotReady}}}",
			"status: {kubeconfig: {admin: {secretName: prod-admin-kubeconfig}}, kubernetesResources: {version: {status: Ready, version: v1.34.0}}}",
			"secretRef: {name: prod-admin-kubeconfig, key: admin.conf}",
		},
		"Rancher": {
			"preset: Rancher", "Cluster.provisioning.cattle.io",
			"status: {clientSecretName: prod-kubeconfig}", "status: {clientSecretName: prod-kubeconfig, ready: true}",
			"secretRef: {name: prod-kubeconfig, key: value}",
		},
		"Hive": {
			"preset: Hive", "ClusterDeployment.hive.openshift.io",
			"spec: {installed: false, clusterMetadata: {adminKubeconfigSecretRef: {name: prod-0-admin}}}",
			"spec: {installed: true, clusterMetadata: {adminKubeconfigSecretRef: {name: prod-0-admin}}}",
			"secretRef: {name: prod-0-admin, key: kubeconfig}",
		},
		"HyperShift": {
			"preset: HyperShift", "HostedCluster.hypershift.openshift.io",
			"status: {kubeconfig: null, " + conditionIs("Available", "True") + "}",
			"status: {kubeconfig: {name: prod-admin-kubeconfig}, " + conditionIs("Available", "True") + "}",
			"secretRef: {name: prod-admin-kubeconfig, key: kubeconfig}",
		},
		"K0smotron v1beta2": {
			"preset: K0smotron", "Cluster.k0smotron.io",
			"status: {" + conditionIs("Available", "Unknown") + "}", "status: {" + conditionIs("Available", "True") + "}",
			"secretRef: {name: prod-kubeconfig, key: value}",
		},
		"K0smotron v1beta1": {
			"preset: K0smotron", "Cluster.k0smotron.io", "status: {ready: false}", "status: {ready: true}",
			"secretRef: {name: prod-kubeconfig, key: value}",
		},
		"K3k": {
			"preset: K3k", "Cluster.k3k.io", "status: {phase: Provisioning}", "status: {phase: Ready}",
			"secretRef: {name: k3k-prod-kubeconfig, key: kubeconfig.yaml}",
		},
		"ClusterProfile": {
			"preset: ClusterProfile", "ClusterProfile.multicluster.x-k8s.io",
			"status: {" + accessProviders + ", " + conditionIs("ControlPlaneHealthy", "False") + "}",
			"status: {" + accessProviders + ", " + conditionIs("ControlPlaneHealthy", "True") + "}",
			"{secretRef: {name: access, key: config, namespace: kube-system}, context: admin, connection: {server: 'https://prod.test', caData: Y2E=}}",
		},
		"no preset": {
			"apiVersion: example.com/v1, kind: Site, secretNamePath: '{.status.id}-admin', secretNamespacePath: .spec.at, readyPath: .status.state, readyValue: Up",
			"Site.example.com", "status: {id: '', state: Up}", "spec: {at: kube-system}, status: {id: a1, state: Up}",
			"secretRef: {name: a1-admin}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, set := NewWithT(t), newSet(t, "source: {"+test.source+"}")
			g.Expect(set.Kind()).To(Equal(test.kind))
			for _, waiting := range []string{"", test.waiting} {
				g.Expect(set.Decide(observe(read(t, set, waiting)))).To(onlyWaits())
			}

			fc := created(t, set, test.ready)
			g.Expect(fc.Key().String()).To(Equal("fleet/prod"))
			g.Expect(fc.Spec).To(Equal(parse[v1alpha1.FleetClusterSpec](t, test.spec)))

			// Neither a flap nor a cleared status changes a FleetCluster.
			kept, _, _ := strings.Cut(test.ready, "status: {")
			for _, later := range []string{test.ready, test.waiting, kept} {
				decision := set.Decide(observe(read(t, set, later), fc))
				// A source that is no longer found is reported, unless the producer has withdrawn its word too.
				lost := later == kept && name == "ClusterProfile" ||
					later == test.waiting && slices.Contains([]string{"HyperShift", "no preset"}, name)
				if lost {
					g.Expect(decision.Problems).To(ConsistOf(problemOf(v1alpha1.ReasonSourceNotFound)))
					decision.Problems = nil
				}
				g.Expect(decision).To(Equal(discovery.Decision{Found: 1}), later)
			}
		})
	}
}

func TestVClusterIsReadyOnceItsSecretExists(t *testing.T) {
	g, set := NewWithT(t), newSet(t, "source: {preset: VCluster}, selector: {matchLabels: {fleet: 'yes'}}")
	g.Expect(set.Selector.String()).To(Equal("fleet=yes,!vcluster.loft.sh/managed-by,vcluster.loft.sh/service=true"))
	o := observe(read(t, set, "spec: {type: ClusterIP}"))
	o.Secrets.Delete(types.NamespacedName{Namespace: "fleet", Name: "vc-prod"})
	g.Expect(set.Decide(o)).To(onlyWaits())
	g.Expect(created(t, set, "").Spec.SecretRef).To(Equal(&v1alpha1.SecretReference{Name: "vc-prod", Key: "config"}))
}

func TestK3kShortensLongNames(t *testing.T) {
	set := newSet(t, "source: {preset: K3k}")
	hash := func(name string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte("k3k-"+name+"-kubeconfig"))) }
	fits, long, cutAtHyphen := strings.Repeat("a", 48), strings.Repeat("a", 60), strings.Repeat("a", 52)
	for name, want := range map[string]string{
		fits:        "k3k-" + fits + "-kubeconfig",
		long:        "k3k-" + long[:53] + "-" + hash(long)[:5],
		cutAtHyphen: "k3k-" + cutAtHyphen + "-" + hash(cutAtHyphen)[:6],
	} {
		NewWithT(t).Expect(created(t, set, "metadata: {namespace: fleet, name: "+name+"}, status: {phase: Ready}").Spec.SecretRef.Name).To(Equal(want))
	}
}

func TestInventoryHasAClusterForEachFile(t *testing.T) {
	set := newSet(t, "source: {preset: Inventory}, template: {spec: {secretRef: {name: '{{.name}}-kubeconfig'}}}")
	found := map[string]string{}
	for _, fc := range set.Decide(observe(read(t, set, "data: {eu.yaml: '', US_East.json: '', cluster.yml: '', README.md: ''}, binaryData: {asia: ''}"))).Writes {
		found[fc.Name] = fc.Spec.InventoryRef.Name + "/" + fc.Spec.InventoryRef.Key + " " + fc.Spec.SecretRef.Name
	}
	NewWithT(t).Expect(found).To(Equal(map[string]string{
		"eu": "prod/eu.yaml eu-kubeconfig", "us-east": "prod/US_East.json us-east-kubeconfig",
		"prod": "prod/cluster.yml prod-kubeconfig", "asia": "prod/asia asia-kubeconfig",
	}))
}

func TestSecretGivesOnlyItsMetadata(t *testing.T) {
	g, set := NewWithT(t), newSet(t, "source: {preset: Secret}, copyAnnotations: ['*']")
	fc := created(t, set, `data: {password: YWJj}, metadata: {annotations: {owner: me, kubectl.kubernetes.io/last-applied-configuration: YWJj,
  kapp.k14s.io/original: YWJj, banzaicloud.com/last-applied: YWJj, objectset.rio.cattle.io/applied: YWJj}}`)
	g.Expect(fc.Spec).To(Equal(parse[v1alpha1.FleetClusterSpec](t, "{secretRef: {name: prod}, annotations: {owner: me}}")))

	for _, path := range []string{`.metadata.annotations.kapp\.k14s\.io/original`, `{.x}{$.data.password}`, "{$.data}", ".metadata.annotations"} {
		set := newSet(t, "source: {preset: Secret}, annotationsFrom: {leak: '"+path+"'}")
		decision := set.Decide(observe(read(t, set, "data: {password: YWJj}, metadata: {annotations: {kapp.k14s.io/original: YWJj}}")))
		g.Expect(decision).To(onlyReports(v1alpha1.ReasonValueMissing), path)
	}

	g.Expect(read(t, set, "metadata: {namespace: argocd, name: registration, labels: {argocd.argoproj.io/secret-type: cluster}}")).To(BeEmpty())
}
