package preflight

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/config"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// crd is what is compared of a generated CRD.
type crd struct {
	Metadata struct{ Name string }
	Spec     struct {
		Names    struct{ Kind string }
		Versions []struct {
			Schema struct{ OpenAPIV3Schema schema }
		}
	}
}

// crdCheck reads discovery and the published schemas, since a namespace-scoped operator may read no CRD.
type crdCheck struct {
	hub    rest.Interface
	wanted []crd
}

func newCRDCheck(hub rest.Interface) (*crdCheck, error) {
	c := &crdCheck{hub: hub}
	for _, manifest := range []string{config.FleetClusterCRD, config.FleetClusterSetCRD} {
		var wanted crd
		if err := yaml.Unmarshal([]byte(manifest), &wanted); err != nil {
			return nil, fmt.Errorf("reading a generated CRD: %w", err)
		}
		c.wanted = append(c.wanted, wanted)
	}
	return c, nil
}

func (c *crdCheck) look(ctx context.Context) (missing []string, uninstalling bool, err error) {
	served, err := c.served(ctx)
	if err != nil {
		return nil, false, err
	}
	published, err := c.published(ctx)
	if err != nil {
		return nil, false, err
	}
	for _, wanted := range c.wanted {
		name := wanted.Metadata.Name
		kind := wanted.Spec.Names.Kind
		_, isServed := served[kind]
		gaps := published[kind].gaps(wanted.Spec.Versions[0].Schema.OpenAPIV3Schema, "")
		switch {
		case !isServed && served.isTerminating():
			// When both are deleted, only the FleetClusters' finalizers hold their CRD, and those need the operator.
			uninstalling = true
		case !isServed:
			missing = append(missing, fmt.Sprintf("- The CRD %s is missing.", name))
		case len(gaps) > 0:
			missing = append(missing, fmt.Sprintf("- The CRD %s is outdated: it lacks %s.", name, problem.Names(gaps)))
		}
	}
	return missing, uninstalling, nil
}

// servedKinds has the verbs of each kind in our group.
type servedKinds map[string]metav1.Verbs

// isTerminating reports whether the FleetCluster CRD is being deleted. Discovery then withdraws the verb create.
func (s servedKinds) isTerminating() bool {
	verbs, isServed := s[v1alpha1.Kind]
	return isServed && !slices.Contains(verbs, "create")
}

func (c *crdCheck) served(ctx context.Context) (servedKinds, error) {
	var list metav1.APIResourceList
	if err := c.read(ctx, "/apis", &list); err != nil {
		return nil, err
	}
	served := servedKinds{}
	for _, resource := range list.APIResources {
		if slices.Contains(resource.Verbs, "list") { // A subresource has its parent's kind.
			served[resource.Kind] = resource.Verbs
		}
	}
	return served, nil
}

// published returns the schema of each of our kinds that the hub has one for.
func (c *crdCheck) published(ctx context.Context) (map[string]schema, error) {
	var document struct {
		Components struct{ Schemas map[string]json.RawMessage }
	}
	if err := c.read(ctx, "/openapi/v3/apis", &document); err != nil {
		return nil, err
	}
	published := map[string]schema{}
	for _, wanted := range c.wanted {
		kind := wanted.Spec.Names.Kind
		// The API server names a schema by its group in reverse, its version and its kind.
		body, found := document.Components.Schemas["dev.fleetcluster."+v1alpha1.GroupVersion.Version+"."+kind]
		if !found {
			continue
		}
		var decoded schema
		if err := json.Unmarshal(body, &decoded); err != nil {
			return nil, fmt.Errorf("reading the schema of %s: %w", kind, err)
		}
		published[kind] = decoded
	}
	return published, nil
}

// read decodes our group's document under a path. One that is absent leaves the result empty.
func (c *crdCheck) read(ctx context.Context, path string, result any) error {
	request := c.hub.Get().AbsPath(path, v1alpha1.GroupVersion.String()).SetHeader("Accept", "application/json")
	body, err := request.DoRaw(ctx)
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err == nil {
		err = json.Unmarshal(body, result)
	}
	if err != nil {
		return fmt.Errorf("reading %s/%s: %w", path, v1alpha1.GroupVersion, err)
	}
	return nil
}
