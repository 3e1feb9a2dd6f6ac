package main

import (
	"fmt"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// push uploads what build made, and prints its reference by digest.
func push(dist, reference string) error {
	// Strict, so that a bare name is not sent to a default registry.
	tag, err := name.NewTag(reference, name.StrictValidation)
	if err != nil {
		return fmt.Errorf("%w; name your registry, as in IMAGE=registry.example.com/fleetcluster", err)
	}
	top, err := layout.ImageIndexFromPath(layoutDir(dist))
	if err != nil {
		return fmt.Errorf("%w; run 'make dist' first", err)
	}
	contents, err := top.IndexManifest()
	if err != nil {
		return err
	}
	if len(contents.Manifests) != 1 || contents.Manifests[0].Annotations[versionAnnotation] != tag.TagStr() {
		return fmt.Errorf("%s does not hold version %s; run 'make dist' with the same VERSION", layoutDir(dist), tag.TagStr())
	}
	digest := contents.Manifests[0].Digest
	index, err := top.ImageIndex(digest)
	if err != nil {
		return err
	}
	if err := remote.WriteIndex(tag, index, remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return err
	}
	fmt.Printf("%s@%s\n", tag, digest)
	return nil
}
