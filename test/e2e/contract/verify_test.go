package contract

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/argoproj/argo-cd/v2/common"
	argov1 "github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v2/util/db"
	"github.com/argoproj/argo-cd/v2/util/settings"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// verify checks a declaration against the whole contract.
func verify(ctx context.Context, g Gomega, d declaration) {
	if d.refused() {
		g.Expect(rules.Connect(d.fleetCluster(), d.source)).Error().To(MatchError(ContainSubstring("must be verified")))
		return
	}
	secret := render(g, d, nil)
	g.Expect(secret.Labels).To(HaveKeyWithValue(common.LabelKeySecretType, common.LabelValueSecretTypeCluster))
	cluster := parse(g, secret)
	expectSpec(g, cluster, d.fleetCluster())
	expectClient(g, cluster, d.want)
	expectNoRewrite(ctx, g, d, secret)
}

func render(g Gomega, d declaration, current *corev1.Secret) *corev1.Secret {
	fc := d.fleetCluster()
	connection, _, err := rules.Connect(fc, d.source)
	g.Expect(err).NotTo(HaveOccurred())
	decision := rules.Preview(registration.Observation{
		FleetCluster: fc, Inputs: registration.Inputs{Connection: connection}, Current: current, Now: time.Now(),
	})
	g.Expect(decision.Holds).To(BeEmpty())
	return decision.Secret
}

func parse(g Gomega, secret *corev1.Secret) *argov1.Cluster {
	cluster, err := db.SecretToCluster(secret)
	g.Expect(err).NotTo(HaveOccurred())
	return cluster
}

func expectSpec(g Gomega, cluster *argov1.Cluster, fc *v1alpha1.FleetCluster) {
	want := argov1.Cluster{
		Name:             fc.Name,
		Project:          fc.Spec.Project,
		Namespaces:       slices.Sorted(slices.Values(fc.Spec.Namespaces)),
		ClusterResources: fc.Spec.ClusterResources,
		Labels:           map[string]string{},
	}
	if fc.Spec.Name != "" {
		want.Name = fc.Spec.Name
	}
	if fc.Spec.Shard != nil {
		want.Shard = new(int64(*fc.Spec.Shard))
	}
	for key, value := range fc.Spec.Labels {
		want.Labels[key] = string(value)
	}
	g.Expect(*cluster).To(BeComparableTo(want, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(argov1.Cluster{}, "Server", "Config", "Annotations")))
	for key, value := range fc.Spec.Annotations {
		g.Expect(cluster.Annotations).To(HaveKeyWithValue(key, string(value)))
	}
}

func expectClient(g Gomega, cluster *argov1.Cluster, want rest.Config) {
	config, err := cluster.RawRestConfig()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(*config).To(BeComparableTo(want,
		cmpopts.EquateEmpty(),
		// These come from Argo CD's environment, not from the Secret.
		cmpopts.IgnoreFields(rest.Config{}, "QPS", "Burst", "Timeout"),
		// Argo CD keeps a plugin's variables in a map.
		cmpopts.SortSlices(func(a, b clientcmdapi.ExecEnvVar) bool { return a.Name < b.Name }),
		cmp.Transformer("address", func(choose func(*http.Request) (*url.URL, error)) string {
			if choose == nil {
				return ""
			}
			address, err := choose(nil)
			g.Expect(err).NotTo(HaveOccurred())
			return address.String()
		}),
	))
	_, err = rest.TLSConfigFor(config)
	g.Expect(err).NotTo(HaveOccurred(), "client-go must accept the combination")
}

func expectNoRewrite(ctx context.Context, g Gomega, d declaration, secret *corev1.Secret) {
	rewritten := rewrite(ctx, g, secret)
	g.Expect(clustersecret.Changes(rewritten, render(g, d, rewritten))).To(BeEmpty())
}

// rewrite has Argo CD store a refresh request, for which it writes the whole Secret anew.
func rewrite(ctx context.Context, g Gomega, secret *corev1.Secret) *corev1.Secret {
	ctx, stopInformers := context.WithCancel(ctx)
	defer stopInformers()
	client := fake.NewSimpleClientset(secret)
	store := db.NewDB(secret.Namespace, settings.NewSettingsManager(ctx, client, secret.Namespace), client)

	cluster := parse(g, secret)
	cluster.RefreshRequestedAt = new(metav1.Now())
	g.Expect(store.UpdateCluster(ctx, cluster)).Error().NotTo(HaveOccurred())
	rewritten, err := client.CoreV1().Secrets(secret.Namespace).Get(ctx, secret.Name, metav1.GetOptions{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(rewritten.Annotations).To(HaveKey(argov1.AnnotationKeyRefresh))
	return rewritten
}
