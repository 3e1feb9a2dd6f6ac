package plan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// describe makes a cluster the report's entry for a Secret, and fills in how that changes.
func (c *Cluster) describe(argo *argoCD, secret string) {
	argo.reported[secret] = c
	before := argo.before[secret]
	after := argo.after[secret]
	c.Name = clustersecret.Name(cmp.Or(after, before))
	switch {
	case before == after:
	case after == nil:
		c.Action = ActionUnregister
	case before == nil:
		c.Action = ActionRegister
		c.Fields = changedFields(nil, after)
	default:
		c.Fields = changedFields(before, after)
		if len(c.Fields) > 0 {
			c.Action = ActionUpdate
		}
	}
}

func changedFields(before, after *corev1.Secret) (changes []FieldChange) {
	was := fieldsOf(before)
	is := fieldsOf(after)
	if before != nil && clustersecret.Rotates(before, after) {
		was["credential"] = "(old)"
		is["credential"] = "(new)"
	}
	if before != nil && was["server"] == is["server"] && clustersecret.Server(before) != clustersecret.Server(after) {
		is["server"] = "(another)"
	}
	for _, field := range distinct(slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(is))) {
		change := FieldChange{Field: field, Before: lookUp(was, field), After: lookUp(is, field)}
		if !ptr.Equal(change.Before, change.After) {
			changes = append(changes, change)
		}
	}
	return changes
}

// fieldsOf returns all of a Secret that may be shown.
func fieldsOf(secret *corev1.Secret) map[string]string {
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
	}
	if strings.HasSuffix(connection.Server, unknownServerSuffix) {
		fields["server"] = "(from the source)"
		if connection.Credential.IsStatic() || connection.Credential.IsZero() {
			delete(fields, "authType")
		}
	}
	if len(connection.CAData) > 0 {
		fields["caData"] = fmt.Sprintf("sha256:%.6x", sha256.Sum256(connection.CAData))
	}
	if shard := clustersecret.Shard(secret); shard != nil {
		fields["shard"] = strconv.Itoa(int(*shard))
	}
	maps.DeleteFunc(fields, func(_, value string) bool { return value == "" })
	maps.Copy(fields, metadataOf(secret))
	return fields
}

// metadataOf returns the labels and annotations that may be shown.
func metadataOf(secret *corev1.Secret) map[string]string {
	fields := map[string]string{}
	for kind, values := range map[string]map[string]string{"label": secret.Labels, "annotation": secret.Annotations} {
		for key, value := range values {
			isOurs := strings.HasPrefix(key, v1alpha1.Prefix) || key == clustersecret.SecretTypeLabel
			// kubectl's annotation can hold the Secret's whole data.
			if !isOurs && key != corev1.LastAppliedConfigAnnotation {
				fields[kind+" "+key] = value
			}
		}
	}
	return fields
}

func ifTrue(on bool) string {
	if on {
		return "true"
	}
	return ""
}

func lookUp(fields map[string]string, field string) *string {
	if value, ok := fields[field]; ok {
		return &value
	}
	return nil
}
