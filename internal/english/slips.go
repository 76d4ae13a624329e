package english

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/command"
)

// mistyped tries again with slips of the keyboard put right. The reply says which, and a change waits for a yes.
func (p *parser) mistyped() (command.Reading, bool) {
	fixed, notes := slices.Clone(p.message), ""
	for _, i := range p.divide().strange {
		meant := ""
		for known := range words().vocabulary {
			if p.isUnknownWord(i) && isSlip(p.at(i).key, known) && cmp.Or(len(known)-len(meant), cmp.Compare(meant, known)) > 0 {
				meant = known
			}
		}
		if meant != "" {
			fixed[i].key, fixed[i].text, notes = meant, meant, notes+fmt.Sprintf("I read “%s” as “%s”. ", p.at(i).text, meant)
		}
	}
	if notes == "" {
		return command.Reading{}, false
	}
	again := p.reworded(fixed)
	reading, ok := first(again.typed, again.order, again.cannot, again.question, again.misspelt, again.refuseHedged, again.roughQuestion)
	reading.LeftOut = strings.TrimSpace(notes + reading.LeftOut)
	return reading, ok
}

// isSlip reports whether said is the word with a letter dropped, added or swapped with the next or, in a long word, changed; or stretched, as in "slowww".
func isSlip(said, word string) bool {
	if len(said) < 4 || word == "" || said[0] != word[0] {
		return false
	}
	if len(said) > len(word)+1 && bytes.Equal(slices.Compact([]byte(said)), slices.Compact([]byte(word))) {
		return true
	}
	if len(word) < 4 {
		return false
	}
	long := len(word) > 6
	for said != "" && word != "" && said[0] == word[0] {
		said, word = said[1:], word[1:]
	}
	for said != "" && word != "" && said[len(said)-1] == word[len(word)-1] {
		said, word = said[:len(said)-1], word[:len(word)-1]
	}
	return len(said+word) == 1 || long && len(said) == 1 && len(word) == 1 || len(said) == 2 && word == said[1:]+said[:1]
}
