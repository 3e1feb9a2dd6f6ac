package source

import (
	"crypto/tls"
	"strings"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// readCredential returns the source's credential, checked and in canonical form.
func readCredential(src format, omitted *omissions) (connection.Credential, error) {
	c, err := src.credential(omitted)
	if err != nil {
		return connection.Credential{}, err
	}
	c.Token = strings.TrimSpace(c.Token)
	c.CertData, err = certificates(c.CertData)
	if err != nil {
		return connection.Credential{}, invalid("the source's client certificate cannot be used: %v", err)
	}
	c.KeyData, err = privateKey(c.KeyData)
	if err != nil {
		return connection.Credential{}, invalid("the source's client key cannot be used: %v", err)
	}
	if err := checkCredential(c); err != nil {
		return connection.Credential{}, err
	}
	return c, nil
}

// checkCredential refuses half a credential, and the combinations that Argo CD would reject.
func checkCredential(c connection.Credential) error {
	hasCert := len(c.CertData) > 0
	hasBasic := c.Username != "" || c.Password != ""
	switch {
	case c.IsZero():
		return problem.New(v1alpha1.ReasonCredentialsMissing, "the source names a server but holds no credential; "+
			"add a token or a client certificate, "+
			"or let Argo CD log in as itself with auth.gcp (GKE), auth.aws (EKS) or auth.azure (AKS), "+
			"or set auth.none for a proxy that knows its caller")
	case c.Token != "" && hasBasic:
		return invalid("the source has both a token and a username or password, which Argo CD rejects; remove one")
	case hasBasic && (c.Username == "" || c.Password == "" && !hasCert):
		return invalid("the source has only one of username and password; add the other, or remove it")
	case isEncrypted(c.Token):
		return invalid("the source's token cannot be used: %v", errEncrypted)
	case !connection.IsGraphicASCII(c.Token):
		return invalid("the source's token has a space, a line break or a character outside ASCII in it; " +
			"store it alone, on one line, without \"Bearer\"")
	}
	return checkKeyPair(c)
}

func checkKeyPair(c connection.Credential) error {
	hasCert := len(c.CertData) > 0
	hasKey := len(c.KeyData) > 0
	switch {
	case hasCert && !hasKey:
		return invalid("the source has a client certificate but no client key; add the key")
	case hasKey && !hasCert:
		return invalid("the source has a client key but no client certificate; add the certificate")
	case !hasCert:
		return nil
	}
	// TLS decides, as it will in Argo CD. client-go's parsers are stricter, so they only name the cause.
	if _, err := tls.X509KeyPair(c.CertData, c.KeyData); err == nil {
		return nil
	}
	if _, err := certutil.ParseCertsPEM(c.CertData); err != nil {
		return invalid("the source's client certificate cannot be used: %v", errDamagedPEM)
	}
	if _, err := keyutil.ParsePrivateKeyPEM(c.KeyData); err != nil {
		return invalid("the source's client key is damaged, or is not an RSA, ECDSA or Ed25519 key for TLS; " +
			"store the key that was issued with the certificate")
	}
	return invalid("the source's client certificate and key do not match; store the two that were issued together")
}
