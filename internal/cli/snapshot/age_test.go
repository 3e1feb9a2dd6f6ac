package snapshot

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestAge(t *testing.T) {
	// The snapshot is committed on the 1st, and something else on the 5th. Each file is last written on the 9th.
	const history = `
		git init -q repo && cd repo && echo one > snapshot.yaml && git add . && commit 01
		echo two > other && git add . && commit 05`
	const (
		committed = "the snapshot was committed 9d ago, on 2026-01-01"
		written   = "the snapshot was written 24h ago, on 2026-01-09"
	)
	for name, c := range map[string]struct{ script, path, want string }{
		"outside Git":       {"echo one > snapshot.yaml", "snapshot.yaml", written},
		"as committed":      {history, "repo/snapshot.yaml", committed},
		"through a link":    {history + "; ln -s repo/snapshot.yaml ../link", "link", committed},
		"with CRLF":         {history + `; printf 'one\r\n' > snapshot.yaml`, "repo/snapshot.yaml", committed},
		"modified":          {history + "; echo new > snapshot.yaml", "repo/snapshot.yaml", written},
		"untracked":         {history + "; echo new > new.yaml", "repo/new.yaml", written},
		"in a shallow copy": {history + `; git clone -q --depth 1 "file://$PWD" ../copy`, "copy/snapshot.yaml", "lacks its history"},
		"in a broken one":   {history + "; rm .git/HEAD", "repo/snapshot.yaml", "git cannot read"},
		"where the configuration names programs": {history + `
			printf '#!/bin/sh\ntouch "%s/../ran"\n' "$PWD" > ../program && chmod +x ../program
			echo '* filter=f diff=f' > .gitattributes
			for key in core.fsmonitor core.pager filter.f.clean diff.f.textconv diff.external gpg.program; do
				git config "$key" "$PWD/../program"
			done`, "repo/snapshot.yaml", committed},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			dir := t.TempDir()
			const commit = `commit() { GIT_COMMITTER_DATE="2026-01-$1T00:00:00Z" git -c user.name=a -c user.email=a@example.com commit -qm a; }`
			setup := exec.Command("bash", "-ec", commit+"\n"+c.script)
			setup.Dir = dir
			setup.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
			out, err := setup.CombinedOutput()
			g.Expect(err).NotTo(HaveOccurred(), "%s", out)

			path := filepath.Join(dir, c.path)
			now := time.Date(2026, 1, 10, 0, 0, 0, 0, time.UTC)
			g.Expect(os.Chtimes(path, now, now.AddDate(0, 0, -1))).To(Succeed())
			content, err := os.ReadFile(path)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(age(t.Context(), path, content, now)).To(ContainSubstring(c.want))
			g.Expect(filepath.Join(dir, "ran")).NotTo(BeAnExistingFile())
		})
	}
}
