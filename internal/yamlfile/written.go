package yamlfile

import "gopkg.in/yaml.v3"

// Written parses a document again, keeping its aliases and merge keys. Its lines count from the start of the file. Root must not be nil.
func (d *Document) Written() *yaml.Node {
	var top yaml.Node
	_ = unmarshal(d.Source, &top) // it parsed before
	walk(top.Content[0], func(node *yaml.Node) { node.Line += d.firstLine - 1 })
	return top.Content[0]
}

// ReadScalar returns the text that a value means, if it is one single value. In flow it stands between brackets, and else after a key.
func ReadScalar(written string, inFlow bool) (text string, ok bool) {
	source := "k: " + written + "\n"
	if inFlow {
		source = "{k: " + written + "}"
	}
	var top yaml.Node
	if unmarshal(source, &top) != nil || len(top.Content[0].Content) != 2 {
		return "", false
	}
	node := top.Content[0].Content[1]
	return node.Value, node.Kind == yaml.ScalarNode && !IsNull(node)
}
