package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// processCPU returns the CPU time that a process has taken.
func processCPU(pid int) (time.Duration, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	var user, system time.Duration
	_, err = fmt.Sscan(strings.Join(strings.Fields(string(stat))[13:15], " "), &user, &system)
	const tick = 10 * time.Millisecond
	return (user + system) * tick, err
}

// apiServerCPU returns the CPU time that an API server has taken, without its etcd.
func apiServerCPU(ctx context.Context, plane *testenv.ControlPlane) (time.Duration, error) {
	metrics, err := plane.Clientset.CoreV1().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(metrics), "\nprocess_cpu_seconds_total ")
	seconds, _, _ := strings.Cut(rest, "\n")
	return time.ParseDuration(seconds + "s")
}
