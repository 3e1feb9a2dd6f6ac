package connection

import (
	"regexp"
	"slices"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

const (
	// argoCDPlugin is the one credential plugin in Argo CD's image.
	argoCDPlugin           = "argocd-k8s-auth"
	argoCDPluginAPIVersion = "client.authentication.k8s.io/v1beta1"
	awsRegionVariable      = "AWS_REGION"
)

// ExecExtension is the extension of a kubeconfig's cluster that holds an Exec's Config.
const ExecExtension = "client.authentication.k8s.io/exec"

// NewArgoCDPlugin returns a call of Argo CD's plugin.
func NewArgoCDPlugin(env map[string]string, args ...string) *Exec {
	return &Exec{Command: argoCDPlugin, Args: args, Env: env, APIVersion: argoCDPluginAPIVersion}
}

// IsAWSRegion is whether text can be the name of a region, which becomes part of the name of a host.
var IsAWSRegion = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-[0-9]+$`).MatchString

// InRegion returns the login as a credential. awsAuthConfig has no region, so with one, the command that Argo CD
// makes of it is spelt out.
func (a AWS) InRegion(region string) Credential {
	if region == "" {
		return Credential{AWS: &a}
	}
	args := []string{"aws", "--cluster-name", a.ClusterName}
	if a.RoleARN != "" {
		args = append(args, "--role-arn", a.RoleARN)
	}
	if a.Profile != "" {
		args = append(args, "--profile", a.Profile)
	}
	return Credential{Exec: NewArgoCDPlugin(map[string]string{awsRegionVariable: region}, args...)}
}

// AWSLogin is the inverse of InRegion, with the plugin's flags in any order. It returns nil for any other credential.
func (c Credential) AWSLogin() (login *AWS, region string) {
	if c.AWS != nil || c.Cloud() != v1alpha1.AuthTypeAWS {
		return c.AWS, ""
	}
	region = c.Exec.Env[awsRegionVariable]
	if len(c.Exec.Env) > 1 || len(c.Exec.Env) == 1 && region == "" || c.Exec.APIVersion != argoCDPluginAPIVersion {
		return nil, ""
	}
	login = &AWS{}
	fields := map[string]*string{"--cluster-name": &login.ClusterName, "--role-arn": &login.RoleARN, "--profile": &login.Profile}
	for pair := range slices.Chunk(c.Exec.Args[1:], 2) {
		if len(pair) < 2 || fields[pair[0]] == nil {
			return nil, ""
		}
		*fields[pair[0]] = pair[1]
	}
	return login, region
}
