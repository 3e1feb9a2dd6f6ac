package source

import (
	"reflect"
	"slices"

	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"

	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
)

// chosenContext is the one context of a kubeconfig that is used. The other entries are not checked.
type chosenContext struct {
	root                  *yamlfile.Node
	clusterName, userName string
}

func chooseContext(root *yamlfile.Node, wanted string, omitted *omissions) (format, error) {
	clusters := root.Get("clusters").Items()
	users := root.Get("users").Items()
	if root.Get("contexts").IsEmpty() && len(clusters) == 1 && len(users) == 1 && wanted == "" {
		return chosenContext{root: root, clusterName: nameOf(clusters[0]), userName: nameOf(users[0])}, nil
	}
	name, err := contextName(root, wanted)
	if err != nil {
		return nil, err
	}
	context, err := entryBody(root, "context", name, omitted)
	if err != nil {
		return nil, err
	}
	if _, err := objectJSON(context, reflect.TypeFor[clientcmdv1.Context](), nil, omitted); err != nil {
		return nil, err
	}
	return chosenContext{root: root, clusterName: context.Get("cluster").Value, userName: context.Get("user").Value}, nil
}

func contextName(root *yamlfile.Node, wanted string) (string, error) {
	var names []string
	for _, item := range root.Get("contexts").Items() {
		names = append(names, nameOf(item))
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
		return "", invalid("the kubeconfig has several contexts and no current-context; set spec.context to one of %s",
			list(names))
	default:
		return names[0], nil
	}
}

func nameOf(entry *yamlfile.Node) string { return entry.Get("name").Value }

// findEntry returns the named item of the list of clusters, users or contexts.
func findEntry(root *yamlfile.Node, kind, name string) (*yamlfile.Node, error) {
	var found *yamlfile.Node
	for _, item := range root.Get(kind + "s").Items() {
		switch {
		case nameOf(item) != name:
		case found == nil:
			found = item
		case !item.Equal(found):
			return nil, invalidAt(item.Line, "this %s has the name of the one on line %d; rename or remove one", kind, found.Line)
		}
	}
	if found == nil {
		return nil, invalid("the chosen context names a %[1]s that the kubeconfig does not list under %[1]ss; "+
			"check that the file is whole, and that the names agree", kind)
	}
	return found, nil
}

// entryBody returns the cluster, user or context in the named entry, and checks any field that has strayed beside it.
func entryBody(root *yamlfile.Node, kind, name string, omitted *omissions) (*yamlfile.Node, error) {
	entry, err := findEntry(root, kind, name)
	if err != nil {
		return nil, err
	}
	known := []string{"name", kind}
	for key, value := range entry.Fields() {
		if slices.Contains(known, key.Value) {
			continue
		}
		if err := checkUnknown(key, value, known, omitted); err != nil {
			return nil, err
		}
	}
	return entry.Get(kind), nil
}
