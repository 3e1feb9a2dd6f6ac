package tree

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// ArgoGroup is the API group of Argo CD.
const ArgoGroup = "argoproj.io"

// The kinds that a plan knows by name.
var (
	FleetClusterKind    = v1alpha1.GroupVersion.WithKind(v1alpha1.Kind).GroupKind()
	FleetClusterSetKind = v1alpha1.GroupVersion.WithKind(v1alpha1.SetKind).GroupKind()
	ApplicationSetKind  = schema.GroupKind{Group: ArgoGroup, Kind: "ApplicationSet"}
	ApplicationKind     = schema.GroupKind{Group: ArgoGroup, Kind: "Application"}
	AppProjectKind      = schema.GroupKind{Group: ArgoGroup, Kind: "AppProject"}
	ConfigMapKind       = schema.GroupKind{Kind: "ConfigMap"}
	SecretKind          = schema.GroupKind{Kind: "Secret"}
	NamespaceKind       = schema.GroupKind{Kind: "Namespace"}
)

// readTypes are those that a plan reads by name, so that a slip in one would hide an object.
var readTypes = []metav1.TypeMeta{
	{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind},
	{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.SetKind},
	{APIVersion: ArgoAPIVersion, Kind: ApplicationSetKind.Kind},
	{APIVersion: ArgoAPIVersion, Kind: ApplicationKind.Kind},
	{APIVersion: ArgoAPIVersion, Kind: AppProjectKind.Kind},
	{APIVersion: "v1", Kind: ConfigMapKind.Kind},
	{APIVersion: "v1", Kind: SecretKind.Kind},
	{APIVersion: "v1", Kind: NamespaceKind.Kind},
}

func isReadKind(kind string) bool {
	return slices.ContainsFunc(readTypes, func(read metav1.TypeMeta) bool { return read.Kind == kind })
}

// checkType refuses a slip in one of readTypes. Other projects have kinds of the same names, and those are left alone.
func checkType(apiVersion, kind string) error {
	if slices.Contains(readTypes, metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}) {
		return nil
	}
	group, _, _ := strings.Cut(apiVersion, "/")
	// The group of a custom resource has a dot.
	isBuiltIn := !strings.Contains(group, ".")
	isOurs := resembles(group, v1alpha1.GroupVersion.Group)
	nearest := slices.MinFunc(readTypes, func(a, b metav1.TypeMeta) int { return slips(kind, a.Kind) - slips(kind, b.Kind) })
	switch {
	case slips(kind, nearest.Kind) <= mostSlips && (isBuiltIn || isOurs || resembles(group, ArgoGroup)):
		return fmt.Errorf("write apiVersion: %s and kind: %s", nearest.APIVersion, nearest.Kind)
	case isOurs:
		return fmt.Errorf("write apiVersion: %s and kind: %s or %s", v1alpha1.GroupVersion, v1alpha1.Kind, v1alpha1.SetKind)
	case apiVersion == "":
		return errors.New("it has no apiVersion; add one")
	case strings.Count(apiVersion, "/") > 1:
		return errors.New("its apiVersion has more than one slash; write it as GROUP/VERSION")
	default:
		return nil
	}
}

// resembles goes by the project's name in a group, so argoproj.com and argocd.argoproj.io resemble argoproj.io.
func resembles(group, known string) bool {
	project, _, _ := strings.Cut(known, ".")
	labels := strings.Split(group, ".")
	return len(labels) > 1 && slips(labels[len(labels)-2], project) <= mostSlips
}

// mostSlips is too few to turn one kind of Kubernetes or of Argo into another.
const mostSlips = 2

// slips counts the letters to add, drop or replace to make one word the other, whatever their case.
func slips(a, b string) int {
	a = strings.ToLower(a)
	b = strings.ToLower(b)
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			replacing := diagonal
			if a[i] != b[j] {
				replacing++
			}
			diagonal = row[j+1]
			row[j+1] = min(replacing, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
