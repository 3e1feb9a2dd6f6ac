package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/glob"
	"fleetcluster.dev/fleetcluster/internal/guard/budget"
	"fleetcluster.dev/fleetcluster/internal/options"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// bindSourceRules adds the flags that say which sources are acceptable.
func bindSourceRules(flags *pflag.FlagSet, rules *registration.Rules) {
	flags.BoolVar(&rules.AllowLoopbackServers, "allow-loopback-servers", false,
		"accept servers and proxies on a loopback or unspecified address")
	flags.BoolVar(&rules.AllowInsecureTLS, "allow-insecure-tls", false,
		"accept connections that skip the check of the server's certificate")
	flags.StringArrayVar(&rules.AllowExec, "allow-exec", nil,
		"pass on the credential plugin `COMMAND`, which Argo CD runs with the source's arguments (repeatable)")
	flags.StringSliceVar(&rules.AllowCloudAuth, "allow-cloud-auth", nil,
		"let Argo CD's own identity be sent to servers, proxies and EKS ARNs that match `HOST_GLOB` (repeatable)")
}

// bindRules adds all the flags that bear on a registration.
func bindRules(flags *pflag.FlagSet, rules *registration.Rules) {
	bindSourceRules(flags, rules)
	flags.StringSliceVar(&rules.ArgoCDNamespaces, "argocd-namespace", []string{options.DefaultArgoCDNamespace},
		"the `NAMESPACE` of an Argo CD; the first is the default (repeatable)")
	flags.StringSliceVar(&rules.IgnoreLabels, "ignore-label", nil,
		"do not copy keys of metadata.labels that match `GLOB`, such as 'example.com/*' (repeatable)")
	flags.StringSliceVar(&rules.AllowInCluster, "allow-in-cluster", nil,
		"let FleetClusters in `NAMESPACE` register the cluster that Argo CD runs on (repeatable)")
	flags.StringSliceVar(&rules.AllowDiscovery, "allow-discovery", nil,
		"let FleetClusterSets in `NAMESPACE` find clusters in other namespaces, and of cluster-scoped kinds (repeatable)")
	rules.Budget.Limit = budget.DefaultLimit
	flags.Var(&rules.Budget.Limit, "removal-budget",
		"how many clusters of one Argo CD may have a removal within --removal-window, before all wait for approval")
	flags.DurationVar(&rules.Budget.Window, "removal-window", time.Hour, "how long a removal counts against --removal-budget")
	flags.DurationVar(&rules.Budget.Delay, "removal-delay", 30*time.Second,
		"how long each removal first waits under --removal-budget, and how long spec.expendable or the lifting of spec.protected takes")
	rules.Updates.Limit = budget.DefaultLimit
	flags.Var(&rules.Updates.Limit, "update-budget",
		"how many clusters of one Argo CD may have an update of the same ApplicationSet in flight; off writes every update at once")
	flags.DurationVar(&rules.Updates.Timeout, "update-timeout", 15*time.Minute,
		"how long an update may take to settle, before the others of its ApplicationSet are held")
}

func checkRules(rules registration.Rules) error {
	if len(rules.ArgoCDNamespaces) == 0 {
		return errors.New("--argocd-namespace is empty; name the namespace that Argo CD runs in")
	}
	if rules.Budget.Delay < 0 || rules.Budget.Limit.IsSet() && rules.Budget.Window <= 0 {
		return errors.New("--removal-window must be more than 0, and --removal-delay must not be negative")
	}
	if rules.Updates.Limit.IsSet() && (rules.Updates.Limit.Of(1) == 0 || rules.Updates.Timeout <= 0) {
		return errors.New("--update-budget and --update-timeout must be more than 0; to write every update at once, set --update-budget=off")
	}
	return errors.Join(
		checkNamespaces("--argocd-namespace", rules.ArgoCDNamespaces),
		checkNamespaces("--allow-in-cluster", rules.AllowInCluster),
		checkNamespaces("--allow-discovery", rules.AllowDiscovery),
		checkGlobs("--ignore-label", rules.IgnoreLabels),
		checkHostGlobs("--allow-cloud-auth", rules.AllowCloudAuth),
	)
}

func checkNamespaces(flag string, namespaces []string) error {
	for i, namespace := range namespaces {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			return fmt.Errorf("%s=%q is not the name of a namespace; give exact names, in lower case", flag, namespace)
		}
		if slices.Contains(namespaces[:i], namespace) {
			return fmt.Errorf("%s=%s is given twice; remove one", flag, namespace)
		}
	}
	return nil
}

func checkGlobs(flag string, globs []string) error {
	for _, value := range globs {
		if !glob.IsValid(value) {
			return fmt.Errorf("%s=%q is not a glob; close or escape its brackets", flag, value)
		}
	}
	return nil
}

// wholeARNGlob matches a glob that goes on to the names of clusters.
var wholeARNGlob = regexp.MustCompile(`:cluster/.|\*$`)

func checkHostGlobs(flag string, globs []string) error {
	for _, value := range globs {
		isARN := connection.IsARNGlob(value)
		switch {
		case isARN && !wholeARNGlob.MatchString(value), !isARN && strings.Contains(value, ":cluster/"):
			return fmt.Errorf("%s=%q is not for EKS clusters' ARNs; write it as in arn:aws:eks:*:111122223333:cluster/*", flag, value)
		case !isARN && (strings.Contains(value, "/") || strings.Count(value, ":") == 1):
			return fmt.Errorf("%s=%q is more than a host; leave out the scheme, the port and the path", flag, value)
		}
	}
	return checkGlobs(flag, globs)
}
