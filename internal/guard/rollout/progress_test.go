package rollout_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/guard/rollout"
)

const (
	timeout      = 15 * time.Minute
	withDatabase = "Deployment.apps=1 StatefulSet.apps=2"
)

var database = applications.Resource{Group: "apps", Kind: "StatefulSet", Name: "database"}

func wellStatus(name string) *applications.Status {
	ref := applications.Ref{Namespace: "argocd", Name: name}
	return &applications.Status{
		Ref: ref, ID: ref.ID(), Spec: "new", Reconciled: true, Compared: true, IsOnHub: true,
		Sync: applications.SyncStatusSynced, Health: applications.HealthHealthy,
		LastSync: applications.Sync{ID: "second", IsOfSpec: true}, Resources: withDatabase,
	}
}

func TestProgress(t *testing.T) {
	type status = applications.Status
	degraded := func(s *status) { s.Health = applications.HealthDegraded }
	outdated := func(s *status) { s.Spec = "old" }
	progressing := func(s *status) { s.Health = "Progressing" }
	pruning := func(s *status) { s.LastSync.Pruned = []applications.Resource{database} }
	withChild := func(s *status) { s.Children = []applications.Ref{wellStatus("child").Ref} }

	for name, test := range map[string]struct {
		is, child                   func(*status)
		wasUnwell, isAlone, mayStay bool
		accepted                    v1alpha1.UpdateCause
		after                       time.Duration
		isOver                      bool
		finding                     string
	}{
		"well":                        {is: func(*status) {}, isOver: true},
		"well, but with the old spec": {is: outdated},
		"Degraded with the old spec":  {is: func(s *status) { outdated(s); degraded(s) }},
		"never updated": {
			is: outdated, after: timeout,
			finding: "Application web has not settled within --update-timeout (it is not updated by its ApplicationSet yet)",
		},
		"not compared":         {is: func(s *status) { s.Compared = false }},
		"Progressing":          {is: progressing, after: timeout - time.Second},
		"Progressing too long": {is: progressing, after: timeout, finding: "Application web has not settled within --update-timeout (it is Progressing)"},
		"an accepted timeout":  {is: progressing, after: timeout, accepted: v1alpha1.UpdateCauseTimedOut, isOver: true},
		"Degraded":             {is: degraded, isOver: true, finding: "Application web has become Degraded"},
		"an accepted Degraded": {is: degraded, accepted: v1alpha1.UpdateCauseDegraded, isOver: true},
		"a failed sync":        {is: func(s *status) { s.SyncFailed = true }, isOver: true, finding: "Application web has failed to sync"},
		"a spec that cannot be rendered": {
			is:     func(s *status) { s.Sync, s.ComparisonFailed = applications.SyncStatusUnknown, true },
			isOver: true, finding: "Application web cannot be rendered, or compared with the cluster",
		},
		"a prune":                         {is: pruning, isOver: true, finding: "Application web has pruned StatefulSet.apps database"},
		"a prune from before the update":  {is: func(s *status) { pruning(s); s.LastSync.ID = "first" }, isOver: true},
		"a prune whose result has gone":   {is: func(s *status) { s.Resources = "Deployment.apps=1" }, isOver: true, finding: "Application web has pruned a StatefulSet.apps"},
		"deleted since":                   {is: func(s *status) { degraded(s); s.Deleting = true }, isOver: true},
		"a child that does not exist yet": {is: withChild},
		"a child that is Progressing":     {is: withChild, child: progressing},
		"a child that is well":            {is: withChild, child: func(*status) {}, isOver: true},
		"unwell, and still Degraded":      {wasUnwell: true, is: degraded, isOver: true},
		"unwell, and syncing":             {wasUnwell: true, is: func(s *status) { s.Syncing = true }},
		"unwell, and syncing for long":    {wasUnwell: true, is: func(s *status) { s.Syncing = true }, after: 2 * time.Minute, isOver: true},
		"unwell, and failing to sync":     {wasUnwell: true, is: func(s *status) { s.SyncFailed = true }, isOver: true},
		"unwell and alone, and failing to sync": {
			wasUnwell: true, isAlone: true, is: func(s *status) { s.SyncFailed = true }, isOver: true, finding: "Application web has failed to sync",
		},
		"unwell and alone, and not updated yet": {wasUnwell: true, isAlone: true, is: outdated, after: time.Minute},
		"perhaps left as it is":                 {mayStay: true, is: outdated, after: time.Minute - time.Second},
		"left as it is":                         {mayStay: true, is: outdated, after: time.Minute, isOver: true},
		"unwell, and pruning":                   {wasUnwell: true, is: pruning, isOver: true, finding: "Application web has pruned StatefulSet.apps database"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			web := wellStatus("web")
			test.is(web)
			statuses := []*status{web}
			if test.child != nil {
				child := wellStatus("child")
				test.child(child)
				statuses = append(statuses, child)
			}
			since := time.Unix(1e9, 0)
			was := v1alpha1.UpdatedApplication{
				Name: web.Name, ID: web.ID, OutdatedSpecs: []string{"old"}, LastSync: "first", Resources: withDatabase,
				WasHealthy: !test.wasUnwell, MustSettle: !test.wasUnwell, MayStay: test.mayStay,
			}

			progress := rollout.Check{
				Update:         v1alpha1.StartedUpdate{State: v1alpha1.UpdateStateInFlight, Since: metav1.NewMicroTime(since), Applications: []v1alpha1.UpdatedApplication{was}},
				Accepted:       []v1alpha1.UpdateResult{{Cause: test.accepted}},
				Statuses:       applications.NewStatuses(statuses...),
				Timeout:        timeout,
				HasWellCluster: !test.isAlone,
				Now:            since.Add(test.after),
			}.Progress()

			g.Expect(progress.IsOver).To(Equal(test.isOver))
			if test.finding != "" {
				g.Expect(progress.Findings).To(ConsistOf(HaveField("String()", test.finding)))
				return
			}
			g.Expect(progress.Findings).To(BeEmpty())
			g.Expect(progress.RecheckAt.IsZero()).To(Equal(test.isOver), "only what is not over needs a timer")
		})
	}
}
