package guard_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/internal/guard"
	"fleetcluster.dev/fleetcluster/internal/guard/budget"
)

// slowHub is empty, and calls during in each request for the ConfigMap.
type slowHub struct {
	client.Client
	during func()
}

func (h slowHub) Get(_ context.Context, key client.ObjectKey, _ client.Object, _ ...client.GetOption) error {
	h.during()
	return apierrors.NewNotFound(corev1.Resource("configmaps"), key.Name)
}

func (h slowHub) Update(context.Context, client.Object, ...client.UpdateOption) error {
	h.during()
	return nil
}

func (slowHub) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }

func TestARequestForTheConfigMapDelaysNoOtherCluster(t *testing.T) {
	g, now := NewWithT(t), time.Now()
	removed, other := types.NamespacedName{Name: "removed"}, types.NamespacedName{Name: "other"}
	shared, requests := &guard.Guard{Clusters: func(string) int { return 2 }}, 0
	g.Expect(shared.Rules.Budget.Limit.Set("1")).To(Succeed())
	hub := slowHub{during: func() {
		requests++
		reconciled := make(chan budget.Standing, 1)
		go func() {
			shared.Withdraw(other)
			reconciled <- shared.Standing("argocd", other)
		}()
		g.Eventually(reconciled, time.Minute).Should(Receive(BeZero()))
	}}
	shared.Hub, shared.Live = hub, hub

	g.Expect(shared.Request(t.Context(), "argocd", removed, budget.Request{Change: "drop"}, now)).To(HaveField("OverBudget", false))
	g.Expect(shared.Spend(t.Context(), "argocd", removed, "drop", now)).To(Succeed())

	g.Expect(requests).To(Equal(2))
}
