package generate

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// hiddenKey is a label or an annotation whose value templates do not get.
type hiddenKey struct {
	Key
	isUnseen bool
}

// hiddenKeys returns, sorted, those that a template can be given.
func hiddenKeys(secret *corev1.Secret) []hiddenKey {
	var keys []hiddenKey
	for name, value := range secret.Labels {
		if template.IsUnseen(value) {
			keys = append(keys, hiddenKey{Key: Key{Name: name}, isUnseen: true})
		}
	}
	for name, value := range secret.Annotations {
		if template.IsHidden(value) && !slices.Contains(omittedAnnotations, name) {
			keys = append(keys, hiddenKey{Key: Key{IsAnnotation: true, Name: name}, isUnseen: template.IsUnseen(value)})
		}
	}
	slices.SortFunc(keys, func(a, b hiddenKey) int { return strings.Compare(a.String(), b.String()) })
	return keys
}

// withHidden gives a cluster's row a cause for each hidden value that the set can read.
func (e *Evaluator) withHidden(r row, c *Cluster) row {
	for _, key := range c.hidden {
		if e.input.Set.ReadsKey(key.Key) {
			e.renderer.ExpectHidden()
			r = r.because(key.cause())
		}
	}
	return r
}

func (k hiddenKey) cause() string {
	if k.isUnseen {
		return fmt.Sprintf("it can read the %s, whose value is out of sight; plan against a hub that has it", k.Key)
	}
	return fmt.Sprintf("it can read the %s, which may hold a credential and so is hidden; "+
		"check what depends on that by hand", k.Key)
}

// MayHide reports whether a text that was generated may depend on a hidden value.
func (e *Evaluator) MayHide(text string) bool {
	return e.renderer.ExpectsHidden() && template.IsOpaque(text)
}
