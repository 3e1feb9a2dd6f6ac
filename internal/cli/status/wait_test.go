package status

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

func TestWait(t *testing.T) {
	type answer struct {
		result Result
		err    error
	}
	detail := func(state State, reason string) answer {
		return answer{result: Detail{Cluster: Cluster{State: state, Problems: []Problem{{Reason: reason}}}}}
	}
	well := detail(Healthy, "")
	unwell := detail(Unsettled, reasonApplicationUnsettled)
	blocked := answer{result: Detail{Cluster: Cluster{State: Held, blockedBy: "a failure"}}}
	absent := answer{err: fmt.Errorf("%w prod", errNoSuchCluster)}
	outage := answer{err: errors.New("the hub is down")}

	for name, c := range map[string]struct {
		// The last of the answers is repeated.
		answers   []answer
		lookTakes time.Duration
		looks     int
		shown     int
		takes     time.Duration
	}{
		"passes on a second look":            {answers: []answer{well}, looks: 2, takes: time.Second},
		"does not pass on one look":          {answers: []answer{well, unwell}, looks: 26, shown: 24, takes: 5 * time.Minute},
		"outlasts an absence and an outage":  {answers: []answer{absent, outage, unwell, well}, looks: 5, shown: 3, takes: 5750 * time.Millisecond},
		"stops if a person is needed":        {answers: []answer{unwell, blocked}, looks: 3, shown: 1, takes: 2 * time.Second},
		"does not stop on one look":          {answers: []answer{blocked, well}, looks: 3, takes: 2 * time.Second},
		"stops if the hub has never worked":  {answers: []answer{outage}, looks: 1},
		"stops if a permission is lacking":   {answers: []answer{detail(Unsettled, reasonForbidden)}, looks: 1},
		"looks a last time at the deadline":  {answers: []answer{unwell}, looks: 26, shown: 25, takes: 5 * time.Minute},
		"does not pass on an earlier look":   {answers: []answer{unwell, outage}, looks: 26, shown: 25, takes: 5 * time.Minute},
		"looks less often where that's slow": {answers: []answer{unwell}, lookTakes: 20 * time.Second, looks: 4, shown: 3, takes: 320 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				looks := 0
				var shown []string
				began := time.Now()
				result, err := Wait(t.Context(), 5*time.Minute, func(context.Context) (Result, error) {
					time.Sleep(c.lookTakes) // The clock is synctest's.
					looks++
					next := c.answers[min(looks, len(c.answers))-1]
					return next.result, next.err
				}, func(text string) { shown = append(shown, text) })

				g := NewWithT(t)
				g.Expect(answer{result, err}).To(Equal(c.answers[len(c.answers)-1]))
				g.Expect(looks).To(Equal(c.looks))
				g.Expect(shown).To(HaveLen(c.shown))
				g.Expect(time.Since(began)).To(Equal(c.takes))
			})
		})
	}
}
