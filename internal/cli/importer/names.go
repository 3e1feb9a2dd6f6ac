package importer

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// secretIndex indexes the cluster Secrets of one Argo CD, to find duplicate servers and names.
type secretIndex struct {
	// Each holds the names of Secrets.
	byServer, byName, byObjectName map[string][]string
}

// newSecretIndex indexes cluster Secrets.
func newSecretIndex(secrets []corev1.Secret) secretIndex {
	r := secretIndex{byServer: map[string][]string{}, byName: map[string][]string{}, byObjectName: map[string][]string{}}
	for i := range secrets {
		secret := &secrets[i]
		server := clustersecret.Server(secret)
		name := clustersecret.Name(secret)
		r.byServer[server] = append(r.byServer[server], secret.Name)
		r.byName[name] = append(r.byName[name], secret.Name)
		r.byObjectName[objectName(name)] = append(r.byObjectName[objectName(name)], secret.Name)
	}
	return r
}

// checkUnique refuses a Secret that shares its server or its name, which the operator would report as a conflict.
func (r secretIndex) checkUnique(secret *corev1.Secret) error {
	if twins := r.byServer[clustersecret.Server(secret)]; len(twins) > 1 {
		return fmt.Errorf("the Secrets %s have the same server, and Argo CD may use any of them; keep one",
			strings.Join(twins, ", "))
	}
	if twins := r.byName[clustersecret.Name(secret)]; len(twins) > 1 && clustersecret.Name(secret) != "" {
		return fmt.Errorf("the Secrets %s have the same name; keep one, or rename the others", strings.Join(twins, ", "))
	}
	return nil
}

// nameFor returns the name of a Secret's FleetCluster: the cluster's own, as far as an object can have it.
func (r secretIndex) nameFor(secret *corev1.Secret) string {
	name := objectName(clustersecret.Name(secret))
	if name != clustersecret.Name(secret) && len(r.byObjectName[name]) > 1 {
		sum := sha256.Sum256([]byte(clustersecret.Name(secret)))
		name += "-" + hex.EncodeToString(sum[:3])
	}
	return name
}

var notInName = regexp.MustCompile(`[^a-z0-9-]+`)

// objectName turns any name into an object's: 'argocd cluster add' uses the context's, which is often an ARN or has an @.
func objectName(clusterName string) string {
	const room = 200 // Leaves space for suffixes.
	name := notInName.ReplaceAllString(strings.ToLower(clusterName), "-")
	return cmp.Or(strings.Trim(name[:min(len(name), room)], "-"), "cluster")
}
