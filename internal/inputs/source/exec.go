package source

import (
	"slices"
	"strings"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"fleetcluster.dev/fleetcluster/internal/connection"
)

var execAPIVersions = []string{"client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"}

// execOf refuses a plugin that could not work in Argo CD, even if it were allowed.
func execOf(config *clientcmdapi.ExecConfig) (*connection.Exec, error) {
	if config == nil {
		return nil, nil
	}
	cloudFix := connection.CloudLoginFix(config.Command)
	switch {
	case config.Command == "":
		return nil, invalid("the source's exec has no command; add it")
	case !slices.Contains(execAPIVersions, config.APIVersion):
		return nil, invalid("the source's exec has no apiVersion that Argo CD can run; %sset it to %s",
			cloudFix, strings.Join(execAPIVersions, " or "))
	case config.InteractiveMode == clientcmdapi.AlwaysExecInteractiveMode:
		return nil, invalid("the source's exec has interactiveMode Always, but Argo CD has no terminal; "+
			"%suse a login that needs none", cloudFix)
	case config.ProvideClusterInfo && cloudFix == "": // gcloud always sets it, though the cloud plugins work without.
		return nil, invalid("the source's exec sets provideClusterInfo, which Argo CD cannot pass on; " +
			"remove it if the plugin works without")
	}
	exec := &connection.Exec{
		Command: config.Command, Args: config.Args, APIVersion: config.APIVersion, InstallHint: config.InstallHint,
	}
	if len(config.Env) > 0 {
		exec.Env = make(map[string]string, len(config.Env))
	}
	for _, variable := range config.Env {
		exec.Env[variable.Name] = variable.Value // The last of a name wins, as it does in a process.
	}
	return exec, nil
}
