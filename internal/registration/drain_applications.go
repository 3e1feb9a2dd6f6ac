package registration

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

// drainedApplications are the live Applications that a drain bears on. The doubtful and the staying come with why they are there.
type drainedApplications struct {
	going, doubtful, staying []string
}

// sortApplications tells which Applications a drain removes, which it may, and which others are on the cluster.
func (c *cluster) sortApplications(effects []impact.SetEffect, secret *corev1.Secret) drainedApplications {
	predicted := predictionOf(effects, secret.Namespace)
	maps.DeleteFunc(predicted.unsureSets, func(set *generate.Set, _ sets.Empty) bool { return c.hasAnswered(set, secret) })
	sorted := drainedApplications{going: predicted.going}
	for _, app := range c.targeting(destinationOf(secret)) {
		spared := predicted.spared[app.Name]
		unsure := app.Unknown || predicted.unsureSets.HasAny(app.Sets...)
		// Its label may have left the spec too, and is then in no prediction.
		unselected := spared == "" && len(app.Sets) > 0 && !app.GeneratedFor(secret.Labels)
		goesWithParent := app.Child && predicted.shrinkingSets.HasAny(app.Sets...)
		described := fmt.Sprintf("%s (%s)", app.Name, cmp.Or(spared, whyItStays(app, unsure, unselected)))
		switch {
		case slices.Contains(sorted.going, app.Name):
		case app.Deleting, goesWithParent:
			sorted.going = append(sorted.going, app.Name)
		case (unsure || unselected) && app.MayGoWithCluster(c.Judgements.ArgoCD):
			sorted.doubtful = append(sorted.doubtful, described)
		default:
			sorted.staying = append(sorted.staying, described)
		}
	}
	if unseen := c.Judgements.Unseen(); unseen != nil {
		sorted.doubtful = append(sorted.doubtful, describeUnseen(unseen))
	}
	return sorted
}

// drainPrediction is what the ApplicationSets say of a drain.
type drainPrediction struct {
	// going are the live Applications that are deleted. spared says why a set keeps one that it no longer generates.
	going  []string
	spared map[string]string
	// shrinkingSets delete an Application. Of unsureSets, that is not known.
	shrinkingSets, unsureSets sets.Set[*generate.Set]
}

func predictionOf(effects []impact.SetEffect, argoCD string) drainPrediction {
	p := drainPrediction{spared: map[string]string{}, shrinkingSets: sets.New[*generate.Set](), unsureSets: sets.New[*generate.Set]()}
	for _, effect := range effects {
		if len(effect.Unknown) > 0 {
			p.unsureSets.Insert(effect.Set.Set)
		}
		for _, change := range effect.Applications {
			name := change.Name
			if effect.Set.Namespace != argoCD {
				name = effect.Set.Namespace + "/" + name
			}
			switch {
			case change.Action != impact.Deleted:
			case change.Goes && effect.Set.Owns(change.Name):
				p.going = append(p.going, name)
				p.shrinkingSets.Insert(effect.Set.Set)
			default:
				p.spared[name] = change.Spared
			}
		}
	}
	return p
}

func whyItStays(app applications.Targeting, unsure, unselected bool) string {
	switch {
	case unsure:
		return "its ApplicationSet cannot be evaluated, and has not removed it"
	case unselected:
		return "its ApplicationSet does not select the cluster, but has not removed it"
	case len(app.Sets) > 0:
		return "its ApplicationSet still selects the cluster"
	default:
		return "it is not generated from the cluster's labels"
	}
}
