package intent

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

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

// schema describes a proposal: a verb, and a key for each clause that a model may fill in.
func (data promptData) schema() schema {
	verbs := []string{string(noVerb), string(notARequest)}
	choices := map[string][]string{}
	for _, spec := range data.Verbs {
		verbs = append(verbs, string(spec.Verb))
		for _, clause := range spec.Clauses {
			choices[clause.Key] = append(choices[clause.Key], clause.Choices...)
		}
	}
	for _, j := range data.Jobs {
		choices["job"] = append(choices["job"], j.Name)
		for _, p := range j.Parameters {
			choices["parameters"] = append(choices["parameters"], p.Name)
		}
	}
	properties := map[string]schema{"verb": text(verbs...)}
	for field := range reflect.TypeFor[command.Command]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		among, offered := choices[key]
		value := text(slices.Compact(slices.Sorted(slices.Values(among)))...)
		switch kind := field.Type.Kind(); {
		case !offered:
		case kind == reflect.Bool:
			properties[key] = schema{Type: "boolean"}
		case kind == reflect.Map: // strict mode has no maps
			properties[key] = schema{Type: "array", Items: new(object(map[string]schema{"name": value, "value": text()}))}
		default:
			properties[key] = optional(value)
		}
	}
	return object(properties)
}
