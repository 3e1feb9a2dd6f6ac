package nearmiss

import (
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
	"fleetcluster.dev/fleetcluster/internal/glob"
)

// Globs remembers which keys nearly match which globs, as most clusters have the same.
type Globs map[globAndKey]bool

type globAndKey struct{ glob, key string }

// Of returns, for each glob of some waves that matches none of a cluster's keys, the first key that it nearly matches.
func (g Globs) Of(waves []v1alpha1.Wave, keys []string) []report.WaveNearMiss {
	var all []string
	for _, wave := range waves {
		all = append(all, wave.Labels...)
	}
	var misses []report.WaveNearMiss
	for i, wave := range waves {
		for _, pattern := range wave.Labels {
			if slices.ContainsFunc(keys, func(key string) bool { return glob.Matches(key, pattern) }) {
				continue
			}
			// A key that some wave spells out is meant as it is.
			near := slices.IndexFunc(keys, func(key string) bool { return g.isNear(pattern, key) && !slices.Contains(all, key) })
			if near >= 0 {
				misses = append(misses, report.WaveNearMiss{Wave: i + 1, Glob: pattern, Label: keys[near]})
			}
		}
	}
	return misses
}

func (g Globs) isNear(pattern, key string) bool {
	near, known := g[globAndKey{pattern, key}]
	if !known {
		near = isNearGlob(pattern, key)
		g[globAndKey{pattern, key}] = near
	}
	return near
}

// isNearGlob looks for the slip before the first wildcard.
func isNearGlob(pattern, key string) bool {
	wildcard := strings.IndexAny(pattern, "*?")
	if wildcard < 0 {
		return isNearKey(key, pattern)
	}
	for end := 1; end <= len(key); end++ {
		if isNearKey(key[:end], pattern[:wildcard]) && glob.Matches(key[end:], pattern[wildcard:]) {
			return true
		}
	}
	return false
}
