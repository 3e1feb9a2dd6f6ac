// Package sourcetest builds source Secrets for tests, in the shapes that producers write.
// Every key is generated at run time, and every token is made up.
package sourcetest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"time"
)

// PKI is a CA, and a client certificate that it signed with that certificate's key, all in PEM.
type PKI struct {
	CA, Cert, Key []byte
}

// NewPKI returns a fresh PKI whose client certificate lasts a year.
func NewPKI() PKI { return NewPKIUntil(time.Now().AddDate(1, 0, 0)) }

// NewPKIUntil returns a fresh PKI whose client certificate expires at notAfter, which may be past.
func NewPKIUntil(notAfter time.Time) PKI {
	caKey := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	clientKey := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	notBefore := time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)
	ca := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "test-ca"},
		NotBefore:             notBefore,
		NotAfter:              time.Now().AddDate(10, 0, 0),
		KeyUsage:              x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	client := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "test-admin"},
		NotBefore:   notBefore,
		NotAfter:    notAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
	return PKI{
		CA:   encodePEM("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, ca, ca, caKey.Public(), caKey))),
		Cert: encodePEM("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, client, ca, clientKey.Public(), caKey))),
		Key:  encodePEM("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(clientKey))),
	}
}

func encodePEM(label string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der})
}

// must panics on an error that only a bug in this package can cause.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
