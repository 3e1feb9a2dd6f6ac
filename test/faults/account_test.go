package faults

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

const accountRenewed outcome = "an account's token was replaced"

// accounts are clusters under auth.serviceAccount.
var accounts = &group{
	name: "account", argoCD: testenv.ArgoCDNamespace, serviceAccount: true,
	operations: []operation{
		{"create", 60, (*driver).createAfterAccount},
		{"delete", 3, (*driver).delete},
		{"approve", 60, (*driver).approve},
		{"edit a label", 10, (*driver).editSpecLabel},
		{"rotate", 10, (*driver).rotate},
		{"delete the account or a role", 4, (*driver).deleteFromAccount},
		{"begin an outage", 1, func(d *driver, ctx context.Context, c *cluster) error {
			c.account.mayBeLeft = true
			return d.beginOutage(ctx, c)
		}},
		{"end the outage", 30, (*driver).endOutageAndRotate},
		{"tamper: delete the Secret", 2, (*driver).deleteSecret},
	},
	outcomes:         []outcome{accountRenewed},
	declare:          (*driver).create,
	settle:           []step{(*driver).endOutageAndRotate, (*driver).approve},
	checkWrite:       (*cluster).checkAccountWrite,
	checkSteadyState: (*cluster).checkAccountSettled,
}

// createAfterAccount looks first, as the new FleetCluster would hide an account that should have gone.
func (d *driver) createAfterAccount(ctx context.Context, c *cluster) error {
	if err := d.requireGone(ctx, c); err != nil {
		return err
	}
	if err := c.checkAccountRemoved(); err != nil {
		return err
	}
	return d.create(ctx, c)
}

func (d *driver) deleteFromAccount(_ context.Context, c *cluster) error {
	resource := pick(d.rng, serviceAccounts, serviceAccounts, clusterRoles, clusterRoleBindings)
	if c.account.objects[resource] == nil {
		return errNotApplicable
	}
	delete(c.account.objects, resource)
	return nil
}

// endOutageAndRotate spares the run the 15 s after which a failed setup is retried with the same source.
func (d *driver) endOutageAndRotate(ctx context.Context, c *cluster) error {
	if err := d.endOutage(ctx, c); err != nil {
		return err
	}
	return d.rotate(ctx, c)
}

func (c *cluster) checkAccountWrite(w write, _ secrets) error {
	if w.after == nil {
		return c.checkDeletion(w)
	}
	if c.account.tokens[tokenIn(w.after)] == "" {
		return c.violates(sourceTokenPassedOn, "%s", describe(w.after))
	}
	if w.before != nil && tokenIn(w.before) != tokenIn(w.after) {
		c.fleet.outcomes.add(accountRenewed)
	}
	return cmp.Or(c.checkLabelsKept(w), c.checkConfigMeant(w))
}

func (c *cluster) checkAccountRemoved() error {
	if len(c.account.objects) == 0 || c.account.mayBeLeft {
		return nil
	}
	return c.violates(accountOutlives, "%v", slices.Sorted(maps.Keys(c.account.objects)))
}

func (c *cluster) checkAccountSettled(fc *v1alpha1.FleetCluster, all secrets) error {
	d, secret := c.declared(), all[c.secretKey().Name]
	if !d.living {
		return cmp.Or(c.checkGone(fc, secret), c.checkAccountRemoved())
	}
	err := c.checkRegistered(fc, secret, func() []string {
		return []string{
			differs("the cluster's answer to the token", c.account.authorize(tokenIn(secret)), http.StatusOK), labelDifference(secret, d.mergedLabels()),
			reasonDifference(fc, v1alpha1.ConditionReady, v1alpha1.ReasonReconciled),
			reasonDifference(fc, v1alpha1.ConditionReachable, v1alpha1.ReasonAuthenticated),
		}
	})
	c.account.mayBeLeft = c.account.mayBeLeft && err != nil
	return err
}
