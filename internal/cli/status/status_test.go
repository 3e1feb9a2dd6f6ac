package status

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/fleet"
)

var now = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

var everything = Scope{Selector: labels.Everything(), Program: "fleetcluster"}

func hubOf(all ...v1alpha1.FleetCluster) *Hub { return &Hub{Fleet: fleet.Fleet{FleetClusters: all}} }

func fleetCluster(name string, failing ...string) v1alpha1.FleetCluster {
	fc := v1alpha1.FleetCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: name}}
	for _, kind := range []string{v1alpha1.ConditionReady, v1alpha1.ConditionRegistered, v1alpha1.ConditionReachable} {
		condition := metav1.Condition{Type: kind, Status: metav1.ConditionTrue}
		if strings.Contains(strings.Join(failing, " "), kind) {
			condition.Status, condition.Reason, condition.Message = metav1.ConditionFalse, "Broken", "fix\tit\x1b"
		}
		fc.Status.Conditions = append(fc.Status.Conditions, condition)
	}
	return fc
}

func withCredential(name string, age, left time.Duration) v1alpha1.FleetCluster {
	fc := fleetCluster(name)
	fc.Status.LastRotationTime, fc.Status.CredentialsExpireAt = new(metav1.NewTime(now.Add(-age))), new(metav1.NewTime(now.Add(left)))
	return fc
}

func TestWorstComesFirst(t *testing.T) {
	const day = 24 * time.Hour
	suspended, edited := fleetCluster("suspended"), fleetCluster("edited")
	suspended.Spec.Suspend, edited.Generation = true, 1
	report := hubOf(
		withCredential("eks", 10*time.Minute, 5*time.Minute), withCredential("31-days", 334*day, 31*day), suspended, edited,
		fleetCluster("stale", "Ready"), withCredential("29-days", 336*day, 29*day), fleetCluster("dark", "Ready", "Reachable"),
		fleetCluster("new", "Ready", "Registered"), withCredential("dead", day, 0),
	).Report(everything, now)

	var got []string
	for _, c := range report.Clusters {
		got = append(got, c.Name+" "+string(c.State))
	}
	g := NewWithT(t)
	g.Expect(got).To(HaveExactElements("dead Expired", "new Unregistered", "dark Unreachable", "29-days Expiring", "stale NotReady",
		"edited Pending", "suspended Suspended", "31-days Healthy", "eks Healthy"))

	var text strings.Builder
	g.Expect(report.WriteText(&text, now)).To(Succeed())
	g.Expect(text.String()).To(And(HavePrefix("2 of 9 healthy, 1 Expired, 1 Unregistered, "), ContainSubstring("2 clusters (fleet/new, fleet/stale)\n  Broken: fix\\tit\\x1b\n")))
}

func TestManagersAreKnownWithoutMarksOrRights(t *testing.T) {
	wiped := fleetCluster("wiped")
	wiped.Status.ArgoCDSecretRef = &v1alpha1.ArgoCDSecretReference{UID: "wiped"}
	hub := hubOf(wiped)
	hub.Secrets = []corev1.Secret{
		{ObjectMeta: metav1.ObjectMeta{UID: "wiped"}},
		{ObjectMeta: metav1.ObjectMeta{UID: "elsewhere", Annotations: map[string]string{v1alpha1.OwnerAnnotation: "other/prod"}}},
	}
	g := NewWithT(t)
	g.Expect(hub.Report(everything, now).Unmanaged).To(ConsistOf(HaveField("Origin", Abandoned)))
	hub.OnlyNamespace = "fleet"
	g.Expect(hub.Report(everything, now).Unmanaged).To(BeEmpty())
}

func TestASecretThatIsSeenToBeGoneOutweighsStatus(t *testing.T) {
	fc := fleetCluster("prod")
	fc.Status.ArgoCDSecretRef = &v1alpha1.ArgoCDSecretReference{Namespace: "argocd", UID: "gone"}
	hub := hubOf(fc)
	hub.ArgoCDNamespaces = []string{"other"}
	g := NewWithT(t)
	g.Expect(hub.Report(everything, now).Clusters).To(ConsistOf(HaveField("State", Healthy)))
	hub.ArgoCDNamespaces = []string{"argocd"}
	g.Expect(hub.Report(everything, now).Clusters).To(ConsistOf(HaveField("State", Unregistered)))
}

func TestWhatASetReportsIsShownOnce(t *testing.T) {
	set := &v1alpha1.FleetClusterSet{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: "all"}}
	set.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonClustersFailing}}
	set.Status.Problems = []v1alpha1.ClusterProblem{
		{Cluster: "fleet/lacking", Reason: "ValueMissing", Message: "no value"},
		{Cluster: "fleet/stale", Reason: "Broken", Message: "fix\tit\x1b"},
	}
	hub := hubOf(fleetCluster("lacking"), fleetCluster("stale", "Ready"), fleetCluster("well"))
	hub.Sets = map[types.NamespacedName]*v1alpha1.FleetClusterSet{set.Key(): set}
	for i := range hub.FleetClusters {
		hub.FleetClusters[i].Annotations = map[string]string{v1alpha1.SetAnnotation: "fleet/all"}
	}
	g := NewWithT(t)
	g.Expect(hub.Report(everything, now).Clusters).To(HaveExactElements(
		And(HaveField("State", NotReady), HaveField("Problems", ConsistOf(HaveField("Message", "FleetClusterSet fleet/all: no value")))),
		HaveField("Problems", HaveLen(1)),
		HaveField("State", Healthy),
	))

	set.Status.Conditions = fleetCluster("", "Ready").Status.Conditions
	g.Expect(hub.Report(everything, now).Clusters).To(HaveEach(HaveField("State", NotReady)))
}
