package main

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

const argoAPI = "/apis/argoproj.io/v1alpha1/namespaces/argocd"

// The sync policies. Only under an automated one does a change roll.
const (
	automatedSync = `{"automated": {"prune": true}}`
	manualSync    = `{}`
)

const sourceJSON = `{"repoURL": "https://git.example.com/platform.git", "path": "a", "targetRevision": %q}`

const applicationSetJSON = `{"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": "set-%[1]d"},
	"spec": {"goTemplate": true, "generators": [%[2]s], "template": {"metadata": {"name": "set-%[1]d-%[3]s"}, "spec": {
		"project": "default", "destination": {"name": "{{.name}}"}, "source": %[4]s, "syncPolicy": %[5]s}}}}`

const applicationJSON = `{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
	"metadata": {"name": %q, "finalizers": ["resources-finalizer.argocd.argoproj.io/background"], "ownerReferences": [%s]},
	"spec": {"project": "default", "destination": {"name": %q}, "source": %s, "syncPolicy": %s}, "status": %s}`

// application is one of Argo CD's.
type application struct {
	name, cluster, revision, syncPolicy string
	// owner is a reference as JSON, or empty.
	owner     string
	resources int
}

// generatedBy returns the Application that a plain set makes for a cluster on which readLabel has some value.
func generatedBy(set int, cluster, read, syncPolicy string) application {
	return application{
		name:       fmt.Sprintf("set-%d-%s", set, cluster),
		cluster:    cluster,
		revision:   strings.ReplaceAll(plainSet(set).revision, readsLabel, read),
		syncPolicy: syncPolicy,
		owner: fmt.Sprintf(`{"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet",
			"name": "set-%[1]d", "uid": "%[1]d", "controller": true}`, set),
	}
}

func (a application) source() string { return fmt.Sprintf(sourceJSON, a.revision) }

// post creates one of Argo CD's objects from its JSON.
func (b *bench) post(ctx context.Context, plural, body string) error {
	request := b.hub.Clientset.CoreV1().RESTClient().Post().AbsPath(argoAPI, plural)
	return request.SetHeader("Content-Type", "application/json").Body([]byte(body)).Do(ctx).Error()
}

func (b *bench) createSets(ctx context.Context, f fleet) error {
	return inParallel(f.sets, func(i int) error {
		parts := f.set(i)
		source := fmt.Sprintf(sourceJSON, parts.revision)
		body := fmt.Sprintf(applicationSetJSON, i, parts.generator, parts.name, source, f.syncPolicy())
		return b.post(ctx, "applicationsets", body)
	})
}

func (b *bench) createApplication(ctx context.Context, a application) error {
	body := fmt.Sprintf(applicationJSON, a.name, a.owner, a.cluster, a.source(), a.syncPolicy, a.status(settled, 0))
	return b.post(ctx, "applications", body)
}

// updateApplication writes, in one merge patch as Argo CD does, a stage in the sync of a commit.
func (b *bench) updateApplication(ctx context.Context, a application, at stage, commit int) error {
	patch := fmt.Appendf(nil, `{"spec": {"source": %s}, "operation": %s, "status": %s}`,
		a.source(), at.operation(commit), a.status(at, commit))
	request := b.hub.Clientset.CoreV1().RESTClient().Patch(types.MergePatchType)
	return request.AbsPath(argoAPI, "applications", a.name).Body(patch).Do(ctx).Error()
}

// createApplications makes those that are there before any cluster, and their sets.
func (b *bench) createApplications(ctx context.Context) error {
	if err := b.createSets(ctx, automatedFleet(b.options)); err != nil {
		return err
	}
	return inParallel(b.applications, func(i int) error { return b.createApplication(ctx, b.earlyApplication(i)) })
}

// earlyApplication was, for one in five, written by hand for one of the clusters. The sets have generated the rest for others.
func (b *bench) earlyApplication(i int) application {
	a := application{cluster: fleetCluster(i / 5 % b.clusters).Name, revision: "main", syncPolicy: automatedSync}
	if i%5 > 0 && b.sets > 0 {
		a = generatedBy(i%b.sets, fmt.Sprint("other-", i/5), "", automatedSync)
	}
	a.name = fmt.Sprint("application-", i)
	a.resources = resourcesOf10KB
	return a
}
