package registration

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// What checks have shown is kept in status.connection, so that neither an outage nor a restart erases it.

// knownConnection returns status.connection, brought up to date with the last probe.
func (c *cluster) knownConnection() v1alpha1.ConnectionStatus {
	status := c.FleetCluster.Status
	// A status that 0.1.0 stored has only the condition.
	known := v1alpha1.ConnectionStatus{Verified: meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReachable)}
	if status.Connection != nil {
		known = *status.Connection
	}
	if !clustersecret.IsCluster(c.own) {
		return known
	}
	known.Verified = known.Verified || c.probeWorks(TargetOf(c.own))
	return c.withHistory(known, clustersecret.Server(c.own))
}

// withHistory adds what the probes have heard from a server.
func (c *cluster) withHistory(known v1alpha1.ConnectionStatus, server string) v1alpha1.ConnectionStatus {
	history := c.Checks.History
	if history.Server == "" || history.Server != server {
		return known
	}
	known.Answered = history.Answered
	known.SilentSince = nil
	if !history.SilentSince.IsZero() {
		// It is rounded up, so that a restart shortens no silence.
		known.SilentSince = new(metav1.NewTime(history.SilentSince.Add(time.Second - 1).Truncate(time.Second)))
	}
	return known
}

// historyOf returns what status remembers of a server's replies.
func historyOf(server string, status v1alpha1.ConnectionStatus) check.History {
	history := check.History{Server: server, Answered: status.Answered || status.Verified}
	if status.SilentSince != nil {
		history.SilentSince = status.SilentSince.Time
	}
	return history
}

func (c *cluster) probeWorks(target connection.Target) bool {
	result, _ := c.Checks.Probe.For(check.Probe(target))
	return result.Works()
}

// statusAfterCheck notes a rotation's check. A rejection stands until the cluster says otherwise, or another credential is offered.
func (c *cluster) statusAfterCheck(request check.Rotation, result check.RotationResult) v1alpha1.ConnectionStatus {
	status := c.known
	status.Verified = status.Verified || result.Present.Works()
	switch offered := credentialDigest(request); {
	case result.New.Rejected():
		status.RejectedCredential = offered
	case result.New.Works() || status.RejectedCredential != offered:
		status.RejectedCredential = ""
	}

	// If what is being probed is still the source's credential, someone else has put the present one in the Secret.
	probesSource := c.Checks.Probe.Subject == check.Probe(request.New).Subject()
	if probesSource && sameEndpoint(request.Present.Connection, request.New.Connection) && status.EditedAt == nil {
		status.EditedAt = new(metav1.NewTime(c.Now.Truncate(time.Second)))
	}
	return status
}

// statusOnceWritten notes the connection that the Secret gets.
func (c *cluster) statusOnceWritten(r rotation, target connection.Target) v1alpha1.ConnectionStatus {
	status := r.status
	switch {
	case c.suspended():
		return status
	case c.Current == nil || !clustersecret.SameConnection(connectionOf(c.Current), target.Connection):
		// The probe of a Secret that is recreated goes on, and a result that stays the same brings no second look.
		status = v1alpha1.ConnectionStatus{Verified: r.result.New.Works() || c.probeWorks(target)}
		if c.leaving().Server == target.Connection.Server {
			status.Answered = r.status.Answered || r.status.Verified
			status.SilentSince = r.status.SilentSince
		}
		if c.phase == PhaseNew {
			status = c.withHistory(status, target.Connection.Server)
		}
	case r.request == nil:
		status.RejectedCredential = ""
		status.OtherCluster = ""
	}
	status.Overrides = overridesOf(c.FleetCluster.Spec.Connection)
	return status
}

// statusWhileKept is for a connection that was chosen, and that the guard holds.
func (c *cluster) statusWhileKept(other *otherCluster) v1alpha1.ConnectionStatus {
	status := c.known
	if other != nil {
		status.OtherCluster = other.remembered
	}
	return status
}

// credentialDigest tells one offered credential from the next. It is keyed with the present one and cut short,
// so that a reader of status cannot test guesses at a password against it.
func credentialDigest(request check.Rotation) string {
	key, _ := json.Marshal(request.Present.Connection) // Both are plain data.
	offered, _ := json.Marshal(request.New.Connection.Credential)
	mac := hmac.New(sha256.New, key)
	mac.Write(offered)
	return hex.EncodeToString(mac.Sum(nil)[:3])
}
