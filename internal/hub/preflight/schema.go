package preflight

import (
	"fmt"
	"slices"
	"strings"
)

// schema is the part of an OpenAPI schema that decides what the API server can store.
type schema struct {
	Properties           map[string]schema
	Items                *schema
	AdditionalProperties *schema
	Enum                 []string
	MaxLength            *int64
	MaxItems             *int64
	MaxProperties        *int64
}

// gaps names what wanted can store and s cannot. What s has beyond that is no gap, so an operator can be rolled back.
func (s schema) gaps(wanted schema, path string) (gaps []string) {
	for name, field := range wanted.Properties {
		fieldPath := strings.TrimPrefix(path+"."+name, ".")
		if have, found := s.Properties[name]; found {
			gaps = append(gaps, have.gaps(field, fieldPath)...)
		} else {
			gaps = append(gaps, fieldPath)
		}
	}
	if wanted.Items != nil && s.Items != nil {
		gaps = append(gaps, s.Items.gaps(*wanted.Items, path+"[]")...)
	}
	if wanted.AdditionalProperties != nil && s.AdditionalProperties != nil {
		gaps = append(gaps, s.AdditionalProperties.gaps(*wanted.AdditionalProperties, path+"[]")...)
	}
	for _, value := range wanted.Enum {
		if len(s.Enum) > 0 && !slices.Contains(s.Enum, value) {
			gaps = append(gaps, fmt.Sprintf("the value %s of %s", value, path))
		}
	}
	if s.hasTighterLimit(wanted) {
		gaps = append(gaps, "the higher limit of "+path)
	}
	return gaps
}

func (s schema) hasTighterLimit(wanted schema) bool {
	return isTighter(s.MaxLength, wanted.MaxLength) ||
		isTighter(s.MaxItems, wanted.MaxItems) ||
		isTighter(s.MaxProperties, wanted.MaxProperties)
}

func isTighter(limit, wanted *int64) bool {
	return limit != nil && wanted != nil && *limit < *wanted
}
