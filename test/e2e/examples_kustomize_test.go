package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
)

// Argo CD's image has a kustomize binary. kubectl embeds the same code, which spares a download.
const kustomizeByKubectl = `#!/bin/sh
case $1 in
build) shift && exec %[1]q kustomize "$@" ;;
version) %[1]q version --client | sed -n 's/^Kustomize Version: //p' ;;
*) echo "kubectl has no 'kustomize $1'" >&2 && exit 1 ;;
esac
`

// runArgoCDWithKustomize restarts Argo CD with kustomize on its PATH, for the length of a spec.
func runArgoCDWithKustomize() {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	Expect(os.WriteFile(filepath.Join(dir, "kustomize"), fmt.Appendf(nil, kustomizeByKubectl, world.Hub.KubectlPath()), 0o700)).To(Succeed())
	GinkgoT().Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	runArgoCD(harness.ArgoCDOptions{})
}
