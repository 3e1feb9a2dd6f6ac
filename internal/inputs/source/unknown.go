package source

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"

	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
)

var (
	topLevelFields = fieldsOf(reflect.TypeFor[clientcmdv1.Config]())

	// harmlessFields bear neither on whom we connect to, nor as whom. To drop insecure-skip-tls-verify only adds a check.
	harmlessFields = []string{
		"extensions", "namespace", "disable-compression", "insecure-skip-tls-verify", "installHint", "interactiveMode",
	}
	execFields = []string{"command", "args", "env"}
	// decisiveFields do, wherever in a kubeconfig they have strayed to.
	decisiveFields = slices.DeleteFunc(slices.Concat(
		slices.Collect(maps.Keys(fieldsOf(reflect.TypeFor[clientcmdv1.Cluster]()))),
		slices.Collect(maps.Keys(fieldsOf(reflect.TypeFor[clientcmdv1.AuthInfo]()))),
		execFields,
	), func(name string) bool { return slices.Contains(harmlessFields, name) })

	otherImpersonation = regexp.MustCompile(`^(actas|asuser|asgroup|impersonat)`)
)

// checkTopLevel refuses a field of a cluster or a user that has lost its indentation.
func checkTopLevel(root *yamlfile.Node, omitted *omissions) error {
	for key, value := range root.Fields() {
		switch {
		case value.IsEmpty():
		case slices.Contains(decisiveFields, key.Value) && !slices.Contains(execFields, key.Value):
			return invalidAt(key.Line, "%s is at the top level, where it has no effect; indent it under its cluster or user",
				key.Value)
		case topLevelFields[key.Value] == nil:
			omitted.addUnknown(key)
		}
	}
	return nil
}

// checkUnknown ignores a field that is not among the known ones, as kubectl does. It refuses one that was meant to
// decide whom we connect to, or as whom.
func checkUnknown(key, value *yamlfile.Node, known []string, omitted *omissions) error {
	// In `{token:abc}`, the credential is part of the field's name.
	name, _, joined := strings.Cut(key.Value, ":")
	name = fold(name)
	spelt := func(field string) bool { return fold(field) == name && !slices.Contains(harmlessFields, field) }
	own := slices.IndexFunc(known, spelt)
	stray := slices.IndexFunc(decisiveFields, spelt)
	switch {
	case own >= 0 && joined:
		return invalidAt(key.Line, "a field is unknown; put a space after the colon of %s", known[own])
	case value.IsEmpty() && !joined:
		return nil
	case own >= 0:
		return invalidAt(key.Line, "a field is misspelt, and would be ignored; spell it %s", known[own])
	case stray >= 0:
		return invalidAt(key.Line, "%s has no effect here, among the fields %s; check its indentation",
			decisiveFields[stray], strings.Join(known, ", "))
	case otherImpersonation.MatchString(name):
		return invalidAt(key.Line, "a field is unknown, and %s", impersonateFix)
	}
	omitted.addUnknown(key)
	return nil
}

var withoutSeparators = strings.NewReplacer("-", "", "_", "")

func fold(name string) string { return strings.ToLower(withoutSeparators.Replace(name)) }
