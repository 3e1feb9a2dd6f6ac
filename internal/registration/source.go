package registration

import (
	"cmp"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/inputs/source"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// Connect returns the permitted connection that a FleetCluster declares, given the data of its source, and what it leaves out.
// Under auth.serviceAccount, its credential is the operator's to use, and must never reach Argo CD.
func (r Rules) Connect(fc *v1alpha1.FleetCluster, data map[string][]byte) (connection.Connection, []string, error) {
	policy := r.policy(fc)
	if fc.Spec.InCluster {
		if !policy.InCluster {
			return connection.Connection{}, nil, problem.New(v1alpha1.ReasonNotAllowed,
				"inCluster hands out Argo CD's own identity; to permit that from this namespace, "+
					"start the operator with --allow-in-cluster=%s", fc.Namespace)
		}
		return connection.Connection{Server: connection.InClusterServer}, nil, nil
	}
	conn, omissions, err := read(fc, data)
	switch {
	case err != nil:
	case fc.Spec.Auth == nil:
		err = policy.Check(conn)
	case takesInClusterName(fc, conn.Server) && !policy.InCluster:
		err = problem.New(v1alpha1.ReasonNotAllowed, "the name %q stands for the cluster that Argo CD runs on; "+
			"choose another spec.name, or run the operator with --allow-in-cluster=%s", clustersecret.InClusterName, fc.Namespace)
	case declaresNoCredential(fc):
		err = policy.CheckNoCredential(conn)
	case fc.ServiceAccount() == nil:
		err = policy.CheckCloudLogin(conn)
	case !conn.Credential.IsStatic():
		err = problem.New(v1alpha1.ReasonSourceInvalid, "auth.serviceAccount needs a token or a client certificate in the source, "+
			"as the operator runs no exec plugin; add one, or use auth.aws, auth.gcp or auth.azure")
	default:
		err = policy.CheckEndpoint(conn)
	}
	if err != nil {
		return connection.Connection{}, nil, err
	}
	return conn, omissions, nil
}

func declaresNoCredential(fc *v1alpha1.FleetCluster) bool {
	return fc.Spec.Auth != nil && fc.Spec.Auth.None != nil
}

// takesInClusterName is true for the cluster of Amazon's managed Argo CD, which is registered by its ARN like any other.
func takesInClusterName(fc *v1alpha1.FleetCluster, server string) bool {
	return connection.IsEKSARN(server) && cmp.Or(fc.Spec.Name, fc.Name) == clustersecret.InClusterName
}

// AdminConnection returns the connection that sets up service accounts, or that did: a cloud login in the spec
// would hide its credential. It is zero if the source gives none.
func (r Rules) AdminConnection(fc *v1alpha1.FleetCluster, data map[string][]byte) connection.Connection {
	asBefore := *fc
	asBefore.Spec.Auth = &v1alpha1.Auth{ServiceAccount: &v1alpha1.ServiceAccountAuth{}}
	conn, _, _ := r.Connect(&asBefore, data)
	return conn
}

func read(fc *v1alpha1.FleetCluster, data map[string][]byte) (connection.Connection, []string, error) {
	options := readOptions(fc.Spec)
	if fc.Spec.SecretRef == nil && data == nil {
		return source.WithoutSource(options)
	}
	return source.Read(data, options)
}

func readOptions(spec v1alpha1.FleetClusterSpec) source.Options {
	options := source.Options{Context: spec.Context}
	if spec.SecretRef != nil {
		options.Key = spec.SecretRef.Key
	}
	if spec.Auth != nil && spec.Auth.ServiceAccount == nil {
		options.CloudAuth = spec.Auth
	}
	if c := spec.Connection; c != nil {
		options.Overrides = source.Overrides{
			Server:             c.Server,
			CAData:             c.CAData,
			TLSServerName:      c.TLSServerName,
			ProxyURL:           c.ProxyURL,
			NoProxy:            c.NoProxy,
			Insecure:           c.InsecureSkipTLSVerify,
			DisableCompression: c.DisableCompression,
		}
	}
	return options
}
