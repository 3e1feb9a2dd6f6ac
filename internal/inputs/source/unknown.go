package source

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"

	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// omissions collects what a source has that the connection does not.
type omissions struct {
	notes, unknownFields []string
}

func (o *omissions) add(format string, args ...any) {
	o.notes = append(o.notes, fmt.Sprintf(format, args...))
}

func (o *omissions) list() []string {
	if len(o.unknownFields) > 0 {
		o.add("as kubectl does, the kubeconfig is read without %s", problem.Names(o.unknownFields))
	}
	return o.notes
}

var (
	// harmlessFields bear neither on whom we connect to, nor as whom. To drop insecure-skip-tls-verify only adds a check.
	harmlessFields = []string{"extensions", "namespace", "disable-compression", "insecure-skip-tls-verify", "installHint", "interactiveMode"}
	execFields     = []string{"command", "args", "env"}
	// decisiveFields do, wherever in a kubeconfig they have strayed to.
	decisiveFields = slices.DeleteFunc(slices.Concat(
		slices.Collect(maps.Keys(fieldsOf(reflect.TypeFor[clientcmdv1.Cluster]()))),
		slices.Collect(maps.Keys(fieldsOf(reflect.TypeFor[clientcmdv1.AuthInfo]()))),
		execFields,
	), func(name string) bool { return slices.Contains(harmlessFields, name) })

	otherImpersonation = regexp.MustCompile(`^(actas|asuser|asgroup|impersonat)`)
	plainField         = regexp.MustCompile(`^[A-Za-z][-A-Za-z_]{0,30}$`)
)

// skipUnknown ignores a field that is not among the known ones, as kubectl does. It refuses one that was meant to
// decide whom we connect to, or as whom.
func (o *omissions) skipUnknown(key, value *yamlfile.Node, known []string) error {
	// In `{token:abc}`, the credential is part of the field's name.
	name, _, joined := strings.Cut(key.Value, ":")
	name = fold(name)
	spelt := func(field string) bool { return fold(field) == name && !slices.Contains(harmlessFields, field) }
	switch own, stray := slices.IndexFunc(known, spelt), slices.IndexFunc(decisiveFields, spelt); {
	case own >= 0 && joined:
		return invalidAt(key.Line, "a field is unknown; put a space after the colon of %s", known[own])
	case value.IsEmpty() && !joined:
		return nil
	case own >= 0:
		return invalidAt(key.Line, "a field is misspelt, and would be ignored; spell it %s", known[own])
	case stray >= 0:
		return invalidAt(key.Line, "%s has no effect here, among the fields %s; check its indentation", decisiveFields[stray], strings.Join(known, ", "))
	case otherImpersonation.MatchString(name):
		return invalidAt(key.Line, "a field is unknown, and %s", impersonateFix)
	}
	o.addUnknown(key)
	return nil
}

func (o *omissions) addUnknown(key *yamlfile.Node) {
	name := fmt.Sprintf("the field on line %d", key.Line)
	if plainField.MatchString(key.Value) {
		name = fmt.Sprintf("%s (line %d)", key.Value, key.Line)
	}
	o.unknownFields = append(o.unknownFields, name)
}

var withoutSeparators = strings.NewReplacer("-", "", "_", "")

func fold(name string) string { return strings.ToLower(withoutSeparators.Replace(name)) }
