package plan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
	"fleetcluster.dev/fleetcluster/internal/redact"
)

// describeSecret makes a cluster the report's entry for a Secret, and fills in how that changes.
func describeSecret(c *report.Cluster, argo *argoCD, secret string) {
	argo.reported[secret] = c
	before := argo.before[secret]
	after := argo.after[secret]
	c.Name = clustersecret.Name(cmp.Or(after, before))
	switch {
	case before == after:
	case after == nil:
		c.Action = report.ActionUnregister
	case before == nil:
		c.Action = report.ActionRegister
		c.Fields = changedFields(nil, after, argo.fromSecrets[secret])
	default:
		c.Fields = changedFields(before, after, argo.fromSecrets[secret])
		if len(c.Fields) > 0 {
			c.Action = report.ActionUpdate
		}
	}
}

// changedFields returns the changes that may be shown, by field. before is nil for a new Secret.
func changedFields(before, after *corev1.Secret, fromSecrets sets.Set[string]) []report.FieldChange {
	changes := slices.Concat(changedData(before, after), showUnseen(changedMetadata(before, after, fromSecrets)))
	slices.SortFunc(changes, func(a, b report.FieldChange) int { return cmp.Compare(a.Field, b.Field) })
	return changes
}

// changedData spells out the data as Argo CD reads it. A Diff has the config as one change, with no values.
func changedData(before, after *corev1.Secret) (changes []report.FieldChange) {
	was := shownData(before)
	is := shownData(after)
	if before != nil && clustersecret.Rotates(before, after) {
		was["credential"] = "(old)"
		is["credential"] = "(new)"
	}
	if before != nil && was["server"] == is["server"] && clustersecret.Server(before) != clustersecret.Server(after) {
		is["server"] = "(another)"
	}
	for field, value := range is {
		if was[field] != value {
			changes = append(changes, report.FieldChange{Field: field, Before: unlessEmpty(was[field]), After: unlessEmpty(value)})
		}
	}
	return changes
}

// shownData has the same keys for any Secret. A field that is not set is empty.
func shownData(secret *corev1.Secret) map[string]string {
	if secret == nil {
		return nil
	}
	connection, _ := clustersecret.ConnectionOf(secret)
	scope := clustersecret.ScopeOf(secret)
	fields := map[string]string{
		"name":                  clustersecret.Name(secret),
		"server":                clustersecret.Printable(connection.Server),
		"authType":              string(clustersecret.AuthType(connection)),
		"tlsServerName":         connection.TLSServerName,
		"proxyURL":              clustersecret.Printable(connection.ProxyURL),
		"insecureSkipTLSVerify": ifTrue(connection.Insecure),
		"disableCompression":    ifTrue(connection.DisableCompression),
		"project":               scope.Project,
		"namespaces":            strings.Join(scope.Namespaces, ","),
		"clusterResources":      ifTrue(scope.ClusterResources),
		"caData":                "",
		"shard":                 "",
	}
	if strings.HasSuffix(connection.Server, unknownServerSuffix) {
		fields["server"] = "(from the source)"
		if connection.Credential.IsStatic() || connection.Credential.IsZero() {
			fields["authType"] = ""
		}
	}
	if len(connection.CAData) > 0 {
		fields["caData"] = fmt.Sprintf("sha256:%.6x", sha256.Sum256(connection.CAData))
	}
	if shard := clustersecret.Shard(secret); shard != nil {
		fields["shard"] = strconv.Itoa(int(*shard))
	}
	return fields
}

func changedMetadata(before, after *corev1.Secret, fromSecrets sets.Set[string]) (changes []report.FieldChange) {
	diff := clustersecret.Changes(cmp.Or(before, &corev1.Secret{}), after)
	var own redact.Known // hideCredentials looks for those of other clusters.
	hidden := map[clustersecret.Field]sets.Set[string]{}
	if diff.Has(clustersecret.FieldLabels) {
		hidden[clustersecret.FieldLabels] = own.HiddenLabels(before, after)
	}
	if diff.Has(clustersecret.FieldAnnotations) {
		hidden[clustersecret.FieldAnnotations] = own.HiddenAnnotations(before, after).Union(fromSecrets)
	}
	for _, change := range diff.Of(clustersecret.FieldLabels, clustersecret.FieldAnnotations) {
		// kubectl's annotation can hold the Secret's whole data.
		if change.IsOurs() || change.Key == clustersecret.SecretTypeLabel || change.Key == corev1.LastAppliedConfigAnnotation {
			continue
		}
		shown := report.FieldChange{Field: "label " + change.Key}
		if change.Field == clustersecret.FieldAnnotations {
			shown.Field = "annotation " + change.Key
		}
		if hidden[change.Field].Has(change.Key) {
			change.Before = standIn(change.Before, "(old)")
			change.After = standIn(change.After, "(new)")
		}
		if !change.Added {
			shown.Before = &change.Before
		}
		if !change.Dropped {
			shown.After = &change.After
		}
		changes = append(changes, shown)
	}
	return changes
}

// standIn leaves an empty or an unseen value as it is, as that has nothing to hide.
func standIn(value, shown string) string {
	if value == "" || isUnseen(value) {
		return value
	}
	return shown
}

func ifTrue(on bool) string {
	if on {
		return "true"
	}
	return ""
}

func unlessEmpty(value string) *string {
	if value == "" {
		return nil
	}
	return &value
}
