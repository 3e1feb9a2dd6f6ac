package guard_test

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/internal/guard"
	"fleetcluster.dev/fleetcluster/internal/guard/budget"
)

// hubWithRecord has only the guard's ConfigMap.
type hubWithRecord struct {
	client.Reader
	record string
}

func (h hubWithRecord) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	into.(*corev1.ConfigMap).Data = map[string]string{"removals.json": h.record}
	return nil
}

func FuzzRemovalRecord(f *testing.F) {
	for _, record := range []string{"", "{}", `{"fleet/a": "2026-01-01T00:00:00Z", "fleet/b": "2025-12-31T23:30:00.5+01:00"}`, `{"fleet/a": 1}`} {
		f.Add(record)
	}
	f.Fuzz(func(t *testing.T, record string) {
		g := NewWithT(t)
		spent, err := guard.Spent(t.Context(), hubWithRecord{record: record}, "argocd")
		if err != nil {
			g.Expect(err).To(MatchError(ContainSubstring("is damaged")))
			return
		}
		g.Expect(json.Valid([]byte(record))).To(BeTrue(), "damage refills no budget")

		const asking = "fleet/asking"
		now := time.Date(2026, 1, 1, 0, 10, 0, 0, time.UTC)
		isSpent := false
		for cluster, at := range spent {
			isSpent = isSpent || cluster != asking && at.After(now.Add(-time.Hour))
		}
		one := budget.Budget{Window: time.Hour}
		g.Expect(one.Limit.Set("1")).To(Succeed())
		ledger := budget.NewLedger(one, spent)
		ledger.Request(asking, budget.Request{Change: "a"}, 10, now)
		g.Expect(ledger.Spend(asking, "a", now)).To(Equal(!isSpent))
		g.Expect(json.Marshal(ledger.Spent())).NotTo(BeEmpty(), "what was read can be stored again")
	})
}
