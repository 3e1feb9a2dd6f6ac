package cli

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestCloudAuthTakesHostsAndARNs(t *testing.T) {
	g := NewWithT(t)
	g.Expect(checkHostGlobs("--flag", []string{
		"*", "*.ts.net", "fd00::1", "arn:*", "arn:aws:eks:*:111122223333:cluster/*", "arn:aws-cn:eks:cn-north-1:111122223333:cluster/a",
	})).To(Succeed())
	for value, fix := range map[string]string{
		"https://a.test":                     "leave out the scheme",
		"arn:aws:eks:us-east-1:111122223333": "cluster/*",
		"arn:aws:iam::111122223333:role/a":   "cluster/*",
		"*:111122223333:cluster/a":           "arn:aws:eks:",
		"arn:aws:eks:[:cluster/a":            "brackets",
	} {
		g.Expect(checkHostGlobs("--flag", []string{value})).To(MatchError(ContainSubstring(fix)), value)
	}
}
