package connection

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// Policy is what the operator's --allow flags permit one FleetCluster.
type Policy struct {
	LoopbackServers bool
	InsecureTLS     bool
	// InCluster is whether the FleetCluster's namespace is listed in --allow-in-cluster.
	InCluster bool
	// ExecCommands are the credential plugins that may be passed on, by their exact names.
	ExecCommands []string
	// CloudHosts are globs of the hosts and EKS ARNs that Argo CD's own identity may be sent to.
	CloudHosts []string
}

var errInCluster = notAllowed("the server is the cluster that Argo CD runs on; " +
	"set connection.server if another is meant, or add this FleetCluster's namespace to the operator's --allow-in-cluster")

// Check refuses to pass on to Argo CD what the operator's flags do not permit. Its errors have the reason NotAllowed.
func (p Policy) Check(c Connection) error {
	if err := p.CheckEndpoint(c); err != nil {
		return err
	}
	credential := c.Credential
	if c.Server == InClusterServer && (len(credential.CertData) > 0 || credential.Exec != nil || credential.AWS != nil) {
		return notAllowed("for %[1]s Argo CD ignores a client certificate or exec, and can fall back on its own service account; "+
			"set `connection.server: %[1]s:443`, or use a token alone, or auth.serviceAccount", InClusterServer)
	}
	if credential.Exec != nil {
		if err := p.checkExec(credential.Exec); err != nil {
			return err
		}
	}
	if credential.usesCloudIdentity() {
		return p.checkCloud(c)
	}
	return nil
}

// CheckEndpoint is Check for all but the credential. It checks addresses as they are written, and looks up no name.
func (p Policy) CheckEndpoint(c Connection) error {
	host := HostOf(c.Server)
	switch {
	case isLoopback(host) && !p.LoopbackServers:
		return notAllowed("the server is a loopback or unspecified address, such as localhost, " +
			"which from Argo CD's pods is not the cluster; " +
			"set connection.server to an address that they can reach " +
			"(and connection.tlsServerName to a name in the server's certificate), " +
			"or run the operator with --allow-loopback-servers")
	case isLoopback(HostOf(c.ProxyURL)) && !p.LoopbackServers:
		return notAllowed("the proxy is a loopback or unspecified address, such as localhost; " +
			"drop it with connection.noProxy, set connection.proxyURL to one that Argo CD's pods can reach, " +
			"or run the operator with --allow-loopback-servers")
	case isInCluster(host) && !p.InCluster:
		return errInCluster
	case c.Insecure && !p.InsecureTLS:
		return notAllowed("the connection skips TLS verification; " +
			"give the server's CA in connection.caData, or run the operator with --allow-insecure-tls")
	}
	return nil
}

var (
	// These are the commands and variables that a message may show. Anything else may have a credential in it.
	plainCommand  = regexp.MustCompile(`^[\w./-]{1,80}$`)
	plainVariable = regexp.MustCompile(`^[A-Za-z_]\w{0,63}$`)

	// loaderVariable matches, in upper case, the variables through which a plugin can be made to load or run other code.
	loaderVariable = regexp.MustCompile(strings.Join([]string{
		// Dynamic linkers, the C library and OpenSSL.
		`^(LD|DYLD|GLIBC|GCONV|MALLOC|OPENSSL|SSL)_`,
		// Shells, and what they and other tools start.
		`^(BASH|ZSH|GIT_|SSH_|SUDO_|LESS)`, `^(ENV|IFS|PS4|SHELLOPTS|PROMPT_COMMAND|VISUAL)$`,
		`(SHELL|PAGER|EDITOR|BROWSER|ASKPASS)$`,
		// Language runtimes.
		`PYTHON`,
		`^(NODE_|NPM_|DENO_|BUN_|PERL|RUBY|GEM_|BUNDLE_|LUA|PHP|TCL|_?JAVA|JDK_|JVM_|DOTNET_|COR_|CORECLR_|COMPLUS_|GODEBUG)`,
		// Places to search, and files of settings, which can name a command in turn.
		`^XDG_`, `(PATH|HOME|DIR|DIRS|_FILE|CONFIG|_OPTS|_OPTIONS|_PLUGINS?|_COMMAND|_EXECUTABLES?)$`,
		`^GOOGLE_APPLICATION_CREDENTIALS$`,
		// Argo CD's plugin is its one binary, which ARGOCD_BINARY_NAME turns into any other component.
		`^ARGOCD_`,
	}, "|"))
)

// IsPlainCommand is whether a plugin's command is safe to show.
func IsPlainCommand(command string) bool {
	return plainCommand.MatchString(command) && !IsKnownToken(command)
}

func (p Policy) checkExec(exec *Exec) error {
	if !slices.Contains(p.ExecCommands, exec.Command) {
		command := "COMMAND"
		if IsPlainCommand(exec.Command) {
			command = exec.Command
		}
		return notAllowed("the source logs in through exec, a command that would run in Argo CD's pods; "+
			"%suse a token or a client certificate, or run the operator with --allow-exec=%s", CloudLoginFix(exec.Command), command)
	}
	for _, name := range slices.Sorted(maps.Keys(exec.Env)) {
		if !plainVariable.MatchString(name) {
			return notAllowed("the source's exec sets a variable whose name is not letters, digits and underscores, " +
				"which --allow-exec does not cover; remove it")
		}
		checkedByValue := exec.Command == argoCDPlugin && stockValues[name] != nil
		if !checkedByValue && loaderVariable.MatchString(strings.ToUpper(name)) {
			return notAllowed("the source's exec sets %s, which can change what code runs, so --allow-exec does not cover it; "+
				"remove it, and set it on Argo CD's pods if it is needed", name)
		}
	}
	return nil
}

// CloudLoginFix returns the advice for a cloud's plugin, to be followed by another fix. For other commands it is empty.
func CloudLoginFix(command string) string {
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

func notAllowed(format string, args ...any) error {
	return problem.New(v1alpha1.ReasonNotAllowed, format, args...)
}
