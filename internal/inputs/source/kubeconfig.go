package source

import (
	"errors"
	"fmt"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
)

func openKubeconfig(key string, value []byte, wantedContext string, omitted *omissions) (format, error) {
	root, err := parseKubeconfig(value)
	if err != nil {
		return nil, invalid("key %s of the source cannot be read as a kubeconfig: %v", quote(key), err)
	}
	if err := checkTopLevel(root, omitted); err != nil {
		return nil, err
	}
	return chooseContext(root, wantedContext, omitted)
}

// longestWord is the size past which base64 is taken for a file, and not for a word that happens to be base64.
const longestWord = 100

func parseKubeconfig(value []byte) (*yamlfile.Node, error) {
	text, err := yamlfile.Unwrap(value)
	if err != nil {
		return nil, err
	}
	if isEncrypted(text) {
		return nil, errEncrypted
	}
	if decoded, encoded := yamlfile.DecodeBase64(text); encoded && len(decoded) > longestWord {
		if _, err := yamlfile.Text([]byte(decoded)); err != nil {
			return nil, fmt.Errorf("under its base64, %w", err)
		}
	}
	root, err := yamlfile.Parse(text, limits)
	if err != nil && isYAMLOnOneLine(text) {
		return nil, errors.New(`it is all on one line; keep its line breaks, which an unquoted shell variable or a literal \n loses`)
	}
	if err != nil {
		return nil, err
	}
	return root, checkIsKubeconfig(root)
}

func isYAMLOnOneLine(text string) bool {
	text = strings.TrimSpace(text)
	return !strings.Contains(text, "\n") && !strings.HasPrefix(text, "{")
}

func checkIsKubeconfig(root *yamlfile.Node) error {
	kind := root.Get("kind").Value
	version := root.Get("apiVersion").Value
	switch {
	case root.Has("sops"):
		return errEncrypted
	case kind == "Secret" || kind == "SealedSecret":
		return errors.New("it is the manifest of a Secret; store the kubeconfig itself")
	case kind != "" && kind != "Config", version != "" && version != "v1":
		return errors.New("it is not of apiVersion v1 and kind Config; " +
			"store the output of `kubectl config view --minify --flatten`")
	case len(root.Get("clusters").Items()) == 0:
		return errors.New("it lists no clusters; store the whole output of `kubectl config view --minify --flatten`")
	}
	return nil
}
