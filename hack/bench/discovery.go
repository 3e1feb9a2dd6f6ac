package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"text/tabwriter"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

const setNamespace = "fleet"

var standIn = testenv.StandInCRD{Group: "bench.example.com", Version: "v1", Kind: "Cluster"}

// standInAccess lets a user read standIn.
const standInAccess = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: bench}
rules: [{apiGroups: [bench.example.com], resources: [clusters], verbs: [list, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: bench}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: bench}
subjects: [{kind: User, name: %q}]
`

// arrival is how a fleet gets its FleetClusters, and what each round of that measured.
type arrival struct {
	name   string
	create func(*bench, context.Context) error

	allReady              []time.Duration
	idleRequests, peakMiB int
}

// compareDiscovery times declared clusters against discovered ones, by turns. Each round has a new hub with the same
// namespaces, sources and stand-in objects, and an operator that is already running. Both clocks include the
// creation of the FleetClusters: by plain clients, or by the operator.
func compareDiscovery(ctx context.Context, o options) error {
	o.operatorFlags = append(slices.Clone(o.operatorFlags), "--allow-discovery="+setNamespace)
	declared := &arrival{name: "declared", create: (*bench).declare}
	discovered := &arrival{name: "discovered", create: (*bench).discover}
	for round := range o.rounds {
		for _, a := range []*arrival{declared, discovered} {
			fmt.Fprintf(os.Stderr, "Measuring %s clusters, round %d of %d ...\n", a.name, round+1, o.rounds)
			if err := a.measure(ctx, o); err != nil {
				return err
			}
		}
	}
	return printComparison(os.Stdout, o, declared, discovered)
}

func (a *arrival) measure(ctx context.Context, o options) (err error) {
	b := &bench{options: o}
	defer func() { err = errors.Join(err, b.tearDown()) }()
	if err := inOrder(ctx, b.setUp, b.populateStandIns, b.startOperator); err != nil {
		return err
	}

	took, err := b.timeUntilReady(ctx, func(ctx context.Context) error { return a.create(b, ctx) })
	if err != nil {
		return err
	}
	a.allReady = append(a.allReady, took)
	if err := inOrder(ctx, b.awaitSetStatus, b.awaitRest, b.measureIdle); err != nil {
		return err
	}
	a.idleRequests = max(a.idleRequests, b.idleRequests)
	a.peakMiB = max(a.peakMiB, b.peakMiB)
	return nil
}

func (b *bench) populateStandIns(ctx context.Context) error {
	manifest := fmt.Sprintf(standInAccess, testenv.OperatorAccount.User())
	err := errors.Join(
		b.hub.CreateNamespace(ctx, setNamespace),
		b.hub.Apply(ctx, manifest),
		b.hub.InstallStandIns(ctx, standIn),
	)
	if err != nil {
		return err
	}
	return inParallel(b.clusters, func(i int) error {
		fc := fleetCluster(i)
		object := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": standIn.APIVersion(), "kind": standIn.Kind, "status": map[string]any{"ready": true},
		}}
		object.SetNamespace(fc.Namespace)
		object.SetName(fc.Name)
		object.SetLabels(fc.Labels)
		return b.createCluster(ctx, b.source(i, rand.Text()), object)
	})
}

func (b *bench) declare(ctx context.Context) error {
	return inParallel(b.clusters, func(i int) error { return b.client.Create(ctx, fleetCluster(i)) })
}

// discover creates a set that makes the FleetClusters that declare does.
func (b *bench) discover(ctx context.Context) error {
	return b.client.Create(ctx, &v1alpha1.FleetClusterSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: setNamespace, Name: "bench"},
		Spec: v1alpha1.FleetClusterSetSpec{
			Source: v1alpha1.SetSource{
				APIVersion:     standIn.APIVersion(),
				Kind:           standIn.Kind,
				SecretNamePath: ".metadata.name",
				ReadyPath:      ".status.ready",
			},
			NamespaceSelector: &metav1.LabelSelector{},
			CopyLabels:        []string{"env"},
		},
	})
}

// awaitSetStatus returns once the set, if there is one, counts every cluster as ready.
func (b *bench) awaitSetStatus(ctx context.Context) error {
	return wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		var all v1alpha1.FleetClusterSetList
		err := b.client.List(ctx, &all)
		lags := func(set v1alpha1.FleetClusterSet) bool { return int(set.Status.Ready) != b.clusters }
		return !slices.ContainsFunc(all.Items, lags), err
	})
}

func printComparison(out io.Writer, o options, declared, discovered *arrival) error {
	fmt.Fprintf(out, "\n%d clusters, rounds=%d, %d cores\n\n", o.clusters, o.rounds, runtime.NumCPU())
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	times := func(label string, ofDiscovered, ofDeclared time.Duration) {
		fmt.Fprintf(table, "%s\t%.1f s\t%.1f s\t%.2f x\n",
			label, ofDiscovered.Seconds(), ofDeclared.Seconds(), ofDiscovered.Seconds()/ofDeclared.Seconds())
	}
	fmt.Fprintln(table, "\tDISCOVERED\tDECLARED\tRATIO")
	times("First create until every FleetCluster is Ready, median", median(discovered.allReady), median(declared.allReady))
	for i := range o.rounds {
		times(fmt.Sprint("  round ", i+1), discovered.allReady[i], declared.allReady[i])
	}
	fmt.Fprintf(table, "Peak resident memory\t%d MiB\t%d MiB\t\n", discovered.peakMiB, declared.peakMiB)
	fmt.Fprintf(table, "Requests in %s of idleness, most of any round\t%d\t%d\t\n",
		o.idle, discovered.idleRequests, declared.idleRequests)
	return table.Flush()
}
