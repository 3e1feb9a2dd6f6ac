package discovery

import (
	"slices"
	"strings"
)

// WithStandIns is for a plan, which has an object only as Git does. Each value that the hub may yet add to it gets
// what standIn returns. It also reports whether there was any.
func (c Cluster) WithStandIns(standIn func(from SetField, place string) string) (_ Cluster, found bool) {
	c.values = slices.Clone(c.values)
	for i, v := range c.values {
		if v.isMissing() && !readsKeptMetadata(v.path) {
			c.values[i].text = standIn(v.from, strings.Trim(templateOf(v.path), "{}")+" of "+c.Object.String())
			found = true
		}
	}
	return c, found
}

// AnnotationsFrom returns the values that the set's annotationsFrom finds.
func (c Cluster) AnnotationsFrom() map[string]string {
	annotations := map[string]string{}
	for _, v := range c.values {
		if v.from == AnnotationsFrom && v.text != "" {
			annotations[v.key] = v.text
		}
	}
	return annotations
}

// MayReadAnnotation reports whether labelsFrom or annotationsFrom names an annotation of the objects.
func (s *Set) MayReadAnnotation(key string) bool {
	return slices.ContainsFunc(s.valuePaths, func(p valuePath) bool {
		return strings.Contains(strings.ReplaceAll(string(p.path), `\`, ""), key)
	})
}
