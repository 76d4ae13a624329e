package ingest

import "testing"

// The tests that spare a cell its pattern must answer as the pattern would.
func TestShortcutsAgreeWithTheirPatterns(t *testing.T) {
	texts := []string{""}
	for i := 0; len([]rune(texts[i])) < 5; i++ {
		for _, r := range "01.,-−()n" {
			texts = append(texts, texts[i]+string(r))
		}
	}
	point, comma := numberStyles["point"], numberStyles["comma"]
	for shape, quick := range map[string]func(string) bool{
		placeholder: isPlaceholder, "[^0-9]+": isWord, oddNegative: isOddNegative,
		integer.shape: integer.matches, number.shape: number.matches, point.shape: point.matches, comma.shape: comma.matches,
	} {
		matches := matcher(shape)
		for _, text := range texts {
			if quick(text) != matches(text) {
				t.Fatalf("%q: %v, against %s", text, quick(text), shape)
			}
		}
	}
}
