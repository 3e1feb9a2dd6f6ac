package options

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// MetricsLabels are the keys of the labels that fleetcluster_info carries.
type MetricsLabels []string

var (
	notInMetrics = regexp.MustCompile(`[^a-zA-Z0-9_]`)
	wordBoundary = regexp.MustCompile(`([a-z0-9])([A-Z])`)
)

// Names returns each key as kube-state-metrics spells it: example.com/costCenter is label_example_com_cost_center.
func (l MetricsLabels) Names() []string {
	var names []string
	for _, key := range l {
		name := notInMetrics.ReplaceAllString(key, "_")
		name = wordBoundary.ReplaceAllString(name, "${1}_${2}")
		names = append(names, "label_"+strings.ToLower(name))
	}
	return names
}

// Check refuses what is no label's key, and two keys that would have the same name.
func (l MetricsLabels) Check() error {
	keyOf := map[string]string{}
	for i, name := range l.Names() {
		key := l[i]
		switch other, taken := keyOf[name]; {
		case len(validation.IsQualifiedName(key)) > 0:
			return fmt.Errorf("--metrics-label=%q is not the key of a label; give one exact key, such as env or example.com/env", key)
		case other == key:
			return fmt.Errorf("--metrics-label=%s is given twice; remove one", key)
		case taken:
			return fmt.Errorf("--metrics-label=%s and --metrics-label=%s would both become %s; remove one", other, key, name)
		}
		keyOf[name] = key
	}
	return nil
}
