package review

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/internal/appset/appsettest"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
)

func TestEachWriteIsJudgedInTheFleetAsItWasThen(t *testing.T) {
	const template = `template: {metadata: {name: "app-{{name}}"}, spec: {destination: {server: "{{server}}"}}}`
	byEnv := `{generators: [{merge: {mergeKeys: [metadata.labels.env], generators: [
		{clusters: {selector: {matchLabels: {app: "on"}}}}, {list: {elements: []}}]}}], ` + template + `}`
	fleet := Fleet{Sets: []*generate.Set{appsettest.Parse(t, byEnv)}}

	// The second of three with one key stops the set, just after the first batch. The cache shows them all already.
	var writes []Write
	for i := range batchSize + 2 {
		secret := appsettest.Cluster(fmt.Sprint("c", i), "app=on", fmt.Sprint("env=", min(i, batchSize-1)))
		writes = append(writes, Write{After: secret})
		fleet.Clusters = append(fleet.Clusters, secret)
	}

	g := NewWithT(t)
	faults := fleet.Faults(writes)
	g.Expect(faults).To(HaveLen(len(writes)))
	g.Expect(faults[:batchSize]).To(HaveEach(BeEmpty()))
	g.Expect(faults[batchSize]).To(ConsistOf(HaveField("Failure", ContainSubstring("merge keys"))))
	g.Expect(faults[batchSize+1]).To(BeEmpty())
}
