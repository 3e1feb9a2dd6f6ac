package snapshot

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"fleetcluster.dev/fleetcluster/internal/cli/argfile"
)

const ageUnknown = "the snapshot's age is not known"

// age says how old the snapshot that was read from a path is. The file holds no time, so that it changes only with the hub.
func age(ctx context.Context, path string, content []byte, now time.Time) string {
	if path == argfile.Stdin {
		return ageUnknown
	}
	path, err := argfile.RealPath(path)
	if err != nil {
		return ageUnknown
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ageUnknown
	}
	written := "the snapshot was written " + ago(info.ModTime(), now)
	if !inCheckout(filepath.Dir(path)) {
		return written
	}

	repository := git{filepath.Dir(path)}
	name := filepath.Base(path)
	entry, err := repository.output(ctx, "ls-tree", "HEAD", "--", name)
	if err != nil {
		return ageUnknown + ", as git cannot read the repository that it is in"
	}
	if entry == "" {
		return written
	}
	// To compare by "git diff" would run the filters that the repository names.
	committed, err := repository.output(ctx, "cat-file", "blob", "HEAD:./"+name)
	if err != nil {
		return ageUnknown + ", as git cannot read the repository that it is in"
	}
	if withoutReturns(committed) != withoutReturns(string(bytes.TrimSpace(content))) {
		return written
	}
	at, known := repository.lastChange(ctx, name)
	if !known {
		return ageUnknown + ", as the checkout lacks its history; fetch all of that"
	}
	return "the snapshot was committed " + ago(at, now)
}

func ago(then, now time.Time) string {
	return duration.HumanDuration(max(now.Sub(then), 0)) + " ago, on " + then.UTC().Format(time.DateOnly)
}

func withoutReturns(text string) string { return strings.ReplaceAll(text, "\r", "") }

// inCheckout does not ask git, which fails alike where there is no repository and where it does not trust one.
func inCheckout(dir string) bool {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); !errors.Is(err, fs.ErrNotExist) {
		return true
	}
	return dir != filepath.Dir(dir) && inCheckout(filepath.Dir(dir))
}

type git struct {
	dir string
}

// lastChange is not known if a shallow history ends at that commit, where each file seems to be new.
func (g git) lastChange(ctx context.Context, name string) (time.Time, bool) {
	line, err := g.output(ctx, "rev-list", "--max-count=1", "--timestamp", "HEAD", "--", name)
	timestamp, commit, _ := strings.Cut(line, " ")
	seconds, parseErr := strconv.ParseInt(timestamp, 10, 64)
	if err != nil || parseErr != nil {
		return time.Time{}, false
	}
	if _, err := g.output(ctx, "rev-parse", "--verify", commit+"^"); err == nil {
		return time.Unix(seconds, 0), true
	}
	shallow, _ := g.output(ctx, "rev-parse", "--is-shallow-repository") // It prints nothing if it fails.
	return time.Unix(seconds, 0), shallow == "false"
}

// output is for plumbing commands, which run no filter, hook or signature check. What is left for a repository's
// configuration to run is a file monitor, and the fetch of an object that a partial clone lacks.
func (g git) output(ctx context.Context, args ...string) (string, error) {
	safely := []string{"-C", g.dir, "--no-pager", "--literal-pathspecs", "-c", "core.fsmonitor=false"}
	cmd := exec.CommandContext(ctx, "git", append(safely, args...)...)
	cmd.Env = append(os.Environ(), "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=")
	out, err := cmd.Output()
	return strings.TrimSpace(string(out)), err
}
