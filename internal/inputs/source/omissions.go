package source

import (
	"fmt"
	"regexp"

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

// plainField matches the names that a message may show. Anything else may be a credential.
var plainField = regexp.MustCompile(`^[A-Za-z][-A-Za-z_]{0,30}$`)

func (o *omissions) addUnknown(key *yamlfile.Node) {
	name := fmt.Sprintf("the field on line %d", key.Line)
	if plainField.MatchString(key.Value) {
		name = fmt.Sprintf("%s (line %d)", key.Value, key.Line)
	}
	o.unknownFields = append(o.unknownFields, name)
}
