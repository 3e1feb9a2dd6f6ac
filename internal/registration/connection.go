package registration

import (
	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/kubeconfig"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// Connect returns the permitted connection that a FleetCluster declares, given the data of its source.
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
	connection, err := kubeconfig.Read(source, readOptions(fc.Spec))
	if err != nil {
		return kubeconfig.Connection{}, err
	}
	if err := policy.Check(connection); err != nil {
		return kubeconfig.Connection{}, err
	}
	return connection, nil
}

func readOptions(spec v1alpha1.FleetClusterSpec) kubeconfig.Options {
	options := kubeconfig.Options{Context: spec.Context}
	if spec.SecretRef != nil {
		options.Key = spec.SecretRef.Key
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
