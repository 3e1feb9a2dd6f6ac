package discovery

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	strictjson "sigs.k8s.io/json"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// maxTemplateSize bounds a cluster's filled templates. It is well past the annotations that a FleetCluster can hold.
const maxTemplateSize = 1 << 20

var placeholder = regexp.MustCompile(`\{\{[^{}]*\}\}`)

// template is a set's own, or that of an override.
type template struct {
	field    SetField
	selector labels.Selector
	// name is metadata.name, and data the whole template as JSON. Both have their placeholders.
	name string
	data []byte
}

// templatesOf returns the set's own template, and then those of its overrides.
func templatesOf(spec v1alpha1.FleetClusterSetSpec) ([]*template, error) {
	var templates []*template
	for i, each := range slices.Concat([]v1alpha1.TemplateOverride{{Template: spec.Template}}, spec.Overrides) {
		field := Template
		if i > 0 {
			field = Override(i - 1)
		}
		selector, err := metav1.LabelSelectorAsSelector(&each.Selector)
		if err != nil {
			return nil, invalid("spec.%s.selector: %s", field, excerpt(err.Error()))
		}
		data, err := json.Marshal(each.Template)
		if err != nil {
			return nil, invalid("spec.%s: %v", field, err)
		}
		templates = append(templates, &template{field: field, selector: selector, name: each.Template.Metadata.Name, data: data})
	}
	return templates, nil
}

// String returns where the template is in the set.
func (t *template) String() string {
	if t.field == Template {
		return "spec.template"
	}
	return "spec." + string(t.field) + ".template"
}

// checkTemplates finds the faults that every cluster of a template would have, whether or not there is one yet.
func (s *Set) checkTemplates() error {
	sourced := false
	for _, t := range s.templates {
		// No field has a hyphen in its name, so an object's name cannot choose a field that no policy has seen.
		fc, err := t.filled("a-name", "a-namespace")
		if err != nil {
			return err
		}
		if err := cmp.Or(t.checkMetadata(fc), t.checkAlternatives(fc), s.checkReferences(t, fc.Spec)); err != nil {
			return err
		}
		sourced = sourced || s.hasSource(fc.Spec)
	}
	if !sourced {
		return errNoSource
	}
	return nil
}

func (t *template) checkMetadata(fc *v1alpha1.FleetCluster) error {
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(fc.Labels)), slices.Sorted(maps.Keys(fc.Annotations))) {
		if strings.HasPrefix(key, v1alpha1.Prefix) {
			return invalid("%s.metadata: remove %s, as a set gives no key under %s", t, quote(key), v1alpha1.Prefix)
		}
	}
	switch {
	case t.name == "":
		return nil
	case !isObjectName(fc.Name):
		return invalid("%s.metadata.name: no FleetCluster can be named as in %s; "+
			"use lower-case letters, digits, '-' and '.'", t, quote(t.name))
	// An override can be for one cluster.
	case t.field == Template && fill(t.name, "another-name", "a-namespace") == fc.Name:
		return invalid("%s.metadata.name: %s would be the same for all clusters; put {{.name}} in it", t, quote(t.name))
	}
	return nil
}

func isObjectName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

func (t *template) checkAlternatives(fc *v1alpha1.FleetCluster) error {
	given := fieldsOf(fc)
	for _, group := range alternatives {
		on := slices.DeleteFunc(slices.Clone(group), func(name string) bool { return !given.isOn(name) })
		if len(on) > 1 {
			return invalid("%s: %s exclude each other; keep one", t, strings.Join(on, " and "))
		}
	}
	return nil
}

// checkReferences refuses a template that names what the set finds by itself.
func (s *Set) checkReferences(t *template, spec v1alpha1.FleetClusterSpec) error {
	switch {
	case !s.readsInventory() && spec.SecretRef != nil && spec.SecretRef.Namespace != "":
		return invalid("%s: remove secretRef.namespace, as each FleetCluster is made beside its Secret", t)
	case s.readsInventory() && spec.InventoryRef != nil && spec.InventoryRef.Name+spec.InventoryRef.Key != "":
		return invalid("%s: remove inventoryRef's name and key, as the preset Inventory sets them", t)
	}
	return nil
}

var errNoSource = invalid(`spec.template: the preset Inventory needs a source, such as secretRef: {name: "{{.name}}-kubeconfig"}`)

func (s *Set) hasSource(spec v1alpha1.FleetClusterSpec) bool {
	return !s.readsInventory() || spec.SecretRef != nil || spec.Auth != nil
}

// fill leaves a placeholder that it does not know. It is safe within JSON, as both values are Kubernetes names.
func fill(text, name, namespace string) string {
	return placeholder.ReplaceAllStringFunc(text, func(found string) string {
		switch strings.Trim(found, "{} ") {
		case ".name":
			return name
		case ".namespace":
			return namespace
		default:
			return found
		}
	})
}

// checkSize goes before fill.
func checkSize(templates []*template, name, namespace string) error {
	size := 0
	for _, t := range templates {
		size += len(t.data) + bytes.Count(t.data, []byte("{{"))*max(len(name), len(namespace))
		if size > maxTemplateSize {
			return invalid("%s: it can be larger than %d MiB once it is filled in; move large values elsewhere", t, maxTemplateSize>>20)
		}
	}
	return nil
}

// filled returns what the template gives by itself.
func (t *template) filled(name, namespace string) (*v1alpha1.FleetCluster, error) {
	if err := checkSize([]*template{t}, name, namespace); err != nil {
		return nil, err
	}
	text := fill(string(t.data), name, namespace)
	if unknown := placeholder.FindString(text); unknown != "" {
		return nil, invalid("%s: %.80s is not known; use {{.name}} or {{.namespace}}", t, unknown)
	}
	if strings.Contains(text, "{{") {
		return nil, invalid("%s: a {{ is not closed; use {{.name}} or {{.namespace}}", t)
	}
	return t.decode([]byte(text))
}

func (t *template) decode(data []byte) (*v1alpha1.FleetCluster, error) {
	fc := &v1alpha1.FleetCluster{}
	unknown, err := strictjson.UnmarshalStrict(data, fc)
	if err != nil || len(unknown) > 0 {
		faults := errors.Join(append(unknown, err)...)
		return nil, invalid("%s: %s; give it the fields of a FleetCluster", t, excerpt(faults.Error()))
	}
	fc.Spec.SecretRef = unlessEmpty(fc.Spec.SecretRef)
	fc.Spec.Auth = unlessEmpty(fc.Spec.Auth)
	return fc, nil
}

// unlessEmpty is for a part of the spec whose members an override has all unset.
func unlessEmpty[T comparable](part *T) *T {
	var empty T
	if part != nil && *part == empty {
		return nil
	}
	return part
}
