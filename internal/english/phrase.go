package english

import (
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	plain "medallion-bot/internal/words"
)

// phrases is a list split by commas, written as common.yaml explains.
type phrases string

// gap stands, in a phrase, for the job, dates and other details.
const gap = "…"

func (p phrases) or(other phrases) phrases { return p + "," + other }

func (p phrases) each() []string {
	return slices.DeleteFunc(plain.Each(strings.Split(string(p), ","), strings.TrimSpace), func(phrase string) bool { return phrase == "" })
}

func oneOf(key, alternatives string) bool {
	return key != "" && strings.Contains(alternatives, key) && slices.Contains(strings.Split(alternatives, "|"), key)
}

// message is a text in tokens. Its methods take a position, and those that read something return the next one.
type message []token

func (m message) at(i int) token {
	if i < 0 || i >= len(m) {
		return token{kind: mark}
	}
	return m[i]
}

func (m message) is(i int, alternatives string) bool { return oneOf(m.at(i).key, alternatives) }

// openings holds, for each list that has been used, its phrases by the words that they may open with.
var openings sync.Map

var opening = regexp.MustCompile(`^(\S+\?\s+)*\S+`) // the optional words, and the first that is not

func (p phrases) byOpening() map[string][]string {
	if known, ok := openings.Load(p); ok {
		return known.(map[string][]string)
	}
	index := map[string][]string{}
	for _, phrase := range p.each() {
		for word := range wordsIn(opening.FindString(phrase)) {
			word = strings.Replace(word, "NUMBER", "*", 1)
			index[word] = append(index[word], phrase)
		}
	}
	openings.Store(p, index)
	return index
}

func wordsIn(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \n,|?&;!", r) })
}

// pass steps over one of the alternatives, if it stands at i.
func (m message) pass(i int, alternatives string) int {
	if m.is(i, alternatives) {
		return i + 1
	}
	return i
}

// skip passes the longest of the phrases that stands at i.
func (m message) skip(i int, list phrases) int {
	longest, index := i, list.byOpening()
	for _, phrase := range slices.Concat(index[m.at(i).key], index["*"]) {
		if end, ok := m.follow(i, phrase); ok {
			longest = max(longest, end)
		}
	}
	return longest
}

// longest passes the longest phrase of any of the lists, and returns that list's name.
func (m message) longest(i int, lists map[string]phrases) (name string, end int) {
	end = i
	for candidate, list := range lists {
		if next := m.skip(i, list); next > end || next == end && candidate < name {
			name, end = candidate, next
		}
	}
	return name, end
}

// skipAll passes any number of the phrases, and punctuation among them.
func (m message) skipAll(i int, list phrases) int {
	for m.isSeparator(i) || m.skip(i, list) > i {
		i = max(i+1, m.skip(i, list))
	}
	return i
}

// follow matches one phrase that has no gap.
func (m message) follow(i int, phrase string) (int, bool) {
	for element := range strings.FieldsSeq(phrase) {
		alternatives, optional := strings.CutSuffix(element, "?")
		if m.is(i, alternatives) || oneOf("*", alternatives) && m.isUnknownWord(i) || oneOf("NUMBER", alternatives) && m.count(i) > 0 {
			i++
		} else if !optional {
			return i, false
		}
	}
	return i, true
}

// find returns where one of the phrases first stands, or -1.
func (m message) find(list phrases) int {
	index := list.byOpening()
	for i, t := range m {
		if len(index[t.key])+len(index["*"]) > 0 && m.skip(i, list) > i {
			return i
		}
	}
	return -1
}

func (m message) has(list phrases) bool { return m.find(list) >= 0 }

// isUnknownWord reports whether the token is a word that the grammar gives no meaning, and so may be a name or a value.
func (m message) isUnknownWord(i int) bool {
	return m.at(i).kind == word && !words().vocabulary[m[i].key]
}

// isSeparator reports whether the token is punctuation that only separates.
func (m message) isSeparator(i int) bool { return m.is(i, ",|;|:|.|!|?|-|(|)|[|]|{|}") }

func (m message) text(from, to int) string {
	return strings.Join(plain.Each(m[from:to], func(t token) string { return t.text }), " ")
}

// count reads a positive number, in digits or as a word; 0 is none.
func (m message) count(i int) int {
	key := m.at(i).key
	if m.at(i).kind == literal {
		key = m[i].text
	}
	if n := slices.Index(words().Numbers, key); n >= 0 {
		return n + 1
	}
	if n, err := strconv.Atoi(key); err == nil && isDigit(key[0]) && len(key) < 7 {
		return n
	}
	return 0
}
