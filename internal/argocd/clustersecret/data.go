package clustersecret

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/connection"
)

// Each setter leaves the bytes alone where they already mean the same. Argo CD re-serialises what we write,
// re-lists a cluster when its namespaces change order, and templates on the server's exact spelling.

// SetName sets the cluster's name.
func SetName(secret *corev1.Secret, name string) {
	set(secret, keyName, name)
}

// SetConnection sets the server and the config.
func SetConnection(secret *corev1.Secret, conn connection.Connection) {
	isNew := Server(secret) == ""
	if Server(secret) != conn.Server {
		set(secret, keyServer, conn.Server)
	}
	want := ConfigFor(conn)
	have, ok := ConfigOf(secret)
	switch {
	case ok && have.Equal(want) && !isNew:
	case connection.IsEKSARN(conn.Server):
		set(secret, keyConfig, "") // Amazon's managed Argo CD is documented without one.
	default:
		set(secret, keyConfig, string(mustMarshal(want)))
	}
}

// SameConnection reports whether two connections mean the same in a Secret.
func SameConnection(a, b connection.Connection) bool {
	return a.Server == b.Server && ConfigFor(a).Equal(ConfigFor(b))
}

// CopyConnection gives a Secret another's connection and scope, but for the project.
func CopyConnection(secret, from *corev1.Secret) {
	have, _ := ConnectionOf(secret)
	want, _ := ConnectionOf(from)
	if !SameConnection(have, want) {
		SetConnection(secret, want)
	}
	scope := ScopeOf(from)
	scope.Project = ScopeOf(secret).Project
	SetScope(secret, scope)
}

// SetScope sets the project, the namespaces and the access to cluster-scoped resources.
func SetScope(secret *corev1.Secret, scope Scope) {
	have := ScopeOf(secret)
	if have.Project != scope.Project {
		set(secret, keyProject, scope.Project)
	}
	if namespaces := sortedSet(scope.Namespaces); !slices.Equal(have.Namespaces, namespaces) {
		set(secret, keyNamespaces, strings.Join(namespaces, ","))
	}
	switch {
	case scope.ClusterResources:
		set(secret, keyClusterResources, "true")
	case have.ClusterResources:
		set(secret, keyClusterResources, "")
	}
}

// SetShard pins the cluster to a shard, or to none.
func SetShard(secret *corev1.Secret, shard *int32) {
	if shard == nil {
		set(secret, keyShard, "")
	} else if have := Shard(secret); have == nil || *have != *shard {
		set(secret, keyShard, strconv.Itoa(int(*shard)))
	}
}

// set stores a value, or removes the key for an empty one.
func set(secret *corev1.Secret, key, value string) {
	if value == "" {
		delete(secret.Data, key)
		return
	}
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	secret.Data[key] = []byte(value)
}
