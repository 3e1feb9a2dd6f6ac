package applications

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Prediction is what an ApplicationSet would do about a change to one cluster.
type Prediction struct {
	// Joined and Left are the Applications that it would create, and no longer generate. One whose name cannot be
	// worked out is given by the name's template.
	Joined []string `json:"joined,omitempty"`
	Left   []string `json:"left,omitempty"`
	// DeletesWorkloads is whether leaving deletes what those Applications deployed. If not, Spared says why.
	DeletesWorkloads bool   `json:"deletesWorkloads"`
	Spared           string `json:"spared,omitempty"`
	// Unknown says why the set cannot be evaluated. The other fields are then empty.
	Unknown string `json:"unknown,omitempty"`
}

// IsZero reports whether the set is not affected.
func (p Prediction) IsZero() bool { return len(p.Joined)+len(p.Left) == 0 && p.Unknown == "" }

// Change is one value before and after. Either may be nil.
type Change[T any] struct {
	Before, After *T
}

// Predict says what follows from a change to a cluster's Secret, to an ApplicationSet, or to both.
// An unchanged set has the same pointer before and after.
func Predict(set Change[ApplicationSet], secret Change[corev1.Secret]) Prediction {
	before, after := clusterOf(secret.Before, secret.After), clusterOf(secret.After, secret.Before)
	touch := impact{wholly: set.Before != set.After || before == nil || after == nil || before.implicit || after.implicit}
	if !touch.wholly {
		touch.keys = changedKeys(before, after)
	}

	had, errBefore := set.Before.generated(before, touch)
	has, errAfter := set.After.generated(after, touch)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return Prediction{Unknown: err.Error()}
	}
	prediction := Prediction{Joined: missingFrom(had, has), Left: missingFrom(has, had)}
	if len(prediction.Left) > 0 {
		if strings.Contains(set.Before.Spec.TemplatePatch, "finalizers") {
			return Prediction{Unknown: "the cluster would leave it, and its templatePatch sets finalizers"}
		}
		prediction.Spared = spared(set, after == nil)
		prediction.DeletesWorkloads = prediction.Spared == ""
	}
	return prediction
}

// impact is how much of a cluster a change touches.
type impact struct {
	// wholly is whether the cluster comes or goes, or the set changes. Otherwise only keys differ.
	wholly bool
	keys   []string
}

func (i impact) mentionedIn(text string) bool {
	return slices.ContainsFunc(i.keys, func(key string) bool { return strings.Contains(text, key) })
}

// generated returns the names of a cluster's Applications, by what identifies each. A generator that is not
// understood is an error only if the change could matter to it.
func (s *ApplicationSet) generated(c *cluster, touch impact) (map[string]string, error) {
	if s == nil {
		return nil, nil
	}
	names, template := map[string]string{}, s.Spec.Template.Metadata.Name
	for i, g := range s.Spec.Generators {
		readsClusters := anyNeedsCluster([]Generator{g}, everyCluster)
		matters := touch.mentionedIn(g.source) || readsClusters && (touch.wholly || touch.mentionedIn(template))
		rows, err := s.rows(g, c)
		if err != nil && matters {
			return nil, err
		}
		for _, row := range rows {
			if row.partial && touch.mentionedIn(partnerOf(g).source) {
				return nil, errors.New("the other generator of its matrix uses a changed key")
			}
			name, err := s.render(template, row.params)
			switch {
			case err == nil:
				names[name] = name
			case touch.mentionedIn(template):
				return nil, fmt.Errorf("Applications are named by a changed key, and %w", err) //nolint:staticcheck // Argo CD's kind.
			default:
				names[fmt.Sprint(i, " ", row.position, " ", template)] = template
			}
		}
	}
	return names, nil
}

func partnerOf(matrix Generator) Generator {
	return matrix.Matrix.Generators[slices.IndexFunc(matrix.Matrix.Generators, func(g Generator) bool { return g.Clusters == nil })]
}

// missingFrom returns the sorted names in all that some lacks.
func missingFrom(some, all map[string]string) []string {
	missing := maps.Clone(all)
	maps.DeleteFunc(missing, func(id, _ string) bool { return some[id] != "" })
	return slices.Compact(slices.Sorted(maps.Values(missing)))
}

// spared returns why the workloads of Applications that are no longer generated stay, or "" if they do not.
func spared(set Change[ApplicationSet], unregistered bool) string {
	// The Applications have the finalizers of the set as it was, and are removed by the set as it will be.
	was, destination := set.Before.Spec, set.Before.Spec.Template.Spec.Destination
	finalizers := was.Template.Metadata.Finalizers
	switch policy := cmp.Or(set.After, set.Before).Spec.SyncPolicy.ApplicationsSync; {
	case policy == "create-only" || policy == "create-update":
		return "applicationsSync: " + policy + " keeps the Applications"
	case len(finalizers) == 0 && was.SyncPolicy.PreserveResourcesOnDeletion:
		return "preserveResourcesOnDeletion is set"
	case len(finalizers) > 0 && !slices.ContainsFunc(finalizers, deletesResources):
		return "the template has no resources finalizer"
	case unregistered && strings.Contains(destination.Name+destination.Server, "{{"):
		return "Argo CD can no longer reach the cluster"
	default:
		return ""
	}
}
