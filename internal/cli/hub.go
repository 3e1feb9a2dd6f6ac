package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// hubFlags find the hub as kubectl does, with client-go's loader. cli-runtime's ConfigFlags would link in kustomize:
// measured, the binary grows from 48 to 66 MB, and the operator's peak memory with 50 clusters from 57 to 71 MiB.
type hubFlags struct {
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
}

// bind comes after a command's own flags, so that those are completed too.
func (h *hubFlags) bind(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&h.kubeconfig, "kubeconfig", "", "the hub's kubeconfig (default: $KUBECONFIG, or ~/.kube/config)")
	flags.StringVar(&h.overrides.CurrentContext, "context", "", "the kubeconfig context of the hub (default: the current one)")
	flags.StringVarP(&h.overrides.Context.Namespace, "namespace", "n", "",
		"the namespace of the FleetClusters (default: the context's)")
	h.complete(cmd)
}

func (h *hubFlags) loader() clientcmd.ClientConfig {
	loading := clientcmd.NewDefaultClientConfigLoadingRules()
	loading.ExplicitPath = h.kubeconfig
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(loading, &h.overrides)
}

func (h *hubFlags) config() (*rest.Config, error) {
	config, err := h.loader().ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("cannot find the hub; set --kubeconfig or KUBECONFIG: %w", err)
	}
	config.UserAgent = "fleetcluster/" + buildVersion()
	config.QPS = -1 // Few requests run at once, and the API server's priority and fairness does the rest.
	return config, nil
}

// args returns the flags by which another command finds the same hub.
func (h *hubFlags) args() []string {
	var args []string
	if h.kubeconfig != "" {
		args = append(args, "--kubeconfig="+h.kubeconfig)
	}
	if h.overrides.CurrentContext != "" {
		args = append(args, "--context="+h.overrides.CurrentContext)
	}
	return args
}

// hub is a connection to the hub, with no cache.
type hub struct {
	client.Client
	config *rest.Config
	// namespace is the flag's, else the context's.
	namespace string
}

func (h *hubFlags) connect() (*hub, error) {
	config, err := h.config()
	if err != nil {
		return nil, err
	}
	namespace, _, err := h.loader().Namespace()
	if err != nil {
		return nil, err
	}
	c, err := client.New(config, client.Options{Scheme: newScheme()})
	return &hub{Client: c, config: config, namespace: namespace}, err
}
