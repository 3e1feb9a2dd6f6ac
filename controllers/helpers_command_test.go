package controllers_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

func kubectl(args ...string) string {
	GinkgoHelper()
	return must(hub.Kubectl(ctx, args...))
}

// fleetcluster runs a command of the binary as the hub's administrator.
func fleetcluster(args ...string) testenv.Result {
	GinkgoHelper()
	return execute(command(args...))
}

// run is fleetcluster in the spec's namespace. It returns all that is printed, and an error unless the exit code is 0.
func run(args ...string) (string, error) {
	GinkgoHelper()
	got := fleetcluster(append(args, "-n", namespace)...)
	printed := got.Stdout + got.Stderr
	if got.Code != 0 {
		return printed, fmt.Errorf("exit status %d: %s", got.Code, printed)
	}
	return printed, nil
}

// printedCommand runs fleetcluster, and returns the one line of its output that is a command with some verb.
func printedCommand(verb string, args ...string) string {
	GinkgoHelper()
	commands := regexp.MustCompile(`(?m)^ +fleetcluster `+verb+` .*$`).FindAllString(fleetcluster(args...).Stdout, -1)
	Expect(commands).To(HaveLen(1))
	return commands[0]
}

// paste gives a line to a shell that has the binary as fleetcluster.
func paste(line string) testenv.Result {
	GinkgoHelper()
	bin := GinkgoT().TempDir()
	Expect(os.Symlink(must(testenv.BuildOperator(ctx)), filepath.Join(bin, "fleetcluster"))).To(Succeed())
	cmd := hub.Command(ctx, "/bin/sh", "-c", line)
	cmd.Env = append(cmd.Env, "PATH="+bin)
	return execute(cmd)
}

func errorOf(_ string, err error) error { return err }

// fileWith returns the path of a new file.
func fileWith(content string) string {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), "file.yaml")
	Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return path
}

// loggedInAs returns the flag by which a command runs as a service account. The audit log then shows what it does.
func loggedInAs(account testenv.Account) string {
	GinkgoHelper()
	return "--kubeconfig=" + must(hub.KubeconfigFile(ctx, account))
}

// command is fleetcluster for a spec that sets the input or the environment, and then calls execute.
func command(args ...string) *exec.Cmd {
	GinkgoHelper()
	return hub.Command(ctx, must(testenv.BuildOperator(ctx)), args...)
}

func execute(cmd *exec.Cmd) testenv.Result {
	GinkgoHelper()
	got := must(testenv.Run(cmd))
	GinkgoWriter.Printf("$ %s\n%.4000s%.4000s", cmd, got.Stdout, got.Stderr)
	return got
}
