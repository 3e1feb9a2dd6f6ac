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

var built struct {
	sync.Mutex
	path string
}

// BuildOperator compiles the fleetcluster binary, once per process, and returns its path. It has the race
// detector if the caller has. The go command's test cache cannot see these sources: run tests with -count=1.
func BuildOperator(ctx context.Context) (string, error) {
	built.Lock()
	defer built.Unlock()
	if built.path != "" {
		return built.path, nil
	}
	root, err := Root()
	if err != nil {
		return "", err
	}
	// A lasting path lets the go command skip the link when nothing has changed.
	dir := filepath.Join(root, "bin", "testenv")
	if raceEnabled() {
		dir += "-race"
	}
	lock, err := lockDir(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()

	path := filepath.Join(dir, "fleetcluster")
	cmd := command(ctx, "go", "build", "-C", root, fmt.Sprintf("-race=%t", raceEnabled()), "-o", path, ".")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the operator: %w\n%s", err, out)
	}
	built.path = path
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
