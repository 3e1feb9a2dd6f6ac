package clustersecret

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/connection"
)

// Config is the JSON under a cluster Secret's config key. It mirrors Argo CD's ClusterConfig,
// whose package is too large, and too old, to link.
type Config struct {
	Username           string      `json:"username,omitempty"`
	Password           string      `json:"password,omitempty"`
	BearerToken        string      `json:"bearerToken,omitempty"`
	TLS                TLSConfig   `json:"tlsClientConfig"`
	AWS                *AWSConfig  `json:"awsAuthConfig,omitempty"`
	Exec               *ExecConfig `json:"execProviderConfig,omitempty"`
	DisableCompression bool        `json:"disableCompression,omitempty"`
	ProxyURL           string      `json:"proxyUrl,omitempty"`
}

// TLSConfig mirrors Argo CD's TLSClientConfig.
type TLSConfig struct {
	Insecure   bool   `json:"insecure"`
	ServerName string `json:"serverName,omitempty"`
	CertData   []byte `json:"certData,omitempty"`
	KeyData    []byte `json:"keyData,omitempty"`
	CAData     []byte `json:"caData,omitempty"`
}

// AWSConfig mirrors Argo CD's AWSAuthConfig.
type AWSConfig struct {
	ClusterName string `json:"clusterName,omitempty"`
	RoleARN     string `json:"roleARN,omitempty"`
	Profile     string `json:"profile,omitempty"`
}

// ExecConfig mirrors Argo CD's ExecProviderConfig.
type ExecConfig struct {
	Command     string            `json:"command,omitempty"`
	Args        []string          `json:"args,omitempty"`
	Env         map[string]string `json:"env,omitempty"`
	APIVersion  string            `json:"apiVersion,omitempty"`
	InstallHint string            `json:"installHint,omitempty"`
	// Argo CD has these since 3.5.
	ProvideClusterInfo bool            `json:"provideClusterInfo,omitempty"`
	Config             json.RawMessage `json:"config,omitempty"`
}

// ConfigFor returns the config that makes Argo CD use a connection.
func ConfigFor(conn connection.Connection) Config {
	credential := conn.Credential
	return Config{
		Username:    credential.Username,
		Password:    credential.Password,
		BearerToken: credential.Token,
		TLS: TLSConfig{
			Insecure:   conn.Insecure,
			ServerName: conn.TLSServerName,
			CertData:   credential.CertData,
			KeyData:    credential.KeyData,
			CAData:     conn.CAData,
		},
		Exec:               (*ExecConfig)(credential.Exec),
		AWS:                (*AWSConfig)(credential.AWS),
		DisableCompression: conn.DisableCompression,
		ProxyURL:           conn.ProxyURL,
	}
}

// ConnectionOf returns the connection that Argo CD holds in a Secret, and whether it can parse it.
func ConnectionOf(secret *corev1.Secret) (connection.Connection, bool) {
	config, ok := ConfigOf(secret)
	return connection.Connection{
		Server:             Server(secret),
		CAData:             config.TLS.CAData,
		TLSServerName:      config.TLS.ServerName,
		Insecure:           config.TLS.Insecure,
		ProxyURL:           config.ProxyURL,
		DisableCompression: config.DisableCompression,
		Credential: connection.Credential{
			Token:    config.BearerToken,
			Username: config.Username,
			Password: config.Password,
			CertData: config.TLS.CertData,
			KeyData:  config.TLS.KeyData,
			AWS:      (*connection.AWS)(config.AWS),
			Exec:     (*connection.Exec)(config.Exec),
		},
	}, ok
}

// AuthType returns the kind of credential that decides who Argo CD is on a connection.
func AuthType(conn connection.Connection) v1alpha1.AuthType {
	switch credential := conn.Credential; {
	case len(credential.CertData) > 0:
		return v1alpha1.AuthTypeClientCertificate
	case credential.Cloud() != "":
		return credential.Cloud()
	case credential.Exec != nil:
		return v1alpha1.AuthTypeExec
	case credential.Token != "":
		return v1alpha1.AuthTypeToken
	case credential.Username != "":
		return v1alpha1.AuthTypeBasic
	case conn.Server == connection.InClusterServer:
		return v1alpha1.AuthTypeInCluster
	default:
		return v1alpha1.AuthTypeNone
	}
}

// Redact takes a Secret's credentials out of text. An admission policy that refuses a write can quote the object.
func Redact(text string, secret *corev1.Secret) string {
	config, _ := ConfigOf(secret)
	credentials := [][]byte{secret.Data[keyConfig], config.TLS.KeyData, []byte(config.BearerToken), []byte(config.Password)}
	for _, credential := range credentials {
		if len(credential) > 0 {
			text = strings.ReplaceAll(text, base64.StdEncoding.EncodeToString(credential), "[redacted]")
			text = strings.ReplaceAll(text, string(credential), "[redacted]")
		}
	}
	return text
}

// Equal reports whether two configs mean the same.
func (c Config) Equal(other Config) bool {
	return c.BearerToken == other.BearerToken && (reflect.DeepEqual(c, other) || bytes.Equal(c.canonical(), other.canonical()))
}

// canonical encodes c with one spelling for its PEM blocks, its login to AWS and its plugin.
func (c Config) canonical() []byte {
	if login, region := (connection.Credential{Exec: (*connection.Exec)(c.Exec)}).AWSLogin(); login != nil && c.AWS == nil {
		spelt := login.InRegion(region)
		c.AWS, c.Exec = (*AWSConfig)(spelt.AWS), (*ExecConfig)(spelt.Exec)
	}
	if c.Exec != nil {
		c.Exec = c.Exec.canonical()
	}
	c.TLS.CAData = respell(c.TLS.CAData)
	c.TLS.CertData = respell(c.TLS.CertData)
	c.TLS.KeyData = respell(c.TLS.KeyData)
	return mustMarshal(c)
}

// canonical has only what reaches the plugin, and makes a difference to it.
func (e ExecConfig) canonical() *ExecConfig {
	var config any
	_ = json.Unmarshal(e.Config, &config) // It is JSON, or absent.
	e.Config = nil
	if e.ProvideClusterInfo && config != nil {
		e.Config, _ = json.Marshal(config)
	} else if connection.CloudLoginFix(e.Command) != "" {
		e.ProvideClusterInfo = false // gcloud always sets it, though the clouds' plugins work without.
	}
	return &e
}

func respell(bundle []byte) []byte {
	var blocks []byte
	for block, rest := pem.Decode(bundle); block != nil; block, rest = pem.Decode(rest) {
		blocks = append(blocks, pem.EncodeToMemory(block)...)
	}
	if blocks == nil {
		return bundle
	}
	return blocks
}

func mustMarshal[T Config | Record](value T) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err) // Both types hold only what JSON can encode.
	}
	return encoded
}
