// Command fleetcluster keeps the clusters of a fleet registered in Argo CD.
package main

import (
	"os"

	"fleetcluster.dev/fleetcluster/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
