package connection

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// ErrNoHost is for a URL whose producer has not filled in the host yet.
	ErrNoHost = errors.New("has no host")

	// hostName is ASCII only: Go folds other letters before it dials, which would hide a host from Policy.
	hostName = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*\.?$`)

	credentialParameter = regexp.MustCompile(
		`(?i)(^|[&;])[^&;=]*(token|jwt|pwd|pass(w(or)?d)?|secret|credentials?|sig(nature)?|key|auth(orization)?)=`)
)

// IsEKSARN is whether a server is an EKS cluster's ARN, by which Amazon's managed Argo CD knows it. That is no address.
var IsEKSARN = regexp.MustCompile(`^arn:aws[-a-z]*:eks:[-a-z0-9]+:[0-9]{12}:cluster/[A-Za-z0-9][-\w]*$`).MatchString

// CheckServer returns a server as Argo CD identifies it: trailing slashes cut, and the rest as written, a query too.
func CheckServer(server string) (string, error) {
	server = strings.TrimSpace(server)
	if server == "" {
		return "", ErrNoHost
	}
	if IsEKSARN(server) {
		return server, nil
	}
	_, query, _ := strings.Cut(server, "?")
	if hasCredential(query) {
		return "", errors.New("has a credential in its query, which is never sent, " +
			"and which Argo CD would show to everyone who may view the cluster")
	}
	return checkURL(server, "https")
}

func hasCredential(query string) bool {
	if unescaped, err := url.QueryUnescape(query); err == nil {
		query = unescaped
	}
	words := strings.FieldsFunc(query, func(r rune) bool { return r == '&' || r == '=' })
	return credentialParameter.MatchString(query) || slices.ContainsFunc(words, IsKnownToken)
}

// CheckProxy is CheckServer for a proxy, which may be empty.
func CheckProxy(proxy string) (string, error) {
	proxy = strings.TrimSpace(proxy)
	if proxy == "" {
		return "", nil
	}
	if strings.Contains(proxy, "?") {
		return "", errors.New("has a query")
	}
	return checkURL(proxy, "http", "https", "socks5")
}

// checkURL never shows the URL, nor url.Parse's error, which quotes it.
func checkURL(raw string, schemes ...string) (string, error) {
	scheme, rest, found := strings.Cut(raw, "://")
	scheme = strings.ToLower(scheme)
	if !found || !slices.Contains(schemes, scheme) {
		return "", fmt.Errorf("does not start with %s://", strings.Join(schemes, ":// or "))
	}
	parsed, err := url.Parse(raw)
	switch {
	case strings.Contains(rest, "@"): // Not parsed.User: a slash in the password would move it into the path.
		return "", errors.New("holds a user name or password, which Argo CD would show to everyone who may view the cluster")
	case strings.Contains(rest, "#"):
		return "", errors.New("has a fragment")
	case err != nil, !IsGraphicASCII(rest):
		return "", errors.New("is not a valid URL in ASCII")
	case parsed.Hostname() == "":
		return "", ErrNoHost
	case !IsHost(parsed.Hostname()):
		return "", errors.New("has a host that is neither a DNS name nor an IP address")
	case strings.HasSuffix(parsed.Host, ":"), parsed.Port() != "" && !IsPort(parsed.Port()):
		return "", errors.New("has a port that is not from 1 to 65535")
	}
	return scheme + "://" + strings.TrimRight(rest, "/"), nil
}

// IsGraphicASCII is whether text has only printable ASCII, and no space.
func IsGraphicASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}

// IsHost is whether host is a DNS name or an IP address.
func IsHost(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil || len(host) <= 254 && hostName.MatchString(host)
}

// IsPort is whether text is a number from 1 to 65535.
func IsPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}

// HostOf returns a URL's host as a resolver compares it.
func HostOf(raw string) string {
	parsed, err := url.Parse(raw)
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(strings.ToLower(parsed.Hostname()), ".")
}

// isLoopback is whether a host, by its spelling alone, means the machine that dials it.
func isLoopback(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		address = address.WithZone("").Unmap()
		if address.Is6() {
			return address.IsLoopback() || address.IsUnspecified()
		}
		host = address.String()
	}
	if first, ok := firstOctet(host); ok {
		return first == 127 || first == 0
	}
	return strings.HasSuffix(host, ".localhost") || slices.Contains([]string{
		"localhost", "localhost.localdomain", "localhost4", "localhost4.localdomain4",
		"localhost6", "localhost6.localdomain6", "ip6-localhost", "ip6-loopback",
	}, host)
}

// firstOctet reads an IPv4 address as inet_aton does, to which 127.1, 0x7f.1, 0177.0.0.1 and 2130706433 are the same.
func firstOctet(host string) (uint64, bool) {
	var numbers []uint64
	for part := range strings.SplitSeq(host, ".") {
		number, err := strconv.ParseUint(part, 0, 32)
		if err != nil || len(numbers) == 4 {
			return 0, false
		}
		numbers = append(numbers, number)
	}
	if len(numbers) == 1 {
		return numbers[0] >> 24, true
	}
	return numbers[0], true
}

// isInCluster is whether a host is one of the names that a pod has for its own API server.
func isInCluster(host string) bool {
	longest := "kubernetes.default.svc.cluster.local."
	return strings.HasPrefix(longest, host+".")
}
