package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/alicebob/miniredis/v2"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// podAccountDir is where a pod finds its service account. It exists only within the sandbox.
const podAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"

// ArgoCD is Argo CD's repo server, application controller and ApplicationSet controller, on the hub.
type ArgoCD struct {
	// Version is "v2" or "v3".
	Version string
	// Source is the folder of Argo CD's Go module, which has its manifests.
	Source string

	hub        *testenv.ControlPlane
	binary     string
	tools      string // a folder on the processes' PATH
	redis      *miniredis.Miniredis
	processes  []*testenv.Process
	controller *testenv.Process // the application controller, which is also among processes
	repoServer string
	// apiServer is started by the first command that needs it.
	apiServer     string
	stopRequeuing context.CancelFunc
}

// ArgoCDOptions say how Argo CD runs. The zero value is a usual install.
type ArgoCDOptions struct {
	// Account defaults to AdminAccount.
	Account testenv.Account
	// Tracking is "label" or "annotation". The default is the version's own.
	Tracking string
	// Namespaces are the names or globs, besides its own, where it serves Applications and ApplicationSets.
	Namespaces []string
	// ProgressiveSyncs makes an ApplicationSet's strategy count.
	ProgressiveSyncs bool
}

// Restart starts Argo CD's processes, in place of any that run.
func (a *ArgoCD) Restart(ctx context.Context, options ArgoCDOptions) error {
	a.kill()
	a.redis.FlushAll()
	if err := a.becomePod(ctx, cmp.Or(options.Account, AdminAccount)); err != nil {
		return err
	}
	tracking := "null"
	if options.Tracking != "" {
		tracking = strconv.Quote(options.Tracking)
	}
	if err := a.configure(ctx, `--patch={"data": {"application.resourceTrackingMethod": `+tracking+`}}`); err != nil {
		return err
	}
	// In a pod, this ConfigMap becomes the flags below. The operator reads it too.
	namespaces := strings.Join(options.Namespaces, ",")
	if err := a.hub.Apply(ctx, fmt.Sprintf(commandParameters, namespaces), "--namespace", testenv.ArgoCDNamespace); err != nil {
		return err
	}

	free, err := testenv.FreeAddresses(6)
	if err != nil {
		return err
	}
	a.repoServer = free[0]
	flags := []string{
		"--address=127.0.0.1", "--port=" + portOf(a.repoServer), "--metrics-address=127.0.0.1", "--metrics-port=" + portOf(free[1]),
		"--disable-tls", "--redis=" + a.redis.Addr(),
	}
	if a.Version != "v2" {
		flags = append(flags, "--client-ca-path=") // Its default is refused beside --disable-tls.
	}
	if err := a.start(ctx, "argocd-repo-server", free[1], flags...); err != nil {
		return err
	}
	if err := a.start(ctx, "argocd-application-controller", free[2],
		"--repo-server="+a.repoServer, "--repo-server-plaintext", "--redis="+a.redis.Addr(),
		"--metrics-port="+portOf(free[2]), "--app-resync=5", "--app-resync-jitter=0", "--application-namespaces="+namespaces,
	); err != nil {
		return err
	}
	a.controller = a.processes[len(a.processes)-1]
	return a.start(ctx, "argocd-applicationset-controller", free[3],
		"--argocd-repo-server="+a.repoServer, "--repo-server-plaintext",
		"--metrics-addr="+free[3], "--probe-addr="+free[4], "--webhook-addr="+free[5],
		"--applicationset-namespaces="+namespaces, "--enable-scm-providers=false",
		"--enable-progressive-syncs="+strconv.FormatBool(options.ProgressiveSyncs),
	)
}

// Stall freezes the application controller until Resume, as a busy machine would for a moment.
func (a *ArgoCD) Stall() error { return syscall.Kill(a.controller.PID(), syscall.SIGSTOP) }

// Resume lets the application controller go on, if it is stalled.
func (a *ArgoCD) Resume() error { return syscall.Kill(a.controller.PID(), syscall.SIGCONT) }

