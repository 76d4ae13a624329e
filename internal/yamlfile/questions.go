package yamlfile

import (
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

// questionStandIn is a noncharacter, which Unicode sets aside for a program's own use.
const questionStandIn = "\uFDD0"

var endsWord = regexp.MustCompile(`[^\s\[{,?]\?+`)

// unmarshal lets a word end in a question mark between braces, as in {message: Publish?}. YAML allows that, and yaml.v3 does not.
func unmarshal(text string, top *yaml.Node) error {
	if !strings.Contains(text, "?") || strings.Contains(text, questionStandIn) {
		return yaml.Unmarshal([]byte(text), top)
	}
	text = endsWord.ReplaceAllStringFunc(text, strings.NewReplacer("?", questionStandIn).Replace)
	defer walk(top, func(node *yaml.Node) { node.Value = strings.ReplaceAll(node.Value, questionStandIn, "?") })
	return yaml.Unmarshal([]byte(text), top)
}

func walk(node *yaml.Node, visit func(*yaml.Node)) {
	visit(node)
	for _, child := range node.Content {
		walk(child, visit)
	}
}
