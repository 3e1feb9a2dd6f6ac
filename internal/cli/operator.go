package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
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

// spelledOut returns the flags that were given, by name.
func (o *operatorFlags) spelledOut() []string {
	args := []string{}
	o.flags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Changed {
			return
		}
		values := []string{flag.Value.String()}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			values = list.GetSlice()
		}
		for _, value := range values {
			args = append(args, "--"+flag.Name+"="+value)
		}
	})
	return args
}

// withoutHub returns the flags as given, or else the defaults.
func (o *operatorFlags) withoutHub() ([]plan.Operator, error) {
	o.operator.Assumed = !o.given()
	o.operator.Flags = o.spelledOut()
	return []plan.Operator{o.operator}, checkRules(o.operator.Rules)
}

// withHub returns the flags as given; else those of the operators that its user may see on the hub; else the defaults.
func (o *operatorFlags) withHub(ctx context.Context, hub client.Reader) ([]plan.Operator, error) {
	operators, err := o.withWholeHub(ctx, hub)
	if apierrors.IsForbidden(err) {
		return o.withoutHub()
	}
	return operators, err
}

// withWholeHub is withHub, but fails if its user may not look for the operators.
func (o *operatorFlags) withWholeHub(ctx context.Context, hub client.Reader) ([]plan.Operator, error) {
	if o.given() {
		return o.withoutHub()
	}
	operators, err := deployedOperators(ctx, hub)
	if apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("%w; grant that permission, or give the operator's flags", err)
	}
	if err != nil || len(operators) > 0 {
		return operators, err
	}
	return o.withoutHub()
}

// withSnapshot returns the flags as given; else those in the snapshot, which may be nil; else the defaults.
func (o *operatorFlags) withSnapshot(snapshot *plan.Snapshot) ([]plan.Operator, error) {
	if o.given() || snapshot == nil || len(snapshot.Operators) == 0 {
		return o.withoutHub()
	}
	var operators []plan.Operator
	for _, stored := range snapshot.Operators {
		operator, err := parseOperator(stored.Flags)
		if err != nil {
			return nil, fmt.Errorf("the operator's flags in the snapshot: %w", err)
		}
		operators = append(operators, operator)
	}
	return operators, nil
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
	o.operator.Flags = o.spelledOut()
	err := errors.Join(checkRules(o.operator.Rules), checkNamespaces("--watch-namespace", o.operator.WatchNamespaces))
	return o.operator, err
}
