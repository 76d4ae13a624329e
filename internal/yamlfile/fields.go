package yamlfile

import (
	"iter"
	"reflect"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"
)

// Text is a value with its place in the file. Node is nil when the key is absent.
type Text struct {
	Value string
	Node  *yaml.Node
}

// Keys, embedded in a struct, remembers the mapping that the struct was read from.
type Keys struct{ Node *yaml.Node }

// Has reports whether the key was given a value.
func (k Keys) Has(key string) bool { return !IsNull(Lookup(k.Node, key)) }

// At returns the key's value, or else the mapping, as the place for a fault.
func (k Keys) At(key string) *yaml.Node {
	if value := Lookup(k.Node, key); value != nil {
		return value
	}
	return k.Node
}

// Lookup returns the value of a key, or nil when node is no mapping or lacks it.
func Lookup(node *yaml.Node, key string) *yaml.Node {
	if node != nil && node.Kind == yaml.MappingNode {
		for name, value := range pairs(node) {
			if name.Value == key {
				return value
			}
		}
	}
	return nil
}

func pairs(mapping *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; i+1 < len(mapping.Content); i += 2 {
			if !yield(mapping.Content[i], mapping.Content[i+1]) {
				return
			}
		}
	}
}

// Field is one key of a struct, as its tags describe it: yaml, required, default, enum, and both min and max or neither.
type Field struct {
	reflect.StructField
	Key      string
	Required bool
	Default  string
	Enum     []string
	Min, Max string
}

var fieldsByType sync.Map

// Fields lists the keys of a struct type.
func Fields(t reflect.Type) []Field {
	if known, ok := fieldsByType.Load(t); ok {
		return known.([]Field)
	}
	var fields []Field
	for _, f := range reflect.VisibleFields(t) {
		key, _, _ := strings.Cut(f.Tag.Get("yaml"), ",")
		if (f.Tag.Get("min") == "") != (f.Tag.Get("max") == "") {
			panic("the key " + key + " of " + t.String() + " needs both a min and a max")
		}
		if key != "" && key != "-" {
			fields = append(fields, Field{
				StructField: f, Key: key, Required: f.Tag.Get("required") == "true", Default: f.Tag.Get("default"),
				Enum: strings.Fields(f.Tag.Get("enum")), Min: f.Tag.Get("min"), Max: f.Tag.Get("max"),
			})
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}

// IsScalar reports whether a field of this type holds a single value. A list of such may be written as just one.
func IsScalar(t reflect.Type) bool {
	return t == reflect.TypeFor[Text]() || t.Kind() == reflect.String
}
