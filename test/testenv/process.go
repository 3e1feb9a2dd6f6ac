package testenv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const (
	startTimeout = 2 * time.Minute
	stopTimeout  = 40 * time.Second
	pollInterval = 25 * time.Millisecond
)

// Process is a long-running child whose output goes to a file.
type Process struct {
	// LogFile holds the standard output and standard error.
	LogFile string

	cmd    *exec.Cmd
	exited chan struct{}
	err    error // of the exit; set before exited is closed
}

// StartProcess starts cmd, with its output in a new file in logDir. On Linux the child cannot outlive the caller.
func StartProcess(cmd *exec.Cmd, logDir string) (*Process, error) {
	log, err := os.CreateTemp(logDir, filepath.Base(cmd.Path)+"-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout = log
	cmd.Stderr = log
	cmd.SysProcAttr = childAttributes()

	p := &Process{LogFile: log.Name(), cmd: cmd, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The parent-death signal fires when the starting thread ends, so keep it for as long as the child lives.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			p.err = cmd.Wait()
			close(p.exited)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// PID returns the process's ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Running reports whether the process has yet to exit.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Log returns all that the process has printed.
func (p *Process) Log() (string, error) {
	log, err := os.ReadFile(p.LogFile)
	return string(log), err
}

// Stop sends SIGTERM and waits. It is an error if the process has to be killed, or its exit status is not 0.
func (p *Process) Stop() error {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // fails only if the process is gone
	select {
	case <-p.exited:
		return p.failure(p.err)
	case <-time.After(stopTimeout):
		p.Kill()
		return p.failure(fmt.Errorf("still running %s after SIGTERM", stopTimeout))
	}
}

// Kill sends SIGKILL and waits.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // fails only if the process is gone
	<-p.exited
}

// WaitFor polls url until it answers 200. It gives up at once if the process exits.
func (p *Process) WaitFor(ctx context.Context, client *http.Client, url string) error {
	err := retry(ctx, func(ctx context.Context) (err error) {
		if p.Running() {
			_, err = get(ctx, client, url)
		}
		return err
	})
	if !p.Running() {
		err = fmt.Errorf("exited before it was ready (%s)", p.cmd.ProcessState)
	}
	return p.failure(err)
}

func (p *Process) failure(err error) error {
	if err == nil {
		return nil
	}
	return withLog(fmt.Errorf("%s: %w", filepath.Base(p.cmd.Path), err), p.LogFile)
}

// withLog adds the end of a log to err, since the file is removed along with the control plane.
func withLog(err error, logFile string) error {
	const tail = 20
	log, readErr := os.ReadFile(logFile)
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return fmt.Errorf("%w; its log ends:\n%s", errors.Join(err, readErr), strings.Join(lines[max(0, len(lines)-tail):], "\n"))
}

// FreeAddresses returns n different loopback addresses, as host:port, for a child to listen on.
func FreeAddresses(n int) ([]string, error) {
	var addresses []string
	for range n {
		address, err := reserveAddress()
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, address)
	}
	return addresses, nil
}

// reserveAddress leaves a free port in TIME_WAIT. For a minute the kernel then gives it to nobody who asks for
// any port, such as a test that runs beside this one, but lets a server that names it listen there.
func reserveAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	address := listener.Addr().String()
	client, err := net.Dial("tcp", address)
	if err != nil {
		return "", err
	}
	defer client.Close()
	server, err := listener.Accept()
	if err != nil {
		return "", err
	}
	return address, server.Close() // The side that closes first is the one that waits.
}

func get(ctx context.Context, client *http.Client, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("GET %s: %s: %s", url, response.Status, body)
	}
	return string(body), err
}
