package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/appset/template"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
	"fleetcluster.dev/fleetcluster/internal/redact"
)

// The folders of --emit.
const (
	sideBefore, sideAfter              = "before", "after"
	applicationsFolder, clustersFolder = "applications", "clusters"
)

// emittedApplication is an affected Application, and the namespace of its set.
type emittedApplication struct {
	namespace string
	// credentials are those that its set holds.
	credentials redact.Known
	impact.ApplicationChange
}

// checkEmitFolder refuses one with files in it, which a tool would take for a part of this plan.
func checkEmitFolder(folder string) error {
	entries, err := os.ReadDir(folder)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("%w; give a folder", err)
	case len(entries) > 0:
		return fmt.Errorf("%s is not empty; empty it, or give a new folder", folder)
	default:
		return nil
	}
}

// keepForEmit leaves out the Applications that a policy keeps as they are.
func (r *run) keepForEmit(set applicationSet, effect impact.Effect) {
	if r.EmitTo == "" {
		return
	}
	credentials := set.credentials()
	for _, change := range effect.Applications {
		if change.Action != impact.Deleted || change.Goes {
			r.emitted = append(r.emitted, emittedApplication{set.key.Namespace, credentials, change})
		}
	}
}

// emit writes the affected Applications, and all the clusters of each Argo CD that the plan concerns.
func (r *run) emit() error {
	if err := checkEmitFolder(r.EmitTo); err != nil {
		return err
	}
	for _, side := range []string{sideBefore, sideAfter} {
		for _, kind := range []string{applicationsFolder, clustersFolder} {
			if err := os.MkdirAll(filepath.Join(r.EmitTo, side, kind), 0o750); err != nil {
				return err
			}
		}
	}
	r.learnCredentials()
	for _, a := range r.emitted {
		if err := r.emitApplication(sideBefore, a, a.Before); err != nil {
			return err
		}
		if err := r.emitApplication(sideAfter, a, a.After); err != nil {
			return err
		}
	}
	for _, argo := range r.argoCDs {
		if err := r.emitClusters(sideBefore, argo, argo.before, argo.after); err != nil {
			return err
		}
		if err := r.emitClusters(sideAfter, argo, argo.after, argo.before); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) emitApplication(side string, application emittedApplication, generated template.Object) error {
	if generated == nil {
		return nil
	}
	manifest := template.Clone(generated)
	application.credentials.Spec(manifest)
	r.credentials.Spec(manifest)
	object := unstructured.Unstructured{Object: manifest}
	object.SetAPIVersion(tree.ArgoAPIVersion)
	object.SetKind("Application")
	object.SetName(application.Name)
	object.SetNamespace(application.namespace)
	return writeManifest(filepath.Join(r.EmitTo, side, applicationsFolder), application.namespace, application.Name, manifest)
}

// emitClusters writes data as text, so that a diff can be read.
func (r *run) emitClusters(side string, argo *argoCD, secrets, otherSide map[string]*corev1.Secret) error {
	for name, secret := range secrets {
		shown := r.credentials.Secret(secret, otherSide[name])
		redact.HideValues(shown.Annotations, argo.fromSecrets[name])
		shown.OwnerReferences = nil
		shown.StringData = map[string]string{}
		for key, value := range shown.Data {
			shown.StringData[key] = string(value)
		}
		shown.Data = nil
		if err := writeManifest(filepath.Join(r.EmitTo, side, clustersFolder), secret.Namespace, name, shown); err != nil {
			return err
		}
	}
	return nil
}

func writeManifest(folder, namespace, name string, manifest any) error {
	text, err := yaml.Marshal(manifest)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, fileName(namespace, name)), text, 0o600)
}

// fileName is one element of a path, whatever the names hold, and short enough for any file system.
func fileName(namespace, name string) string {
	const longest = 200
	escaped := url.QueryEscape(namespace + "_" + name)
	if len(escaped) > longest {
		escaped = escaped[:longest] + "-" + template.Digest(escaped)
	}
	return escaped + ".yaml"
}
