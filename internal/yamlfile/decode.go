package yamlfile

import (
	"iter"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"medallion-bot/internal/fault"
)

// Decode reads a mapping into pointers to structs, which share its keys between them; messages call it what.
// A field may be text, a number, a boolean, a Text, a *yaml.Node, or a struct, pointer, list or map of these.
// Top-level keys that start with x- are ignored, as a place for anchors. No message quotes a value.
func (d *Document) Decode(node *yaml.Node, what string, targets ...any) {
	structs := make([]reflect.Value, len(targets))
	for i, target := range targets {
		structs[i] = reflect.ValueOf(target).Elem()
	}
	d.decodeStructs(node, what, structs...)
}

// Entries yields the keys and values of a mapping in file order.
func (d *Document) Entries(node *yaml.Node, what string) iter.Seq2[*yaml.Node, *yaml.Node] {
	if IsNull(node) || !d.isMapping(node, what) {
		node = &yaml.Node{}
	}
	return pairs(node)
}

// Variant reads a mapping's `type`, which decides what other keys it has. It returns "" after a fault.
func (d *Document) Variant(node *yaml.Node, what string, types []string) (variant string) {
	if !d.isMapping(node, what) {
		return ""
	}
	value := Lookup(node, "type")
	if IsNull(value) {
		d.Fault(node, `"type" is missing in %s. Use %s.`, what, Choices(types))
		return ""
	}
	d.decodeValue(value, &Field{Key: "type", Enum: types}, reflect.ValueOf(&variant).Elem())
	return variant
}

func (d *Document) isMapping(node *yaml.Node, what string) bool {
	if node.Kind != yaml.MappingNode {
		d.Fault(node, "Expected keys and values (key: value) in %s.", what)
	}
	return node.Kind == yaml.MappingNode
}

func (d *Document) decodeStructs(node *yaml.Node, what string, structs ...reflect.Value) {
	readable := IsNull(node) || d.isMapping(node, what)
	var meant []string
	if node.Kind == yaml.MappingNode {
		meant = d.checkKeys(node, what, structs)
	}
	for _, target := range structs {
		if target.NumField() > 0 && target.Field(0).Type() == reflect.TypeFor[Keys]() {
			target.Field(0).Field(0).Set(reflect.ValueOf(node))
		}
		fields := Fields(target.Type())
		for i := range fields {
			field, value := &fields[i], Lookup(node, fields[i].Key)
			into := target.FieldByIndex(field.Index)
			switch {
			case !IsNull(value):
				d.decodeValue(value, field, into)
			case field.Required:
				if readable && !slices.Contains(meant, field.Key) {
					d.FaultOnLine(node.Line, "%q is missing in %s.", field.Key, what)
				}
			case value != nil && field.Type == reflect.TypeFor[*yaml.Node]():
				into.Set(reflect.ValueOf(value))
			case field.Default != "":
				setScalar(field.Default, field, into)
			case into.Kind() == reflect.Struct && !IsScalar(field.Type):
				d.decodeStructs(&yaml.Node{Kind: yaml.MappingNode, Line: node.Line}, field.Key, into)
			}
		}
	}
}

// checkKeys reports unknown keys, and returns the keys that they were likely meant to be.
func (d *Document) checkKeys(node *yaml.Node, what string, structs []reflect.Value) (meant []string) {
	known := make([]string, 0, 32)
	for _, target := range structs {
		fields := Fields(target.Type())
		for i := range fields {
			known = append(known, fields[i].Key)
		}
	}
	for key, value := range pairs(node) {
		if slices.Contains(known, key.Value) || node == d.Root && strings.HasPrefix(key.Value, "x-") {
			continue
		}
		if d.Fault(key, "Unknown key%s in %s.%s", quoteKey(node, key, value), what, d.Hint(key.Value, known)); !d.full() {
			meant = append(meant, fault.Nearest(key.Value, known))
		}
	}
	return meant
}

