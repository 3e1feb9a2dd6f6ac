package faults

import (
	"context"
	"slices"
	"time"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

const (
	expiryReported  outcome = "status told that Argo CD's token had expired"
	expiredRefused  outcome = "a source's expired token was refused"
	expiredReplaced outcome = "an expired token was replaced"
)

// lifetime is when a source's token was made, and when it says that it expires. The cluster goes on accepting it,
// as one with a slow clock would, so only the operator's own reading of the date can refuse it.
type lifetime struct {
	offered, expires time.Time
}

func (d *driver) offerExpiringToken(ctx context.Context, c *cluster) error {
	return d.offerTokenFor(ctx, c, pick(d.rng, time.Second, 2*time.Second))
}

func (d *driver) offerExpiredToken(ctx context.Context, c *cluster) error {
	return d.offerTokenFor(ctx, c, -time.Second)
}

func (d *driver) offerTokenFor(ctx context.Context, c *cluster, left time.Duration) error {
	now := time.Now()
	c.lifetimes[c.declared().serial+1] = lifetime{offered: now, expires: now.Add(left).Truncate(time.Second)}
	return d.putSource(ctx, c, c.declared())
}

// expiryOf is zero for a token that lasts.
func (c *cluster) expiryOf(token string) time.Time {
	serial, _ := c.serialOf(token)
	return c.lifetimes[serial].expires
}

func (c *cluster) hasExpired(token string, by time.Time) bool {
	return happened(c.expiryOf(token), by)
}

// checkNotExpired goes by the earliest moment at which the operator can have decided on the write.
func (c *cluster) checkNotExpired(w write) error {
	token := tokenIn(w.after)
	if w.after == nil || token == tokenIn(w.before) {
		return nil
	}
	serial, _ := c.serialOf(token)
	earliest := slices.MaxFunc([]time.Time{c.lifetimes[serial].offered, w.operatorStarted, c.lastWrite}, time.Time.Compare)
	if c.hasExpired(token, earliest) {
		return c.violates(expiredWritten, "token %d expired at %s", serial, c.expiryOf(token).Format(historyTime))
	}
	if c.hasExpired(tokenIn(w.before), w.began) {
		c.fleet.outcomes.add(expiredReplaced)
	}
	return nil
}

func (c *cluster) noteExpiry(fc *v1alpha1.FleetCluster) {
	if reasonDifference(fc, v1alpha1.ConditionReady, v1alpha1.ReasonCredentialsExpired) != "" {
		return
	}
	if at := fc.Status.CredentialsExpireAt; at != nil && at.Time.Before(time.Now()) {
		c.fleet.outcomes.add(expiryReported)
	} else {
		c.fleet.outcomes.add(expiredRefused)
	}
}

// checkExpiredSource is the steady state while the source's token has a date: all but the credential flows.
func (c *cluster) checkExpiredSource(fc *v1alpha1.FleetCluster, all secrets) error {
	d, secret := c.declared(), all[c.secretKey().Name]
	if !c.hasExpired(c.token(d.serial), time.Now()) {
		return c.violates(endStateDiffers, "the source's token has yet to expire")
	}
	if secret == nil {
		return c.checkKeptOut(fc, v1alpha1.ReasonCredentialsExpired)
	}
	if expiry := c.expiryOf(tokenIn(secret)); expiry.After(time.Now()) {
		return c.violates(endStateDiffers, "Argo CD's token has yet to expire")
	}
	return c.checkRegistered(fc, secret, func() []string {
		var reported time.Time
		if at := fc.Status.CredentialsExpireAt; at != nil {
			reported = at.Time
		}
		return []string{
			labelDifference(secret, d.mergedLabels()),
			reasonDifference(fc, v1alpha1.ConditionReady, v1alpha1.ReasonCredentialsExpired),
			reasonDifference(fc, v1alpha1.ConditionReachable, c.reachabilityWith(tokenIn(secret))),
			differs("credentialsExpireAt", reported.Unix(), c.expiryOf(tokenIn(secret)).Unix()),
		}
	})
}
