package faults

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

const (
	typeLabel = "argocd.argoproj.io/secret-type"
	// anchorLabel is in every inventory, so that a file without its workloads section is known to be cut.
	anchorLabel = "workloads.base"
	// outsiderLabel is one that someone else puts on our Secret.
	outsiderLabel = "outside.test/team"
	// foreignLabel marks the Secrets that the test makes in Argo CD's namespace.
	foreignLabel = "outside.test/foreign"
)

// labelKeys are few, and fit every origin, so that origins overlap.
var labelKeys = []string{"workloads.dns", "workloads.ingress", "workloads.mesh", "workloads.vault"}

const (
	// tokenPrefix is in every token, and in nothing else.
	tokenPrefix = "fixture-"
	// privatePrefix is in every output that comes from a Secret.
	privatePrefix = "private-"
)

// token says whose it is and how old, and opens nothing.
func (c *cluster) token(serial int) string {
	token := fmt.Sprintf("%s%s-%d", tokenPrefix, c.key.Name, serial)
	if life, expires := c.lifetimes[serial]; expires {
		return jwt(fmt.Sprintf(`{"exp":%d}`, life.expires.Unix()), token)
	}
	return token
}

// jwt has some text in place of a signature.
func jwt(claims, text string) string {
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"none"}`)) + "." + encode([]byte(claims)) + "." + text
}

// serialOf returns the serial of one of the cluster's own tokens.
func (c *cluster) serialOf(token string) (int, bool) {
	_, number, own := strings.Cut(token, tokenPrefix+c.key.Name+"-")
	serial, err := strconv.Atoi(number)
	return serial, own && err == nil
}

func objectMeta(key types.NamespacedName) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}
}

func (c *cluster) sourceOf(d declaration) *corev1.Secret {
	user := "token: " + c.token(d.serial)
	switch d.source {
	case withPlugin:
		user = fmt.Sprintf("exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: %q}", c.fleet.files.plugin())
	case withTokenFile:
		user = fmt.Sprintf("tokenFile: %q", c.fleet.files.tokenFile())
	}
	file := fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: it
clusters: [{name: it, cluster: {server: %q, certificate-authority-data: %s}}]
contexts: [{name: it, context: {cluster: it, user: it}}]
users: [{name: it, user: {%s}}]
`, d.server, base64.StdEncoding.EncodeToString(c.fleet.ca), user)
	return &corev1.Secret{ObjectMeta: objectMeta(c.key), Data: map[string][]byte{"kubeconfig": []byte(d.source.doneTo(file, "users:"))}}
}

func (c *cluster) inventoryOf(d declaration) *corev1.ConfigMap {
	var file strings.Builder
	fmt.Fprintf(&file, "cluster:\n  name: %s\nworkloads:\n", c.key.Name)
	for _, key := range slices.Sorted(maps.Keys(d.labels[inInventory])) {
		fmt.Fprintf(&file, "  %s: %s\n", strings.TrimPrefix(key, "workloads."), d.labels[inInventory][key])
	}
	return &corev1.ConfigMap{ObjectMeta: objectMeta(c.key), Data: map[string]string{"cluster.yaml": d.inventory.doneTo(file.String(), "workloads:")}}
}

func (d damage) doneTo(file, lastPart string) string {
	switch d {
	case empty:
		return ""
	case garbled:
		return file + "}{: ["
	case cutShort:
		file, _, _ = strings.Cut(file, lastPart)
	case cutAtKey:
		return cutShort.doneTo(file, lastPart) + lastPart
	}
	return file
}

func (c *cluster) specOf(d declaration) v1alpha1.FleetClusterSpec {
	spec := v1alpha1.FleetClusterSpec{
		SecretRef:        &v1alpha1.SecretReference{Name: c.key.Name},
		ArgoCDNamespace:  c.group.argoCD,
		Protected:        c.protected,
		Labels:           map[string]v1alpha1.LabelValue{},
		Project:          d.scope.project,
		Namespaces:       d.scope.namespaces,
		ClusterResources: d.scope.clusterResources,
		Shard:            d.shard,
		DeletionPolicy:   d.policy,
		Suspend:          d.suspend,
		Waves:            d.waves,
	}
	if d.labels[inInventory] != nil {
		spec.InventoryRef = &v1alpha1.InventoryReference{Name: c.key.Name}
	}
	if d.defaults != "" {
		spec.InventoryRef = &v1alpha1.InventoryReference{Defaults: &[]v1alpha1.InventoryLayer{{Name: d.defaults}}}
	}
	if c.group.serviceAccount {
		spec.Auth = &v1alpha1.Auth{ServiceAccount: &v1alpha1.ServiceAccountAuth{}}
	}
	if c.group.hasLayers {
		spec.InventoryRef = c.layeredInventory()
	}
	for i, entry := range outputEntries {
		if d.outputs[i].asked {
			spec.AnnotationsFrom = append(spec.AnnotationsFrom, entry.of(c))
		}
	}
	if d.drain || d.keepLabels != nil {
		spec.Drain = &v1alpha1.Drain{Active: d.drain, KeepLabels: d.keepLabels}
	}
	for key, value := range d.labels[inSpec] {
		spec.Labels[key] = v1alpha1.LabelValue(value)
	}
	return spec
}

// The Secret is read here without the operator's code, which would share its mistakes.

func isCluster(secret *corev1.Secret) bool {
	return secret != nil && secret.Labels[typeLabel] == "cluster"
}

func isForeign(secret *corev1.Secret) bool {
	return secret != nil && secret.Labels[foreignLabel] != ""
}

func hasLabel(secret *corev1.Secret, key string) bool {
	return secret != nil && secret.Labels[key] != ""
}

// field returns one entry of a Secret's data, or "".
func field(secret *corev1.Secret, key string) string {
	if secret == nil {
		return ""
	}
	return string(secret.Data[key])
}

// holds reports whether Argo CD knows a Secret by the given server or name.
func holds(secret *corev1.Secret, key, value string) bool {
	return isCluster(secret) && field(secret, key) == value
}

func tokenIn(secret *corev1.Secret) string {
	var config struct {
		BearerToken string `json:"bearerToken"`
	}
	if json.Unmarshal([]byte(field(secret, "config")), &config) != nil {
		return ""
	}
	return config.BearerToken
}

func describe(secret *corev1.Secret) string {
	if secret == nil {
		return "none"
	}
	return fmt.Sprintf("%s@%s name=%s %s token=%s labels=%v annotations=%v", secret.Name, secret.ResourceVersion,
		field(secret, "name"), field(secret, "server"), tokenIn(secret), secret.Labels, slices.Sorted(maps.Keys(secret.Annotations)))
}
