package kubeconfig

import (
	"maps"
	"slices"
	"strings"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

var execAPIVersions = []string{"client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"}

// execOf refuses a plugin that could not work in Argo CD, even if it were allowed.
func execOf(config *clientcmdapi.ExecConfig) (*Exec, error) {
	if config == nil {
		return nil, nil
	}
	cloudFix := cloudLoginFix(config.Command)
	switch {
	case config.Command == "":
		return nil, invalid("the source's exec has no command; add it")
	case !slices.Contains(execAPIVersions, config.APIVersion):
		return nil, invalid("the source's exec has no apiVersion that Argo CD can run; %sset it to %s", cloudFix, strings.Join(execAPIVersions, " or "))
	case config.InteractiveMode == clientcmdapi.AlwaysExecInteractiveMode:
		return nil, invalid("the source's exec has interactiveMode Always, but Argo CD has no terminal; %suse a login that needs none", cloudFix)
	case config.ProvideClusterInfo && cloudFix == "": // gcloud always sets it, though the cloud plugins work without.
		return nil, invalid("the source's exec sets provideClusterInfo, which Argo CD cannot pass on; remove it if the plugin works without")
	}
	exec := &Exec{Command: config.Command, Args: config.Args, APIVersion: config.APIVersion, InstallHint: config.InstallHint}
	if len(config.Env) > 0 {
		exec.Env = make(map[string]string, len(config.Env))
	}
	for _, variable := range config.Env {
		exec.Env[variable.Name] = variable.Value // The last of a name wins, as it does in a process.
	}
	return exec, nil
}

// cloudLoginFix returns the advice for a cloud's plugin, to be followed by another fix. For other commands it is empty.
func cloudLoginFix(command string) string {
	const lead = "let Argo CD log in as itself, with "
	switch strings.TrimSuffix(command[strings.LastIndexAny(command, `/\`)+1:], ".exe") {
	case "aws", "aws-iam-authenticator":
		return lead + "auth.aws (add `auth: {aws: {clusterName: EKS_CLUSTER_NAME}}` to the spec), or "
	case "gke-gcloud-auth-plugin", "gcloud":
		return lead + "auth.gcp (add `auth: {gcp: {}}` to the spec), or "
	case "kubelogin":
		return lead + "auth.azure (add `auth: {azure: {clientID: CLIENT_ID, tenantID: TENANT_ID}}` to the spec), " +
			"or set secretRef.key to attribute.kube_admin_config_raw if the source fills that key, or "
	}
	return ""
}

func (e *Exec) equal(other *Exec) bool {
	if e == nil || other == nil {
		return e == other
	}
	return e.Command == other.Command &&
		slices.Equal(e.Args, other.Args) &&
		maps.Equal(e.Env, other.Env) &&
		e.APIVersion == other.APIVersion &&
		e.InstallHint == other.InstallHint
}

// String hides the arguments and the environment from %v and %s.
func (Exec) String() string { return "[redacted]" }

// GoString hides them from %#v.
func (e Exec) GoString() string { return e.String() }
