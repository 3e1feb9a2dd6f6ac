package testenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// OperatorOptions configure one run of the operator. The zero value is ready to use.
type OperatorOptions struct {
	// Account is who the operator runs as. The default is OperatorAccount.
	Account Account
	// Binary is the program to run. The default is BuildOperator's.
	Binary string
	// Flags are passed to "fleetcluster controller", after those for its kubeconfig and listeners.
	Flags []string
	// Env is added to the environment, as NAME=value.
	Env []string
}

// Operator is a running "fleetcluster controller".
type Operator struct {
	*Process
	// HealthURL serves /healthz and /readyz.
	HealthURL string
	// MetricsURL serves /metrics.
	MetricsURL string
}

// StartOperator runs the operator against the control plane, after Install, and waits until it is ready.
// It runs until Stop or Kill, whatever becomes of ctx.
func (c *ControlPlane) StartOperator(ctx context.Context, options OperatorOptions) (*Operator, error) {
	binary := options.Binary
	if binary == "" {
		var err error
		if binary, err = BuildOperator(ctx); err != nil {
			return nil, err
		}
	}
	kubeconfig, err := c.writeKubeconfig(ctx, cmp.Or(options.Account, OperatorAccount))
	if err != nil {
		return nil, err
	}
	addresses, err := FreeAddresses(2)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(binary, append([]string{
		"controller",
		"--kubeconfig=" + kubeconfig,
		"--health-probe-bind-address=" + addresses[0],
		"--metrics-bind-address=" + addresses[1],
	}, options.Flags...)...)
	// By default the race detector idles for a second at every exit.
	cmd.Env = append(append(cmd.Environ(), "GORACE=atexit_sleep_ms=0"), options.Env...)

	process, err := StartProcess(cmd, c.Dir)
	if err != nil {
		return nil, err
	}
	operator := &Operator{Process: process, HealthURL: "http://" + addresses[0], MetricsURL: "http://" + addresses[1]}
	// The listeners come up in no set order.
	for _, url := range []string{operator.HealthURL + "/readyz", operator.MetricsURL + "/metrics"} {
		if err := process.WaitFor(ctx, http.DefaultClient, url); err != nil {
			process.Kill()
			return nil, err
		}
	}
	return operator, nil
}

// Stop sends SIGTERM and waits. It is an error unless the operator exits with status 0 and reported no data race.
func (o *Operator) Stop() error { return errors.Join(o.Process.Stop(), o.CheckRaces()) }

// Kill sends SIGKILL and waits. It is an error if the operator had reported a data race.
func (o *Operator) Kill() error {
	o.Process.Kill()
	return o.CheckRaces()
}

// CheckRaces returns the race detector's first report as an error.
func (o *Operator) CheckRaces() error {
	log, err := o.Log()
	if _, rest, found := strings.Cut(log, "WARNING: DATA RACE"); found {
		report, _, _ := strings.Cut(rest, "==================")
		return fmt.Errorf("the operator has a data race:%s", report)
	}
	return err
}

// Metrics returns the operator's metrics, in Prometheus' text format.
func (o *Operator) Metrics(ctx context.Context) (string, error) {
	return get(ctx, http.DefaultClient, o.MetricsURL+"/metrics")
}

// Metric returns the value of one series, spelt as in Metrics: the name, then any labels in braces.
func (o *Operator) Metric(ctx context.Context, series string) (float64, error) {
	metrics, err := o.Metrics(ctx)
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(metrics) {
		if value, found := strings.CutPrefix(line, series+" "); found {
			return strconv.ParseFloat(strings.TrimSpace(value), 64)
		}
	}
	return 0, fmt.Errorf("the operator has no metric %s", series)
}

func (c *ControlPlane) writeKubeconfig(ctx context.Context, account Account) (string, error) {
	token, err := c.Token(ctx, account)
	if err != nil {
		return "", err
	}
	kubeconfig, err := c.TokenKubeconfig(token)
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(c.Dir, account.Name+"-")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "kubeconfig")
	return path, os.WriteFile(path, kubeconfig, 0o600)
}
