package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// olmTargets is the annotation in which OLM tells a pod which namespaces to watch.
const olmTargets = "olm.targetNamespaces"

// DeployedOperator is an operator's Deployment, with the arguments that its pods get.
type DeployedOperator struct {
	Deployment *appsv1.Deployment
	Args       []string
}

// ListOperators returns each operator that has a Deployment.
func ListOperators(ctx context.Context, hub client.Reader) ([]DeployedOperator, error) {
	var deployments appsv1.DeploymentList
	err := hub.List(ctx, &deployments, client.MatchingLabels{"app.kubernetes.io/name": "fleetcluster"})
	if err != nil {
		return nil, fmt.Errorf("looking for the operator: %w", err)
	}
	var operators []DeployedOperator
	for i := range deployments.Items {
		deployment := &deployments.Items[i]
		for _, container := range deployment.Spec.Template.Spec.Containers {
			args := ExpandedArgs(container, deployment)
			if slices.Contains(args, "controller") {
				operators = append(operators, DeployedOperator{Deployment: deployment, Args: args})
			}
		}
	}
	return operators, nil
}

// ExpandedArgs fills in the variables whose values the pod's template shows, as a kubelet would.
// Under OLM each flag is one.
func ExpandedArgs(container corev1.Container, deployment *appsv1.Deployment) []string {
	var pairs []string
	for _, variable := range container.Env {
		switch from := variable.ValueFrom; {
		case from == nil:
			pairs = append(pairs, "$("+variable.Name+")", variable.Value)
		case from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.annotations['"+olmTargets+"']":
			pairs = append(pairs, "$("+variable.Name+")", deployment.Spec.Template.Annotations[olmTargets])
		case from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.namespace":
			pairs = append(pairs, "$("+variable.Name+")", deployment.Namespace)
		}
	}
	variables := strings.NewReplacer(pairs...)
	var args []string
	for _, arg := range container.Args {
		args = append(args, variables.Replace(arg))
	}
	return args
}
