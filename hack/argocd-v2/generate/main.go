// Command generate answers test/e2e/differential with Argo CD's own generators, templating and controller.
// It reads one JSON request after another, and writes the Applications for each.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/argoproj/argo-cd/v2/applicationset/controllers/template"
	"github.com/argoproj/argo-cd/v2/applicationset/generators"
	"github.com/argoproj/argo-cd/v2/applicationset/utils"
	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v2/util/git"
	log "github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes/fake"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type request struct {
	Set     v1alpha1.ApplicationSet
	Secrets []corev1.Secret
	// Checkout is a Git working tree that never changes. Directories are those in it that are not hidden.
	Checkout    string
	Directories []string
	NewGlobbing bool
	// Reconcile asks what the controller makes of the Live Applications, and not only what it generates.
	Reconcile bool
	Live      []v1alpha1.Application
}

type response struct {
	Applications []v1alpha1.Application
	Error        string
	// Conditions are the set's, once it is reconciled.
	Conditions []v1alpha1.ApplicationSetCondition
}

func main() {
	log.SetLevel(log.FatalLevel)
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var r request
		err := in.Decode(&r)
		if errors.Is(err, io.EOF) {
			return
		} else if err == nil {
			err = respond(r, out)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

func respond(r request, out *json.Encoder) error {
	if !r.Reconcile {
		return out.Encode(generate(r))
	}
	answer, err := reconcile(r)
	if err != nil {
		return err
	}
	return out.Encode(answer)
}

func generate(r request) (answer response) {
	defer func() { // The controller recovers too, and changes nothing.
		if failure := recover(); failure != nil {
			answer = response{Error: fmt.Sprint("panic: ", failure)}
		}
	}()
	entry := log.NewEntry(log.StandardLogger())
	applications, _, err := template.GenerateApplications(entry, r.Set, generatorsFor(r), &utils.Render{}, hub{})
	if err != nil {
		return response{Error: err.Error()}
	}
	return response{Applications: applications}
}

func generatorsFor(r request) map[string]generators.Generator {
	hub := hub{secrets: r.Secrets}
	clientset := fake.NewSimpleClientset(&corev1.SecretList{Items: r.Secrets})
	all := map[string]generators.Generator{
		"List":     generators.NewListGenerator(),
		"Clusters": generators.NewClusterGenerator(hub, context.Background(), clientset, r.Set.Namespace),
		"Git":      generators.NewGitGenerator(repos{request: r}, r.Set.Namespace),
	}
	all["Matrix"], all["Merge"] = generators.NewMatrixGenerator(all), generators.NewMergeGenerator(all)
	return all
}

// hub has the Secrets, and an empty AppProject of any name.
type hub struct {
	client.Client
	secrets []corev1.Secret
}

func (hub) Get(context.Context, client.ObjectKey, client.Object, ...client.GetOption) error {
	return nil
}

func (h hub) List(_ context.Context, into client.ObjectList, options ...client.ListOption) error {
	list, selector := into.(*corev1.SecretList), new(client.ListOptions).ApplyOptions(options).LabelSelector
	for _, secret := range h.secrets {
		if selector.Matches(labels.Set(secret.Labels)) {
			list.Items = append(list.Items, *secret.DeepCopy())
		}
	}
	return nil
}

// repos stands for the repo server, and finds files with its Git client.
type repos struct {
	request
}

var listed = map[string][]string{}

func (r repos) GetDirectories(context.Context, string, string, bool, bool) ([]string, error) {
	return r.Directories, nil
}

func (r repos) GetFiles(_ context.Context, url, _, pattern string, _, _ bool) (map[string][]byte, error) {
	key := fmt.Sprint(r.Checkout, r.NewGlobbing, pattern)
	if _, known := listed[key]; !known {
		checkout, err := git.NewClientExt(url, r.Checkout, git.NopCreds{}, false, false, "", "")
		if err != nil {
			return nil, err
		}
		names, err := checkout.LsFiles(pattern, r.NewGlobbing)
		if err != nil {
			return nil, err
		}
		listed[key] = names
	}
	files := map[string][]byte{}
	for _, name := range listed[key] {
		text, err := os.ReadFile(filepath.Join(r.Checkout, name))
		if err != nil {
			return nil, err
		}
		files[name] = text
	}
	return files, nil
}
