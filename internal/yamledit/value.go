// Package yamledit changes a YAML file in place. The caller changes a document's values, and only the text of those is written again,
// so comments, order, quoting and layout survive.
package yamledit

import (
	"slices"

	"gopkg.in/yaml.v3"

	"medallion-bot/internal/yamlfile"
)

// Kind is what a Value holds.
type Kind uint8

const (
	Null Kind = iota
	Text
	List
	Map
)

// Value is a part of a document, with its aliases and merge keys written out. A nil Value reads as Null.
type Value struct {
	Kind  Kind
	Text  string
	Items []*Value // of a List or a Map
	Key   string   // of an item of a Map
	Line  int      // 0 for a new value

	origin *yaml.Node // what it was read from
}

// valueOf reads a node as it is written.
func valueOf(node *yaml.Node) *Value {
	if node.Kind == yaml.AliasNode {
		v := valueOf(node.Alias)
		v.origin, v.Line = node, node.Line
		return v
	}
	v := &Value{origin: node, Line: node.Line}
	switch {
	case yamlfile.IsNull(node):
	case node.Kind == yaml.ScalarNode:
		v.Kind, v.Text = Text, node.Value
	case node.Kind == yaml.SequenceNode:
		v.Kind = List
		for _, item := range node.Content {
			v.Items = append(v.Items, valueOf(item))
		}
	default:
		v.Kind = Map
		for pair := range slices.Chunk(node.Content, 2) {
			if !isMerge(pair[0]) {
				item := valueOf(pair[1])
				item.Key, v.Items = pair[0].Value, append(v.Items, item)
			}
		}
		for _, item := range inherited(node, valueOf) {
			if v.Get(item.Key) == nil {
				v.Items = append(v.Items, item)
			}
		}
	}
	return v
}

func isMerge(key *yaml.Node) bool { return key.Tag == "!!merge" }

// inherited lists what a mapping's merge keys give it. The first of a key counts.
func inherited(mapping *yaml.Node, read func(*yaml.Node) *Value) (items []*Value) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if !isMerge(pair[0]) {
			continue
		}
		sources := []*yaml.Node{pair[1]}
		if pair[1].Kind == yaml.SequenceNode {
			sources = pair[1].Content
		}
		for _, source := range sources {
			if v := read(source); v.Kind == Map {
				items = append(items, v.Items...)
			}
		}
	}
	return items
}

// Is reports whether the value is of a kind.
func (v *Value) Is(kind Kind) bool { return v == nil && kind == Null || v != nil && v.Kind == kind }

// String returns the text of a single value, and "" for any other.
func (v *Value) String() string {
	if v == nil {
		return ""
	}
	return v.Text
}

// Get returns the value of a key, or nil.
func (v *Value) Get(key string) *Value {
	if v.Is(Map) {
		for _, item := range v.Items {
			if item.Key == key {
				return item
			}
		}
	}
	return nil
}

// Entries returns the items of a list. A single value counts as a list of one.
func (v *Value) Entries() []*Value {
	switch {
	case v.Is(List):
		return v.Items
	case v.Is(Text):
		return []*Value{v}
	}
	return nil
}

// Ensure returns the value of a key, which it adds as Null if need be. v becomes a map, if it is none.
func (v *Value) Ensure(key string) *Value {
	if found := v.Get(key); found != nil {
		return found
	}
	v.become(Map)
	at, item := len(v.Items), &Value{Key: key}
	// A long value, such as a task's SQL, reads best when it stays last.
	for at > 0 && v.Items[at-1].origin != nil && v.Items[at-1].Line < v.Line {
		at-- // it is inherited
	}
	if at > 1 && v.Items[at-1].origin != nil && v.Items[at-1].tall() {
		at--
	}
	v.Items = slices.Insert(v.Items, at, item)
	return item
}

// Append adds a Null to a list, and returns it. A single value becomes the list's first item.
func (v *Value) Append() *Value {
	if v.Kind == Text {
		v.Kind, v.Text, v.Items = List, "", []*Value{{Kind: Text, Text: v.Text, origin: v.origin}}
	}
	v.become(List)
	v.Items = append(v.Items, &Value{})
	return v.Items[len(v.Items)-1]
}

// SetText makes it a single value.
func (v *Value) SetText(text string) { v.become(Text); v.Text = text }

// Remove takes an item out of a list or map.
func (v *Value) Remove(item *Value) {
	v.Items = slices.DeleteFunc(v.Items, func(other *Value) bool { return other == item })
}

func (v *Value) become(kind Kind) {
	if v.Kind != kind {
		v.Kind, v.Text, v.Items = kind, "", nil
	}
}

// Walk visits the value and all that is under it.
func (v *Value) Walk(visit func(*Value)) {
	if v != nil {
		visit(v)
		for _, item := range v.Items {
			item.Walk(visit)
		}
	}
}

// Equal compares meanings. The order of keys does not count, and a key that is null is as good as absent.
func (v *Value) Equal(other *Value) bool {
	switch {
	case v.Is(Null) || other.Is(Null):
		return v.Is(Null) == other.Is(Null)
	case v.Kind == Map && other.Kind == Map:
		differs := func(item *Value) bool { return !item.Equal(other.Get(item.Key)) }
		added := func(item *Value) bool { return !item.Is(Null) && v.Get(item.Key) == nil }
		return !slices.ContainsFunc(v.Items, differs) && !slices.ContainsFunc(other.Items, added)
	}
	return v.Kind == other.Kind && v.Text == other.Text && slices.EqualFunc(v.Items, other.Items, (*Value).Equal)
}
