package source

import (
	"regexp"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
)

// credentialKey matches the keys under which producers leave a token or a password of the cluster.
var credentialKey = regexp.MustCompile(`(?i)(token|token-file|password)$`)

// TokensAndPasswords returns all that a source has, whether or not it is in use, and even if the source cannot be used.
func TokensAndPasswords(data map[string][]byte) []string {
	var found []string
	for key, value := range data {
		if root, err := parseKubeconfig(value); err == nil {
			found = append(found, inUsers(root)...)
		} else if credentialKey.MatchString(key) {
			asStored, _ := yamlfile.Text(value)
			unwrapped, _ := yamlfile.Unwrap(value)
			found = append(found, asStored, unwrapped)
		}
	}
	for i := range found {
		found[i] = strings.TrimSpace(found[i])
	}
	return slices.DeleteFunc(found, func(text string) bool { return text == "" })
}

func inUsers(kubeconfig *yamlfile.Node) []string {
	var found []string
	for _, entry := range kubeconfig.Get("users").Items() {
		user := entry.Get("user")
		found = append(found, user.Get("token").Value, user.Get("password").Value)
	}
	return found
}
