package testenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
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
	// Proxy, if set, is how the operator reaches the API server. NewProxy makes one.
	Proxy *httptest.Server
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
	operator, err := c.LaunchOperator(ctx, options)
	if err != nil {
		return nil, err
	}
	// The listeners come up in no set order.
	for _, url := range []string{operator.HealthURL + "/readyz", operator.MetricsURL + "/metrics"} {
		if err := operator.WaitFor(ctx, http.DefaultClient, url); err != nil {
			operator.Process.Kill()
			return nil, err
		}
	}
	return operator, nil
}

// LaunchOperator is StartOperator without the wait.
func (c *ControlPlane) LaunchOperator(ctx context.Context, options OperatorOptions) (*Operator, error) {
	if options.Binary == "" {
		binary, err := BuildOperator(ctx)
		if err != nil {
			return nil, err
		}
		options.Binary = binary
	}
	kubeconfig, err := c.kubeconfigFile(ctx, cmp.Or(options.Account, OperatorAccount), options.Proxy)
	if err != nil {
		return nil, err
	}
	addresses, err := FreeAddresses(2)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(options.Binary, append([]string{
		"controller",
		"--kubeconfig=" + kubeconfig,
		"--health-probe-bind-address=" + addresses[0],
		"--metrics-bind-address=" + addresses[1],
	}, options.Flags...)...)
	cmd.Env = append(append(cmd.Environ(), promptExit), options.Env...)

	process, err := StartProcess(cmd, c.Dir)
	if err != nil {
		return nil, err
	}
	return &Operator{Process: process, HealthURL: "http://" + addresses[0], MetricsURL: "http://" + addresses[1]}, nil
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
	return errors.Join(err, firstRace(log))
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
