package faults

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

const (
	accountRenewed  outcome = "an account's token was replaced"
	renewedInTime   outcome = "an account's token was renewed at half of its life"
	accountRescoped outcome = "Argo CD got other namespaces of an account"
)

// accounts are clusters under auth.serviceAccount.
var accounts = &group{
	name: "account", argoCD: testenv.ArgoCDNamespace, serviceAccount: true,
	operations: []operation{
		{"create", 60, (*driver).createAfterAccount},
		{"delete", 3, (*driver).delete},
		{"approve", 60, (*driver).approve},
		{"edit a label", 10, (*driver).editSpecLabel},
		{"rotate", 10, (*driver).rotate},
		{"edit the namespaces", 8, (*driver).editNamespaces},
		{"grant a token that is soon due", 6, rarelyAfter(renewedInTime, (*driver).grantAgedToken)},
		{"delete the account or a role", 4, (*driver).deleteFromAccount},
		{"begin an outage", 1, func(d *driver, ctx context.Context, c *cluster) error {
			c.account.mayBeLeft = true
			return d.beginOutage(ctx, c)
		}},
		{"end the outage", 30, (*driver).endOutageAndRotate},
		{"tamper: delete the Secret", 2, (*driver).deleteSecret},
	},
	outcomes:         []outcome{accountRenewed, renewedInTime, accountRescoped},
	declare:          (*driver).createInNamespace,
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

func (d *driver) createInNamespace(ctx context.Context, c *cluster) error {
	first := c.declared()
	first.scope.namespaces = []string{"web"}
	c.declareNow(first)
	return d.create(ctx, c)
}

func (d *driver) editNamespaces(ctx context.Context, c *cluster) error {
	next := c.declared()
	next.scope.namespaces = pick(d.rng, []string{"web"}, []string{"db"}, []string{"db", "web"}, []string{"cache", "db"}, nil)
	next.scope.clusterResources = next.scope.namespaces != nil && d.rng.IntN(8) == 0
	return d.putFleetCluster(ctx, c, next)
}

// accountObjects returns all that an account with this scope has.
func (s scope) accountObjects() []accountObject {
	if s.namespaces == nil || s.clusterResources {
		return append(grantIn(everywhere), serviceAccount)
	}
	objects := []accountObject{serviceAccount}
	for _, namespace := range s.namespaces {
		objects = append(objects, grantIn(namespace)...)
	}
	return objects
}

func (d *driver) deleteFromAccount(_ context.Context, c *cluster) error {
	key := pick(d.rng, serviceAccount, pick(d.rng, c.declared().scope.accountObjects()...))
	if c.account.objects[key] == nil {
		return errNotApplicable
	}
	if key == serviceAccount {
		c.account.unlistAll()
	}
	delete(c.account.objects, key)
	return nil
}

// grantAgedToken has the cluster reject Argo CD's token, as after a change of its signing key, so that another is asked for.
func (d *driver) grantAgedToken(_ context.Context, c *cluster) error {
	held := tokenIn(c.watched)
	if held == "" || c.account.aged[held] || c.account.grantsAged {
		return errNotApplicable
	}
	c.account.tokens[held] = "revoked"
	c.account.grantsAged = true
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
	if w.rotates() {
		c.fleet.outcomes.add(accountRenewed)
	}
	if old := tokenIn(w.before); w.rotates() && c.account.aged[old] && c.account.tokens[old] == c.account.tokens[tokenIn(w.after)] {
		c.fleet.outcomes.add(renewedInTime)
	}
	if w.before != nil && field(w.after, "namespaces") != "" && field(w.before, "namespaces") != field(w.after, "namespaces") {
		c.fleet.outcomes.add(accountRescoped)
	}
	return cmp.Or(c.checkLabelsKept(w), c.checkConfigMeant(w))
}

// checkGrantAsked is given each object that the operator creates on the cluster.
func (c *cluster) checkGrantAsked(key accountObject) error {
	if c.everDeclared(span{ended: time.Now()}, func(d declaration) bool { return slices.Contains(d.scope.accountObjects(), key) }) {
		return nil
	}
	return c.violates(grantTooWide, "%v", key)
}

// strayObjects returns those that are not wanted, and that the operator can know of.
func (c *cluster) strayObjects(wanted []accountObject) (strays []accountObject) {
	declared := c.declared().scope.accountObjects()
	for key := range c.account.objects {
		if !slices.Contains(wanted, key) && (!c.account.unlisted[key] || slices.Contains(declared, key)) {
			strays = append(strays, key)
		}
	}
	return strays
}

// refusing returns the places of a scope that do not accept a token. A role that is unlisted can stand in for a deleted one,
// and then no probe notices, so it is the answers that count and not the objects.
func (a *account) refusing(token string, s scope) []string {
	places := slices.Clone(s.namespaces)
	if places == nil || s.clusterResources && len(a.unlistedObjects()) == 0 {
		places = append(places, everywhere)
	}
	return slices.DeleteFunc(places, func(place string) bool { return a.authorize(token, place) == http.StatusOK })
}

func (a *account) unlistedObjects() []accountObject {
	return slices.DeleteFunc(slices.Collect(maps.Keys(a.objects)), func(key accountObject) bool { return !a.unlisted[key] })
}

func (c *cluster) checkAccountRemoved() error {
	if strays := c.strayObjects(nil); len(strays) > 0 && !c.account.mayBeLeft {
		return c.violates(accountOutlives, "%v", strays)
	}
	return nil
}

func (c *cluster) checkAccountSettled(fc *v1alpha1.FleetCluster, all secrets) error {
	d, secret := c.declared(), all[c.secretKey().Name]
	if !d.living {
		return cmp.Or(c.checkGone(fc, secret), c.checkAccountRemoved())
	}
	err := c.checkRegistered(fc, secret, func() []string {
		return []string{
			differs("the places where the token fails", fmt.Sprintf("%q", c.account.refusing(tokenIn(secret), d.scope)), "[]"),
			differs("the account's stray objects", fmt.Sprint(c.strayObjects(d.scope.accountObjects())), "[]"),
			differs("whether the token is due for renewal", c.account.aged[tokenIn(secret)], false),
			differs("the list of namespaces", field(secret, "namespaces"), strings.Join(d.scope.namespaces, ",")),
			labelDifference(secret, d.mergedLabels()),
			reasonDifference(fc, v1alpha1.ConditionReady, v1alpha1.ReasonReconciled),
			reasonDifference(fc, v1alpha1.ConditionReachable, v1alpha1.ReasonAuthenticated),
		}
	})
	if err != nil {
		return err
	}
	c.account.mayBeLeft = false
	for _, key := range d.scope.accountObjects() {
		delete(c.account.unlisted, key)
	}
	return nil
}
