package impact_test

import (
	"testing"

	"fleetcluster.dev/fleetcluster/internal/appset/impact"
)

func TestLeftovers(t *testing.T) {
	const keeps = "syncPolicy: {applicationsSync: create-update}\n"
	const stopped = "Unknown for …: it does not generate before the change (…zone…)"
	both := []impact.LiveApplication{liveOn("a-app", "a"), liveOn("b-app", "b")}
	unfinalized := liveOn("a-app", "a")
	unfinalized.Cascades = false
	strict := goTemplate + "goTemplateOptions: [missingkey=error]\n" + prodSet +
		deploys("{{.name}}-app", "{{.metadata.labels.zone}}")
	mended := fleet(cluster("a"), cluster("b", "env=prod", "zone=x"))

	run(t, []scenario{
		{name: "a policy is lifted", set: prodSet + keeps, setAfter: prodSet, before: aLeft, live: both, want: deletesApp},
		{name: "a policy that has kept nothing is lifted", set: prodSet + keeps, setAfter: prodSet, before: inProd, live: both},
		{
			name: "a policy keeps on", set: prodSet + keeps, edit: []string{"create-update", "create-only"},
			before: aLeft, live: both,
		},
		{
			name: "what was kept has no finalizer", set: prodSet + keeps, setAfter: prodSet, before: aLeft,
			live: []impact.LiveApplication{unfinalized}, want: lines("Deleted a-app: spared, as it has no resources finalizer"),
		},
		{
			name: "a set that keeps is deleted", set: prodSet + keeps, setAfter: none, before: aLeft, live: both,
			want: lines("Deleted a-app: deletes workloads", "Deleted b-app: deletes workloads"),
		},
		{
			name: "a stopped set is mended", set: strict, before: aLeft, after: mended,
			want: lines(stopped + ", and does after…plan against the hub"),
		},
		{
			name: "a cluster has left a set while it was stopped", set: strict, before: aLeft, after: mended, live: both,
			want: lines("Deleted a-app: deletes workloads", stopped+", and does after…check those by hand"),
		},
		{
			name: "another cluster still stops the set", set: strict, before: inProd, after: fleet(inProd[0], mended[1]),
			live: both, want: lines("Unknown for b: its template"),
		},
		{
			name: "a stopped set is deleted", set: strict, setAfter: none, before: aLeft, live: both,
			want: lines("Deleted a-app: deletes workloads", "Deleted b-app: deletes workloads"),
		},
	})
}
