package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

const sandboxVariable = "FLEETCLUSTER_SANDBOXED"

// Sandbox runs main in a copy of this process that has a network and mounts of its own, and returns its exit code.
//
// There only loopback exists, which confines the metrics listener that Argo CD binds to every interface. And there
// we can give Argo CD what a pod has: a token at the usual path, and the name kubernetes.default.svc.
func Sandbox(main func() int) int {
	run := reexec
	if os.Getenv(sandboxVariable) != "" {
		run = func() (int, error) {
			if err := errors.Join(raiseLoopback(), mountPodFiles()); err != nil {
				return 0, err
			}
			return main(), nil
		}
	}
	code, err := run()
	if err != nil {
		fmt.Fprintln(os.Stderr, "Cannot set up the sandbox, which needs root or unprivileged user namespaces:", err)
		return 1
	}
	return code
}

func reexec() (int, error) {
	// Whatever needs the network comes first.
	if _, err := testenv.Assets(context.Background()); err != nil {
		return 0, err
	}
	if _, err := testenv.BuildOperator(context.Background()); err != nil {
		return 0, err
	}

	cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	cmd.Env = append(cmd.Environ(), sandboxVariable+"=true")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		Pdeathsig:   syscall.SIGTERM,
	}
	// The parent-death signal is tied to this thread. Ctrl-C reaches the child too, which cleans up while we wait.
	runtime.LockOSThread()
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	if err := cmd.Run(); cmd.ProcessState == nil {
		return 0, err
	}
	return cmd.ProcessState.ExitCode(), nil
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

func mountPodFiles() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := unix.Mount("tmpfs", "/var/run", "tmpfs", 0, ""); err != nil {
		return err
	}
	if err := os.MkdirAll(podAccountDir, 0o700); err != nil {
		return err
	}
	hosts := filepath.Join("/var/run", "hosts")
	if err := os.WriteFile(hosts, []byte("127.0.0.1 localhost kubernetes.default.svc\n"), 0o600); err != nil {
		return err
	}
	return unix.Mount(hosts, "/etc/hosts", "", unix.MS_BIND, "")
}

func sandboxed() bool { return os.Getenv(sandboxVariable) != "" }
