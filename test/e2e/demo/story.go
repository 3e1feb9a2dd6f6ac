package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
	"fleetcluster.dev/fleetcluster/test/testenv"
	"fleetcluster.dev/fleetcluster/test/testenv/narrator"
)

const (
	workload     = "greeting"
	optedIn      = "workloads:\n  greeting: deployed\n"
	optedOut     = "workloads: {}\n"
	fleetCluster = `apiVersion: fleetcluster.dev/v1alpha1
kind: FleetCluster
metadata: {namespace: fleet, name: east}
spec:
  secretRef: {name: east}
  inventoryRef: {name: east}
`
)

// patience is how long any one step may take.
const patience = 5 * time.Minute

type story struct {
	narrator.Narrator
	*harness.World
	stores   *harness.Fleet
	revision int
	uid      types.UID
}

func (s *story) offer(ctx context.Context) error {
	s.Chapter("A workload in Git, for any cluster that opts in")
	set := harness.ApplicationSet(workload, metav1.NamespaceDefault, s.Repo.URL)
	s.Show("kubectl apply -f - <<EOF", set+"EOF")
	return errors.Join(s.Commit(ctx, harness.Workload(workload, "0")), s.Hub.Apply(ctx, set))
}

func (s *story) join(ctx context.Context) error {
	s.Chapter("A new cluster joins")
	s.Say("Its producer has left a kubeconfig in a Secret, and its inventory file opts in.")
	if err := errors.Join(s.issueKubeconfig(ctx, "east", s.East), s.setInventory(ctx, optedIn, "east")); err != nil {
		return err
	}
	s.Show("kubectl apply -f - <<EOF", fleetCluster+"EOF")
	if err := s.Hub.Apply(ctx, fleetCluster); err != nil {
		return err
	}
	return errors.Join(s.deploy(ctx), s.kubectl(ctx, "get fc,applications -A"))
}

func (s *story) rotate(ctx context.Context) error {
	s.Chapter("The producer rotates the kubeconfig")
	return errors.Join(s.issueKubeconfig(ctx, "east", s.East), s.deploy(ctx), s.kubectl(ctx, "-n fleet events --for fc/east"))
}

func (s *story) corrupt(ctx context.Context) error {
	s.Chapter("A typo in the inventory")
	return errors.Join(
		s.setInventory(ctx, strings.Replace(optedIn, "workloads", "worklods", 1), "east"),
		s.kubectl(ctx, "-n fleet wait --for=condition=Ready=False fc/east"),
		s.kubectl(ctx, "-n fleet get fc -o wide"),
		s.deploy(ctx),
		s.setInventory(ctx, optedIn, "east"),
	)
}

func (s *story) deleteSecret(ctx context.Context) error {
	s.Chapter("Someone deletes Argo CD's Secret")
	s.Say("Putting it back at once would make Argo CD delete the workload, so the operator waits for the safe moment.")
	return errors.Join(s.kubectl(ctx, "-n argocd delete secret -l argocd.argoproj.io/secret-type=cluster"), s.deploy(ctx))
}

func (s *story) optOut(ctx context.Context) error {
	s.Chapter("One cluster opts out")
	s.Say("That is within the budget, so it needs no approval.")
	if err := s.setInventory(ctx, optedOut, "east"); err != nil {
		return err
	}
	err := poll(ctx, func(ctx context.Context) (bool, error) {
		_, err := s.East.Clientset.CoreV1().ConfigMaps(metav1.NamespaceDefault).Get(ctx, workload, metav1.GetOptions{})
		return apierrors.IsNotFound(err), nil
	})
	if err == nil {
		s.Say("Argo CD has removed the workload.")
	}
	return err
}

// deploy commits a new revision, waits for it on the cluster, and fails if the workload is not the one from before.
func (s *story) deploy(ctx context.Context) error {
	s.revision++
	revision := fmt.Sprint(s.revision)
	if err := s.Commit(ctx, harness.Workload(workload, revision)); err != nil {
		return err
	}
	return poll(ctx, func(ctx context.Context) (bool, error) {
		deployed, err := s.East.Clientset.CoreV1().ConfigMaps(metav1.NamespaceDefault).Get(ctx, workload, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || err == nil && deployed.Data["revision"] != revision {
			return false, nil
		} else if err != nil {
			return false, err
		}
		if s.uid != "" && s.uid != deployed.UID {
			return false, errors.New("the workload was deleted and created again")
		}
		s.uid = deployed.UID
		s.Say("Commit %s has reached the cluster. The workload's UID is %s.", revision, s.uid)
		return true, nil
	})
}

func (s *story) issueKubeconfig(ctx context.Context, name string, cluster *testenv.ControlPlane) error {
	pair, err := cluster.ClientCertificate("producer", testenv.AdminGroup)
	if err != nil {
		return err
	}
	kubeconfig, err := cluster.CertificateKubeconfig(pair)
	if err != nil {
		return err
	}
	return s.Hub.Apply(ctx, fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {namespace: fleet, name: %s}, stringData: {kubeconfig: %q}}", name, kubeconfig))
}

func (s *story) setInventory(ctx context.Context, file string, clusters ...string) error {
	var manifests strings.Builder
	for _, name := range clusters {
		s.Show("cat clusters/"+name+".yaml", file)
		fmt.Fprintf(&manifests, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {namespace: fleet, name: %[1]s}, data: {%[1]s.yaml: %[2]q}}\n", name, file)
	}
	return s.Hub.Apply(ctx, manifests.String())
}

func (s *story) kubectl(ctx context.Context, args string) error {
	out, err := s.Hub.Kubectl(ctx, strings.Fields(args)...)
	s.Show("kubectl "+args, out)
	return err
}

func (s *story) fleetcluster(ctx context.Context, args string) error {
	out, err := s.run(ctx, args)
	if err == nil {
		s.Show("fleetcluster "+args, out)
	}
	return err
}

// run runs the fleetcluster command, and shows nothing.
func (s *story) run(ctx context.Context, args string) (string, error) {
	binary, err := testenv.BuildOperator(ctx)
	if err != nil {
		return "", err
	}
	out, err := exec.CommandContext(ctx, binary, append(strings.Fields(args), "--kubeconfig", s.Hub.Kubeconfig)...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("fleetcluster %s: %w\n%s", args, err, out)
	}
	return string(out), nil
}

func poll(ctx context.Context, done wait.ConditionWithContextFunc) error {
	return wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, done)
}
