package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"text/tabwriter"
	"time"
)

// run is what one start of the operator measured, beside its floor.
type run struct {
	floorStart, start                                 start
	firstSecret, floorRotation, rotation, duringStart time.Duration
	peakMiB                                           int
}

// start is how long it took until every FleetCluster was Ready, and whose CPU that took.
type start struct {
	took, clientCPU, hubCPU, remoteCPU time.Duration
}

type results struct {
	run
	measured []run
	// startRequests counts those of the last start, by verb and resource.
	startRequests               map[string]int
	duringRestart               time.Duration
	idleRequests, restartWrites int
	// highestMiB is the peak of any operator, in the runs or after them.
	highestMiB    int
	statusUpdates []statusUpdates
}

func median[T cmp.Ordered](samples []T) T {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

func (r results) print(out io.Writer, o options) error {
	each := func(figure func(run) float64) (figures []float64) {
		for _, run := range r.measured {
			figures = append(figures, figure(run))
		}
		return figures
	}
	seconds := func(figure func(run) time.Duration) string {
		return fmt.Sprintf("%.1f s", median(each(func(r run) float64 { return figure(r).Seconds() })))
	}
	millis := func(figure func(run) time.Duration) string {
		return fmt.Sprintf("%.1f ms", median(each(func(r run) float64 { return figure(r).Seconds() * 1000 })))
	}
	ratios := func(figure, floor func(run) time.Duration) string {
		all := each(func(r run) float64 { return figure(r).Seconds() / floor(r).Seconds() })
		return fmt.Sprintf("%.2f x, of %.2f", median(all), all)
	}
	cpu := func(whose string, figure func(start) time.Duration) [4]string {
		ofOperator := seconds(func(r run) time.Duration { return figure(r.start) })
		ofFloor := seconds(func(r run) time.Duration { return figure(r.floorStart) })
		return [4]string{"  CPU of " + whose, ofOperator, ofFloor}
	}
	ready := func(r run) time.Duration { return r.start.took }
	floorReady := func(r run) time.Duration { return r.floorStart.took }
	rotation := func(r run) time.Duration { return r.rotation }
	floorRotation := func(r run) time.Duration { return r.floorRotation }

	fmt.Fprintf(out, "\n%d clusters, %d unrelated Secrets, %d Applications, %d ApplicationSets, applied=%t, %d cores\n\n",
		o.clusters, o.unrelated, o.applications, o.sets, o.applied, runtime.NumCPU())
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	rows := [][4]string{
		{"", "OPERATOR", "FLOOR", "RATIO"},
		{"Start until every FleetCluster is Ready", seconds(ready), seconds(floorReady), ratios(ready, floorReady)},
		{"  until the first Argo CD Secret exists", seconds(func(r run) time.Duration { return r.firstSecret })},
		cpu("the operator, or the plain clients", func(s start) time.Duration { return s.clientCPU }),
		cpu("the hub's API server", func(s start) time.Duration { return s.hubCPU }),
		cpu("the fleet's API server", func(s start) time.Duration { return s.remoteCPU }),
		{
			"Source write until Argo CD Secret write, median",
			millis(rotation), millis(floorRotation), ratios(rotation, floorRotation),
		},
		{"  during the first start-up, slowest of 3", millis(func(r run) time.Duration { return r.duringStart })},
		{"  during a restart, slowest of 3", millis(func(run) time.Duration { return r.duringRestart })},
		{"Peak resident memory", fmt.Sprintf("%.0f MiB", median(each(func(r run) float64 { return float64(r.peakMiB) })))},
		{"  highest of any run, or restart", fmt.Sprintf("%d MiB", r.highestMiB)},
		{fmt.Sprintf("Requests in %s of idleness", o.idle), fmt.Sprint(r.idleRequests)},
		{"Writes after a restart with nothing changed", fmt.Sprint(r.restartWrites)},
	}
	for _, updates := range r.statusUpdates {
		rows = append(rows,
			[4]string{"Status updates a second, of " + updates.of, fmt.Sprintf("%.0f", updates.rate)},
			[4]string{"  requests", fmt.Sprint(updates.requests)},
			[4]string{"  reconciles", fmt.Sprint(updates.reconciles)},
			[4]string{fmt.Sprintf("  cores at %d a second", statusUpdateRate), fmt.Sprintf("%.2f", updates.cores)})
	}
	rows = append(rows, [4]string{"Requests for each cluster, at start-up"})
	for _, request := range slices.Sorted(maps.Keys(r.startRequests)) {
		if perCluster := float64(r.startRequests[request]) / float64(o.clusters); perCluster >= 0.01 {
			rows = append(rows, [4]string{"  " + request, fmt.Sprintf("%.2f", perCluster)})
		}
	}
	for _, row := range rows {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", row[0], row[1], row[2], row[3])
	}
	return table.Flush()
}
