package informers_test

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/internal/hub/informers"
)

var key = types.NamespacedName{Name: "source"}

func reading(value string) func() (string, error) {
	return func() (string, error) { return value, nil }
}

func TestAReadIsKeptUntilItIsForgotten(t *testing.T) {
	g := NewWithT(t)
	reads := informers.Reads[string]{Limit: 1}
	g.Expect(reads.Get(key, reading("first"))).To(Equal("first"))
	g.Expect(reads.Get(key, reading("second"))).To(Equal("first"))
	reads.Forget(key)
	g.Expect(reads.Get(key, reading("third"))).To(Equal("third"))
	reads.ForgetAll()
	g.Expect(reads.Get(key, reading("fourth"))).To(Equal("fourth"))
}

func TestAReadIsNotKeptIfItsObjectChangesMeanwhile(t *testing.T) {
	g := NewWithT(t)
	reads := informers.Reads[string]{Limit: 1}
	overtaken := func() (string, error) {
		reads.Forget(key)
		return "old", nil
	}
	g.Expect(reads.Get(key, overtaken)).To(Equal("old"))
	g.Expect(reads.Get(key, reading("new"))).To(Equal("new"))
}

func TestAReadIsNotKeptIfItFailsOrExceedsTheLimit(t *testing.T) {
	g := NewWithT(t)
	reads := informers.Reads[string]{Limit: 1}
	_, err := reads.Get(key, func() (string, error) { return "", errors.New("no answer") })
	g.Expect(err).To(MatchError("no answer"))
	g.Expect(reads.Get(key, reading("first"))).To(Equal("first"))

	other := types.NamespacedName{Name: "other"}
	g.Expect(reads.Get(other, reading("second"))).To(Equal("second"))
	g.Expect(reads.Get(other, reading("third"))).To(Equal("third"))
}
