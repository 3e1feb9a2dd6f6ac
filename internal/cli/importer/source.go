package importer

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/internal/connection"
)

// asSource returns the data of a source Secret for a connection. The same connection gives the same bytes.
func asSource(c connection.Connection) map[string][]byte {
	const name = "default"
	credential := c.Credential
	file, err := yaml.Marshal(clientcmdv1.Config{
		APIVersion: "v1", Kind: "Config", CurrentContext: name,
		Contexts: []clientcmdv1.NamedContext{{Name: name, Context: clientcmdv1.Context{Cluster: name, AuthInfo: name}}},
		Clusters: []clientcmdv1.NamedCluster{{Name: name, Cluster: clientcmdv1.Cluster{
			Server: c.Server, CertificateAuthorityData: c.CAData, TLSServerName: c.TLSServerName,
			InsecureSkipTLSVerify: c.Insecure, ProxyURL: c.ProxyURL, DisableCompression: c.DisableCompression,
			Extensions: asExtensions(credential.Exec),
		}}},
		AuthInfos: []clientcmdv1.NamedAuthInfo{{Name: name, AuthInfo: clientcmdv1.AuthInfo{
			Token: credential.Token, Username: credential.Username, Password: credential.Password,
			ClientCertificateData: credential.CertData, ClientKeyData: credential.KeyData, Exec: asExec(credential.Exec),
		}}},
	})
	if err != nil {
		panic(err) // The type holds only what YAML can encode.
	}
	return map[string][]byte{"kubeconfig": file}
}

func asExtensions(exec *connection.Exec) []clientcmdv1.NamedExtension {
	if exec == nil || len(exec.Config) == 0 {
		return nil
	}
	return []clientcmdv1.NamedExtension{{Name: connection.ExecExtension, Extension: runtime.RawExtension{Raw: exec.Config}}}
}

func asExec(exec *connection.Exec) *clientcmdv1.ExecConfig {
	if exec == nil {
		return nil
	}
	config := &clientcmdv1.ExecConfig{
		Command: exec.Command, Args: exec.Args, APIVersion: exec.APIVersion, InstallHint: exec.InstallHint,
		ProvideClusterInfo: exec.ProvideClusterInfo, InteractiveMode: clientcmdv1.NeverExecInteractiveMode,
	}
	for _, name := range slices.Sorted(maps.Keys(exec.Env)) {
		config.Env = append(config.Env, clientcmdv1.ExecEnvVar{Name: name, Value: exec.Env[name]})
	}
	return config
}