// CLI runs the argocd command against Argo CD's API server.
func (a *ArgoCD) CLI(ctx context.Context, args ...string) error {
	address, err := a.APIServer(ctx)
	if err != nil {
		return err
	}
	cmd, err := a.command("argocd", append(args, "--server="+address, "--plaintext")...)
	if err != nil {
		return err
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("argocd %s: %w: %s", strings.Join(args, " "), err, out)
	}
	return nil
}

// APIServer returns the address of Argo CD's API server, which takes plain HTTP and needs no authentication.
func (a *ArgoCD) APIServer(ctx context.Context) (string, error) {
	if a.apiServer != "" {
		return a.apiServer, nil
	}
	free, err := testenv.FreeAddresses(2)
	if err != nil {
		return "", err
	}
	a.apiServer = free[0]
	return a.apiServer, a.start(ctx, "argocd-server", free[1],
		"--address=127.0.0.1", "--port="+portOf(a.apiServer), "--metrics-address=127.0.0.1", "--metrics-port="+portOf(free[1]),
		"--insecure", "--disable-auth", "--repo-server="+a.repoServer, "--repo-server-plaintext", "--redis="+a.redis.Addr(),
	)
}

// Logs returns the last lines that each process has printed.
func (a *ArgoCD) Logs(lines int) string {
	var all strings.Builder
	for _, process := range a.processes {
		log, _ := process.Log() // An unreadable log shows as an empty one.
		tail := strings.Split(log, "\n")
		fmt.Fprintf(&all, "%s\n\n", strings.Join(tail[max(0, len(tail)-lines):], "\n"))
	}
	return all.String()
}

// becomePod gives the processes that are started next an account's token, where a pod would have it.
func (a *ArgoCD) becomePod(ctx context.Context, account testenv.Account) error {
	token, err := a.hub.Token(ctx, account)
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(podAccountDir, "token"), []byte(token), 0o600),
		os.WriteFile(filepath.Join(podAccountDir, "ca.crt"), a.hub.CA, 0o600),
		os.WriteFile(filepath.Join(podAccountDir, "namespace"), []byte(account.Namespace), 0o600),
	)
}

// start runs one of Argo CD's roles, and waits until it serves metrics.
func (a *ArgoCD) start(ctx context.Context, role, metrics string, flags ...string) error {
	cmd, err := a.command(role, flags...)
	if err != nil {
		return err
	}
	process, err := testenv.StartProcess(cmd, a.hub.Dir)
	if err != nil {
		return err
	}
	a.processes = append(a.processes, process)
	return process.WaitFor(ctx, http.DefaultClient, "http://"+metrics+"/metrics")
}

func (a *ArgoCD) command(role string, args ...string) (*exec.Cmd, error) {
	home, err := os.MkdirTemp(a.hub.Dir, "home-")
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(a.binary, args...)
	cmd.Env = []string{
		"ARGOCD_BINARY_NAME=" + role,
		"PATH=" + a.tools + string(os.PathListSeparator) + os.Getenv("PATH"),
		"KUBERNETES_SERVICE_HOST=127.0.0.1", "KUBERNETES_SERVICE_PORT=" + addressOf(a.hub).Port(),
		"ARGOCD_GPG_ENABLED=false", "ARGOCD_ASK_PASS_SOCK=" + filepath.Join(home, "ask-pass.sock"),
	}
	for _, variable := range []string{"HOME", "TMPDIR", "ARGOCD_TLS_DATA_PATH", "ARGOCD_SSH_DATA_PATH", "ARGOCD_PLUGINSOCKFILEPATH"} {
		cmd.Env = append(cmd.Env, variable+"="+home)
	}
	return cmd, nil
}

func (a *ArgoCD) kill() {
	for _, process := range a.processes {
		process.Kill()
	}
	a.processes = nil
	a.apiServer = ""
}

func (a *ArgoCD) stop() {
	a.kill()
	if a.redis != nil {
		a.stopRequeuing()
		a.redis.Close()
	}
}

func portOf(address string) string {
	_, port, _ := net.SplitHostPort(address) // testenv made it.
	return port
}
