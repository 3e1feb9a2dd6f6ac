package source

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"

	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
)

// chosenContext is the one context of a kubeconfig that is used. The other entries are not checked.
type chosenContext struct {
	root                  *yamlfile.Node
	clusterName, userName string
}

var topLevelFields = fieldsOf(reflect.TypeFor[clientcmdv1.Config]())

func openKubeconfig(key string, value []byte, wantedContext string, omitted *omissions) (format, error) {
	root, err := parseKubeconfig(value)
	if err != nil {
		return nil, invalid("key %s of the source cannot be read as a kubeconfig: %v", quote(key), err)
	}
	for field, value := range root.Fields() {
		if slices.Contains(decisiveFields, field.Value) && !slices.Contains(execFields, field.Value) && !value.IsEmpty() {
			return nil, invalidAt(field.Line, "%s is at the top level, where it has no effect; indent it under its cluster or user", field.Value)
		} else if topLevelFields[field.Value] == nil && !value.IsEmpty() {
			omitted.addUnknown(field)
		}
	}
	clusters, users := root.Get("clusters").Items(), root.Get("users").Items()
	if root.Get("contexts").IsEmpty() && len(clusters) == 1 && len(users) == 1 && wantedContext == "" {
		return chosenContext{root: root, clusterName: clusters[0].Get("name").Value, userName: users[0].Get("name").Value}, nil
	}
	name, err := chooseContext(root, wantedContext)
	if err != nil {
		return nil, err
	}
	context, err := entry(root, "context", name, omitted.skipUnknown)
	if err != nil {
		return nil, err
	}
	if _, err := omitted.objectJSON(context, reflect.TypeFor[clientcmdv1.Context](), nil); err != nil {
		return nil, err
	}
	return chosenContext{root: root, clusterName: context.Get("cluster").Value, userName: context.Get("user").Value}, nil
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
	if err != nil {
		if line := strings.TrimSpace(text); !strings.Contains(line, "\n") && !strings.HasPrefix(line, "{") {
			return nil, errors.New(`it is all on one line; keep its line breaks, which an unquoted shell variable or a literal \n loses`)
		}
		return nil, err
	}
	switch kind, version := root.Get("kind").Value, root.Get("apiVersion").Value; {
	case root.Has("sops"):
		return nil, errEncrypted
	case kind == "Secret" || kind == "SealedSecret":
		return nil, errors.New("it is the manifest of a Secret; store the kubeconfig itself")
	case kind != "" && kind != "Config", version != "" && version != "v1":
		return nil, errors.New("it is not of apiVersion v1 and kind Config; store the output of `kubectl config view --minify --flatten`")
	case len(root.Get("clusters").Items()) == 0:
		return nil, errors.New("it lists no clusters; store the whole output of `kubectl config view --minify --flatten`")
	}
	return root, nil
}

func chooseContext(root *yamlfile.Node, wanted string) (string, error) {
	var names []string
	for _, item := range root.Get("contexts").Items() {
		names = append(names, item.Get("name").Value)
	}
	switch current := root.Get("current-context").Value; {
	case len(names) == 0:
		return "", invalid("the kubeconfig has no contexts; check that it is whole, or add one with `kubectl config set-context`")
	case wanted != "" && !slices.Contains(names, wanted):
		return "", invalid("the kubeconfig has no context %s; set spec.context to one of %s", quote(wanted), list(names))
	case wanted != "":
		return wanted, nil
	case current != "" && !slices.Contains(names, current):
		return "", invalid("the kubeconfig's current-context is none of its contexts; set spec.context to one of %s", list(names))
	case current != "":
		return current, nil
	case len(names) > 1:
		return "", invalid("the kubeconfig has several contexts and no current-context; set spec.context to one of %s", list(names))
	default:
		return names[0], nil
	}
}

// unknownField deals with a field that is not among the known ones.
type unknownField func(key, value *yamlfile.Node, known []string) error

func refuseUnknown(key, _ *yamlfile.Node, known []string) error {
	return invalidAt(key.Line, "this entry has only the fields %s", strings.Join(known, " and "))
}

// entry returns the body of the named cluster, user or context.
func entry(root *yamlfile.Node, kind, name string, unknown unknownField) (*yamlfile.Node, error) {
	var found *yamlfile.Node
	for _, item := range root.Get(kind + "s").Items() {
		switch {
		case item.Get("name").Value != name:
		case found == nil:
			found = item
		case !slices.Equal(found.JSON(), item.JSON()):
			return nil, invalidAt(item.Line, "this %s has the name of the one on line %d; rename or remove one", kind, found.Line)
		}
	}
	if found == nil {
		return nil, invalid("the chosen context names a %[1]s that the kubeconfig does not list under %[1]ss; "+
			"check that the file is whole, and that the names agree", kind)
	}
	for field, value := range found.Fields() {
		if known := []string{"name", kind}; !slices.Contains(known, field.Value) {
			if err := unknown(field, value, known); err != nil {
				return nil, err
			}
		}
	}
	return found.Get(kind), nil
}

func (c chosenContext) endpoint(o Overrides, omitted *omissions) (connection.Connection, error) {
	body, err := entry(c.root, "cluster", c.clusterName, omitted.skipUnknown)
	if err != nil {
		return connection.Connection{}, err
	}
	config, err := load[clientcmdv1.Cluster]("cluster", body, map[string]bool{
		"server":                     o.Server != "",
		"certificate-authority":      o.replacesCA(),
		"certificate-authority-data": o.replacesCA(),
		"insecure-skip-tls-verify":   o.replacesInsecure(),
		"tls-server-name":            o.TLSServerName != "",
		"proxy-url":                  o.ProxyURL != "" || o.NoProxy,
		"disable-compression":        o.DisableCompression != nil,
	}, omitted)
	if err != nil {
		return connection.Connection{}, err
	}
	if !body.Has("server") && o.Server == "" {
		return connection.Connection{}, invalid("the kubeconfig's cluster has no server; add it, or set connection.server")
	}
	cluster := config.Clusters[""]
	return connection.Connection{
		Server:             cluster.Server,
		CAData:             cluster.CertificateAuthorityData,
		TLSServerName:      cluster.TLSServerName,
		Insecure:           cluster.InsecureSkipTLSVerify,
		ProxyURL:           cluster.ProxyURL,
		DisableCompression: cluster.DisableCompression,
	}, nil
}
