package controllers_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/test/release"
)

// announcedBreaks has what stands in the place of each fact of the release that CHANGELOG.md gives up.
var announcedBreaks = map[string]string{
	"plan of a change that spares workloads: exit code 2": "plan of a change that spares workloads: exit code 5",
	"plan of deletions: exit code 2":                      "plan of deletions: exit code 5",

	"status with --check, of a selector that matches nothing: exit code 0": "status with --check, of a selector that matches nothing: exit code 2",
}

// These specs describe the public surface of the release and of today's tree, and fail on whatever only the release has.
var _ = Describe("The release's public surface", ownHub, fromRelease, Ordered, ContinueOnFailure, func() {
	var released surface

	BeforeAll(func() { released = surfaceOf(releasedTree(release.Latest)) })

	It("is all in today's tree, but for what the changelog announces", func() {
		today := surfaceOf(todaysTree())
		lost := released.lostIn(today)
		for old, replacement := range announcedBreaks {
			Expect(lost).To(ContainElement(old))
			Expect(today.facts).To(HaveKey(replacement))
			lost = slices.DeleteFunc(lost, func(fact string) bool { return fact == old })
		}
		if len(lost) > 0 {
			Fail("Today's tree breaks these; see docs/compatibility.md:\n" + strings.Join(lost, "\n"))
		}
	})

	// What the fixtures do not bring out is not compared.
	DescribeTable("is brought out by the fixtures", func(prefix, values string) {
		for value := range strings.FieldsSeq(values) {
			Expect(released.facts).To(HaveKey(HaveSuffix(prefix+value)), "no fixture gives "+prefix+value)
		}
	},
		Entry("in exit codes", ": exit code ", "0 1 2 3 4"),
		Entry("in events", "event ", eventReasons),
		Entry("in metrics", "metric fleetcluster_", "ready registered reachable removal_held rotations_total credential_expiry_timestamp_seconds credential_issued_timestamp_seconds"),
		Entry("in verdicts", ".verdict = ", "NoChange Changes Unknown DeletesWorkloads Refused"),
		Entry("in actions", ".action = ", "None Register Adopt Update Unregister Orphan"),
		Entry("in states", ".state = ", "Held Expired Unregistered Unreachable Expiring NotReady Pending Draining Drained Suspended Healthy"),
		Entry("in origins", ".origin = ", "Foreign Offered Orphaned Abandoned"),
		Entry("in problems", ".reason = ", "LockedOut RenewalOverdue NotObserved"),
		Entry("in the JSON of status", ": .", "warnings[] clusters[].kubernetesVersion clusters[].credentialsExpireAt unmanaged[].message"),
		Entry("in what status says of sets and holds", ": .clusters[].", "set removal.id removal.changes[] removal.applications[]"),
		Entry("in the status of one cluster", "status: .", "argocdName argocdSecret source labels[] applicationSets[] applications[]"),
		Entry("in what plan says of holds and Applications", "plan: .", "summary.applicationsDeleted clusters[].held clusters[].applicationSets[].applications[].action"),
		Entry("in the JSON of plan", ": .", "unknown[] clusters[].refusal clusters[].unknown clusters[].note clusters[].fields[].before clusters[].fields[].after"),
		Entry("in what plan says of ApplicationSets", ".applicationSets[].", "joined[] left[] deletesWorkloads spared unknown"),
	)

	It("is found broken by each removal, and by no addition", func() {
		// Most of these edits rename, which is a removal and an addition. Raising maxProperties only adds.
		edited := editedRelease(
			"ReasonMoveRefused", "ReasonRenamed",
			`= "DNSFailed"`, `= "Renamed"`,
			`"pprof-bind-address"`, `"renamed"`,
			`"all-namespaces", "A"`, `"all-namespaces", "R"`,
			`"rotations_total"`, `"renamed_total"`,
			`= "Rotated"`, `= "Renamed"`,
			"exitSkipped exitCode = 2", "exitSkipped exitCode = 5",
			`json:"verdict"`, `json:"renamed"`,
			`Origin = "Abandoned"`, `Origin = "Renamed"`,
			"priorityClassName", "renamed",
			"  serverID:\n", "  renamed:\n",
			"- WaitForApplications\n", "- Renamed\n",
			"maxProperties: 1\n", "maxProperties: 2\n",
			"maxLength: 65536\n", "maxLength: 1024\n",
			"  aws:\n", "  aws:\n                    required: [profile]\n",
		)

		lost := released.lostIn(surfaceOf(edited))

		removals := []string{
			"Go API: ReasonMoveRefused: removed", "Go API: ReasonDNSFailed: value changed",
			"controller: flag --pprof-bind-address", ": flag -A", "metric fleetcluster_rotations_total", "event Rotated",
			"import with a skipped cluster: exit code 2", ": .verdict", ".origin = Abandoned", "chart values: .priorityClassName",
			"chart schema: .priorityClassName", ".spec.auth.azure.serverID", ".spec.deletionPolicy: WaitForApplications",
			".spec.annotations[]: maxLength", ".spec.template.metadata.annotations[]: maxLength", ".spec.template.metadata.labels[]: maxLength",
			".spec.auth.aws: profile",
		}
		for _, removal := range removals {
			Expect(lost).To(ContainElement(ContainSubstring(removal)))
		}
		for _, line := range lost {
			Expect(removals).To(ContainElement(Satisfy(func(removal string) bool { return strings.Contains(line, removal) })), line)
		}
	})
})

// editedRelease builds the release with each old text replaced by the new one after it.
func editedRelease(oldAndNew ...string) release.Tree {
	dir, replacer := GinkgoT().TempDir(), strings.NewReplacer(oldAndNew...)
	Expect(release.Extract(ctx, release.Latest, dir)).To(Succeed())
	Expect(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return os.WriteFile(path, []byte(replacer.Replace(string(must(os.ReadFile(path))))), 0o600)
	})).To(Succeed())
	return must(release.Build(ctx, dir))
}
