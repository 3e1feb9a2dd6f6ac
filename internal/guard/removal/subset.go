package removal

import "slices"

// largestSubset returns base, which is acceptable, with as many of the candidates as leave it so.
func largestSubset[T comparable](base, candidates []T, isAcceptable func([]T) bool) []T {
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(candidate T) bool { return slices.Contains(base, candidate) })
	all := slices.Concat(base, candidates)
	if len(candidates) == 0 || isAcceptable(all) {
		return all
	}
	// One may be acceptable only along with another, so those that are left get a second try.
	subset := base
	for _, candidate := range slices.Concat(candidates, candidates) {
		more := append(slices.Clip(subset), candidate)
		if !slices.Contains(subset, candidate) && len(more) < len(all) && isAcceptable(more) {
			subset = more
		}
	}
	return subset
}
