//go:build sabotage

package faults

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// sabotage is a plausible mistake, and the invariant that must catch it.
type sabotage struct {
	name   string
	caught invariant
	// wrong replaces old in file. In it, OLD stands for old, and BROKEN for whether this mistake is switched on.
	file, old, wrong string
	// share and weights, by operation, narrow the run to what exposes the mistake.
	share   share
	weights map[string]int
}

// switchSource is added to each package that has a mistake.
const switchSource = `package %s

import "os"

func sabotaged(name string) bool { return os.Getenv("SABOTAGE") == name }
`

func TestSabotage(t *testing.T) {
	binary, err := buildSabotaged(t)
	if err != nil {
		t.Fatal(err)
	}
	plane := startHub(t)
	for _, s := range sabotages {
		t.Run(s.name, func(t *testing.T) {
			// The run ends when the mistake is caught, far short of this size.
			r := newRun(t, plane, binary, size{shares: []share{s.share}, roundLength: 1000, operations: 10_000})
			r.supervisor.env = []string{"SABOTAGE=" + s.name}
			r.driver.weight = func(op operation) int { return s.weights[op.name] }
			err := r.play(t.Context())
			if v, ok := errors.AsType[*violation](err); ok && v.invariant == s.caught {
				t.Logf("caught after %d operations: %.200s", r.tally.operations.total(), err)
			} else {
				t.Errorf("want %q, got %s", s.caught, r.explain(err))
			}
			if err := emptyHub(t, r); err != nil {
				t.Fatal(err)
			}
		})
	}
}

// buildSabotaged compiles one operator with every mistake laid over its source, as a link takes longer than a catch.
func buildSabotaged(t *testing.T) (string, error) {
	root, err := testenv.Root()
	if err != nil {
		return "", err
	}
	sources := map[string]string{}
	for _, s := range sabotages {
		path := filepath.Join(root, s.file)
		if sources[path] == "" {
			source, err := os.ReadFile(path)
			if err != nil {
				return "", err
			}
			sources[path] = string(source)
		}
		if strings.Count(sources[path], s.old) != 1 {
			return "", errors.New(s.file + " must hold this exactly once: " + s.old)
		}
		wrong := strings.NewReplacer("OLD", s.old, "BROKEN", fmt.Sprintf("sabotaged(%q)", s.name)).Replace(s.wrong)
		sources[path] = strings.Replace(sources[path], s.old, wrong, 1)
		sources[filepath.Join(filepath.Dir(path), "sabotaged.go")] = fmt.Sprintf(switchSource, filepath.Base(filepath.Dir(path)))
	}

	dir := t.TempDir()
	replace := map[string]string{filepath.Join(root, "internal/inputs/mistakes.go"): filepath.Join(root, "test/faults/testdata/inputs.go")}
	for path, source := range sources {
		replace[path] = filepath.Join(dir, fmt.Sprint(len(replace), ".go"))
		if err := os.WriteFile(replace[path], []byte(source), 0o600); err != nil {
			return "", err
		}
	}
	overlay, binary := filepath.Join(dir, "overlay.json"), filepath.Join(dir, "fleetcluster")
	mapping, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err := errors.Join(err, os.WriteFile(overlay, mapping, 0o600)); err != nil {
		return "", err
	}
	cmd := exec.CommandContext(t.Context(), "go", "build", "-C", root, "-overlay", overlay, "-o", binary, ".")
	cmd.Stderr = t.Output()
	return binary, cmd.Run()
}

// emptyHub removes what a run has left, so that the next one can use the same control plane.
func emptyHub(t *testing.T, r *run) error {
	ctx := t.Context()
	err := r.driver.refillBudget(ctx)
	for _, c := range r.fleet.clusters {
		objects := []client.Object{
			&v1alpha1.FleetCluster{ObjectMeta: objectMeta(c.key)}, &corev1.Secret{ObjectMeta: objectMeta(c.secretKey())}, c.objectOf(declaration{}),
		}
		for _, set := range selectedLabels {
			application, parseErr := c.applicationOf(set)
			objects, err = append(objects, application), errors.Join(err, parseErr)
		}
		for _, object := range objects {
			err = errors.Join(err, client.IgnoreNotFound(r.driver.patch(ctx, object, noFinalizers)), client.IgnoreNotFound(r.hub.Delete(ctx, object)))
		}
	}
	return err
}
