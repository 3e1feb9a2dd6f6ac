package importer

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	openapierrors "k8s.io/kube-openapi/pkg/validation/errors"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/config"
)

// crdSchema is our own copy, as the hub may have no CRD yet.
var crdSchema = sync.OnceValue(func() *spec.Schema {
	var crd struct {
		Spec struct {
			Versions []struct {
				Schema struct{ OpenAPIV3Schema spec.Schema }
			}
		}
	}
	utilruntime.Must(yaml.Unmarshal([]byte(config.FleetClusterCRD), &crd))
	return &crd.Spec.Versions[0].Schema.OpenAPIV3Schema
})

// checkSchema refuses what the CRD's schema would, so that a run without --apply promises nothing that then fails.
func checkSchema(fc *v1alpha1.FleetCluster) error {
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(fc)
	if err != nil {
		return err
	}
	var faults []string
	for _, err := range validate.NewSchemaValidator(crdSchema(), nil, "", strfmt.Default).Validate(object).Errors {
		faults = append(faults, inWords(err))
	}
	if len(faults) == 0 {
		return nil
	}
	return errors.New(slices.Min(faults))
}

// inWords shows a value only for a pattern, which no annotation has.
func inWords(err error) string {
	fault, ok := errors.AsType[*openapierrors.Validation](err)
	switch {
	case !ok:
		return err.Error()
	case fault.Code() != openapierrors.PatternFailCode:
		return fmt.Sprintf("it has more than a FleetCluster's %s can hold; shorten that in the Secret first", fault.Name)
	case strings.HasPrefix(fault.Name, "spec.namespaces"):
		return fmt.Sprintf("its key 'namespaces' has %.64q, which is not the name of a namespace, "+
			"and Argo CD expands no pattern there; list the exact names first", fault.Value)
	default:
		return fmt.Sprintf("%.64q is not valid as a FleetCluster's %s; correct that in the Secret first", fault.Value, fault.Name)
	}
}
