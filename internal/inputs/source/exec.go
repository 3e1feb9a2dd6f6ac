package source

import (
	"slices"
	"strings"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
)

var execAPIVersions = []string{"client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"}

// execExtension returns what the cluster's entry has for a plugin that asks for the cluster's information.
func (c chosenContext) execExtension() *yamlfile.Node {
	found := &yamlfile.Node{}
	entry, err := findEntry(c.root, "cluster", c.clusterName)
	if err != nil {
		return found // Reading the endpoint has reported it.
	}
	for _, item := range entry.Get("cluster").Get("extensions").Items() {
		if nameOf(item) == connection.ExecExtension {
			found = item.Get("extension")
		}
	}
	return found
}

// execOf refuses a plugin that could not work in Argo CD, even if it were allowed.
func execOf(config *clientcmdapi.ExecConfig, extension *yamlfile.Node) (*connection.Exec, error) {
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
	}
	exec := &connection.Exec{
		Command: config.Command, Args: config.Args, APIVersion: config.APIVersion, InstallHint: config.InstallHint,
		ProvideClusterInfo: config.ProvideClusterInfo,
	}
	if config.ProvideClusterInfo && (extension.IsMap() || !extension.IsEmpty()) {
		exec.Config = extension.JSON()
	}
	if len(config.Env) > 0 {
		exec.Env = make(map[string]string, len(config.Env))
	}
	for _, variable := range config.Env {
		exec.Env[variable.Name] = variable.Value // The last of a name wins, as it does in a process.
	}
	return exec, nil
}
