package faults

import (
	"context"
	"errors"
	"testing"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

var (
	namespaces       = []string{"team-a", "team-b", "team-c"}
	argoCDNamespaces = []string{testenv.ArgoCDNamespace, guardedArgoCD, orderedArgoCD}
)

func startHub(t *testing.T) *testenv.ControlPlane {
	t.Helper()
	plane, err := testenv.Start(t.Context(), testenv.Options{APIServerFlags: []string{"--enable-priority-and-fairness=false"}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := plane.Stop(); err != nil {
			t.Error(err)
		}
	})
	if err := install(t.Context(), plane); err != nil {
		t.Fatal(err)
	}
	return plane
}

// install puts on the hub all that is there before the first cluster.
func install(ctx context.Context, plane *testenv.ControlPlane) error {
	if err := errors.Join(plane.Install(ctx), plane.InstallStandIns(ctx, testenv.ClusterAPICRD), plane.InstallStandIns(ctx, testenv.ArgoCDCRDs...)); err != nil {
		return err
	}
	_, err := plane.Kubectl(ctx, "apply", "--filename=config/producers/clusterapi/rbac.yaml")
	for _, namespace := range append([]string{setKey.Namespace}, namespaces...) {
		err = errors.Join(err, plane.CreateNamespace(ctx, namespace))
	}
	for _, namespace := range []string{guardedArgoCD, orderedArgoCD} {
		err = errors.Join(err, plane.GrantArgoCD(ctx, testenv.OperatorAccount, namespace))
	}
	return errors.Join(err, plane.Apply(ctx, setManifest+applicationSets()+orderedSets()))
}
