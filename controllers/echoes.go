package controllers

import (
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// echoes recognises the watch event that follows a write of ours. It is no news to the writer, and a pass for it
// would read the source again. It goes by content, as the event can come before the reply with the resourceVersion.
type echoes struct {
	mu       sync.Mutex
	expected map[types.NamespacedName]echo
}

type echo struct {
	writer  types.NamespacedName
	content fingerprint
}

// expect is called before a write.
func (e *echoes) expect(writer types.NamespacedName, secret *corev1.Secret) {
	expected := echo{writer, contentOf(secret)}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.expected == nil {
		e.expected = map[types.NamespacedName]echo{}
	}
	e.expected[keyOf(secret)] = expected
}

// take forgets what was expected of a Secret. If the Secret is just that, it returns the FleetCluster that wrote it.
func (e *echoes) take(secret *corev1.Secret) (writer types.NamespacedName) {
	e.mu.Lock()
	expected, ok := e.expected[keyOf(secret)]
	delete(e.expected, keyOf(secret))
	e.mu.Unlock()
	if ok && expected.content == contentOf(secret) {
		return expected.writer
	}
	return types.NamespacedName{}
}

func keyOf(secret *corev1.Secret) types.NamespacedName {
	return types.NamespacedName{Namespace: secret.Namespace, Name: secret.Name}
}

func contentOf(secret *corev1.Secret) fingerprint {
	return fingerprintOf(struct {
		Labels, Annotations map[string]string
		Data                map[string][]byte
	}{secret.Labels, secret.Annotations, secret.Data})
}
