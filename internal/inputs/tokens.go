package inputs

import (
	"context"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/inputs/source"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// TokensAndPasswords returns those of a FleetCluster's source. One that does not exist, or may not be used, has none.
func (r Reader) TokensAndPasswords(ctx context.Context, fc *v1alpha1.FleetCluster) ([]string, error) {
	key, hasSource := fc.SourceKey()
	if !hasSource {
		return nil, nil
	}
	data, err := r.source(ctx, key, fc.Namespace)
	if problem.Reason(err) != "" {
		return nil, nil
	}
	return source.TokensAndPasswords(data), err
}
