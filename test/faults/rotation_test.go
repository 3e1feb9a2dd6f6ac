package faults

import (
	"cmp"
	"context"
	"net/http"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

const rotatedAfterRevocation outcome = "a revoked token was replaced"

// rotations are clusters that reject tokens, stall and fail.
var rotations = &group{
	name: "rotation", argoCD: testenv.ArgoCDNamespace,
	operations: []operation{
		{"create", 60, (*driver).create},
		{"delete", 1, (*driver).delete},
		{"approve", 60, (*driver).approve},
		{"edit a label", 6, (*driver).editSpecLabel},
		{"rotate", 10, (*driver).rotate},
		{"offer a bad token", 10, (*driver).offerBadToken},
		{"revoke the tokens", 3, (*driver).revoke},
		{"begin an outage", 5, (*driver).beginOutage},
		{"end the outage", 15, (*driver).endOutage},
		{"tamper: delete the Secret", 1, (*driver).deleteSecret},
	},
	outcomes: []outcome{rotatedAfterRevocation},
	declare:  (*driver).create,
	settle:   []step{(*driver).endOutage, (*driver).approve},
	checkWrite: func(c *cluster, w write, all secrets) error {
		return cmp.Or(c.checkDeclaredWrite(w, all), c.checkWorkingTokenKept(w))
	},
	checkSteadyState: (*cluster).checkRotationSettled,
}

func (d *driver) offerBadToken(ctx context.Context, c *cluster) error {
	c.neverValid[c.declared().serial+1] = true
	return d.putSource(ctx, c, c.declared())
}

// revoke makes the cluster reject every token so far.
func (d *driver) revoke(_ context.Context, c *cluster) error {
	next := c.declared()
	next.revoked = next.serial
	c.declareNow(next)
	return nil
}

func (d *driver) beginOutage(_ context.Context, c *cluster) error {
	next := c.declared()
	next.outage = pick(d.rng, failing, stalling, down)
	c.declareNow(next)
	return nil
}

func (d *driver) endOutage(_ context.Context, c *cluster) error {
	next := c.declared()
	if next.outage == answering {
		return errNotApplicable
	}
	next.outage = answering
	c.declareNow(next)
	return nil
}

// checkWorkingTokenKept is promise 6. Only an outage excuses the write, and only if the old token was never seen to work.
func (c *cluster) checkWorkingTokenKept(w write) error {
	old, _ := c.serialOf(tokenIn(w.before))
	written, _ := c.serialOf(tokenIn(w.after))
	if w.before == nil || w.after == nil || old == written || c.neverValid[old] {
		return nil
	}
	if c.everDeclared(w.span, func(d declaration) bool { return d.revoked >= old }) {
		c.fleet.outcomes.add(rotatedAfterRevocation)
		return nil
	}
	verified := w.fc != nil && w.fc.Status.Connection != nil && w.fc.Status.Connection.Verified
	if !c.neverValid[written] || !verified && c.everDeclared(span{ended: w.ended}, func(d declaration) bool { return d.outage != answering }) {
		return nil
	}
	return c.violates(workingTokenLost, "%s works, and %s never has", tokenIn(w.before), tokenIn(w.after))
}

func (c *cluster) checkRotationSettled(fc *v1alpha1.FleetCluster, all secrets) error {
	d, secret := c.declared(), all[c.secretKey().Name]
	if !d.living {
		return c.checkGone(fc, secret)
	}
	token, ready, reachable := c.token(d.serial), v1alpha1.ReasonReconciled, v1alpha1.ReasonAuthenticated
	if c.authorize(tokenIn(secret)) != http.StatusOK {
		reachable = v1alpha1.ReasonUnauthorized
	} else if c.authorize(token) != http.StatusOK {
		token, ready = tokenIn(secret), v1alpha1.ReasonCredentialsRejected
	}
	return c.checkRegistered(fc, secret, func() []string {
		return []string{
			differs("the token", tokenIn(secret), token), labelDifference(secret, d.mergedLabels()),
			reasonDifference(fc, v1alpha1.ConditionReady, ready), reasonDifference(fc, v1alpha1.ConditionReachable, reachable),
		}
	})
}
