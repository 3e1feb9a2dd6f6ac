// Command image builds the operator's image and pushes it, with no daemon and no base image.
package main

import (
	"errors"
	"fmt"
	"os"
)

const usage = `usage:
  image build DIST VERSION REPOSITORY   pack DIST/linux-*/fleetcluster into DIST/image and DIST/image-ARCH.tar
  image push DIST REFERENCE             push DIST/image, with the logins of Docker or Podman`

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	switch {
	case len(args) == 4 && args[0] == "build":
		return build(args[1], args[2], args[3])
	case len(args) == 3 && args[0] == "push":
		return push(args[1], args[2])
	default:
		return errors.New(usage)
	}
}
