package controllers_test

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// baseFlags go to every operator in this suite. Only specs whose servers are all their own turn probing on.
// The guard judges every change, but holds none unless a spec gives it a budget.
var baseFlags = []string{"--zap-log-level=debug", "--probe-interval=0", "--removal-budget=1000000", "--removal-delay=0s"}

var (
	// operator is nil while none runs.
	operator *testenv.Operator
	// operatorIsDefault is whether the next spec can keep the running operator.
	operatorIsDefault bool
	// logStart is where the present spec's part of the operator's log begins.
	logStart int
)

// launch starts an operator that serves both Argo CDs, unless the flags choose.
func launch(options testenv.OperatorOptions) *testenv.Operator {
	GinkgoHelper()
	return must(hub.StartOperator(ctx, withBaseFlags(options)))
}

func withBaseFlags(options testenv.OperatorOptions) testenv.OperatorOptions {
	flags := slices.Clone(baseFlags)
	if !strings.Contains(strings.Join(options.Flags, " "), "--argocd-namespace") {
		flags = append(flags, "--argocd-namespace="+firstArgoCD, "--argocd-namespace="+secondArgoCD)
	}
	options.Flags = append(flags, options.Flags...)
	return options
}

// startOperator starts the operator with these flags, in place of any that runs.
func startOperator(flags ...string) {
	GinkgoHelper()
	startOperatorWith(testenv.OperatorOptions{Flags: flags})
	operatorIsDefault = len(flags) == 0
}

func startOperatorWith(options testenv.OperatorOptions) {
	GinkgoHelper()
	replaceOperator(withBaseFlags(options))
}

// replaceOperator is startOperatorWith for a spec that gives every flag itself.
func replaceOperator(options testenv.OperatorOptions) {
	GinkgoHelper()
	stopOperator()
	operator = must(hub.StartOperator(ctx, options))
	operatorIsDefault = false
	logStart = 0
}

func useDefaultOperator() {
	GinkgoHelper()
	if operator == nil || !operatorIsDefault {
		startOperator()
	}
	logStart += len(operatorLog())
}

// stopOperator sends SIGTERM, and expects a clean exit.
func stopOperator() {
	GinkgoHelper()
	if stopping := operator; stopping != nil {
		operator = nil
		Expect(stopping.Stop()).To(Succeed())
	}
}

// crashOperator sends SIGKILL.
func crashOperator() {
	GinkgoHelper()
	crashing := operator
	operator = nil
	Expect(crashing.Kill()).To(Succeed())
}

// operatorLog returns what the running operator has logged during this spec.
func operatorLog() string {
	GinkgoHelper()
	log, err := operator.Log()
	Expect(err).NotTo(HaveOccurred())
	return log[logStart:]
}

var (
	audit *testenv.AuditLog
	// expectingForbidden is set by a spec that takes a permission away on purpose.
	expectingForbidden bool
)

func startRecordingRequests() {
	GinkgoHelper()
	expectingForbidden = false
	forgetRequests()
}

// forgetRequests makes requests and secretWrites start from now.
func forgetRequests() {
	GinkgoHelper()
	var err error
	audit, err = hub.Audit()
	Expect(err).NotTo(HaveOccurred())
}

// requests returns those of the operator's requests that match, from the API server's audit log.
func requests(match func(testenv.Request) bool) []testenv.Request {
	GinkgoHelper()
	all, err := audit.Requests()
	Expect(err).NotTo(HaveOccurred())
	return slices.DeleteFunc(all, func(r testenv.Request) bool { return !match(r) })
}

// secretWrites returns the verb of each write to a Secret that the API server accepted. Unlike a resourceVersion,
// it also shows an update that changed nothing.
func secretWrites() []string {
	GinkgoHelper()
	var verbs []string
	for _, r := range requests(testenv.Request.IsWrite) {
		if r.Resource == "secrets" && r.Code < 300 {
			verbs = append(verbs, r.Verb)
		}
	}
	return verbs
}
