package remote

import (
	"net/netip"
	"slices"
	"syscall"
)

// metadataServices are the clouds' metadata addresses that are not link-local.
var metadataServices = []netip.Addr{
	netip.MustParseAddr("fd00:ec2::254"),   // AWS
	netip.MustParseAddr("fd00:ec2::23"),    // EKS Pod Identity
	netip.MustParseAddr("fd20:ce::254"),    // Google
	netip.MustParseAddr("100.100.100.200"), // Alibaba
}

// control runs after a name is resolved and before each connection, so a name cannot change its meaning in between.
func (d Dialer) control(_, address string, _ syscall.RawConn) error {
	resolved, err := netip.ParseAddrPort(address)
	if err != nil {
		return errLinkLocal
	}
	return d.checkAddress(resolved.Addr())
}

func (d Dialer) checkHost(host string) error {
	if address, err := netip.ParseAddr(host); err == nil {
		return d.checkAddress(address)
	}
	return nil
}

func (d Dialer) checkAddress(address netip.Addr) error {
	address = address.WithZone("").Unmap()
	switch {
	case address.IsLinkLocalUnicast(), address.IsMulticast(), slices.Contains(metadataServices, address):
		return errLinkLocal
	case (address.IsLoopback() || address.IsUnspecified()) && !d.AllowLoopback:
		return errLoopback
	}
	return nil
}
