package intent

import (
	"encoding/json"
	"maps"
	"slices"

	"medallion-bot/internal/command"
)

// schema is the part of JSON Schema that OpenAI's strict mode takes.
type schema struct {
	Type                 string            `json:"type,omitempty"`
	Enum                 []string          `json:"enum,omitempty"`
	AnyOf                []schema          `json:"anyOf,omitempty"`
	Items                *schema           `json:"items,omitempty"`
	Properties           map[string]schema `json:"properties,omitempty"`
	Required             []string          `json:"required,omitempty"`
	AdditionalProperties *bool             `json:"additionalProperties,omitempty"`
}

// MarshalJSON makes it the json.Marshaler that go-openai asks for.
func (s schema) MarshalJSON() ([]byte, error) {
	type plain schema
	return json.Marshal(plain(s))
}

func object(properties map[string]schema) schema {
	return schema{Type: "object", Properties: properties, Required: slices.Sorted(maps.Keys(properties)), AdditionalProperties: new(false)}
}

func text(choices ...string) schema { return schema{Type: "string", Enum: choices} }

func optional(s schema) schema { return schema{AnyOf: []schema{s, {Type: "null"}}} }

// schema describes a proposal.
func (b brief) schema() schema {
	verbs := []string{string(noVerb), string(notARequest)}
	for _, spec := range b.Verbs {
		verbs = append(verbs, string(spec.Verb))
	}
	var jobs, parameters []string
	for _, j := range b.Jobs {
		jobs = append(jobs, j.Name)
		for _, p := range j.Parameters {
			parameters = append(parameters, p.Name)
		}
	}
	slices.Sort(parameters)
	return object(map[string]schema{
		"verb":         text(verbs...),
		"job":          optional(text(jobs...)),
		"parameters":   {Type: "array", Items: new(object(map[string]schema{"name": text(slices.Compact(parameters)...), "value": text()}))},
		"task":         optional(text()),
		"downstream":   {Type: "boolean"},
		"from":         optional(text()),
		"to":           optional(text()),
		"missing_only": {Type: "boolean"},
		"run":          optional(text()),
		"table":        optional(text()),
		"anyway":       {Type: "boolean"},
		"status":       optional(text(command.States()...)),
		"user":         optional(text()),
	})
}
