package main

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// clusterSelector is how Argo CD finds its clusters.
const clusterSelector = "argocd.argoproj.io/secret-type=cluster"

// registration returns the hub's one cluster Secret.
func (d *demo) registration(ctx context.Context) (*corev1.Secret, error) {
	secrets, err := d.hub.Clientset.CoreV1().Secrets(testenv.ArgoCDNamespace).List(ctx, metav1.ListOptions{LabelSelector: clusterSelector})
	if err != nil {
		return nil, err
	}
	if len(secrets.Items) != 1 {
		return nil, fmt.Errorf("found %d cluster Secrets, not one", len(secrets.Items))
	}
	return &secrets.Items[0], nil
}

// asArgoCD runs kubectl with nothing but what the cluster Secret holds, which is all that Argo CD has.
func (d *demo) asArgoCD(ctx context.Context, args ...string) error {
	secret, err := d.registration(ctx)
	if err != nil {
		return err
	}
	var config struct {
		TLS struct{ CAData, CertData, KeyData []byte } `json:"tlsClientConfig"`
	}
	if err := json.Unmarshal(secret.Data["config"], &config); err != nil {
		return fmt.Errorf("reading the config of Secret %s: %w", secret.Name, err)
	}
	const name = "argocd"
	path := filepath.Join(d.hub.Dir, "from-argocd-secret.kubeconfig")
	err = clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: string(secret.Data["server"]), CertificateAuthorityData: config.TLS.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {ClientCertificateData: config.TLS.CertData, ClientKeyData: config.TLS.KeyData}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path)
	if err != nil {
		return err
	}
	out, err := d.hub.Kubectl(ctx, append([]string{"--kubeconfig", path}, args...)...)
	d.Show(commandLine(append([]string{"--kubeconfig", filepath.Base(path)}, args...)), out)
	return err
}
