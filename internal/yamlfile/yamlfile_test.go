package yamlfile_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"medallion-bot/internal/yamlfile"
)

type item struct {
	Name string `yaml:"name" required:"true"`
	Size int    `yaml:"size" default:"4" min:"1" max:"50"`
	Mode string `yaml:"mode" enum:"full incremental"`
	Keep bool   `yaml:"keep" default:"true"`
}

type shelf struct {
	Items  []item            `yaml:"items"`
	Tags   []string          `yaml:"tags"`
	Labels map[string]string `yaml:"labels"`
}

// read gives the decoded documents, or their problems.
func read(source string) string {
	var results []string
	for _, d := range yamlfile.Parse("f", []byte(source)) {
		var s shelf
		if d.Root != nil {
			d.Decode(d.Root, "a shelf", &s)
		}
		if d.Faults() > 0 {
			results = append(results, d.Problems().Error())
		} else {
			results = append(results, fmt.Sprint(s))
		}
	}
	return strings.Join(results, "\n")
}

func TestDecoding(t *testing.T) {
	for source, want := range map[string]string{
		"items: [{name: 0042, size: 010, mode: FULL, keep: no}]": "{[{0042 10 full false}] [] map[]}",
		"tags: one\nlabels: {a: 06:45}\nitems:":                  "{[] [one] map[a:06:45]}",
		"{\n\t\"tags\": [\"json\"]\n}":                           "{[] [json] map[]}",
		"tags:\t[a,\tb]":                                         "{[] [a b] map[]}",
		"# nothing\n---\n---\n":                                  "",
		"\uFEFFtags: a\r\n--- # next\r\n\uFEFFtags: b":           "{[] [a] map[]}\n{[] [b] map[]}",
		"tags: |\n  ---\n--- {tags: b}":                          "{[] [---\n] map[]}\n{[] [b] map[]}",
		"x-a: &a {name: a, size: 1}\nx-b: &b {<<: *a, size: 2, mode: full}\nitems: [*b, {name: c, <<: [*a, *b]}]": "{[{a 2 full true} {c 1 full true}] [] map[]}",
	} {
		if got := read(source); got != want {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
}

func TestProblems(t *testing.T) {
	bomb := "x-0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	mergeBomb := "x-0: &a0 {a: 1}\n"
	for i := 1; i < 20; i++ {
		aliases := strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10)
		bomb += fmt.Sprintf("x-%d: &a%[1]d [%s]\n", i, aliases)
		mergeBomb += fmt.Sprintf("x-%d: &a%[1]d {<<: [%s]}\n", i, aliases)
	}
	for _, c := range [][2]string{
		{"items:\n- nmae: a\n  size: 51\n- {}", `f:2: Unknown key "nmae" in items. Did you mean "name"?` + "\n" +
			`f:3: "size" must be a whole number from 1 to 50.` + "\n" + `f:4: "name" is missing in items.`},
		{"colour: red", `f:1: Unknown key "colour" in a shelf. Use items, tags or labels.`},
		{"tags: a\n---\ntags: a\ntags: b", `f:4: The key "tags" is given twice; the first is on line 3.`},
		{"items: {name: a}", `f:1: "items" must be a list.`},
		{"- a", "f:1: Expected keys and values"},
		{"items:\n- name: a\n\tsize: 1", "f:3: This line is indented with a tab"},
		{"tags:\n  - |\n    a\n\tb", "f:4: This line is indented with a tab"},
		{"items:\n\u00A0\u00A0- name: a", "f:2: This line is indented with no-break spaces"},
		{"# top\nitems:\n  - name: a\n    size: 1\n  - name: b\n   size: 1\n  - name: c", "f:6: This is not valid YAML"},
		{"tags: a\nlabels: {a: ${A}}", "f:2: This is not valid YAML: did not find expected ',' or '}'. Put a value that holds { or } in quotes."},
		{"tags: a\nlabels: caf\xe9", "f:2: This line is not UTF-8"},
		{"t\x00a\x00", "f:1: This line is not UTF-8"},
		{"tags: \x1b", "f:1: This line holds the control character U+001B"},
		{"```yaml\ntags: a\n```", "Remove the Markdown fence"},
		{"tags:\u00A0a\nitems: []", "followed by a no-break space"},
		{"tags: !secret a", "f:1: YAML reads a leading !"},
		{"x-a: &a 1\n---\n\ntags: *a", "f:4: This alias names no anchor"},
		{"tags: &a [*a]", "f:1: This alias is inside"},
		{"labels: {<<: a}", "f:1: << must name a mapping"},
		{bomb, "f:6: With its aliases written out"},
		{mergeBomb, "With its aliases written out"},
		{"x-a: &a " + strings.Repeat("x", 1<<20) + "\ntags: [" + strings.Repeat("*a,", 20) + "]", "With its aliases written out"},
		{strings.Repeat("[", 40) + strings.Repeat("]", 40), "nested deeper"},
		{strings.Repeat("[", 100_000), "nested deeper"},
		{"[" + strings.Repeat("a,", yamlfile.MaxValues) + "]", "f: The file holds more than the limit of 500000 values"},
		{strings.Repeat("a\n---\n", yamlfile.MaxDocuments+1), "limit of 2000 documents"},
		{strings.Repeat("#", yamlfile.MaxBytes+1), "limit of 4 MiB"},
		{"items:\n" + strings.Repeat("- {}\n", 1000), "f:201: \"name\" is missing in items.\nf: Stopped after 200 faults."},
	} {
		if got := read(c[0]); !strings.Contains(got, c[1]) {
			t.Errorf("%.60q: got %.300s, want %s", c[0], got, c[1])
		}
	}
}

func TestAnOffsetInAValueIsTracedToItsLine(t *testing.T) {
	for _, source := range []string{
		"a: |\n  one\n\n  HERE\n  end", "a: &x >- # note\n  é one\n    two\n  HERE end", "a:\n  one\n  two\n  HERE\n  end",
		"a: 'it''s\n  ''x''\n  y\n  HERE\n  end'", "é: \"\\n\\\"\\u00e9\\x20\\\n  b\\\\\n  c\n  HERE\n  end\"", "a: |2\n    #\n  x\n  HERE",
	} {
		d := yamlfile.Parse("f", []byte("first: 1\n---\n"+source))[1]
		value := d.Root.Content[1]
		at := strings.Index(value.Value, "HERE")
		if first, last := d.LineAt(value, at), d.LineAt(value, at+3); first != 6 || last != 6 {
			t.Errorf("%q: got lines %d and %d, want 6", source, first, last)
		}
	}
}

func TestAWordMayEndInAQuestionMarkBetweenBraces(t *testing.T) {
	got := read("{tags: [Publish it?, really??, 'so?', a?b], labels: {? key : why?}}")
	if want := "{[] [Publish it? really?? so? a?b] map[key:why?]}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAKeyWithOneBoundIsRefused(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("it was taken, and would allow no value")
		}
	}()
	yamlfile.Fields(reflect.TypeFor[struct {
		Size int `yaml:"size" min:"1"`
	}]())
}
