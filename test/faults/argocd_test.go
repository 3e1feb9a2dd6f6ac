package faults

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

const (
	guardedArgoCD = "argocd-guarded"
	noFinalizers  = `{"metadata": {"finalizers": null}}`
	// pluginLabel is passed to a plugin generator, so nobody can tell what a change to it does.
	pluginLabel = "workloads.mesh"
)

// selectedLabels each have an ApplicationSet of their name. The other labels are harmless to drop.
var selectedLabels = []string{"workloads.dns", "workloads.ingress"}

func applicationSets() string {
	const set = `
---
{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {namespace: %s, name: %s},
  spec: {generators: [%s], template: {metadata: {name: "%[2]s-{{name}}"}, spec: {destination: {server: "{{server}}"}, source: {path: %[4]q}}}}}`
	var manifests strings.Builder
	for _, key := range selectedLabels {
		fmt.Fprintf(&manifests, set, guardedArgoCD, key, "{clusters: {selector: {matchExpressions: [{key: "+key+", operator: Exists}]}}}", key)
	}
	fmt.Fprintf(&manifests, set, guardedArgoCD, pluginLabel, `{matrix: {generators: [{clusters: {}},
    {plugin: {configMapRef: {name: plugin}, input: {parameters: {mesh: "{{metadata.labels.`+pluginLabel+`}}"}}}}]}}`, "{{chart}}")
	return manifests.String()
}

// syncApplications plays the ApplicationSet controller for one cluster. It is drawn at random, so it lags as that does.
func (d *driver) syncApplications(ctx context.Context, c *cluster) error {
	// The order matters: Applications that are there after the FleetCluster has gone were there when it went.
	err := d.hub.Get(ctx, c.key, &v1alpha1.FleetCluster{})
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	if err != nil && !c.orphaned {
		if err := c.checkWaitOver(c.wait, c.applicationSets()); err != nil {
			return fmt.Errorf("the finalizer has gone: %w", err)
		}
		c.wait.stalled = false
	}
	secret, err := d.secret(ctx, c.secretKey())
	if err != nil {
		return err
	}
	result := errNotApplicable
	for _, key := range selectedLabels {
		switch selected := secret != nil && secret.Labels[key] != ""; {
		// None is made during a deletion, as it could appear after the operator's last look.
		case selected && !c.applications[key] && c.declared().living:
			result = d.createApplication(ctx, c, key)
		case !selected && c.applications[key]:
			result = d.deleteApplication(ctx, c, key)
		default:
			continue
		}
		if result != nil {
			break
		}
	}
	return result
}

// applicationSets returns the sets that have an Application for the cluster.
func (c *cluster) applicationSets() []string { return slices.Sorted(maps.Keys(c.applications)) }

func (c *cluster) applicationOf(set string) (*unstructured.Unstructured, error) {
	application := &unstructured.Unstructured{}
	return application, yaml.Unmarshal(fmt.Appendf(nil, `{apiVersion: argoproj.io/v1alpha1, kind: Application,
  metadata: {namespace: %[1]s, name: %[2]s-%[3]s, finalizers: [resources-finalizer.argocd.argoproj.io],
    ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, name: %[2]s, uid: %[2]s, controller: true}]},
  spec: {destination: {server: %[4]q}}, status: {controllerNamespace: %[1]s}}`, guardedArgoCD, set, c.key.Name, c.declared().server), application)
}

func (d *driver) createApplication(ctx context.Context, c *cluster, set string) error {
	application, err := c.applicationOf(set)
	if err != nil {
		return err
	}
	c.applications[set] = true
	return d.hub.Create(ctx, application)
}

func (d *driver) deleteApplication(ctx context.Context, c *cluster, set string) error {
	application, err := c.applicationOf(set)
	if err != nil {
		return err
	}
	if err := d.hub.Delete(ctx, application); err != nil {
		return err
	}
	delete(c.applications, set)
	return d.patch(ctx, application, noFinalizers)
}
