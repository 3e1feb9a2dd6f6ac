package cli

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/internal/cli/plan"
)

// operatorFlags are the controller's flags that other commands depend on.
type operatorFlags struct {
	operator plan.Operator
	flags    *pflag.FlagSet
}

func newOperatorFlags() *operatorFlags {
	o := &operatorFlags{flags: pflag.NewFlagSet("operator", pflag.ContinueOnError)}
	bindRules(o.flags, &o.operator.Rules)
	o.flags.StringSliceVar((*[]string)(&o.operator.WatchNamespaces), "watch-namespace", nil,
		"a `NAMESPACE` that the operator is limited to (repeatable)")
	return o
}

func (o *operatorFlags) given() bool {
	given := false
	o.flags.VisitAll(func(flag *pflag.Flag) { given = given || flag.Changed })
	return given
}

// withoutHub returns the flags as given, or else the defaults.
func (o *operatorFlags) withoutHub() ([]plan.Operator, error) {
	o.operator.Assumed = !o.given()
	return []plan.Operator{o.operator}, checkRules(o.operator.Rules)
}

// withHub returns the flags as given; else those of the operators on the hub; else the defaults.
func (o *operatorFlags) withHub(ctx context.Context, hub client.Reader) ([]plan.Operator, error) {
	if o.given() {
		return o.withoutHub()
	}
	operators, err := deployedOperators(ctx, hub)
	if err != nil || len(operators) > 0 {
		return operators, err
	}
	return o.withoutHub()
}

// deployedOperators passes over an operator that could not start with its arguments.
func deployedOperators(ctx context.Context, hub client.Reader) ([]plan.Operator, error) {
	deployed, err := plan.OperatorArgs(ctx, hub)
	if err != nil {
		return nil, err
	}
	var operators []plan.Operator
	for _, args := range deployed {
		if operator, err := parseOperator(args); err == nil {
			operators = append(operators, operator)
		}
	}
	return operators, nil
}

func parseOperator(args []string) (plan.Operator, error) {
	o := newOperatorFlags()
	o.flags.SetOutput(io.Discard)
	o.flags.ParseErrorsAllowlist.UnknownFlags = true
	if err := o.flags.Parse(args); err != nil {
		return plan.Operator{}, err
	}
	err := errors.Join(checkRules(o.operator.Rules), checkNamespaces("--watch-namespace", o.operator.WatchNamespaces))
	return o.operator, err
}
