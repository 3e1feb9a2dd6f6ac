package snapshot

import (
	"context"
	"fmt"
	"io"
	"time"

	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/internal/cli/argfile"
	"fleetcluster.dev/fleetcluster/internal/cli/plan"
)

const maxBytes = 64 << 20

// Write prints a snapshot as YAML.
func Write(out io.Writer, snapshot *plan.Snapshot) error {
	encoded, err := yaml.Marshal(snapshot)
	if err != nil {
		return err
	}
	const header = "# Written by 'fleetcluster snapshot', for 'fleetcluster plan --snapshot'. Do not edit it.\n"
	_, err = out.Write(append([]byte(header), encoded...))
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
