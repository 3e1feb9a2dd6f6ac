package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

const (
	sample = "config/samples/fleetcluster_v1alpha1_fleetcluster.yaml"
	source = "prod-eu-connection"

	listRegistrations = "get secrets -n argocd -l " + clusterSelector + " -L env"
	awaitReady        = "wait --for=condition=Ready fleetcluster/prod-eu"
)

func (d *demo) register(ctx context.Context) error {
	d.Chapter("1. Register")
	d.Say("A provisioner such as Crossplane leaves a kubeconfig for %s in the Secret %s.", d.fleet.Server, source)
	if err := d.provision(ctx, "first-credential"); err != nil {
		return err
	}
	d.Say("This is all that you add:")
	root, err := testenv.Root()
	if err != nil {
		return err
	}
	manifest, err := os.ReadFile(filepath.Join(root, sample))
	if err != nil {
		return err
	}
	d.Show("cat "+sample, string(manifest))
	return d.kubectl(ctx, "apply -f "+sample, awaitReady, "get fleetclusters", listRegistrations)
}

func (d *demo) connect(ctx context.Context) error {
	d.Chapter("2. Connect")
	d.Say("Argo CD has only that Secret to go on. A kubeconfig made from it alone reaches the fleet cluster:")
	if err := d.asArgoCD(ctx, "get", "namespaces"); err != nil {
		return err
	}
	return d.whoAmI(ctx)
}

func (d *demo) rotate(ctx context.Context) error {
	d.Chapter("3. Rotate")
	before, err := d.registration(ctx)
	if err != nil {
		return err
	}
	d.Say("The provisioner puts a new credential in %s. Nobody touches the FleetCluster.", source)
	if err := d.provision(ctx, "second-credential"); err != nil {
		return err
	}
	after := before
	err = wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, time.Minute, true, func(ctx context.Context) (_ bool, err error) {
		after, err = d.registration(ctx)
		return err == nil && !bytes.Equal(after.Data["config"], before.Data["config"]), err
	})
	if err != nil {
		return fmt.Errorf("waiting for the rotation: %w", err)
	}
	if after.UID != before.UID {
		return errors.New("the rotation replaced the Secret")
	}
	d.Say("Argo CD's Secret follows, in place: its UID is still %s.", after.UID)
	if err := d.whoAmI(ctx); err != nil {
		return err
	}
	return d.kubectl(ctx, "events --for fleetcluster/prod-eu")
}

func (d *demo) remove(ctx context.Context) error {
	d.Chapter("4. Delete")
	d.Say("Deleting the FleetCluster, and nothing else, takes the cluster out of Argo CD.")
	if err := d.kubectl(ctx, "delete -f "+sample+" --timeout=1m"); err != nil {
		return err
	}
	left, err := d.hub.Clientset.CoreV1().Secrets(testenv.ArgoCDNamespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	if len(left.Items) > 0 {
		return fmt.Errorf("the Secret %s outlived its FleetCluster", left.Items[0].Name)
	}
	d.Say("")
	d.Say("No Secret is left in the namespace %s.", testenv.ArgoCDNamespace)
	return nil
}

func (d *demo) suggest(context.Context) error {
	d.Chapter("What to try next")
	d.Say("make demo KEEP=1     the same, with the servers left up for you to play with")
	d.Say("make demo-argocd     real Argo CD deploys a workload, and a bad commit is held (Linux)")
	d.Say("docs/install.md      put the operator on your own hub")
	d.Say("docs/guides/         your first cluster from Crossplane or Cluster API, and what comes after")
	return nil
}

func (d *demo) stayUp(ctx context.Context) error {
	d.Chapter("Your turn")
	d.Say("The sample goes back in, for you to play with.")
	if err := d.kubectl(ctx, "apply -f "+sample, awaitReady); err != nil {
		return err
	}
	d.Say(`
   In another terminal:

     export KUBECONFIG=%s
     alias kubectl=%s
     kubectl label fc prod-eu tier=gold
     kubectl get secrets -n argocd --show-labels

   The fleet cluster's kubeconfig: %s
   The operator's log:             %s

   Ctrl-C stops everything.`, d.hub.Kubeconfig, d.hub.KubectlPath(), d.fleet.Kubeconfig, d.operator.LogFile)
	<-ctx.Done()
	return nil
}

// provision plays the provisioner: it issues a credential for the fleet cluster and stores it on the hub.
func (d *demo) provision(ctx context.Context, user string) error {
	certificate, err := d.fleet.ClientCertificate(user, testenv.AdminGroup)
	if err != nil {
		return err
	}
	kubeconfig, err := d.fleet.CertificateKubeconfig(certificate)
	if err != nil {
		return err
	}
	manifest := fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {kubeconfig: %q}}", source, kubeconfig)
	return d.hub.Apply(ctx, manifest, "--server-side")
}

func (d *demo) whoAmI(ctx context.Context) error {
	return d.asArgoCD(ctx, "auth", "whoami", "-o", "jsonpath={.status.userInfo.username}")
}

// kubectl runs and shows each command against the hub.
func (d *demo) kubectl(ctx context.Context, commands ...string) error {
	for _, command := range commands {
		args := strings.Fields(command)
		out, err := d.hub.Kubectl(ctx, args...)
		d.Show(commandLine(args), out)
		if err != nil {
			return err
		}
	}
	return nil
}

func commandLine(args []string) string { return "kubectl " + strings.Join(args, " ") }
