package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/internal/cli/plan"
)

// olmTargets is the annotation in which OLM tells a pod which namespaces to watch.
const olmTargets = "olm.targetNamespaces"

// operatorFlags are the controller's flags that a plan depends on.
type operatorFlags struct {
	plan.Operator
	flags *pflag.FlagSet
}

func (o *operatorFlags) bind() *pflag.FlagSet {
	o.flags = pflag.NewFlagSet("operator", pflag.ContinueOnError)
	bindRules(o.flags, &o.Rules)
	o.flags.StringSliceVar((*[]string)(&o.WatchNamespaces), "watch-namespace", nil, "a `NAMESPACE` that the operator is limited to (repeatable)")
	return o.flags
}

func (o *operatorFlags) given() (given bool) {
	o.flags.VisitAll(func(flag *pflag.Flag) { given = given || flag.Changed })
	return given
}

// withoutHub returns the flags as given, or else the defaults.
func (o *operatorFlags) withoutHub() ([]plan.Operator, error) {
	o.Assumed = !o.given()
	return []plan.Operator{o.Operator}, checkRules(o.Rules)
}

// resolve returns the flags as given; else those of the operators on the hub; else the defaults.
func (o *operatorFlags) resolve(ctx context.Context, hub client.Reader) ([]plan.Operator, error) {
	if o.given() {
		return o.withoutHub()
	}

	var deployments appsv1.DeploymentList
	if err := hub.List(ctx, &deployments, client.MatchingLabels{"app.kubernetes.io/name": "fleetcluster"}); err != nil && !apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("looking for the operator: %w", err)
	}
	var operators []plan.Operator
	for _, deployment := range deployments.Items {
		for _, container := range deployment.Spec.Template.Spec.Containers {
			if operator, ok := operatorRunWith(expandedArgs(container, deployment.Spec.Template.Annotations)); ok {
				operators = append(operators, operator)
			}
		}
	}
	if len(operators) == 0 {
		return o.withoutHub()
	}
	return operators, nil
}

// expandedArgs fills in the variables whose values the pod's template shows, as a kubelet would. Under OLM each flag is one.
func expandedArgs(container corev1.Container, podAnnotations map[string]string) []string {
	var pairs []string
	for _, variable := range container.Env {
		if from := variable.ValueFrom; from == nil {
			pairs = append(pairs, "$("+variable.Name+")", variable.Value)
		} else if from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.annotations['"+olmTargets+"']" {
			pairs = append(pairs, "$("+variable.Name+")", podAnnotations[olmTargets])
		}
	}
	args, variables := slices.Clone(container.Args), strings.NewReplacer(pairs...)
	for i := range args {
		args[i] = variables.Replace(args[i])
	}
	return args
}

func operatorRunWith(args []string) (plan.Operator, bool) {
	var found operatorFlags
	flags := found.bind()
	flags.SetOutput(io.Discard)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	ok := slices.Contains(args, "controller") && flags.Parse(args) == nil && checkRules(found.Rules) == nil &&
		checkNamespaces("--watch-namespace", found.WatchNamespaces) == nil
	return found.Operator, ok
}
