package sourcetest

import (
	"encoding/base64"
	"time"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/inputs/source"
)

// Shape is a source Secret as a producer writes it, and the result of Read followed by the zero Policy's Check.
type Shape struct {
	// Name is a DNS label, so that it can name objects.
	Name    string
	Data    map[string][]byte
	Options source.Options
	// Want is the connection, where WantReason is empty. No two shapes want the same server.
	Want connection.Connection
	// WantReason is the reason of the refusal, whose message holds each of WantMessage.
	WantReason  string
	WantMessage []string
}

type data = map[string][]byte

// Shapes returns a fresh Shape for each producer and outcome in docs/sources.md.
func Shapes() []Shape {
	const token = "made-up-token"
	pki := NewPKI()
	eksToken := EKSToken(time.Now())

	server := func(name string) string { return "https://" + name + ".example.com:6443" }
	config := func(name string, user User) []byte { return Kubeconfig(pki.Cluster(server(name)), user) }
	want := func(server string, credential connection.Credential) connection.Connection {
		return connection.Connection{Server: server, CAData: pki.CA, Credential: credential}
	}
	encoded := func(value []byte) []byte { return base64.StdEncoding.AppendEncode(nil, value) }
	byCert := connection.Credential{CertData: pki.Cert, KeyData: pki.Key}
	byToken := connection.Credential{Token: token}

	aksUser := User{ClientCertificateData: pki.Cert, ClientKeyData: pki.Key, Token: token}
	kubelogin := config("aks-entra", ExecUser("kubelogin", "get-token", "--client-secret", token))
	aksEntra := data{"kubeconfig": kubelogin, "attribute.kube_config_raw": kubelogin, "attribute.kube_admin_config_raw": config("aks-entra", pki.User())}
	gkeUser := ExecUser("gke-gcloud-auth-plugin")
	gkeUser.Exec.ProvideClusterInfo = true
	vcluster := data{
		"config":                Kubeconfig(pki.Cluster("https://localhost:8443"), pki.User()),
		"certificate-authority": pki.CA, "client-certificate": pki.Cert, "client-key": pki.Key,
	}
	loopbackFix := []string{"connection.server", "connection.tlsServerName", "--allow-loopback-servers"}
	const rancher = "https://rancher.example.com/k8s/clusters/c-m-abcd1234"

	return []Shape{{
		Name: "crossplane-civo",
		Data: data{"kubeconfig": config("civo", pki.User())},
		Want: want(server("civo"), byCert),
	}, {
		Name: "crossplane-eks",
		Data: data{"kubeconfig": config("eks", User{Token: eksToken}), "endpoint": []byte(server("eks")), "clusterCA": pki.CA},
		Want: want(server("eks"), connection.Credential{Token: eksToken}),
	}, {
		Name:       "crossplane-gke",
		Data:       data{"kubeconfig": config("gke", User{}), "clientCert": {}, "clientKey": {}, "username": {}, "password": {}},
		WantReason: v1alpha1.ReasonCredentialsMissing, WantMessage: []string{"auth.gcp"},
	}, {
		Name: "crossplane-aks",
		Data: data{"kubeconfig": config("aks", aksUser), "attribute.kube_config_raw": config("aks", aksUser), "attribute.kube_admin_config_raw": {}},
		Want: want(server("aks"), connection.Credential{CertData: pki.Cert, KeyData: pki.Key, Token: token}),
	}, {
		Name:       "crossplane-aks-kubelogin",
		Data:       aksEntra,
		WantReason: v1alpha1.ReasonNotAllowed, WantMessage: []string{"auth.azure", "attribute.kube_admin_config_raw", "--allow-exec=kubelogin"},
	}, {
		Name:    "crossplane-aks-admin-key",
		Data:    aksEntra,
		Options: source.Options{Key: "attribute.kube_admin_config_raw"},
		Want:    want(server("aks-entra"), byCert),
	}, {
		Name: "crossplane-split",
		Data: data{
			"endpoint": []byte("split.example.com"), "port": []byte("6443"), "token": {},
			"clusterCA": encoded(pki.CA), "clientCert": encoded(pki.Cert), "clientKey": pki.Key,
		},
		Want: want(server("split"), byCert),
	}, {
		Name:       "crossplane-no-data",
		Data:       data{},
		WantReason: v1alpha1.ReasonSourcePending, WantMessage: []string{"no data yet"},
	}, {
		Name:       "crossplane-no-host",
		Data:       data{"endpoint": []byte("https://")},
		WantReason: v1alpha1.ReasonSourcePending, WantMessage: []string{"no host yet"},
	}, {
		Name: "cluster-api",
		Data: data{"value": config("capi", pki.User())},
		Want: want(server("capi"), byCert),
	}, {
		Name: "cluster-api-eks",
		Data: data{
			"value":    config("capa", User{Token: eksToken}),
			"relative": config("capa", User{TokenFile: "./token-file"}), "token-file": []byte(eksToken),
		},
		Want: want(server("capa"), connection.Credential{Token: eksToken}),
	}, {
		Name:       "cluster-api-user-aws",
		Data:       data{"value": config("capa-user", ExecUser("aws", "eks", "get-token", "--cluster-name", "prod"))},
		WantReason: v1alpha1.ReasonNotAllowed, WantMessage: []string{"auth.aws", "clusterName", "--allow-exec=aws"},
	}, {
		Name:       "cluster-api-user-authenticator",
		Data:       data{"value": config("capa-user", ExecUser("aws-iam-authenticator", "token", "-i", "prod"))},
		WantReason: v1alpha1.ReasonNotAllowed, WantMessage: []string{"auth.aws", "--allow-exec=aws-iam-authenticator"},
	}, {
		Name:       "cluster-api-user-gke",
		Data:       data{"value": config("capg-user", gkeUser)},
		WantReason: v1alpha1.ReasonNotAllowed, WantMessage: []string{"auth.gcp", "--allow-exec=gke-gcloud-auth-plugin"},
	}, {
		Name:       "vcluster",
		Data:       vcluster,
		WantReason: v1alpha1.ReasonNotAllowed, WantMessage: loopbackFix,
	}, {
		Name:    "vcluster-overridden",
		Data:    vcluster,
		Options: source.Options{Overrides: source.Overrides{Server: server("vcluster"), TLSServerName: "localhost"}},
		Want:    connection.Connection{Server: server("vcluster"), CAData: pki.CA, TLSServerName: "localhost", Credential: byCert},
	}, {
		Name: "kamaji",
		Data: data{
			"admin.conf": config("kamaji", pki.User()), "admin.svc": config("kamaji-svc", pki.User()),
			"super-admin.conf": config("kamaji", NewPKI().User()), "super-admin.svc": config("kamaji-svc", NewPKI().User()),
		},
		Want: want(server("kamaji"), byCert),
	}, {
		Name:       "k3s",
		Data:       data{"k3s.yaml": Kubeconfig(pki.Cluster("https://127.0.0.1:6443"), pki.User()), "node-token": []byte(token)},
		WantReason: v1alpha1.ReasonNotAllowed, WantMessage: loopbackFix,
	}, {
		Name:       "k3d",
		Data:       data{"k3d.yaml": Kubeconfig(pki.Cluster("https://0.0.0.0:40123"), pki.User())},
		WantReason: v1alpha1.ReasonNotAllowed, WantMessage: loopbackFix,
	}, {
		Name: "rancher",
		Data: data{"value": Merged("cluster", Context{Name: "cluster", Cluster: pki.Cluster(rancher), User: User{Token: token}}), "token": []byte(token)},
		Want: want(rancher, byToken),
	}, {
		Name:    "service-account-token",
		Data:    data{"token": []byte(token + "\n"), "ca.crt": pki.CA, "namespace": []byte("kube-system")},
		Options: source.Options{Overrides: source.Overrides{Server: server("account")}},
		Want:    want(server("account"), byToken),
	}, {
		Name:       "service-account-token-no-server",
		Data:       data{"token": []byte(token), "ca.crt": pki.CA},
		WantReason: v1alpha1.ReasonSourceInvalid, WantMessage: []string{"connection.server"},
	}, {
		Name: "encoded-twice",
		Data: data{"kubeconfig": encoded(config("encoded", User{Token: token + "\n"}))},
		Want: want(server("encoded"), byToken),
	}, {
		Name:       "still-encrypted",
		Data:       data{"kubeconfig": []byte("ENC[AES256_GCM,data:bWFkZQ==,iv:dXA=,tag:dGFn,type:str]")},
		WantReason: v1alpha1.ReasonSourceInvalid, WantMessage: []string{"still encrypted"},
	}, {
		Name: "merged-file",
		Data: data{"config": Merged("laptop",
			Context{Name: "laptop", Cluster: Cluster{Server: "http://localhost:8080", CertificateAuthority: "ca.crt"}, User: User{ClientKey: "client.key"}},
			Context{Name: "staging", Cluster: pki.Cluster(server("staging")), User: ExecUser("aws")},
			Context{Name: "prod", Cluster: pki.Cluster(server("merged")), User: User{Token: token}},
		)},
		Options: source.Options{Context: "prod"},
		Want:    want(server("merged"), byToken),
	}}
}
