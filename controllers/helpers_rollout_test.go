package controllers_test

import (
	"encoding/json"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// at declares a version of the add-on, and leaves other labels alone.
func (a *addon) at(version string) edit {
	return withSpec("labels: {" + a.label + ": " + version + "}")
}

// runsOn registers some new clusters, on which v1 is then Synced and Healthy.
func (a *addon) runsOn(count int, edits ...edit) []*cluster {
	GinkgoHelper()
	clusters := make([]*cluster, count)
	for i := range clusters {
		clusters[i] = registeredCluster(append(edits, a.at("v1"))...)
	}
	a.deploy(clusters...)
	return clusters
}

// commit declares a version on some clusters.
func (a *addon) commit(version string, clusters ...*cluster) {
	GinkgoHelper()
	for _, c := range clusters {
		c.update(a.at(version))
	}
}

// on returns the version that Argo CD sees on a cluster.
func (a *addon) on(c *cluster) string { return c.labels()[a.label] }

// reaches waits until a version is on so many of the clusters, and sees that it goes no further.
func (a *addon) reaches(version string, count int, clusters []*cluster) (reached, rest []*cluster) {
	GinkgoHelper()
	countReached := func() int {
		reached, rest = nil, nil
		for _, c := range clusters {
			if a.on(c) == version {
				reached = append(reached, c)
			} else {
				rest = append(rest, c)
			}
		}
		return len(reached)
	}
	Eventually(countReached).Should(BeNumerically(">=", count), "clusters with %s", version)
	if len(rest) > 0 {
		settleEach(slices.Concat(reached, rest))
	}
	Expect(countReached()).To(Equal(count), "clusters with %s", version)
	return reached, rest
}

// startsRolling commits a version, and returns the cluster that goes first and those that wait.
func (a *addon) startsRolling(version string, clusters []*cluster) (first *cluster, rest []*cluster) {
	GinkgoHelper()
	a.commit(version, clusters...)
	reached, rest := a.reaches(version, 1, clusters)
	eachReports(v1alpha1.ReasonUpdatePending, rest)
	return reached[0], rest
}

// goesWrong is startsRolling for a version that turns out badly, so that the rest are held.
func (a *addon) goesWrong(version string, outcome syncOutcome, clusters []*cluster) (first *cluster, rest []*cluster) {
	GinkgoHelper()
	first, rest = a.startsRolling(version, clusters)
	a.generate(first).syncs(outcome)
	a.staysHeld(version, rest)
	return first, rest
}

// staysHeld sees that some clusters are held, and that a version reaches none of them.
func (a *addon) staysHeld(version string, clusters []*cluster) {
	GinkgoHelper()
	eachReports(v1alpha1.ReasonUpdateHeld, clusters)
	a.reaches(version, 0, clusters)
	eachReports(v1alpha1.ReasonUpdateHeld, clusters)
}

// rollsOn syncs each of the clusters as the version reaches it, until all have it.
func (a *addon) rollsOn(version string, outcome syncOutcome, clusters []*cluster) {
	GinkgoHelper()
	for rest := slices.Clone(clusters); len(rest) > 0; {
		var next int
		Eventually(func() int {
			next = slices.IndexFunc(rest, func(c *cluster) bool { return a.on(c) == version })
			return next
		}).ShouldNot(Equal(-1), "%s has yet to reach %d clusters", version, len(rest))
		a.generate(rest[next]).syncs(outcome)
		rest = slices.Delete(rest, next, next+1)
	}
}

func settleEach(clusters []*cluster) {
	GinkgoHelper()
	for _, c := range clusters {
		c.settle()
	}
}

func eachReports(reason string, clusters []*cluster) {
	GinkgoHelper()
	for _, c := range clusters {
		c.reports(reason)
	}
}

// rolloutEnds waits until the clusters are Ready, and their statuses have nothing left of a rollout.
func rolloutEnds(clusters []*cluster) {
	GinkgoHelper()
	for _, c := range clusters {
		c.becomesReady()
		Eventually(c.get).Should(And(HaveField("Status.Updates", BeEmpty()), HaveField("Status.WaitingKeys", BeEmpty())))
	}
}

// updateOf returns the cluster's part in an add-on's rollout, which is empty if it has none.
func (c *cluster) updateOf(a *addon) v1alpha1.Update {
	GinkgoHelper()
	for _, update := range c.get().Status.Updates {
		if update.ApplicationSet == firstArgoCD+"/"+a.name {
			return update
		}
	}
	return v1alpha1.Update{}
}

func (c *cluster) updateBecomes(a *addon, state v1alpha1.UpdateState) {
	GinkgoHelper()
	Eventually(c.updateOf).WithArguments(a).Should(HaveField("Started", And(Not(BeNil()), HaveField("State", state))))
}

// acceptFailure writes the annotation that "fleetcluster approve" does.
func (c *cluster) acceptFailure() {
	GinkgoHelper()
	failures := c.get().Status.Failures()
	Expect(failures).To(HaveLen(1))
	c.annotateApproval(failures[0].ID)
}

func (c *cluster) annotateApproval(id string) {
	GinkgoHelper()
	c.update(func(fc *v1alpha1.FleetCluster) {
		metav1.SetMetaDataAnnotation(&fc.ObjectMeta, v1alpha1.ApproveRemovalAnnotation, id)
	})
}

// withSecretValues gives a cluster the annotations tenant and zone, from a Secret that the spec's clusters share.
func withSecretValues(tenant, zone string) edit {
	GinkgoHelper()
	provideSecretValues(tenant, zone)
	return withSpec("annotationsFrom: [{secretRef: {name: values}, keys: [tenant, zone]}]")
}

func provideSecretValues(tenant, zone string) {
	GinkgoHelper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "values"}}
	put(secret, func(s *corev1.Secret) { s.Data = secretData{"tenant": []byte(tenant), "zone": []byte(zone)} })
}

// statusesEventsAndLog is all that the operator has told of the spec's clusters.
func statusesEventsAndLog() string {
	GinkgoHelper()
	var clusters v1alpha1.FleetClusterList
	var events eventsv1.EventList
	Expect(k8s.List(ctx, &clusters, client.InNamespace(namespace))).To(Succeed())
	Expect(k8s.List(ctx, &events, client.InNamespace(namespace))).To(Succeed())
	return string(must(json.Marshal([]any{clusters, events}))) + operatorLog()
}

// causeNoRequest flaps some Applications until the operator has finished its earlier work, and then stays silent.
func causeNoRequest(applications ...*addonApplication) {
	GinkgoHelper()
	const rounds = 4
	forgetRequests()
	Eventually(func() []testenv.Request {
		for _, application := range applications {
			application.flaps()
		}
		made := requests(func(r testenv.Request) bool { return r.Verb != "watch" })
		if len(made) > 0 {
			forgetRequests()
		}
		return made
	}).MustPassRepeatedly(rounds).Should(BeEmpty())
}
