package main

import (
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const versionAnnotation = "org.opencontainers.image.ref.name"

var architectures = []string{"amd64", "arm64"}

// build writes an OCI layout with every architecture, and for each an archive that kind and Docker can load.
func build(dist, version, repository string) error {
	tag, err := name.NewTag(repository + ":" + version)
	if err != nil {
		return err
	}
	index := mutate.IndexMediaType(empty.Index, types.OCIImageIndex)
	for _, architecture := range architectures {
		binary, err := os.ReadFile(filepath.Join(dist, "linux-"+architecture, "fleetcluster"))
		if err != nil {
			return err
		}
		platform := v1.Platform{OS: "linux", Architecture: architecture}
		image, err := newImage(binary, platform, version)
		if err != nil {
			return err
		}
		if err := tarball.WriteToFile(filepath.Join(dist, "image-"+architecture+".tar"), tag, image); err != nil {
			return err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &platform}})
	}

	// Blobs of an earlier build would linger.
	if err := os.RemoveAll(layoutDir(dist)); err != nil {
		return err
	}
	path, err := layout.Write(layoutDir(dist), empty.Index)
	if err != nil {
		return err
	}
	return path.AppendIndex(index, layout.WithAnnotations(map[string]string{versionAnnotation: version}))
}

func layoutDir(dist string) string { return filepath.Join(dist, "image") }

func newImage(binary []byte, platform v1.Platform, version string) (v1.Image, error) {
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err := mutate.ConfigFile(base, &v1.ConfigFile{
		OS:           platform.OS,
		Architecture: platform.Architecture,
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{"/" + binaryPath},
			// A number, so that the kubelet can check runAsNonRoot.
			User: "65532:65532",
			Labels: map[string]string{
				"org.opencontainers.image.title":   "fleetcluster",
				"org.opencontainers.image.version": version,
			},
		},
	})
	if err != nil {
		return nil, err
	}
	layer, err := newLayer(binary)
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}