func (d *Document) decodeValue(node *yaml.Node, field *Field, into reflect.Value) {
	switch t := into.Type(); {
	case t == reflect.TypeFor[*yaml.Node]():
		into.Set(reflect.ValueOf(node))
	case t == reflect.TypeFor[Text]():
		if d.decodeScalar(node, field, into.Field(0)) {
			into.Field(1).Set(reflect.ValueOf(node))
		}
	case t.Kind() == reflect.Pointer:
		into.Set(reflect.New(t.Elem()))
		d.decodeValue(node, field, into.Elem())
	case t.Kind() == reflect.Struct:
		d.decodeStructs(node, field.Key, into)
	case t.Kind() == reflect.Slice:
		d.decodeList(node, field, into)
	case t.Kind() == reflect.Map:
		into.Set(reflect.MakeMap(t))
		for key, value := range d.Entries(node, field.Key) {
			if IsNull(value) {
				d.Fault(key, "The key%s in %s has no value.", quoteKey(node, key, value), field.Key)
				continue
			}
			item := reflect.New(t.Elem()).Elem()
			d.decodeValue(value, &Field{Key: field.Key + "." + key.Value}, item)
			into.SetMapIndex(reflect.ValueOf(key.Value), item)
		}
	default:
		d.decodeScalar(node, field, into)
	}
}

// decodeList leaves out the single values that it reports.
func (d *Document) decodeList(node *yaml.Node, field *Field, into reflect.Value) {
	items, scalars := node.Content, IsScalar(into.Type().Elem())
	switch {
	case node.Kind == yaml.ScalarNode && scalars:
		items = []*yaml.Node{node}
	case node.Kind != yaml.SequenceNode:
		d.Fault(node, "%q must be a list.", field.Key)
		return
	case len(items) == 0 && field.Required:
		d.Fault(node, "%q is empty. Add at least one entry.", field.Key)
	}
	list, kept := reflect.MakeSlice(into.Type(), len(items), len(items)), 0
	for _, item := range items {
		if d.decodeValue(item, field, list.Index(kept)); !scalars || !list.Index(kept).IsZero() {
			kept++
		}
	}
	into.Set(list.Slice(0, kept))
}

func (d *Document) decodeScalar(node *yaml.Node, field *Field, into reflect.Value) bool {
	text := node.Value
	switch {
	case node.Kind == yaml.MappingNode && into.Kind() == reflect.String:
		d.Fault(node, `%q must be text. Put text that holds ": " or starts with { in quotes, or in a | block.`, field.Key)
		return false
	case node.Kind != yaml.ScalarNode:
		d.Fault(node, "%q must be a single value.", field.Key)
		return false
	case IsNull(node):
		d.Fault(node, "%q has an empty entry.", field.Key)
		return false
	case d.Expand != nil:
		var err error
		if text, err = d.Expand(text); err != nil {
			d.Fault(node, "%s", err)
			return false
		}
	}
	if field.Required && strings.TrimSpace(text) == "" {
		d.Fault(node, "%q is empty.", field.Key)
		return false
	}
	wanted := setScalar(text, field, into)
	if wanted != "" {
		d.Fault(node, "%q must be %s.%s", field.Key, wanted, d.Suggest(text, field.Enum))
	}
	return wanted == ""
}

// setScalar stores text in a field, or says what it should have been.
func setScalar(text string, field *Field, into reflect.Value) (wanted string) {
	if len(field.Enum) > 0 {
		i := slices.IndexFunc(field.Enum, func(choice string) bool { return strings.EqualFold(choice, text) })
		if i < 0 {
			return Choices(field.Enum)
		}
		text = field.Enum[i]
	}
	switch {
	case into.Kind() == reflect.String:
		into.SetString(text)
	case into.Kind() == reflect.Bool:
		value, ok := ParseBool(text)
		if !ok {
			return "true or false"
		}
		into.SetBool(value)
	case into.CanInt():
		value, err := strconv.ParseInt(text, 10, into.Type().Bits())
		if err != nil || !field.allows(float64(value)) {
			return "a whole number" + field.bounds()
		}
		into.SetInt(value)
	default:
		value, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(value) || math.IsInf(value, 0) || !field.allows(value) {
			return "a number" + field.bounds()
		}
		into.SetFloat(value)
	}
	return ""
}

// ParseBool reads true, yes and on, and their opposites, in any letter case.
func ParseBool(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}

func (f *Field) allows(value float64) bool {
	if f.Min == "" {
		return true
	}
	low, _ := strconv.ParseFloat(f.Min, 64)
	high, _ := strconv.ParseFloat(f.Max, 64)
	return low <= value && value <= high
}

func (f *Field) bounds() string {
	if f.Min == "" {
		return ""
	}
	return " from " + f.Min + " to " + f.Max
}

// Misspelt reports whether a mapping has a key that was likely meant to be one of these.
func (d *Document) Misspelt(mapping *yaml.Node, keys ...string) bool {
	for key := range pairs(mapping) {
		if d.faulted[key] && fault.Nearest(key.Value, keys) != "" {
			return true
		}
	}
	return false
}
