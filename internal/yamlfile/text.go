package yamlfile

import (
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"medallion-bot/internal/sqltext"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// DecodeText returns a file as UTF-8 with LF line ends and no byte order mark, or else a sentence that says why not.
func DecodeText(source []byte) (text, refusal string) {
	if len(source) > MaxBytes {
		return "", fmt.Sprintf("The file is larger than the limit of %d MiB.", MaxBytes>>20)
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), source)
	if err != nil {
		return "", "The file is not UTF-8 or UTF-16 text. Save it as UTF-8."
	}
	return lineEnds.Replace(string(decoded)), ""
}

var kindInText = regexp.MustCompile(`(?m)^kind:[ \t]*["']?(\w+)`)

// IsKind tests the document's `kind`, even when the text is no longer YAML.
func (d *Document) IsKind(kind string) bool {
	if node := Lookup(d.Root, "kind"); node != nil {
		return strings.EqualFold(node.Value, kind)
	}
	match := kindInText.FindStringSubmatch(d.Source)
	return match != nil && strings.EqualFold(match[1], kind)
}

// SQLValue reads a value by its spelling, and not by YAML's guess at its type: 0042 and NO are text.
func (t Text) SQLValue() sqltext.Value {
	switch {
	case IsNull(t.Node):
		return sqltext.Value{}
	case t.Node.Tag == "!!bool":
		return sqltext.BoolValue(strings.EqualFold(t.Value, "true"))
	case t.Node.Style != 0 && t.Node.Tag == "!!str":
		return sqltext.TextValue(t.Value)
	}
	return sqltext.Typed(t.Value)
}
