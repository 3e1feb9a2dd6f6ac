package source

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
)

// PEM is always encoded afresh. A new spelling of the same bytes would be a write, and make Argo CD list a whole cluster.

var (
	errDamagedPEM   = errors.New("it is PEM that is cut or damaged; store it again, whole")
	escapedLineEnds = strings.NewReplacer(`\r`, "", `\n`, "")
)

func isBlank(value []byte) bool { return len(bytes.TrimSpace(value)) == 0 }

// checkCA returns a bundle's certificates in canonical form, or nil if it is blank.
// Like TLS, and unlike certutil.ParseCertsPEM, it accepts a bundle in which Go can parse only some certificates.
func checkCA(value []byte) ([]byte, error) {
	bundle, err := certificates(value)
	if bundle != nil && !x509.NewCertPool().AppendCertsFromPEM(bundle) {
		return nil, errDamagedPEM
	}
	return bundle, err
}

// certificates returns the certificates in value, without any key that was stored with them.
func certificates(value []byte) ([]byte, error) {
	blocks, err := decodePEM(value)
	if len(blocks) == 0 {
		return nil, err
	}
	var encoded []byte
	for _, block := range blocks {
		if block.Type == certutil.CertificateBlockType {
			encoded = append(encoded, pem.EncodeToMemory(block)...)
		}
	}
	if encoded == nil {
		return nil, errors.New("it is PEM without a certificate; store a CERTIFICATE block")
	}
	return encoded, nil
}

// privateKey returns the first private key in value, which is the one that TLS would use.
func privateKey(value []byte) ([]byte, error) {
	blocks, err := decodePEM(value)
	if len(blocks) == 0 {
		return nil, err
	}
	i := slices.IndexFunc(blocks, func(block *pem.Block) bool { return strings.HasSuffix(block.Type, keyutil.PrivateKeyBlockType) })
	if i < 0 {
		return nil, errors.New("it is PEM without a private key; store a PRIVATE KEY block")
	}
	return pem.EncodeToMemory(blocks[i]), nil
}

// decodePEM returns no blocks for a blank value.
// Unlike pem.Decode, it takes lines that were indented or joined, and does not skip a damaged block.
func decodePEM(value []byte) ([]*pem.Block, error) {
	text, err := yamlfile.Unwrap(value)
	if err != nil {
		return nil, fmt.Errorf("it is not PEM: %w", err)
	}
	if isEncrypted(text) {
		return nil, errEncrypted
	}
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	sections := strings.Split(escapedLineEnds.Replace(text), "-----BEGIN ")[1:]
	if len(sections) == 0 {
		return nil, errors.New("it is not PEM, nor base64 of PEM; store the text that starts with -----BEGIN")
	}
	blocks := make([]*pem.Block, len(sections))
	for i, section := range sections {
		label, rest, _ := strings.Cut(section, "-----")
		body, _, closed := strings.Cut(rest, "-----END "+label+"-----")
		if strings.HasPrefix(label, "ENCRYPTED") || strings.Contains(body, "4,ENCRYPTED") {
			return nil, errors.New("it is encrypted with a passphrase; store it without one")
		}
		der, ok := yamlfile.DecodeBase64(body)
		if !closed || !ok {
			return nil, errDamagedPEM
		}
		blocks[i] = &pem.Block{Type: label, Bytes: []byte(der)}
	}
	return blocks, nil
}
