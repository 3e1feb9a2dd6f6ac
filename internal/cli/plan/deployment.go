package plan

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

// OperatorArgs returns the arguments of each operator that has a Deployment.
func OperatorArgs(ctx context.Context, hub client.Reader) ([][]string, error) {
	var deployments appsv1.DeploymentList
	err := hub.List(ctx, &deployments, client.MatchingLabels{"app.kubernetes.io/name": "fleetcluster"})
	if err != nil {
		return nil, fmt.Errorf("looking for the operator: %w", err)
	}
	var operators [][]string
	for _, deployment := range deployments.Items {
		pod := deployment.Spec.Template
		for _, container := range pod.Spec.Containers {
			args := expandedArgs(container, pod.Annotations)
			if slices.Contains(args, "controller") {
				operators = append(operators, args)
			}
		}
	}
	return operators, nil
}

// expandedArgs fills in the variables whose values the pod's template shows, as a kubelet would.
// Under OLM each flag is one.
func expandedArgs(container corev1.Container, podAnnotations map[string]string) []string {
	var pairs []string
	for _, variable := range container.Env {
		switch from := variable.ValueFrom; {
		case from == nil:
			pairs = append(pairs, "$("+variable.Name+")", variable.Value)
		case from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.annotations['"+olmTargets+"']":
			pairs = append(pairs, "$("+variable.Name+")", podAnnotations[olmTargets])
		}
	}
	variables := strings.NewReplacer(pairs...)
	var args []string
	for _, arg := range container.Args {
		args = append(args, variables.Replace(arg))
	}
	return args
}
