package english

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"medallion-bot/internal/command"
)

// Shuffle makes the package read, until the test ends, by wording whose entries and phrases are in another order.
func Shuffle(t *testing.T, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	var walk func(n *yaml.Node)
	walk = func(n *yaml.Node) {
		if n.Kind == yaml.ScalarNode || n.Kind == yaml.SequenceNode {
			n.Value = shuffle(random, n.Value, "; ", " & ", ", ")
			return
		}
		entries := slices.Collect(slices.Chunk(n.Content, 2))
		random.Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
		n.Content = slices.Concat(entries...)
		for _, entry := range entries {
			if key := entry[0].Value; key != "reason" && key != "advice" && key != "offer" {
				walk(entry[len(entry)-1])
			}
		}
	}
	shuffled := func(file string) string {
		var root yaml.Node
		if err := yaml.Unmarshal([]byte(file), &root); err != nil {
			t.Fatal(err)
		}
		walk(&root)
		text, err := yaml.Marshal(&root)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	before, w := words, load(shuffled(commonFile), shuffled(verbsFile)).withVerbs()
	if w.SmallWords == before().SmallWords {
		t.Fatal("the phrases were not shuffled")
	}
	words = func() *wording { return w }
	t.Cleanup(func() { words = before })
}

// shuffle reorders the pieces of a text, and then theirs. A ! stays before its list.
func shuffle(random *rand.Rand, text string, separators ...string) string {
	if len(separators) == 0 {
		return text
	}
	if rest, negated := strings.CutPrefix(text, "!"); negated && len(separators) == 1 {
		return "!" + shuffle(random, rest, separators...)
	}
	pieces := strings.Split(text, separators[0])
	random.Shuffle(len(pieces), func(i, j int) { pieces[i], pieces[j] = pieces[j], pieces[i] })
	for i, piece := range pieces {
		pieces[i] = shuffle(random, piece, separators[1:]...)
	}
	return strings.Join(pieces, separators[0])
}

// Orders says each order in the first words that it allows, about subject.
func Orders(subject string) (texts []string) {
	for _, o := range words().orders {
		var said []string
		for element := range strings.FieldsSeq(o.phrase) {
			word, _, _ := strings.Cut(strings.TrimSuffix(element, "?"), "|")
			said = append(said, word)
		}
		before, after, _ := strings.Cut(strings.Join(said, " "), gap)
		texts = append(texts, before+" "+subject+" "+after)
	}
	return texts
}

// Cues says each phrase of the rules for questions in the first words that it allows. Those with a sign are passed over.
func Cues() (texts []string) {
	rules := slices.Collect(maps.Values(words().Signs))
	for _, c := range words().cues {
		rules = append(rules, c.When)
	}
	firstWords := regexp.MustCompile(`\|\S*|[?!]`)
	for _, r := range rules {
		for _, phrase := range regexp.MustCompile(`[,;&]`).Split(string(r), -1) {
			if text := strings.TrimSpace(firstWords.ReplaceAllString(phrase, "")); text == strings.ToLower(text) {
				texts = append(texts, text)
			}
		}
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// Tells reports whether the verb's answer says which state holds.
func Tells(verb command.Verb) bool { return words().verbs[verb].covered["STATE"] }
