package faults

import (
	"context"
	"slices"
)

// A release takes a course, which is the outcome that the test steers it to. Left to chance, most would be cut short by the next.
// On anyCourse, every operation can happen at any time.
const anyCourse outcome = ""

var (
	courses = []outcome{rolledUnattended, heldUntilWell, heldUntilApproved, badUpdateReverted}
	kindsOn = map[outcome][]revisionKind{
		rolledUnattended:  {good},
		heldUntilWell:     {unhealthy, uneven, failingSync},
		heldUntilApproved: {unhealthy, uneven, failingSync, pruning},
		badUpdateReverted: {unhealthy, uneven, failingSync, pruning},
		anyCourse:         {good, unhealthy, uneven, failingSync, pruning},
	}
)

// unlessSteered lets an operation happen only on anyCourse.
func unlessSteered(do step) step {
	return func(d *driver, ctx context.Context, c *cluster) error {
		if d.course != anyCourse {
			return errNotApplicable
		}
		return do(d, ctx, c)
	}
}

// asRemedy keeps an operation from ending a hold that another is meant to end.
func asRemedy(course outcome, do step) step {
	return func(d *driver, ctx context.Context, c *cluster) error {
		if d.course != course && d.course != anyCourse && !c.fleet.rollout.isWrittenEverywhere() {
			return errNotApplicable
		}
		return do(d, ctx, c)
	}
}

// releaseAtRest waits until every cluster has the last version, and the operator knows that it has settled.
func (d *driver) releaseAtRest(ctx context.Context, c *cluster) error {
	if !c.fleet.rollout.hasEnded() {
		return errNotApplicable
	}
	reported, err := d.readReports(ctx, c.fleet)
	if err != nil {
		return err
	}
	for member := range c.fleet.rollout.members {
		if status := reported.of[member]; status == nil || !isQuiet(status) {
			return errNotApplicable
		}
	}
	d.course = d.nextCourse(c.fleet)
	return d.release(ctx, c)
}

// nextCourse begins with those that the run still lacks.
func (d *driver) nextCourse(f *fleet) outcome {
	if i := slices.IndexFunc(courses, func(course outcome) bool { return f.outcomes.of(course) == 0 }); i >= 0 {
		return courses[i]
	}
	return pick(d.rng, anyCourse, pick(d.rng, courses...))
}

func (d *driver) release(ctx context.Context, c *cluster) error {
	kind := pick(d.rng, kindsOn[d.course]...)
	return d.changeDefaults(ctx, c.fleet, c.fleet.rollout.nextRevision(kind))
}

// recoverFailure waits for the hold, unless anything may happen.
func (d *driver) recoverFailure(ctx context.Context, c *cluster) error {
	_, err := d.failureOn(ctx, c)
	if err != nil && d.course != anyCourse && !c.fleet.rollout.isWrittenEverywhere() {
		return err
	}
	return d.recoverApplications(ctx, c)
}

func (d *driver) revertFailure(ctx context.Context, c *cluster) error {
	if _, err := d.failureOn(ctx, c); err != nil {
		return err
	}
	return d.revert(ctx, c)
}

// revert undoes the last release, once.
func (d *driver) revert(ctx context.Context, c *cluster) error {
	previous := c.fleet.rollout.previousRevision()
	if previous == "" {
		return errNotApplicable
	}
	return d.changeDefaults(ctx, c.fleet, previous)
}

func (d *driver) changeDefaults(ctx context.Context, f *fleet, revision targetRevision) error {
	operatorStarted := d.operatorStarted()
	reported, err := d.readReports(ctx, f)
	if err != nil {
		return err
	}
	f.rollout.noteRelease(revision, reported, operatorStarted)
	return d.putDefaults(ctx, revision)
}
