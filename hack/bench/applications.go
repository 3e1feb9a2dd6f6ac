package main

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const (
	argoAPI = "/apis/argoproj.io/v1alpha1/namespaces/argocd"
	// statusUpdateRate is how many Applications change their status in a second, for statusUpdateTime.
	statusUpdateRate = 200
	statusUpdateTime = 10 * time.Second
)

const applicationSet = `{"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": "set-%[1]d"},
	"spec": {"goTemplate": true, "generators": [%[2]s], "template": {"metadata": {"name": "set-%[1]d-%[3]s"}, "spec": {
		"project": "default", "destination": {"name": "{{.name}}"},
		"source": {"repoURL": "https://git.example.com/platform.git", "targetRevision": %[4]q}}}}}`

const application = `{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
	"metadata": {"name": %q, "finalizers": ["resources-finalizer.argocd.argoproj.io/background"], "ownerReferences": [%s]},
	"spec": {"project": "default", "destination": {"name": %q},
		"source": {"repoURL": "https://git.example.com/platform.git", "path": "a"}},
	"status": {"controllerNamespace": "argocd", "sync": {"status": "Synced"}, "history": [{"id": 0}], "resources": [%s]}}`

const resource = `{"group":"apps","version":"v1","kind":"Deployment","namespace":"workloads","name":"component-%02d",` +
	`"status":"Synced","health":{"status":"Healthy"}}`

func ownedBy(set int) string {
	return fmt.Sprintf(`{"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet",
		"name": "set-%[1]d", "uid": "%[1]d", "controller": true}`, set)
}

// post creates one of Argo CD's objects from its JSON.
func (b *bench) post(ctx context.Context, plural, body string) error {
	request := b.hub.Clientset.CoreV1().RESTClient().Post().AbsPath(argoAPI, plural)
	return request.SetHeader("Content-Type", "application/json").Body([]byte(body)).Do(ctx).Error()
}

func (b *bench) createSets(ctx context.Context, count int, partsOf func(i int) setParts) error {
	return inParallel(count, func(i int) error {
		parts := partsOf(i)
		return b.post(ctx, "applicationsets", fmt.Sprintf(applicationSet, i, parts.generator, parts.name, parts.revision))
	})
}

// createApplications makes those of 10 KB, most of it status. One in five was written by hand for one of the clusters,
// and the sets have generated the rest for others.
func (b *bench) createApplications(ctx context.Context) error {
	if err := b.createSets(ctx, b.sets, plainSet); err != nil {
		return err
	}
	resources := make([]string, 64)
	for i := range resources {
		resources[i] = fmt.Sprintf(resource, i)
	}
	return inParallel(b.applications, func(i int) error {
		owner := ""
		cluster := fleetCluster(i / 5 % b.clusters).Name
		if i%5 > 0 && b.sets > 0 {
			owner = ownedBy(i % b.sets)
			cluster = fmt.Sprint("other-", i/5)
		}
		name := fmt.Sprint("application-", i)
		return b.post(ctx, "applications", fmt.Sprintf(application, name, owner, cluster, strings.Join(resources, ",")))
	})
}

// measureStatusUpdates changes the status of Applications as Argo CD does. A hub that cannot keep the rate takes longer.
func (b *bench) measureStatusUpdates(ctx context.Context) error {
	if b.applications == 0 {
		return nil
	}
	before, err := b.usage(ctx)
	if err != nil {
		return err
	}
	var updates atomic.Int64
	start := time.Now()
	pace := time.NewTicker(time.Second / statusUpdateRate)
	defer pace.Stop()
	if err := inParallel(int(statusUpdateRate*statusUpdateTime.Seconds()), func(i int) error {
		<-pace.C
		patch := fmt.Appendf(nil, `{"status": {"reconciledAt": %q}}`, time.Unix(updates.Add(1), 0).UTC().Format(time.RFC3339))
		return b.hub.Clientset.CoreV1().RESTClient().Patch(types.MergePatchType).
			AbsPath(argoAPI, "applications", fmt.Sprint("application-", i%b.applications)).Body(patch).Do(ctx).Error()
	}); err != nil {
		return err
	}
	after, err := b.usage(ctx)
	b.updateRate = float64(updates.Load()) / time.Since(start).Seconds()
	b.updateReconciles = after.reconciles - before.reconciles
	b.updateCores = (after.cpu - before.cpu).Seconds() / statusUpdateTime.Seconds()
	return err
}
