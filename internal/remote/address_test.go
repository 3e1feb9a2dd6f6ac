package remote

import (
	"fmt"
	"net"
	"net/url"
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// The guard is called as the dialer would call it. Nothing is dialled.
func TestGuard(t *testing.T) {
	g := NewWithT(t)
	strict, lenient := Dialer{}, Dialer{AllowLoopback: true}
	for _, address := range []string{"169.254.169.254:443", "[::ffff:169.254.0.1]:443", "[fe80::1%eth0]:443", "[fd00:ec2::254]:80", "224.0.0.1:443"} {
		g.Expect(lenient.control("tcp", address, nil)).To(MatchError(errLinkLocal), address)
	}
	for _, address := range []string{"127.0.0.1:443", "[::1]:443", "0.0.0.0:443", "[::ffff:127.0.0.2]:443"} {
		g.Expect(strict.control("tcp", address, nil)).To(MatchError(errLoopback), address)
		g.Expect(lenient.control("tcp", address, nil)).To(Succeed(), address)
	}
	for _, address := range []string{"10.0.0.1:443", "203.0.113.1:6443", "[2001:db8::1]:443"} {
		g.Expect(strict.control("tcp", address, nil)).To(Succeed(), address)
	}
	g.Expect(lenient.checkHost("169.254.169.254")).To(MatchError(errLinkLocal), "as spelt for a proxy")
}

func TestAFailedLookUpIsToldApart(t *testing.T) {
	err := &url.Error{Op: "Get", Err: &net.OpError{Op: "dial", Err: &net.DNSError{Err: "marker", IsTimeout: true}}}
	NewWithT(t).Expect(transportFailure(fmt.Errorf("wrapped: %w", err))).
		To(And(HaveField("Reason", v1alpha1.ReasonDNSFailed), HaveField("Message", Not(ContainSubstring("marker")))))
}
