package registration

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// What checks have shown is kept in status.connection, so that neither an outage nor a restart erases it.

// recallVerdicts returns status.connection, brought up to date with the last probe.
func (o Observation) recallVerdicts() v1alpha1.ConnectionStatus {
	status := o.FleetCluster.Status
	// A status that 0.1.0 stored has only the condition.
	verdicts := v1alpha1.ConnectionStatus{Verified: meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReachable)}
	if status.Connection != nil {
		verdicts = *status.Connection
	}
	own := o.Own()
	if !clustersecret.IsCluster(own) {
		return verdicts
	}
	verdicts.Verified = verdicts.Verified || o.probeWorks(TargetOf(own))
	if o.Checks != nil && o.Checks.History.Server == clustersecret.Server(own) {
		verdicts.Answered, verdicts.SilentSince = o.Checks.History.Answered, nil
		if since := o.Checks.History.SilentSince; !since.IsZero() {
			// It is rounded up, so that a restart shortens no silence.
			verdicts.SilentSince = new(metav1.NewTime(since.Add(time.Second - 1).Truncate(time.Second)))
		}
	}
	return verdicts
}

// HistoryOf returns what status remembers of a server's replies.
func HistoryOf(server string, status v1alpha1.ConnectionStatus) check.History {
	history := check.History{Server: server, Answered: status.Answered || status.Verified}
	if status.SilentSince != nil {
		history.SilentSince = status.SilentSince.Time
	}
	return history
}

func (o Observation) probeWorks(target connection.Target) bool {
	if o.Checks == nil {
		return false
	}
	result, _ := o.Checks.Probe.For(check.Probe(target))
	return result.Works()
}

// rememberVerdicts notes a rotation check. A rejection stands until the cluster says otherwise, or another credential is offered.
func (d *decider) rememberVerdicts(request check.Rotation, result check.RotationResult) {
	switch offered := digest(request); {
	case result.New.Rejected():
		d.Connection.RejectedCredential = offered
	case result.New.Works() || d.Connection.RejectedCredential != offered:
		d.Connection.RejectedCredential = ""
	}
	if result.Present.Works() {
		d.Connection.Verified = true
	}
}

// settleVerdicts notes the connection that the Secret gets.
func (d *decider) settleVerdicts(target connection.Target) {
	switch {
	case d.Current == nil || !sameConnection(TargetOf(d.Current).Connection, target.Connection):
		// The probe of a Secret that is recreated goes on, and a result that stays the same brings no second look.
		last := d.Connection
		d.Connection = v1alpha1.ConnectionStatus{Verified: d.newWorks || d.probeWorks(target)}
		if d.leaving().Server == target.Connection.Server {
			d.Connection.Answered, d.Connection.SilentSince = last.Answered || last.Verified, last.SilentSince
		}
	case d.Requests.Rotation == nil:
		d.Connection.RejectedCredential, d.Connection.OtherCluster = "", ""
	}
	d.Connection.Overrides = overridesOf(d.FleetCluster.Spec.Connection)
}

// digest tells one offered credential from the next. It is keyed with the present one and cut short,
// so that a reader of status cannot test guesses at a password against it.
func digest(request check.Rotation) string {
	key, _ := json.Marshal(request.Present.Connection) // Both are plain data.
	offered, _ := json.Marshal(request.New.Connection.Credential)
	mac := hmac.New(sha256.New, key)
	mac.Write(offered)
	return hex.EncodeToString(mac.Sum(nil)[:3])
}

// connectionFields are those of spec.connection. caData and insecureSkipTLSVerify each displace the source's other.
var connectionFields = []struct {
	name    string
	set     func(*v1alpha1.Connection) bool
	differs func(a, b connection.Connection) bool
}{
	{
		"server", func(c *v1alpha1.Connection) bool { return c.Server != "" },
		func(a, b connection.Connection) bool { return a.Server != b.Server },
	},
	{
		"caData", func(c *v1alpha1.Connection) bool {
			return len(c.CAData) > 0 || ptr.Deref(c.InsecureSkipTLSVerify, false)
		},
		func(a, b connection.Connection) bool { return !bytes.Equal(a.CAData, b.CAData) },
	},
	{
		"insecureSkipTLSVerify", func(c *v1alpha1.Connection) bool { return len(c.CAData) > 0 || c.InsecureSkipTLSVerify != nil },
		func(a, b connection.Connection) bool { return a.Insecure != b.Insecure },
	},
	{
		"tlsServerName", func(c *v1alpha1.Connection) bool { return c.TLSServerName != "" },
		func(a, b connection.Connection) bool { return a.TLSServerName != b.TLSServerName },
	},
	{
		"proxyURL", func(c *v1alpha1.Connection) bool { return c.ProxyURL != "" || c.NoProxy },
		func(a, b connection.Connection) bool { return a.ProxyURL != b.ProxyURL },
	},
	{
		"disableCompression", func(c *v1alpha1.Connection) bool { return c.DisableCompression != nil },
		func(a, b connection.Connection) bool { return a.DisableCompression != b.DisableCompression },
	},
}

func overridesOf(declared *v1alpha1.Connection) (names []string) {
	for _, field := range connectionFields {
		if declared != nil && field.set(declared) {
			names = append(names, field.name)
		}
	}
	return names
}

// editedByHand reports whether spec.connection alone accounts for the new way to the cluster: each field that differs is set
// there now, or was when the present connection was written. An edit does not carry in a credential that was rejected.
func (d *decider) editedByHand(request check.Rotation) (edited bool) {
	present, offered := request.Present.Connection, request.New.Connection
	overrides := slices.Concat(overridesOf(d.FleetCluster.Spec.Connection), d.Connection.Overrides)
	for _, field := range connectionFields {
		if field.differs(present, offered) {
			if edited = true; !slices.Contains(overrides, field.name) {
				return false
			}
		}
	}
	return edited && d.Connection.RejectedCredential == ""
}
