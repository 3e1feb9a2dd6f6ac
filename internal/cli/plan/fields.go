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
	before, after := argo.before[secret], argo.after[secret]
	argo.reported[secret], c.Name = c, clustersecret.Name(cmp.Or(after, before))
	switch {
	case before == after:
	case after == nil:
		c.Action = ActionUnregister
	case before == nil:
		c.Action, c.Fields = ActionRegister, changedFields(nil, after)
	default:
		if c.Fields = changedFields(before, after); len(c.Fields) > 0 {
			c.Action = ActionUpdate
		}
	}
}

func changedFields(before, after *corev1.Secret) (changes []FieldChange) {
	was, is := fieldsOf(before), fieldsOf(after)
	if before != nil && clustersecret.Rotates(before, after) {
		was["credential"], is["credential"] = "(old)", "(new)"
	}
	if before != nil && was["server"] == is["server"] && clustersecret.Server(before) != clustersecret.Server(after) {
		is["server"] = "(another)"
	}
	for _, field := range distinct(slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(is))) {
		if change := (FieldChange{Field: field, Before: lookUp(was, field), After: lookUp(is, field)}); !ptr.Equal(change.Before, change.After) {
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
		"name": clustersecret.Name(secret), "server": clustersecret.Printable(connection.Server), "authType": string(clustersecret.AuthType(connection)),
		"tlsServerName": connection.TLSServerName, "proxyURL": clustersecret.Printable(connection.ProxyURL),
		"insecureSkipTLSVerify": ifTrue(connection.Insecure), "disableCompression": ifTrue(connection.DisableCompression),
		"project": scope.Project, "namespaces": strings.Join(scope.Namespaces, ","), "clusterResources": ifTrue(scope.ClusterResources),
	}
	if strings.HasSuffix(connection.Server, unknownServerSuffix) {
		if fields["server"] = "(from the source)"; connection.Credential.IsStatic() || connection.Credential.IsZero() {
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
			// The last of these can hold the Secret's whole data.
			if !strings.HasPrefix(key, v1alpha1.Prefix) && key != clustersecret.SecretTypeLabel && key != corev1.LastAppliedConfigAnnotation {
				fields[kind+" "+key] = value
			}
		}
	}
	return fields
}

func ifTrue(set bool) string {
	if set {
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
