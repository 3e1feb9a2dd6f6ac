package main

import (
	"bytes"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// built returns a folder in which version 1.2.3 has been built.
func built(t *testing.T) string {
	t.Helper()
	dist := t.TempDir()
	for _, architecture := range architectures {
		dir := filepath.Join(dist, "linux-"+architecture)
		must(t, os.Mkdir(dir, 0o755))
		must(t, os.WriteFile(filepath.Join(dir, "fleetcluster"), []byte("for "+architecture), 0o600))
	}
	must(t, run([]string{"build", dist, "1.2.3", "fleetcluster"}))
	return dist
}

// startRegistry returns a repository in an empty registry on loopback.
func startRegistry(t *testing.T) string {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String() + "/fleetcluster"
}

func TestPushedImageIsTheArchivedOne(t *testing.T) {
	dist, reference := built(t), startRegistry(t)+":1.2.3"
	must(t, run([]string{"push", dist, reference}))

	tag, err := name.NewTag(reference)
	must(t, err)
	for _, architecture := range architectures {
		pulled, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: architecture}))
		must(t, err)
		must(t, validate.Image(pulled))
		got, err := pulled.ConfigName()
		must(t, err)

		local := name.MustParseReference("fleetcluster:1.2.3").(name.Tag)
		archived, err := tarball.ImageFromPath(filepath.Join(dist, "image-"+architecture+".tar"), &local)
		must(t, err)
		want, err := archived.ConfigName()
		must(t, err)
		if got != want {
			t.Errorf("%s: the registry has image %s, and the archive %s", architecture, got, want)
		}
	}
}

func TestBuildIsReproducible(t *testing.T) {
	first, err := os.ReadFile(filepath.Join(layoutDir(built(t)), "index.json"))
	must(t, err)
	second, err := os.ReadFile(filepath.Join(layoutDir(built(t)), "index.json"))
	must(t, err)
	if !bytes.Equal(first, second) {
		t.Errorf("two builds differ:\n%s\n%s", first, second)
	}
}

func TestPushRefusals(t *testing.T) {
	repository := startRegistry(t)
	for _, c := range []struct{ name, dist, reference, want string }{
		// With nothing built, this could not upload even if the name were accepted.
		{"no registry", t.TempDir(), "fleetcluster:1.2.3", "name your registry"},
		{"nothing built", t.TempDir(), repository + ":1.2.3", "run 'make dist' first"},
		{"another version", built(t), repository + ":2.0.0", "does not hold version 2.0.0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if err := push(c.dist, c.reference); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want an error with %q", err, c.want)
			}
		})
	}
}
