package registration

import (
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// BesidesApprovals returns what the message of a FleetCluster's Ready says besides the removal, the waits and the update that
// need approval. It leaves in any that it does not recognise, such as one that another version has worded.
func BesidesApprovals(fc *v1alpha1.FleetCluster, message string) string {
	if fc.Status.Removal.IsHeld() {
		message = withoutPart(message, heldOpening, wayOutOfRemoval(fc))
	}
	for _, wait := range fc.Status.Waits {
		if wait.Stalled {
			message = withoutPart(message, wait.Message, approveCommand(fc))
		}
	}
	if slices.ContainsFunc(fc.Status.Updates, func(update v1alpha1.Update) bool { return update.HeldBy() != nil }) {
		message = withoutPart(message, updateOpening, approveCommand(fc))
	}
	return message
}

func withoutPart(message, start, end string) string {
	before, part, hasStart := strings.Cut(message, start)
	_, after, hasEnd := strings.Cut(part, end)
	if !hasStart || !hasEnd {
		return message
	}
	return strings.TrimSuffix(before+strings.TrimPrefix(after, "; "), "; ")
}
