package main

import (
	"context"
	"errors"
	"time"
)

// statusUpdateRate is how many Applications change their status in a second, for statusUpdateTime.
const (
	statusUpdateRate = 200
	statusUpdateTime = 10 * time.Second
)

// busyApplications is how many take part. Each has time for two syncs.
const busyApplications = 200

// statusUpdates is what the operator did while Argo CD synced some Applications.
type statusUpdates struct {
	of string
	// cores is the operator's CPU at statusUpdateRate, and rate is the one that the hub kept.
	cores, rate          float64
	reconciles, requests int
}

// measureLargeUpdates shows the cost of decoding. A small hub cannot keep the rate with these.
func (b *bench) measureLargeUpdates(ctx context.Context) error {
	var busy []application
	for i := range min(b.applications, busyApplications) {
		busy = append(busy, b.earlyApplication(i))
	}
	return b.measureStatusUpdates(ctx, "Applications of 10 KB", busy)
}

func (b *bench) measureWavesUpdates(ctx context.Context) error {
	var busy []application
	for i := range b.clustersWithWaves() {
		busy = append(busy, b.wavesApplications(i, labelValue)...)
	}
	return b.measureStatusUpdates(ctx, "Applications in waves", busy)
}

func (b *bench) measureStatusUpdates(ctx context.Context, of string, busy []application) error {
	if len(busy) == 0 {
		return nil
	}
	requestsBefore, err := b.requests(ctx)
	if err != nil {
		return err
	}
	before, err := b.usage(ctx)
	if err != nil {
		return err
	}
	rate, err := b.updateStatuses(ctx, busy)
	if err != nil {
		return err
	}
	after, err := b.usage(ctx)
	if err := errors.Join(err, b.awaitRest(ctx)); err != nil {
		return err
	}
	requestsAfter, err := b.requests(ctx)
	b.statusUpdates = append(b.statusUpdates, statusUpdates{
		of:         of,
		cores:      (after.cpu - before.cpu).Seconds() / statusUpdateTime.Seconds(),
		rate:       rate,
		reconciles: after.reconciles - before.reconciles,
		requests:   requestsAfter.all - requestsBefore.all,
	})
	return errors.Join(err, b.notePeakMemory())
}

// updateStatuses takes each Application in turn to its next stage. A hub that cannot keep the rate takes longer.
func (b *bench) updateStatuses(ctx context.Context, busy []application) (rate float64, _ error) {
	updates := int(statusUpdateRate * statusUpdateTime.Seconds())
	start := time.Now()
	err := inParallel(updates, func(i int) error {
		// A ticker would drop the updates that fall due while the hub is slow.
		time.Sleep(time.Until(start.Add(time.Duration(i) * time.Second / statusUpdateRate)))
		turn := i / len(busy)
		commit := 1 + turn/len(stages)
		return b.updateApplication(ctx, busy[i%len(busy)], stages[turn%len(stages)], commit)
	})
	return float64(updates) / time.Since(start).Seconds(), err
}
