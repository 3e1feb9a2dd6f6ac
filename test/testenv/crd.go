package testenv

import (
	"context"
	"fmt"
	"strings"
)

// StandInCRD is another project's kind, for a caller that plays that project's part. Its objects keep any field.
type StandInCRD struct {
	Group, Version, Kind string
	ClusterScoped        bool
}

// The kinds that several suites play.
var (
	ClusterAPICRD = StandInCRD{Group: "cluster.x-k8s.io", Version: "v1beta2", Kind: "Cluster"}
	ArgoCDCRDs    = []StandInCRD{
		{Group: "argoproj.io", Version: "v1alpha1", Kind: "Application"},
		{Group: "argoproj.io", Version: "v1alpha1", Kind: "ApplicationSet"},
		{Group: "argoproj.io", Version: "v1alpha1", Kind: "AppProject"},
	}
)

// APIVersion returns that of its objects.
func (s StandInCRD) APIVersion() string { return s.Group + "/" + s.Version }

// Plural returns the name of the resource.
func (s StandInCRD) Plural() string { return strings.ToLower(s.Kind) + "s" }

// Name returns the name of the CRD.
func (s StandInCRD) Name() string { return s.Plural() + "." + s.Group }

func (s StandInCRD) manifest() string {
	scope := "Namespaced"
	if s.ClusterScoped {
		scope = "Cluster"
	}
	return fmt.Sprintf(`
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %s}
spec:
  group: %s
  scope: %s
  names: {kind: %s, plural: %s}
  versions:
  - {name: %s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`,
		s.Name(), s.Group, scope, s.Kind, s.Plural(), s.Version)
}

// InstallStandIns applies CRDs, and waits until they are served.
func (c *ControlPlane) InstallStandIns(ctx context.Context, crds ...StandInCRD) error {
	var manifests strings.Builder
	for _, crd := range crds {
		manifests.WriteString(crd.manifest())
	}
	if err := c.Apply(ctx, manifests.String()); err != nil {
		return err
	}
	if err := c.AwaitCRDs(ctx); err != nil {
		return err
	}
	// The API server fills a kind's cache at the first request for it, and turns watches away until then.
	for _, crd := range crds {
		err := retry(ctx, func(ctx context.Context) error {
			request := c.Clientset.Discovery().RESTClient().Get().AbsPath("/apis", crd.APIVersion(), crd.Plural()).Param("watch", "true")
			watch, err := request.Stream(ctx)
			if err != nil {
				return err
			}
			return watch.Close()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// AwaitCRDs waits until every CRD is served.
func (c *ControlPlane) AwaitCRDs(ctx context.Context) error {
	// kubectl gives up on a CRD so new that it has no conditions.
	return retry(ctx, func(ctx context.Context) error {
		_, err := c.Kubectl(ctx, "wait", "--for=condition=Established", "crd", "--all")
		return err
	})
}
