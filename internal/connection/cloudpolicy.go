package connection

import (
	"maps"
	"net/netip"
	"path"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/glob"
)

// CheckCloudLogin is Check for a connection that was read with CloudAuth. Its plugin is Argo CD's own, with
// arguments that we chose, and so needs no --allow-exec.
func (p Policy) CheckCloudLogin(c Connection) error {
	p.ExecCommands = []string{argoCDPlugin}
	return p.Check(c)
}

// CheckNoCredential is Check for auth.none. Without a credential, Argo CD can fall back on its own pod's token.
func (p Policy) CheckNoCredential(c Connection) error {
	if err := p.CheckEndpoint(c); err != nil {
		return err
	}
	// That token is valid on Argo CD's own cluster, whatever the cluster's domain is called.
	if strings.HasPrefix(HostOf(c.Server), "kubernetes.default.svc.") && !p.InCluster {
		return errInCluster
	}
	return p.checkRecipients(c, "without a credential, Argo CD may send its own identity")
}

// checkRecipients lets Argo CD's own identity go only where --allow-cloud-auth says.
//
// Whoever writes the source or the spec picks the CA and the TLS name, so those prove nothing about who answers.
// What counts is where the connection goes: to the server's host, and through the proxy's.
func (p Policy) checkRecipients(c Connection, why string) error {
	server := Recipient(c.Server)
	proxy := Recipient(c.ProxyURL)
	switch {
	case !p.allowsRecipient(server):
		return notAllowed("%s to the server; if that is trusted, run the operator with --allow-cloud-auth=%s", why, server)
	case c.ProxyURL != "" && !p.allowsRecipient(proxy):
		return notAllowed("%s through the proxy; if that is trusted, run the operator with --allow-cloud-auth=%s too", why, proxy)
	case c.Insecure:
		return notAllowed("%s, so the server's certificate must be verified; give its CA in connection.caData", why)
	}
	return nil
}

func (p Policy) checkCloud(c Connection) error {
	const why = "a cloud login sends Argo CD's own identity"
	if err := p.checkRecipients(c, why); err != nil || c.Credential.Exec == nil {
		return err
	}
	env := c.Credential.Exec.Env
	for _, name := range slices.Sorted(maps.Keys(env)) { // checkExec has seen that the names can be shown.
		stock := stockValues[name]
		switch {
		case isStockVariable(name, env[name]):
		case stock != nil:
			return notAllowed("%s, and another value of %s could send it elsewhere; remove it, or set it to %s",
				why, name, strings.Join(stock, " or "))
		default:
			return notAllowed("%s, and the variable %s could send it elsewhere; remove it, or use spec.auth", why, name)
		}
	}
	return nil
}

// identityVariables are those of Argo CD's plugin that choose an identity, and not whom it is shown to.
var identityVariables = []string{
	"AAD_ENVIRONMENT_NAME", "AAD_LOGIN_METHOD", "AAD_SERVER_APPLICATION_ID", "AAD_IS_POP_TOKEN_ENABLED", "AAD_POP_TOKEN_CLAIMS",
	"AAD_SERVICE_PRINCIPAL_CLIENT_ID", "AAD_SERVICE_PRINCIPAL_CLIENT_SECRET",
	"AAD_USER_PRINCIPAL_NAME", "AAD_USER_PRINCIPAL_PASSWORD",
	"AZURE_CLIENT_CERTIFICATE_PASSWORD", "AZURE_CLIENT_ID", "AZURE_CLIENT_SECRET", "AZURE_TENANT_ID",
	"AWS_ACCESS_KEY_ID", "AWS_PROFILE", "AWS_ROLE_ARN", "AWS_ROLE_SESSION_NAME", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN",
}

// stockValues are what the clouds' own webhooks put in a pod. Any other path or host could steer a token.
var stockValues = map[string][]string{
	"AZURE_FEDERATED_TOKEN_FILE": {"/var/run/secrets/azure/tokens/azure-identity-token"},
	"AZURE_AUTHORITY_HOST": {
		"https://login.microsoftonline.com/", "https://login.microsoftonline.us/", "https://login.chinacloudapi.cn/",
	},
	"AWS_WEB_IDENTITY_TOKEN_FILE": {"/var/run/secrets/eks.amazonaws.com/serviceaccount/token"},
	"AWS_STS_REGIONAL_ENDPOINTS":  {"regional", "legacy"},
}

// isStockVariable is whether Argo CD's plugin may be given a variable.
func isStockVariable(name, value string) bool {
	if name == awsRegionVariable || name == "AWS_DEFAULT_REGION" {
		return IsAWSRegion(value)
	}
	return slices.Contains(identityVariables, name) ||
		slices.Contains(stockValues[name], value) || slices.Contains(stockValues[name], value+"/")
}

// Recipient returns what --allow-cloud-auth has to match of a server or a proxy: its host, or a whole EKS ARN.
func Recipient(address string) string {
	if IsEKSARN(address) {
		return address
	}
	return HostOf(address)
}

// IsARNGlob is whether a value of --allow-cloud-auth is meant for ARNs. Of the others, only * matches one.
func IsARNGlob(value string) bool { return strings.HasPrefix(value, "arn:") }

func (p Policy) allowsRecipient(recipient string) bool {
	if !IsEKSARN(recipient) {
		return p.allowsCloudHost(recipient)
	}
	return slices.ContainsFunc(p.CloudHosts, func(value string) bool {
		return value == "*" || IsARNGlob(value) && glob.Matches(recipient, value)
	})
}

func (p Policy) allowsCloudHost(host string) bool {
	_, err := netip.ParseAddr(host)
	isAddress := err == nil
	return slices.ContainsFunc(p.CloudHosts, func(hostGlob string) bool {
		// 10.0.* is meant for addresses, and must not match 10.0.example.com.
		numeric := hostGlob != "*" && strings.Trim(hostGlob, "0123456789.*?[]-") == ""
		if numeric && !isAddress {
			return false
		}
		return glob.Matches(host, strings.ToLower(hostGlob))
	})
}

// usesCloudIdentity also covers Argo CD's plugin when a source names it, which --allow-exec alone must not let past.
func (c Credential) usesCloudIdentity() bool {
	return c.AWS != nil || c.Exec != nil && path.Base(c.Exec.Command) == argoCDPlugin
}
