package registration

import (
	"errors"
	"maps"
	"slices"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/inputs/outputs"
	"fleetcluster.dev/fleetcluster/internal/inputs/source"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// withOutputs adds what annotationsFrom gives to the other origins. A fault in it holds back no label, and no other annotation.
func (c *cluster) withOutputs(origins, last clustersecret.Origins) (clustersecret.Origins, error) {
	if len(c.Inputs.Outputs) == 0 && len(origins.Spec.Annotations) == 0 {
		return origins, nil
	}
	own := c.tokensAndPasswords()
	spec, specErr := withoutCredentials(origins.Spec, last.Spec, own)
	origins.Spec = spec

	result := outputs.Resolve(c.Inputs.Outputs, outputs.Cluster{
		Last: last.Outputs, Entries: entriesIn(c.FleetCluster.Status.Outputs), SpecAnnotations: spec.Annotations, TokensAndPasswords: own,
	})
	origins.Outputs = result.Metadata

	if result.Err != nil {
		// A key that another origin has dropped may be on its way here.
		origins = origins.Over(clustersecret.Origins{
			Inventory: annotationsWhere(last.Inventory, result.Awaits),
			Spec:      annotationsWhere(last.Spec, result.Awaits),
		})
	}
	// The record would repeat an overridden value, which can be a Secret's.
	for key := range origins.Outputs.Annotations {
		if value, overridden := origins.Spec.Annotations[key]; overridden {
			origins.Outputs.Annotations[key] = value
		}
	}
	return origins, errors.Join(specErr, result.Err)
}

// tokensAndPasswords returns those that Argo CD holds, and all that the source has.
func (c *cluster) tokensAndPasswords() []string {
	credentials := []connection.Credential{c.Inputs.Connection.Credential}
	if c.Current != nil {
		credentials = append(credentials, connectionOf(c.Current).Credential)
	}
	own := slices.Clone(c.Inputs.TokensAndPasswords)
	for _, credential := range credentials {
		own = append(own, credential.Token, credential.Password)
	}
	// The source can have been rotated between its two reads.
	sourceKey, _ := c.FleetCluster.SourceKey()
	for _, object := range c.Inputs.Outputs {
		ref := object.Entry.SecretRef
		if ref != nil && ref.Name == sourceKey.Name && c.FleetCluster.Namespace == sourceKey.Namespace {
			own = append(own, source.TokensAndPasswords(object.Data)...)
		}
	}
	return slices.DeleteFunc(own, func(text string) bool { return text == "" })
}

// withoutCredentials keeps the cluster's own credential out of spec.annotations, where a set's annotationsFrom can put it.
func withoutCredentials(spec, last clustersecret.Metadata, own []string) (clustersecret.Metadata, error) {
	var refused []string
	for key, value := range spec.Annotations {
		if outputs.Repeats(value, own) {
			refused = append(refused, key)
		}
	}
	if len(refused) == 0 {
		return spec, nil
	}
	spec.Annotations = maps.Clone(spec.Annotations)
	for _, key := range refused {
		delete(spec.Annotations, key)
		if value, had := last.Annotations[key]; had && !outputs.Repeats(value, own) {
			spec.Annotations[key] = value
		}
	}
	return spec, problem.New(v1alpha1.ReasonValueInvalid,
		"spec.annotations has the cluster's own credential in %s, and annotations are visible in Argo CD; remove it, and rotate it",
		problem.Names(refused))
}

func annotationsWhere(origin clustersecret.Metadata, keep func(key string) bool) clustersecret.Metadata {
	kept := maps.Clone(origin.Annotations)
	maps.DeleteFunc(kept, func(key, _ string) bool { return !keep(key) })
	return clustersecret.Metadata{Annotations: kept}
}

// mayHideKeys reports whether a fault of the first step can make a removal seem reverted. A faulty value hides no label.
func mayHideKeys(err error, outstanding *v1alpha1.Removal) bool {
	return slices.ContainsFunc(problem.Split(err), func(fault error) bool {
		isValue := problem.Reason(fault) == v1alpha1.ReasonValueMissing || problem.Reason(fault) == v1alpha1.ReasonValueInvalid
		return !isValue || hasKind(outstanding, v1alpha1.RemovalKindAnnotation)
	})
}
