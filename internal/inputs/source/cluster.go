package source

import (
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"

	"fleetcluster.dev/fleetcluster/internal/connection"
)

func (c chosenContext) endpoint(o Overrides, omitted *omissions) (connection.Connection, error) {
	body, err := entryBody(c.root, "cluster", c.clusterName, omitted)
	if err != nil {
		return connection.Connection{}, err
	}
	overridden := map[string]bool{
		"server":                     o.Server != "",
		"certificate-authority":      o.replacesCA(),
		"certificate-authority-data": o.replacesCA(),
		"insecure-skip-tls-verify":   o.replacesInsecure(),
		"tls-server-name":            o.TLSServerName != "",
		"proxy-url":                  o.ProxyURL != "" || o.NoProxy,
		"disable-compression":        o.DisableCompression != nil,
	}
	config, err := load[clientcmdv1.Cluster]("cluster", body, overridden, omitted)
	if err != nil {
		return connection.Connection{}, err
	}
	if !body.Has("server") && o.Server == "" {
		return connection.Connection{}, invalid("the kubeconfig's cluster has no server; add it, or set connection.server")
	}
	cluster := config.Clusters[""]
	return connection.Connection{
		Server:             cluster.Server,
		CAData:             cluster.CertificateAuthorityData,
		TLSServerName:      cluster.TLSServerName,
		Insecure:           cluster.InsecureSkipTLSVerify,
		ProxyURL:           cluster.ProxyURL,
		DisableCompression: cluster.DisableCompression,
	}, nil
}
