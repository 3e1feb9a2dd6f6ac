package clustersecret

import (
	"bytes"
	"compress/flate"
	"io"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

const (
	// packFrom is the size of annotations from which it pays to pack them.
	packFrom = 8 << 10
	// keyPacked is no valid key, so the API server would refuse a Secret that was not unpacked.
	keyPacked = "packed annotations"
)

// Pack compresses large annotations in place, for a cache: as a map, an inventory takes four times its size.
// What is left still tells whose the Secret is.
func Pack(secret *corev1.Secret) {
	all := metav1.ObjectMeta{Annotations: secret.Annotations}
	if secret.Data[keyPacked] != nil || all.Size() < packFrom {
		return
	}
	var packed bytes.Buffer
	encoded, _ := all.Marshal() // None of these can fail, in memory.
	writer, _ := flate.NewWriter(&packed, flate.BestSpeed)
	_, _ = writer.Write(encoded)
	_ = writer.Close()

	record := Record{Secret: RecordOf(secret).Secret}
	secret.Annotations = map[string]string{}
	for key, value := range all.Annotations {
		if strings.HasPrefix(key, v1alpha1.Prefix) {
			secret.Annotations[key] = value
		}
	}
	SetRecord(secret, record)
	set(secret, keyPacked, packed.String())
}

// Unpacked returns a Secret as it was before Pack: the same one, if that was not packed.
func Unpacked(secret *corev1.Secret) *corev1.Secret {
	if secret == nil || secret.Data[keyPacked] == nil {
		return secret
	}
	var all metav1.ObjectMeta
	encoded, err := io.ReadAll(flate.NewReader(bytes.NewReader(secret.Data[keyPacked])))
	utilruntime.Must(err) // Only Pack can have set the key.
	utilruntime.Must(all.Unmarshal(encoded))
	unpacked := *secret
	unpacked.Annotations, unpacked.Data = all.Annotations, maps.Clone(secret.Data)
	delete(unpacked.Data, keyPacked)
	return &unpacked
}
