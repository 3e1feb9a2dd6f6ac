package faults

import (
	"cmp"
	"context"
	"net/http"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

const rotatedAfterRevocation outcome = "a revoked token was replaced"

// rotations are clusters that reject tokens, stall and fail, and whose tokens expire.
var rotations = &group{
	name: "rotation", argoCD: testenv.ArgoCDNamespace,
	operations: []operation{
		{"create", 60, (*driver).create},
		{"delete", 1, (*driver).delete},
		{"approve", 60, (*driver).approve},
		{"edit a label", 6, (*driver).editSpecLabel},
		{"rotate", 10, (*driver).rotate},
		{"offer a bad token", 10, (*driver).offerBadToken},
		{"offer a token that soon expires", 8, (*driver).offerExpiringToken},
		{"offer an expired token", 5, (*driver).offerExpiredToken},
		{"revoke the tokens", 3, (*driver).revoke},
		{"begin an outage", 5, (*driver).beginOutage},
		{"end the outage", 15, (*driver).endOutage},
		{"tamper: delete the Secret", 1, (*driver).deleteSecret},
	},
	outcomes: []outcome{rotatedAfterRevocation, expiryReported, expiredRefused, expiredReplaced},
	declare:  (*driver).create,
	settle:   []step{(*driver).endOutage, (*driver).approve},
	checkWrite: func(c *cluster, w write, all secrets) error {
		return cmp.Or(c.checkDeclaredWrite(w, all), c.checkNotExpired(w), c.checkWorkingTokenKept(w))
	},
	noteStatus:       (*cluster).noteExpiry,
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

// checkWorkingTokenKept lets only an outage excuse the write, and only if the old token was never seen to work, or is about to expire.
func (c *cluster) checkWorkingTokenKept(w write) error {
	old, _ := c.serialOf(tokenIn(w.before))
	written, _ := c.serialOf(tokenIn(w.after))
	if w.before == nil || w.after == nil || old == written || c.neverValid[old] || c.hasExpired(tokenIn(w.before), w.ended) {
		return nil
	}
	if c.everDeclared(w.span, func(d declaration) bool { return d.revoked >= old }) {
		c.fleet.outcomes.add(rotatedAfterRevocation)
		return nil
	}
	verified := w.fc != nil && w.fc.Status.Connection != nil && w.fc.Status.Connection.Verified
	givesWay := !verified || !c.expiryOf(tokenIn(w.before)).IsZero()
	if !c.neverValid[written] || givesWay && c.everDeclared(span{ended: w.ended}, func(d declaration) bool { return d.outage != answering }) {
		return nil
	}
	return c.violates(workingTokenLost, "%s works, and %s never has", tokenIn(w.before), tokenIn(w.after))
}

func (c *cluster) checkRotationSettled(fc *v1alpha1.FleetCluster, all secrets) error {
	d, secret := c.declared(), all[c.secretKey().Name]
	if !d.living {
		return c.checkGone(fc, secret)
	}
	if !c.expiryOf(c.token(d.serial)).IsZero() {
		return c.checkExpiredSource(fc, all)
	}
	token, ready := c.token(d.serial), v1alpha1.ReasonReconciled
	reachable := c.reachabilityWith(tokenIn(secret))
	works := reachable == v1alpha1.ReasonAuthenticated
	if works && c.authorize(token, everywhere) != http.StatusOK && c.expiryOf(tokenIn(secret)).IsZero() {
		token, ready = tokenIn(secret), v1alpha1.ReasonCredentialsRejected
	}
	return c.checkRegistered(fc, secret, func() []string {
		return []string{
			differs("the token", tokenIn(secret), token), labelDifference(secret, d.mergedLabels()),
			reasonDifference(fc, v1alpha1.ConditionReady, ready), reasonDifference(fc, v1alpha1.ConditionReachable, reachable),
		}
	})
}

// reachabilityWith is the reason of Reachable once the outages have ended.
func (c *cluster) reachabilityWith(token string) string {
	if c.authorize(token, everywhere) != http.StatusOK {
		return v1alpha1.ReasonUnauthorized
	}
	return v1alpha1.ReasonAuthenticated
}
