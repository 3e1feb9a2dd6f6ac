package source_test

import (
	"testing"

	. "github.com/onsi/gomega"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/inputs/source"
	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
)

func readWith(auth v1alpha1.Auth, user sourcetest.User) (connection.Connection, []string, error) {
	return source.Read(data{"value": sourcetest.Kubeconfig(sourcetest.Cluster{Server: server}, user)}, source.Options{CloudAuth: &auth})
}

func cloudLogin(auth v1alpha1.Auth, user sourcetest.User) (connection.Credential, error) {
	conn, _, err := readWith(auth, user)
	return conn.Credential, err
}

func TestAWSTakesWhatIsLeftOutFromTheSource(t *testing.T) {
	g := NewWithT(t)
	auth := v1alpha1.Auth{AWS: &v1alpha1.AWSAuth{Profile: "ours"}}
	old := sourcetest.ExecUser("aws-iam-authenticator", "token", "-i", "prod", "-r", "arn:aws:iam::1:role/a")
	old.Exec.APIVersion = "client.authentication.k8s.io/v1alpha1"
	for _, user := range []sourcetest.User{
		sourcetest.ExecUser("aws", "eks", "get-token", "--cluster-name=prod", "--role-arn", "arn:aws:iam::1:role/a", "--profile", "theirs"), old,
	} {
		g.Expect(cloudLogin(auth, user)).To(Equal(connection.Credential{AWS: &connection.AWS{ClusterName: "prod", RoleARN: "arn:aws:iam::1:role/a", Profile: "ours"}}))
	}

	_, err := cloudLogin(auth, sourcetest.User{Token: "t"})
	g.Expect(err).To(MatchError(ContainSubstring("set auth.aws.clusterName")))
	_, err = cloudLogin(auth, sourcetest.ExecUser("aws", "--cluster-name", "--help"))
	g.Expect(err).To(MatchError(ContainSubstring("not a name")))
}

func TestAzureTakesNoSecretAndNoPublicClient(t *testing.T) {
	g := NewWithT(t)
	credential, err := cloudLogin(v1alpha1.Auth{Azure: &v1alpha1.AzureAuth{}}, sourcetest.ExecUser("kubelogin", "get-token",
		"--client-id", "80faf920-1908-4b52-b5ef-a8e7bedfc67a", "--tenant-id", "tenant", "--client-secret", "marker", "--login", "devicecode"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(credential.Exec.Env).To(Equal(map[string]string{"AAD_LOGIN_METHOD": "workloadidentity", "AZURE_TENANT_ID": "tenant"}))
}

func TestAWSRegion(t *testing.T) {
	g := NewWithT(t)
	user := sourcetest.ExecUser("aws", "--region", "cn-north-1", "eks", "get-token", "--cluster-name", "cn", "--output", "json")
	g.Expect(cloudLogin(v1alpha1.Auth{AWS: &v1alpha1.AWSAuth{}}, user)).To(Equal(connection.Credential{AWS: &connection.AWS{ClusterName: "cn"}}))

	auth := v1alpha1.Auth{AWS: &v1alpha1.AWSAuth{Region: "cn-north-1", RoleARN: "role"}}
	g.Expect(readWith(auth, user)).To(HaveField("Credential.Exec", &connection.Exec{
		Command: "argocd-k8s-auth", Args: []string{"aws", "--cluster-name", "cn", "--role-arn", "role"},
		Env: map[string]string{"AWS_REGION": "cn-north-1"}, APIVersion: "client.authentication.k8s.io/v1beta1",
	}))
}

func TestACloudLoginNamesWhatItLeavesOut(t *testing.T) {
	aws, azure, gcp := v1alpha1.Auth{AWS: &v1alpha1.AWSAuth{ClusterName: "a"}}, v1alpha1.Auth{Azure: &v1alpha1.AzureAuth{}}, v1alpha1.Auth{GCP: &v1alpha1.GCPAuth{}}
	withVariable := func(name, value string) sourcetest.User {
		user := sourcetest.ExecUser("aws")
		user.Exec.Env = []clientcmdv1.ExecEnvVar{{Name: name, Value: value}}
		return user
	}
	for want, tc := range map[string]struct {
		auth v1alpha1.Auth
		user sourcetest.User
	}{
		"auth.aws.region: cn-north-1":   {aws, sourcetest.ExecUser("aws", "--region=cn-north-1")},
		"auth.aws.region: eu-west-1":    {aws, withVariable("AWS_DEFAULT_REGION", "eu-west-1")},
		"auth.aws.region: REGION":       {aws, withVariable("AWS_REGION", marker)},
		"cannot send the external ID":   {aws, sourcetest.ExecUser("aws-iam-authenticator", "token", "-i", "x", "-r", "role", "-e", marker)},
		"--session-name":                {aws, sourcetest.ExecUser("aws-iam-authenticator", "token", "--session-name", marker)},
		"AWS_SECRET_ACCESS_KEY":         {aws, withVariable("AWS_SECRET_ACCESS_KEY", marker)},
		"impersonation":                 {aws, sourcetest.User{Impersonate: marker}},
		"--client-secret":               {azure, sourcetest.ExecUser("kubelogin", "--login", "spn", "--client-secret="+marker)},
		"--impersonate_service_account": {gcp, sourcetest.ExecUser("gke-gcloud-auth-plugin", "--impersonate_service_account", marker)},
	} {
		_, omissions, err := readWith(tc.auth, tc.user)
		NewWithT(t).Expect(omissions, err).To(ConsistOf(And(ContainSubstring(want), Not(ContainSubstring(marker)))))
	}
}

func TestGCPUsesArgoCDsPlugin(t *testing.T) {
	NewWithT(t).Expect(cloudLogin(v1alpha1.Auth{GCP: &v1alpha1.GCPAuth{}}, sourcetest.User{})).To(Equal(connection.Credential{
		Exec: &connection.Exec{Command: "argocd-k8s-auth", Args: []string{"gcp"}, APIVersion: "client.authentication.k8s.io/v1beta1"},
	}))
}
