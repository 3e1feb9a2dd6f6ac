package registration

import (
	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/kubeconfig"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// Connect returns the permitted connection that a FleetCluster declares, given the data of its source.
// Under auth.serviceAccount, its credential is the operator's to use, and must never reach Argo CD.
func (r Rules) Connect(fc *v1alpha1.FleetCluster, source map[string][]byte) (kubeconfig.Connection, error) {
	policy := r.policy(fc)
	if fc.Spec.InCluster {
		if !policy.InCluster {
			return kubeconfig.Connection{}, problem.New(v1alpha1.ReasonNotAllowed,
				"inCluster hands out Argo CD's own identity; to permit that from this namespace, "+
					"start the operator with --allow-in-cluster=%s", fc.Namespace)
		}
		return kubeconfig.Connection{Server: kubeconfig.InClusterServer}, nil
	}
	connection, err := read(fc, source)
	switch {
	case err != nil:
	case fc.Spec.Auth == nil:
		err = policy.Check(connection)
	case fc.ServiceAccount() == nil:
		err = policy.CheckCloudLogin(connection)
	case !connection.Credential.IsStatic():
		err = problem.New(v1alpha1.ReasonSourceInvalid, "auth.serviceAccount needs a token or a client certificate in the source, "+
			"as the operator runs no exec plugin; add one, or use auth.aws, auth.gcp or auth.azure")
	default:
		err = policy.CheckEndpoint(connection)
	}
	if err != nil {
		return kubeconfig.Connection{}, err
	}
	return connection, nil
}

func read(fc *v1alpha1.FleetCluster, source map[string][]byte) (kubeconfig.Connection, error) {
	options := readOptions(fc.Spec)
	if fc.Spec.SecretRef == nil && source == nil {
		return kubeconfig.WithoutSource(options)
	}
	return kubeconfig.Read(source, options)
}

func readOptions(spec v1alpha1.FleetClusterSpec) kubeconfig.Options {
	options := kubeconfig.Options{Context: spec.Context}
	if spec.SecretRef != nil {
		options.Key = spec.SecretRef.Key
	}
	if spec.Auth != nil && spec.Auth.ServiceAccount == nil {
		options.CloudAuth = spec.Auth
	}
	if c := spec.Connection; c != nil {
		options.Overrides = kubeconfig.Overrides{
			Server:             c.Server,
			CAData:             c.CAData,
			TLSServerName:      c.TLSServerName,
			ProxyURL:           c.ProxyURL,
			Insecure:           c.InsecureSkipTLSVerify,
			DisableCompression: c.DisableCompression,
		}
	}
	return options
}
