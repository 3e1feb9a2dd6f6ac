package controllers_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

// apiSchema is the part of a JSON schema that can be compared. Patterns and CEL rules cannot.
type apiSchema struct {
	Type                    string
	Default                 json.RawMessage
	Enum, Required          []string
	Properties, Definitions map[string]apiSchema
	Items                   *apiSchema
	// AdditionalProperties is a schema or a boolean.
	AdditionalProperties json.RawMessage

	Maximum, MaxLength, MaxItems, MaxProperties *int64
	Minimum, MinLength, MinItems, MinProperties *int64
}

// narrowedIn returns what s accepts and next refuses, or reads in another way.
func (s apiSchema) narrowedIn(next apiSchema, path string) []string {
	var lost []string
	check := func(kept bool, what string) {
		if !kept {
			lost = append(lost, fmt.Sprintf("%s: %s", path, what))
		}
	}
	check(next.Type == s.Type, "the type has changed")
	check(s.Default == nil || bytes.Equal(s.Default, next.Default), "the default has changed")
	check(s.Enum != nil || next.Enum == nil, "it has become an enum")
	for _, value := range s.Enum {
		check(next.Enum == nil || slices.Contains(next.Enum, value), value+" is no longer accepted")
	}
	for _, name := range next.Required {
		check(slices.Contains(s.Required, name), name+" has become required")
	}
	for name, limit := range map[string][2]*int64{
		"maximum": {s.Maximum, next.Maximum}, "maxLength": {s.MaxLength, next.MaxLength},
		"maxItems": {s.MaxItems, next.MaxItems}, "maxProperties": {s.MaxProperties, next.MaxProperties},
	} {
		check(limit[1] == nil || limit[0] != nil && *limit[1] >= *limit[0], name+" is lower")
	}
	for name, limit := range map[string][2]*int64{
		"minimum": {s.Minimum, next.Minimum}, "minLength": {s.MinLength, next.MinLength},
		"minItems": {s.MinItems, next.MinItems}, "minProperties": {s.MinProperties, next.MinProperties},
	} {
		check(limit[1] == nil || limit[0] != nil && *limit[1] <= *limit[0], name+" is higher")
	}

	members := next.members()
	for _, name := range sets.List(sets.KeySet(s.members())) {
		if member, found := members[name]; found {
			lost = append(lost, s.members()[name].narrowedIn(member, path+name)...)
		} else {
			lost = append(lost, path+name+": removed")
		}
	}
	return lost
}

// members returns the schemas within s, by their step in a path.
func (s apiSchema) members() map[string]apiSchema {
	members := map[string]apiSchema{}
	for name, property := range s.Properties {
		members["."+name] = property
	}
	for name, definition := range s.Definitions {
		members["#"+name] = definition
	}
	var values apiSchema
	if s.Items != nil || json.Unmarshal(s.AdditionalProperties, &values) == nil {
		members["[]"] = ptr.Deref(s.Items, values)
	}
	return members
}

// withoutRequired is for a chart, whose values.yaml gives whatever its schema requires.
func (s apiSchema) withoutRequired() apiSchema {
	s.Required = nil
	for name, property := range s.Properties {
		s.Properties[name] = property.withoutRequired()
	}
	return s
}
