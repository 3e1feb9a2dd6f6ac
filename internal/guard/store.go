package guard

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ConfigMap has when each cluster last had a removal. It is in Argo CD's namespace, and outlives the FleetClusters.
const ConfigMap = "fleetcluster-removals"

// dataKey holds a JSON object: a time for each FleetCluster's namespace/name.
const dataKey = "removals.json"

// Spent returns when the clusters of an Argo CD last had a removal. Some can be older than the window.
func Spent(ctx context.Context, hub client.Reader, argoCD string) (map[string]time.Time, error) {
	key := types.NamespacedName{Namespace: argoCD, Name: ConfigMap}
	var configMap corev1.ConfigMap
	if err := hub.Get(ctx, key, &configMap); apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the removals in ConfigMap %s: %w", key, err)
	}
	var spent map[string]time.Time
	if json.Unmarshal([]byte(configMap.Data[dataKey]), &spent) != nil {
		return nil, fmt.Errorf("ConfigMap %s is damaged, so the removal budget is not known; delete it, which refills the budget", key)
	}
	return spent, nil
}

// store writes without a resourceVersion: the leader is the only writer, and its memory is the newer.
func store(ctx context.Context, hub client.Writer, argoCD string, spent map[string]time.Time) error {
	data, err := json.MarshalIndent(spent, "", " ")
	if err != nil {
		return err
	}
	configMap := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: argoCD, Name: ConfigMap, Labels: map[string]string{"app.kubernetes.io/managed-by": "fleetcluster"}},
		Data:       map[string]string{dataKey: string(data)},
	}
	err = hub.Update(ctx, configMap)
	if apierrors.IsNotFound(err) {
		err = hub.Create(ctx, configMap)
	}
	if err != nil {
		return fmt.Errorf("recording the removal in ConfigMap %s/%s: %w", argoCD, ConfigMap, err)
	}
	return nil
}
