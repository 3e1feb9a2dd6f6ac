package importer

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

func ownedBy(kind string) *corev1.Secret {
	secret := clusterSecret(tokenConfig)
	secret.OwnerReferences = []metav1.OwnerReference{{Kind: kind, Name: "owner"}}
	return secret
}

func TestARefusalCanBeFollowed(t *testing.T) {
	const insecure = `"tlsClientConfig":{"insecure":true}`
	annotated := clusterSecret(tokenConfig)
	annotated.Annotations = map[string]string{"notes": strings.Repeat("x", 70_000)}
	var namespaces []string
	for i := range 600 {
		namespaces = append(namespaces, fmt.Sprint("team-", i))
	}
	for name, test := range map[string]struct {
		secret *corev1.Secret
		says   string
	}{
		"of the Argo CD Operator": {ownedBy("ArgoCD"), "leave it as it is"},
		"a pattern of namespaces": {clusterSecret(tokenConfig, "namespaces=shop,team-*"), `"team-*", which is not the name of a namespace`},
		"too many namespaces":     {clusterSecret(tokenConfig, "namespaces="+strings.Join(namespaces, ",")), "spec.namespaces can hold"},
		"a project":               {clusterSecret(tokenConfig, "project=Team A"), `"Team A" is not valid`},
		"a name":                  {clusterSecret(tokenConfig, "name=prod\n"), `"prod\n" is not valid`},
		"a long annotation":       {annotated, "spec.annotations.notes can hold"},
		"a long server":           {clusterSecret("", "server="+server+"/"+strings.Repeat("a", 2048)), "connection.server can hold"},
		"no server":               {clusterSecret("", "server="), "set its key 'server'"},
		"an insecure cloud login": {clusterSecret(`{"awsAuthConfig":{"clusterName":"eks"},` + insecure + `}`), "set tlsClientConfig.insecure to false"},
		"insecure, with none":     {clusterSecret(`{` + insecure + `}`), "set tlsClientConfig.insecure to false"},
		"plain HTTP":              {clusterSecret("", "server=http://prod.fleet.test"), "its server does not start with https://"},
		"a bad CA":                {clusterSecret(`{"bearerToken":"t","tlsClientConfig":{"caData":"bm8="}}`), "correct that in the Secret"},
		"the reserved name":       {clusterSecret(tokenConfig, "name=in-cluster"), "correct that in the Secret"},
		"an ARN with a login":     {clusterSecret(`{"awsAuthConfig":{"clusterName":"eks"}}`, "server="+arn), "would change its config"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			_, err := propose(test.secret)
			g.Expect(err).To(MatchError(ContainSubstring(test.says)))
			g.Expect(err.Error()).NotTo(MatchRegexp(`(set|in|use|another) (spec|connection|auth)\.|delete|\^|xxxx`))
		})
	}
}

func TestOnlyAnOwnerThatMakesNothingElseIsToBeDeleted(t *testing.T) {
	g := NewWithT(t)
	g.Expect(otherManagers(ownedBy("ExternalSecret"))).To(ConsistOf(ContainSubstring("--cascade=orphan")))
	g.Expect(otherManagers(ownedBy("Cluster"))).To(ConsistOf(And(ContainSubstring("ownerReferences"), Not(ContainSubstring("delete")))))
}

func TestAnOrphansValuesFromSecretsStayOutOfManifests(t *testing.T) {
	g := NewWithT(t)
	orphanWith := func(from clustersecret.OutputsRef) *corev1.Secret {
		draft := clustersecret.Edit(clusterSecret(tokenConfig))
		draft.SetOrigins(clustersecret.Origins{Outputs: clustersecret.Metadata{
			Annotations: map[string]string{"role": "hidden-value"}, From: map[string]clustersecret.OutputsRef{"role": from},
		}})
		draft.Annotations[v1alpha1.OwnerAnnotation] = "fleet/old"
		draft.Annotations[v1alpha1.OrphanedAnnotation] = "true"
		return draft.Secret
	}

	_, err := propose(orphanWith(clustersecret.OutputsRef{Secret: "terraform"}))
	g.Expect(err).To(MatchError(And(ContainSubstring("annotations role"), ContainSubstring("fleet/old"), Not(ContainSubstring("hidden-value")))))

	proposal, err := propose(orphanWith(clustersecret.OutputsRef{ConfigMap: "network"}))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(proposal.FleetCluster.Spec.Annotations).To(HaveKey("role"))
}
