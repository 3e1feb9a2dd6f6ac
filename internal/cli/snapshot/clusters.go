package snapshot

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/plan"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/redact"
)

var secretKind = corev1.SchemeGroupVersion.WithKind("Secret")

func (t *taking) readFleetClusters(ctx context.Context) error {
	for _, namespace := range t.watchedNamespaces() {
		var list v1alpha1.FleetClusterList
		if err := t.hub.List(ctx, &list, client.InNamespace(namespace)); err != nil {
			return fmt.Errorf("listing FleetClusters: %w", err)
		}
		for i := range list.Items {
			t.fleetClusters[list.Items[i].Key()] = &list.Items[i]
		}
	}
	return nil
}

func (t *taking) addFleetClusters(context.Context) error {
	for _, live := range t.fleetClusters {
		fc := live.DeepCopy()
		discovery.EditValues(fc, func() {
			fc.Labels = t.privacy.labels(fc.Labels)
			fc.Annotations = t.privacy.annotations(fc.Annotations)
			fc.Spec.Labels = hiding(fc.Spec.Labels, t.privacy.hidesLabel)
			fc.Spec.Annotations = hiding(fc.Spec.Annotations, t.privacy.hidesAnnotation)
			if fc.Spec.Connection != nil {
				fc.Spec.Connection.ProxyURL = redact.Text(fc.Spec.Connection.ProxyURL)
			}
		})
		// The rest of the status repeats the source, or changes with a probe or a rotation.
		fc.Status = v1alpha1.FleetClusterStatus{Name: live.Status.Name, ForeignInventory: live.Status.ForeignInventory}
		fc.Status.Outputs = live.Status.Outputs
		if waves := live.Status.Waves; waves != nil && len(waves.HeldBack) > 0 {
			fc.Status.Waves = &v1alpha1.WavesStatus{HeldBack: waves.HeldBack, Written: waves.Written}
		}
		if ref := live.Status.ArgoCDSecretRef; ref != nil {
			fc.Status.ArgoCDSecretRef = &v1alpha1.ArgoCDSecretReference{Namespace: ref.Namespace, Name: ref.Name}
		}
		t.add(manifestOf(fc, v1alpha1.GroupVersion.WithKind(v1alpha1.Kind)))
	}
	return nil
}

func (t *taking) readClusterSecrets(ctx context.Context) error {
	for _, argo := range t.argoCDs {
		var list corev1.SecretList
		areClusters := client.MatchingLabels{clustersecret.SecretTypeLabel: clustersecret.SecretTypeCluster}
		if err := t.hub.List(ctx, &list, client.InNamespace(argo.Namespace), areClusters); err != nil {
			return fmt.Errorf("listing Argo CD's clusters: %w", err)
		}
		for i := range list.Items {
			t.clusterSecrets = append(t.clusterSecrets, &list.Items[i])
		}
	}
	t.privacy = newPrivacy(t.clusterSecrets)
	t.findKeysFromSecrets()
	return nil
}

// findKeysFromSecrets asks the FleetClusters which annotations came from a Secret, as a record can be wiped.
func (t *taking) findKeysFromSecrets() {
	owners := map[types.NamespacedName]*v1alpha1.FleetCluster{}
	for _, fc := range t.fleetClusters {
		if ref := fc.Status.ArgoCDSecretRef; ref != nil {
			owners[types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}] = fc
		}
	}
	for _, secret := range t.clusterSecrets {
		overridden := clustersecret.RecordOf(secret).Outputs.Overridden
		for key := range clustersecret.KeysFromSecrets(secret, owners[client.ObjectKeyFromObject(secret)]) {
			t.privacy.hiddenAnnotations.Insert(entry{key, secret.Annotations[key]}, entry{key, overridden[key]})
			t.privacy.hiddenAnnotations.Delete(entry{key, ""})
		}
	}
}

// addClusterSecrets adds ours too. No declaration shows what Argo CD has added to them, or what a hold has kept.
func (t *taking) addClusterSecrets(context.Context) error {
	for _, secret := range t.clusterSecrets {
		t.addClusterSecret(secret)
	}
	return nil
}

func (t *taking) addClusterSecret(live *corev1.Secret) {
	secret := &corev1.Secret{ObjectMeta: *live.ObjectMeta.DeepCopy()}
	secret.StringData = map[string]string{
		"name":   redact.Text(clustersecret.Name(live)),
		"server": plan.StandInServer(clustersecret.Server(live)),
	}
	if project := clustersecret.ScopeOf(live).Project; project != "" {
		secret.StringData["project"] = project
	}
	if _, recorded := live.Annotations[v1alpha1.RecordAnnotation]; recorded {
		record, _ := json.Marshal(t.recordOf(live)) // It is plain data.
		secret.Annotations[v1alpha1.RecordAnnotation] = string(record)
	}
	t.add(manifestOf(secret, secretKind))
}

// recordOf leaves out a record's times, and hides the values that it repeats.
func (t *taking) recordOf(secret *corev1.Secret) clustersecret.Record {
	record := clustersecret.RecordOf(secret)
	record.RotatedAt = time.Time{}
	record.DrainedAt = time.Time{}
	for _, origin := range record.Each() {
		if origin.Labels != nil {
			origin.Labels = t.privacy.labels(origin.Labels)
		}
		if origin.Overridden != nil {
			origin.Overridden = t.privacy.annotations(origin.Overridden)
		}
	}
	return record
}
