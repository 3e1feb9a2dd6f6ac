package testenv

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
)

// built has the path of each binary that this process has built, by whether it has the race detector.
var built = struct {
	sync.Mutex
	paths map[bool]string
}{paths: map[bool]string{}}

// BuildOperator compiles the fleetcluster binary, once per process, and returns its path. It has the race
// detector if the caller has. The go command's test cache cannot see these sources: run tests with -count=1.
func BuildOperator(ctx context.Context) (string, error) { return build(ctx, raceEnabled()) }

// BuildOperatorWithoutRace is BuildOperator for a test of memory or CPU time, which the race detector multiplies.
func BuildOperatorWithoutRace(ctx context.Context) (string, error) { return build(ctx, false) }

func build(ctx context.Context, race bool) (string, error) {
	built.Lock()
	defer built.Unlock()
	if path := built.paths[race]; path != "" {
		return path, nil
	}
	root, err := Root()
	if err != nil {
		return "", err
	}
	// A lasting path lets the go command skip the link when nothing has changed.
	dir := filepath.Join(root, "bin", "testenv")
	if race {
		dir += "-race"
	}
	lock, err := lockDir(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()

	path := filepath.Join(dir, "fleetcluster")
	if _, err := Output(command(ctx, "go", "build", "-C", root, fmt.Sprintf("-race=%t", race), "-o", path, ".")); err != nil {
		return "", err
	}
	built.paths[race] = path
	return path, nil
}

// lockDir creates dir and keeps other processes' builds out of it until the result is closed.
func lockDir(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	lock, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		lock.Close()
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	}
	return lock, nil
}

func raceEnabled() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
