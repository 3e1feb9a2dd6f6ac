package generate

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

// ArgoCD is what decides the outcome on the side of Argo CD. The zero value is its defaults, in any version.
type ArgoCD struct {
	// Version is nil if it is not known.
	Version *version.Version
	// Policy is the ApplicationSet controller's. FixedPolicy is whether that outranks a set's own applicationsSync.
	Policy      string
	FixedPolicy bool
	// PolicyUnseen is whether only flags give the policy, which is then taken for one that deletes.
	PolicyUnseen bool
	// NewGlobbing is whether * in the path of a Git files generator stops at a slash.
	NewGlobbing bool
	// HiddenDirectories is whether a Git directories generator sees those that start with a dot.
	HiddenDirectories bool
}

// ArgoCDFrom reads the data of the ConfigMap argocd-cmd-params-cm.
func ArgoCDFrom(data map[string]string) ArgoCD {
	is := func(key, value string) bool { return strings.EqualFold(strings.TrimSpace(data[key]), value) }
	const override = "applicationsetcontroller.enable.policy.override"
	policy := strings.TrimSpace(data["applicationsetcontroller.policy"])
	return ArgoCD{
		Policy:            policy,
		FixedPolicy:       is(override, "false") || policy != "" && !is(override, "true"),
		NewGlobbing:       is("applicationsetcontroller.enable.new.git.file.globbing", "true"),
		HiddenDirectories: is("reposerver.include.hidden.directories", "true"),
	}
}

// PolicyFor returns the policy in force for a set.
func (a ArgoCD) PolicyFor(set *Set) string {
	if a.PolicyUnseen {
		return "sync"
	}
	if own := set.spec.SyncPolicy.ApplicationsSync; own != "" && !a.FixedPolicy {
		return own
	}
	return a.Policy
}

// The versions of Argo CD that changed what a set generates.
var (
	// sinceNestedSelectors, the post-selectors of a nested matrix or merge apply without applyNestedSelectors.
	sinceNestedSelectors = version.MajorMinor(3, 0)
	// sinceFileExcludes, a Git files generator heeds exclude, and yields nothing for a file that holds an empty list.
	sinceFileExcludes = version.MajorMinor(3, 1)
	// sinceNestedValues, under goTemplate, a post-selector sees labels, annotations and values; and a matrix leaves
	// to its second generator the values that its first cannot fill in.
	sinceNestedValues = version.MajorMinor(3, 4)
)

// Releases are versions of Argo CD that generate alike.
type Releases struct {
	First *version.Version
	Name  string
}

// AllReleases has one entry for each way in which Argo CD has behaved, the latest first.
var AllReleases = []Releases{
	{sinceNestedValues, "3.4 and later"},
	{sinceFileExcludes, "3.1 to 3.3"},
	{sinceNestedSelectors, "3.0"},
	{version.MajorMinor(2, 14), "2.14"},
}

// Deletes reports whether the controller deletes an Application that the set no longer generates.
// Those of a deleted set are garbage collected, whatever its policy.
func (a ArgoCD) Deletes(set *Set) bool {
	return set == nil || !slices.Contains([]string{"create-only", "create-update"}, a.PolicyFor(set))
}

// Updates reports whether the controller updates an Application that the set generates differently.
func (a ArgoCD) Updates(set *Set) bool {
	return !slices.Contains([]string{"create-only", "create-delete"}, a.PolicyFor(set))
}

// MayDeleteWithCluster reports whether a set may delete one of its Applications because a cluster leaves.
func (a ArgoCD) MayDeleteWithCluster(set *Set, application string) bool {
	if !a.Deletes(set) {
		return false
	}
	// What is generated with no cluster at all, as from a list beside the cluster generator, does not depend on one.
	generated, err := Applications(set, State{}, a)
	return err != nil || !slices.ContainsFunc(generated, func(each *Application) bool {
		return each.Name == application && !each.IsOpaque()
	})
}

// MayPruneWithCluster reports whether a set may delete one of its Applications, or have it prune a child, because a
// cluster leaves.
func (a ArgoCD) MayPruneWithCluster(set *Set) bool {
	// An Application that is generated for the cluster alone is left as it is by a policy that does not delete.
	gathers := set.CouplesClusters() || set.has((*generator).isMerge)
	return a.Deletes(set) || a.Updates(set) && gathers
}
