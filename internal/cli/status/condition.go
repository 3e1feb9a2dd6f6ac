package status

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Condition is one of a FleetCluster's.
type Condition struct {
	Status  metav1.ConditionStatus `json:"status"`
	Reason  string                 `json:"reason"`
	Message string                 `json:"message"`
	Since   metav1.Time            `json:"since,omitzero"`
}

// conditionOf is nil for nil.
func conditionOf(condition *metav1.Condition) *Condition {
	if condition == nil {
		return nil
	}
	return &Condition{Status: condition.Status, Reason: condition.Reason, Message: condition.Message, Since: condition.LastTransitionTime}
}

// line is empty for nil. A condition that is False is a problem, whose own line has the message.
func (c *Condition) line(now time.Time) string {
	switch {
	case c == nil:
		return ""
	case c.Status == metav1.ConditionFalse:
		return string(c.Status) + since(c.Since, now)
	default:
		return string(c.Status) + since(c.Since, now) + ": " + c.Message
	}
}
