//go:build unix

package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
)

// crashVariable makes the test binary the real command, which on SIGUSR1 crashes in the way that it names.
const crashVariable = "FLEETCLUSTER_TEST_CRASH"

var crashes = map[string]func(){
	"panic: on a goroutine": func() { panic("on a goroutine") },
	"stack overflow": func() {
		debug.SetMaxStack(1 << 20)
		var deeper func() int
		deeper = func() int { return deeper() + 1 }
		deeper()
	},
	// It is out of memory, which the race detector words in its own way.
	"fatal error": func() { fmt.Println(len(make([]byte, tooMuchMemory))) },
	"SIGQUIT":     func() { _ = syscall.Kill(os.Getpid(), syscall.SIGQUIT) },
}

// tooMuchMemory is more than a process can address, and not more than Go lets one ask for.
var tooMuchMemory = 1 << 48

func TestMain(m *testing.M) {
	name, isChild := os.LookupEnv(crashVariable)
	if !isChild {
		os.Exit(m.Run())
	}
	// Allow core files, as a user may have.
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_CORE, &limit)
	limit.Cur = limit.Max
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &limit)

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGUSR1)
	go func() {
		<-signals
		crashes[name]()
	}()
	os.Exit(Main())
}

func childPlan(t *testing.T, crash string) *exec.Cmd {
	child := exec.CommandContext(t.Context(), os.Args[0], "plan", "--base", t.TempDir(), "-f", "-")
	child.Env = append(os.Environ(), crashVariable+"="+crash)
	return child
}

func TestACrashGivesNoExitCodeOfAResult(t *testing.T) {
	for name := range crashes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			var stderr strings.Builder
			child := childPlan(t, name)
			child.Args[0] = "kubectl-fleetcluster"
			child.Dir = t.TempDir()
			child.Stderr = &stderr
			stdin, err := child.StdinPipe()
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(child.Start()).To(Succeed())
			// No pipe holds this much, so the command is running once it is written.
			g.Expect(stdin.Write(make([]byte, 2<<20))).Error().NotTo(HaveOccurred())
			g.Expect(child.Process.Signal(syscall.SIGUSR1)).To(Succeed())

			g.Expect(child.Wait()).To(MatchError("signal: aborted"))
			g.Expect(stderr.String()).To(ContainSubstring(name))
			g.Expect(os.ReadDir(child.Dir)).To(BeEmpty())
		})
	}
}

func TestAClosedPipeGivesNoExitCodeOfAResult(t *testing.T) {
	g := NewWithT(t)
	reader, writer, err := os.Pipe()
	g.Expect(err).NotTo(HaveOccurred())
	defer writer.Close()
	g.Expect(reader.Close()).To(Succeed())
	child := childPlan(t, "")
	child.Stdin = strings.NewReader(labelled("a", ""))
	child.Stdout = writer
	g.Expect(child.Run()).To(MatchError("signal: broken pipe"))
}

// faultyStream panics when it is read, and is full.
type faultyStream struct{}

func (faultyStream) Read([]byte) (int, error)  { panic("a \x1b[2J bug") }
func (faultyStream) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func runWith(t *testing.T, in io.Reader, out io.Writer, args ...string) result {
	var stderr strings.Builder
	root := newRoot()
	root.SetIn(in)
	root.SetOut(out)
	root.SetErr(&stderr)
	code := execute(t.Context(), root, args)
	return result{stderr: stderr.String(), code: code}
}

func TestAPanicIsAnEscapedErrorWithItsStack(t *testing.T) {
	got := runWith(t, faultyStream{}, io.Discard, "plan", "--base", t.TempDir(), "-f", "-")
	expectRefusal(t, got, "\n  panic: a \\x1b[2J bug\n  goroutine ")
	expectRefusal(t, got, "faultyStream.Read")
}

func TestAFailedWriteIsAnError(t *testing.T) {
	for _, format := range []string{"--prune", "-o=markdown", "-o=json"} {
		got := runWith(t, strings.NewReader(labelled("a", "")), faultyStream{}, "plan", "--base", t.TempDir(), "-f", "-", format)
		expectRefusal(t, got, "no space left")
	}
	expectRefusal(t, runWith(t, nil, faultyStream{}, "version"), "no space left")
}
