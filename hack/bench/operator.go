package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

func (b *bench) startOperator(ctx context.Context) (err error) {
	flags := append([]string{"--allow-loopback-servers"}, b.operatorFlags...)
	b.operator, err = b.hub.StartOperator(ctx, testenv.OperatorOptions{Flags: flags})
	return err
}

func (b *bench) stopOperator(context.Context) error { return b.operator.Stop() }

type usage struct {
	cpu        time.Duration
	reconciles int
}

// usage reads the CPU time first, as a scrape takes some.
func (b *bench) usage(ctx context.Context) (usage, error) {
	cpu, err := processCPU(b.operator.PID())
	if err != nil {
		return usage{}, err
	}
	metrics, err := b.operator.Metrics(ctx)
	return usage{cpu: cpu, reconciles: sum(metrics, "controller_runtime_reconcile_total")}, err
}

var hubRequestSeries = regexp.MustCompile(
	`(?m)^apiserver_request_total\{.*,resource="(\w+)".*subresource="(\w*)",verb="(\w+)".*\} (\S+)$`)

// hubRequests returns how many the API server has answered, by verb and resource.
func (b *bench) hubRequests(ctx context.Context) (map[string]int, error) {
	metrics, err := b.hub.Clientset.CoreV1().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	counts := map[string]int{}
	for _, series := range hubRequestSeries.FindAllStringSubmatch(string(metrics), -1) {
		count, _ := strconv.ParseFloat(series[4], 64) // Prometheus wrote it.
		counts[series[3]+" "+path.Join(series[1], series[2])] += int(count)
	}
	return counts, err
}

// sum adds up the operator's series of one metric whose labels contain all the given fragments.
func sum(metrics, name string, fragments ...string) (total int) {
lines:
	for line := range strings.Lines(metrics) {
		if !strings.HasPrefix(line, name+"{") {
			continue
		}
		for _, fragment := range fragments {
			if !strings.Contains(line, fragment) {
				continue lines
			}
		}
		value, _ := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64) // Prometheus wrote it.
		total += int(value)
	}
	return total
}

type requestCount struct{ all, writes int }

// requests returns how many the operator has made of the hub, the start of each watch included.
func (b *bench) requests(ctx context.Context) (requestCount, error) {
	const name = "rest_client_requests_total"
	metrics, err := b.operator.Metrics(ctx)
	all := sum(metrics, name)
	if err == nil && all == 0 {
		err = errors.New("the operator does not count its requests")
	}
	return requestCount{all: all, writes: all - sum(metrics, name, `method="GET"`)}, err
}

// awaitReconciles returns once the operator has finished that many reconciles.
func (b *bench) awaitReconciles(ctx context.Context, reconciles int) error {
	return wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		metrics, err := b.operator.Metrics(ctx)
		return sum(metrics, "controller_runtime_reconcile_total") >= reconciles, err
	})
}

// awaitRest returns once every cluster is reported on, and the operator has stopped making requests.
// It asks seldom, as a scrape of a large fleet is work for the operator.
func (b *bench) awaitRest(ctx context.Context) error {
	last := -1
	interval := time.Duration(b.clusters)*200*time.Microsecond + 100*time.Millisecond
	return wait.PollUntilContextCancel(ctx, interval, true, func(ctx context.Context) (bool, error) {
		metrics, err := b.operator.Metrics(ctx)
		made := sum(metrics, "rest_client_requests_total")
		rests := made == last && sum(metrics, "fleetcluster_ready") == b.clusters && sum(metrics, "fleetcluster_reachable") == b.clusters
		last = made
		return rests, err
	})
}

func (b *bench) notePeakMemory() error {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", b.operator.PID()))
	if err != nil {
		return err
	}
	var kibibytes int
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(rest, &kibibytes)
	b.peakMiB = kibibytes >> 10
	b.highestMiB = max(b.highestMiB, b.peakMiB)
	return err
}
