package source

import (
	"errors"
	"slices"
	"strings"
)

var errEncrypted = errors.New("it is still encrypted; have it decrypted before it reaches the Secret")

// isEncrypted is whether text is the output of SOPS, Ansible Vault, age or PGP.
func isEncrypted(text string) bool {
	return slices.ContainsFunc([]string{
		"ENC[", "$ANSIBLE_VAULT;", "age-encryption.org/", "-----BEGIN AGE ENCRYPTED FILE-----", "-----BEGIN PGP MESSAGE-----",
	}, func(prefix string) bool { return strings.HasPrefix(strings.TrimSpace(text), prefix) })
}
