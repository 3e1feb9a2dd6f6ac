package budget_test

import (
	"flag"
	"fmt"
	"maps"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"fleetcluster.dev/fleetcluster/internal/guard/budget"
)

func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}

func limit(g Gomega, text string) (l budget.Limit) {
	g.Expect(l.Set(text)).To(Succeed())
	g.Expect(l.String()).To(Equal(text))
	return l
}

func TestLimit(t *testing.T) {
	g := NewWithT(t)
	for text, of21 := range map[string]int{"0": 0, "3": 3, "0%": 0, "10%": 3, "100%": 21} {
		l := limit(g, text)
		g.Expect(l.IsSet()).To(BeTrue())
		g.Expect(l.Of(21)).To(Equal(of21), text)
	}
	off := limit(g, "off")
	g.Expect(off.IsSet()).To(BeFalse())
	g.Expect(off.Set("")).To(Succeed())
	g.Expect(off.String()).To(Equal("10%"), "a variable that is left empty turns nothing off")
	for _, text := range []string{"-1", "101%", "1.5", "ten", "%"} {
		g.Expect(new(budget.Limit).Set(text)).To(MatchError(ContainSubstring("such as 10%")), text)
	}
}

// Whatever is asked, approved, reverted and restarted, no window has more clusters' removals than the budget allows,
// none goes before its delay, a hold ends only by a withdrawal, and nothing is held while the budget suffices.
func TestTheBudgetHolds(t *testing.T) {
	const fleet = 6
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		b := budget.Budget{Limit: limit(g, rapid.SampledFrom([]string{"0", "1", "2", "50%"}).Draw(t, "limit")), Window: time.Hour, Delay: 30 * time.Second}
		ledger, now := budget.NewLedger(b, nil), time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
		// What a restart keeps: each request, with its hold. The rest is what the test has seen happen.
		stored, asked, removed := map[string]budget.Request{}, map[string]time.Time{}, map[string]time.Time{}
		cluster := rapid.Map(rapid.IntRange(1, fleet), func(i int) string { return fmt.Sprint("cluster-", i) })
		request := func(fc string) {
			counted := maps.Clone(removed)
			maps.DeleteFunc(counted, func(_ string, at time.Time) bool { return now.Sub(at) >= b.Window })
			maps.Copy(counted, asked)
			for _, held := range ledger.Request(fc, stored[fc], fleet, now) {
				g.Expect(len(counted)).To(BeNumerically(">", b.Limit.Of(fleet)), "held within the budget")
				stored[held] = budget.Request{Change: stored[held].Change, OverBudget: true}
			}
		}
		withdraw := func(fc string) {
			ledger.Withdraw(fc)
			delete(stored, fc)
			delete(asked, fc)
		}

		t.Repeat(map[string]func(*rapid.T){
			"change": func(t *rapid.T) {
				fc, change := cluster.Draw(t, "cluster"), rapid.SampledFrom([]string{"a", "b"}).Draw(t, "change")
				if stored[fc].Change != change {
					asked[fc] = now
				}
				stored[fc] = budget.Request{Change: change, OverBudget: stored[fc].OverBudget}
				request(fc)
			},
			"approve or revert": func(t *rapid.T) { withdraw(cluster.Draw(t, "cluster")) },
			"wait": func(t *rapid.T) {
				now = now.Add(rapid.SampledFrom([]time.Duration{10 * time.Second, 30 * time.Second, 40 * time.Minute}).Draw(t, "time"))
			},
			"restart": func(*rapid.T) {
				ledger = budget.NewLedger(b, ledger.Spent())
				for fc := range stored {
					asked[fc] = now
					request(fc)
				}
			},
			"act": func(t *rapid.T) {
				fc := cluster.Draw(t, "cluster")
				wanted, waiting := stored[fc]
				allowed := waiting && ledger.Spend(fc, wanted.Change, now)
				g.Expect(allowed).To(Equal(waiting && !wanted.OverBudget && now.Sub(asked[fc]) >= b.Delay))
				if allowed {
					removed[fc] = now
					withdraw(fc)
				}
			},
			"": func(*rapid.T) {
				inWindow := maps.Clone(removed)
				maps.DeleteFunc(inWindow, func(_ string, at time.Time) bool { return now.Sub(at) >= b.Window })
				g.Expect(len(inWindow)).To(BeNumerically("<=", b.Limit.Of(fleet)))
			},
		})
	})
}

func TestARefundRestoresTheEarlierRemoval(t *testing.T) {
	g, start := NewWithT(t), time.Unix(1e9, 0)
	ledger := budget.NewLedger(budget.Budget{Limit: limit(g, "2"), Window: time.Hour}, map[string]time.Time{"before": start})
	for _, fc := range []string{"before", "first"} {
		ledger.Request(fc, budget.Request{Change: "x"}, 10, start)
		g.Expect(ledger.Spend(fc, "x", start.Add(time.Minute))).To(BeTrue())
		g.Expect(ledger.Spend(fc, "x", start.Add(2*time.Minute))).To(BeTrue())
		g.Expect(ledger.Refund(fc)).To(BeTrue())
	}
	g.Expect(ledger.Spent()).To(Equal(map[string]time.Time{"before": start}))
}
