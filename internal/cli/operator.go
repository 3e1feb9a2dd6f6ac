package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/internal/cli/fleet"
	"fleetcluster.dev/fleetcluster/internal/cli/plan"
	"fleetcluster.dev/fleetcluster/internal/cli/status"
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
	deployed, err := fleet.ListOperators(ctx, hub)
	if err != nil {
		return nil, err
	}
	var operators []plan.Operator
	for _, each := range deployed {
		if operator, err := parseOperator(each.Args); err == nil {
			operators = append(operators, operator)
		}
	}
	return operators, nil
}

// operatorsForStatus keeps an operator whose arguments cannot be read. They may be wrong, or come from a Secret or a ConfigMap.
func operatorsForStatus(ctx context.Context, hub client.Reader) ([]status.Operator, error) {
	deployed, err := fleet.ListOperators(ctx, hub)
	var operators []status.Operator
	for _, each := range deployed {
		operator := status.Operator{Deployment: each.Deployment, Lease: leaseOf(each)}
		if parsed, err := parseOperator(each.Args); err == nil {
			operator.Rules = &parsed.Rules
			operator.WatchNamespaces = parsed.WatchNamespaces
		}
		operators = append(operators, operator)
	}
	return operators, err
}

// leaseOf is zero if an operator holds none, or its arguments do not tell which.
func leaseOf(deployed fleet.DeployedOperator) client.ObjectKey {
	var c controllerCommand
	flags := pflag.NewFlagSet("election", pflag.ContinueOnError)
	c.bindElection(flags)
	err := parseKnown(flags, deployed.Args)
	if err != nil || !c.leaderElect || strings.Contains(c.leaseNamespace+c.leaseName, "$(") {
		return client.ObjectKey{}
	}
	return client.ObjectKey{Namespace: cmp.Or(c.leaseNamespace, deployed.Deployment.Namespace), Name: c.leaseName}
}

// parseKnown passes over the flags that a set lacks.
func parseKnown(flags *pflag.FlagSet, args []string) error {
	flags.SetOutput(io.Discard)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	return flags.Parse(args)
}

func parseOperator(args []string) (plan.Operator, error) {
	o := newOperatorFlags()
	if err := parseKnown(o.flags, args); err != nil {
		return plan.Operator{}, err
	}
	o.operator.Flags = o.spelledOut()
	err := errors.Join(checkRules(o.operator.Rules), checkNamespaces("--watch-namespace", o.operator.WatchNamespaces))
	return o.operator, err
}
