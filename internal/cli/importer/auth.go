package importer

import (
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/connection"
)

// authOption is one way for a FleetCluster to get the connection that Argo CD holds.
type authOption struct {
	// name begins the reason why it does not work.
	name    string
	declare func(*v1alpha1.FleetClusterSpec)
	// data is the source's, and copied is whether that source has yet to be created.
	data   map[string][]byte
	copied bool
}

// authOptions returns what is worth trying, best first.
func authOptions(request Request, current connection.Connection) []authOption {
	if usesOwnIdentity(current) {
		return []authOption{{name: "as inCluster", declare: func(spec *v1alpha1.FleetClusterSpec) { spec.InCluster = true }}}
	}
	if upstream := request.Upstream; upstream != nil {
		// There is no second way: a copy would stop following Cluster API's rotation.
		key := types.NamespacedName{Namespace: upstream.Namespace, Name: upstream.Name}
		return []authOption{{
			name:    "with Cluster API's Secret " + key.String() + " as the source",
			declare: sourcedFrom(key, request.As),
			data:    upstream.Data,
		}}
	}

	var options []authOption
	if auth := authOf(current); auth != nil {
		options = append(options, authOption{name: "with spec.auth", declare: func(spec *v1alpha1.FleetClusterSpec) {
			spec.Auth = auth
			spec.Connection = endpoint(current)
		}})
	}
	if current.Credential.AWS != nil || current.Credential.IsZero() || connection.IsEKSARN(current.Server) {
		return options // No kubeconfig can say it.
	}
	source := types.NamespacedName{Namespace: request.As.Namespace, Name: request.As.Name + sourceSuffix}
	return append(options, authOption{
		name:    "with its credential copied to a source",
		declare: sourcedFrom(source, request.As),
		data:    asSource(current),
		copied:  true,
	})
}

// sourceSuffix is not -kubeconfig, which is Cluster API's.
const sourceSuffix = "-credentials"

// usesOwnIdentity reports whether Argo CD logs in with its pod's account. It then ignores the Secret's TLS settings and plugins.
func usesOwnIdentity(c connection.Connection) bool {
	hasLogin := c.Credential.Token != "" || c.Credential.Username != "" || c.Credential.Password != ""
	return c.Server == connection.InClusterServer && !hasLogin
}

func sourcedFrom(source, user types.NamespacedName) func(*v1alpha1.FleetClusterSpec) {
	return func(spec *v1alpha1.FleetClusterSpec) {
		spec.SecretRef = &v1alpha1.SecretReference{Name: source.Name}
		if source.Namespace != user.Namespace {
			spec.SecretRef.Namespace = source.Namespace
		}
	}
}

// authOf returns the spec.auth that may stand for a connection's credential, or nil.
func authOf(c connection.Connection) *v1alpha1.Auth {
	credential := c.Credential
	if credential.IsZero() || connection.IsEKSARN(c.Server) {
		return &v1alpha1.Auth{None: &v1alpha1.NoAuth{}}
	}
	if aws, region := credential.AWSLogin(); aws != nil {
		return &v1alpha1.Auth{AWS: &v1alpha1.AWSAuth{
			ClusterName: aws.ClusterName, RoleARN: aws.RoleARN, Profile: aws.Profile, Region: region,
		}}
	}
	switch credential.Cloud() {
	case v1alpha1.AuthTypeGCP:
		return &v1alpha1.Auth{GCP: &v1alpha1.GCPAuth{}}
	case v1alpha1.AuthTypeAzure:
		env := credential.Exec.Env
		return &v1alpha1.Auth{Azure: &v1alpha1.AzureAuth{
			ClientID: env["AZURE_CLIENT_ID"], TenantID: env["AZURE_TENANT_ID"],
			ServerID: env["AAD_SERVER_APPLICATION_ID"], Environment: env["AAD_ENVIRONMENT_NAME"],
		}}
	default:
		return nil
	}
}

func endpoint(c connection.Connection) *v1alpha1.Connection {
	conn := &v1alpha1.Connection{Server: c.Server, CAData: c.CAData, TLSServerName: c.TLSServerName, ProxyURL: c.ProxyURL}
	if c.Insecure {
		conn.InsecureSkipTLSVerify = new(true)
	}
	if c.DisableCompression {
		conn.DisableCompression = new(true)
	}
	return conn
}
