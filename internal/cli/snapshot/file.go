package snapshot

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/internal/cli/argfile"
	"fleetcluster.dev/fleetcluster/internal/cli/plan"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
)

const maxBytes = 64 << 20

// header also has a recent Argo CD pass over the file, if it lies among manifests.
const header = `# Written by 'fleetcluster snapshot', for 'fleetcluster plan --snapshot'. Do not edit it.
# +argocd:skip-file-rendering
`

// Write prints a snapshot as YAML documents.
func Write(out io.Writer, snapshot *plan.Snapshot) error {
	var documents []any
	for _, manifest := range snapshot.Manifests {
		marked := manifest.DeepCopy()
		marked.SetFinalizers([]string{tree.SnapshotFinalizer})
		documents = append(documents, marked.Object)
	}
	var texts []string
	for _, document := range append(documents, snapshot) {
		encoded, err := yaml.Marshal(document)
		if err != nil {
			return err
		}
		texts = append(texts, string(encoded))
	}
	_, err := io.WriteString(out, header+strings.Join(texts, "---\n"))
	return err
}

// Read reads what Write has printed, from a file or standard input, and finds out how old that is.
func Read(ctx context.Context, stdin io.Reader, path string) (*plan.Snapshot, error) {
	file, err := argfile.Read(stdin, path, maxBytes)
	if err != nil {
		return nil, err
	}
	snapshot, err := plan.ParseSnapshot(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", argfile.Name(path), err)
	}
	snapshot.Age = age(ctx, path, file, time.Now())
	return snapshot, nil
}
