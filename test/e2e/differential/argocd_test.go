package differential

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/appset/appsettest"
)

// request and response are those of hack/argocd-*/generate.
type request struct {
	Set         appsettest.Object
	Secrets     []*corev1.Secret
	NewGlobbing bool
	checkout
	Reconcile bool
	Live      []appsettest.Object
}

type response struct {
	Applications []appsettest.Object
	Error        string
	Conditions   []struct{ Type, Status, Message string }
}

// argoCD is a process that links one version's generators and controller.
type argoCD struct {
	in  *json.Encoder
	out *json.Decoder
}

func startArgoCD(t *testing.T, major string) argoCD {
	g := NewWithT(t)
	command := exec.Command(filepath.Join("..", "..", "..", "bin", "generate-"+major))
	command.Stderr, command.Env = os.Stderr, append(os.Environ(), "ARGOCD_LOG_LEVEL=error")
	in, err := command.StdinPipe()
	g.Expect(err).NotTo(HaveOccurred())
	out, err := command.StdoutPipe()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(command.Start()).To(Succeed(), "run `make bin/generate-%s`", major)
	t.Cleanup(func() { g.Expect(errors.Join(in.Close(), command.Wait())).To(Succeed()) })
	return argoCD{json.NewEncoder(in), json.NewDecoder(out)}
}

func (a argoCD) generate(t *testing.T, r request) (answer response) {
	g := NewWithT(t)
	g.Expect(a.in.Encode(r)).To(Succeed())
	g.Expect(a.out.Decode(&answer)).To(Succeed())
	return answer
}

// checkout is a tree in a real Git repository.
type checkout struct {
	Checkout    string
	Directories []string
	files       appsettest.Files
}

func newCheckout(t *testing.T, files appsettest.Files) checkout {
	g := NewWithT(t)
	c := checkout{Checkout: t.TempDir(), files: files}
	for name, text := range files {
		name = filepath.Join(c.Checkout, name)
		g.Expect(os.MkdirAll(filepath.Dir(name), 0o700)).To(Succeed())
		g.Expect(os.WriteFile(name, []byte(text), 0o600)).To(Succeed())
	}
	for _, args := range [][]string{{"init"}, {"add", "--force", "."}} {
		output, err := exec.Command("git", append([]string{"-C", c.Checkout}, args...)...).CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), "%s", output)
	}
	g.Expect(fs.WalkDir(os.DirFS(c.Checkout), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == "." || !entry.IsDir():
			return err
		case strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		}
		c.Directories = append(c.Directories, name)
		return nil
	})).To(Succeed())
	return c
}
