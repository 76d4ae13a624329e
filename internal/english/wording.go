package english

import (
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"medallion-bot/internal/command"
)

var (
	//go:embed synonyms.yaml
	synonymsFile string
	//go:embed common.yaml
	commonFile string
	//go:embed verbs.yaml
	verbsFile string
)

var (
	files = sync.OnceValue(func() *wording { return load(commonFile, verbsFile) })
	// words is finished at first use, when every verb has been registered.
	words = sync.OnceValue(func() *wording { return files().withVerbs() })
)

// Nearly every command waits for the files, so they are read while the rest of the program initialises.
func init() { go files() }

// lists are the phrases whose words are never names or values.
type lists struct {
	Greetings, Openers, Wishes, Courtesies, Requests, Tentative, Reasons, Reports         phrases
	Yeses, MildYeses, Noes, Decisions, DoubtfulOpeners, DoubtfulOrders, DoubtfulBeforeJob phrases
	Links, JobNouns, RunNouns, Repeating, Operators, OnlyTask, FromTask, Downstream       phrases
	ThroughTask, Upstream, MissingOnly, EachDay, DayNouns, RangeStart, RangeEnd           phrases
	RangeMarks, DateWords, Nights, QuestionOpeners, Opposites, Excluding, SmallWords      phrases
	Counted, Deeds, Chatter, Changing, ClauseOpeners, AfterNoun, Thanks, Todays, Failures phrases
}

// wording is the two files, which explain their keys.
type wording struct {
	lists `yaml:",inline"`

	Layers, Pleasantries, NoComment, Purposes      phrases
	Widened, BeforeAmount, BeforeRun               phrases
	NoQuestion, OfThread, Rough, Asides, Ahead     rule
	Signs                                          map[string]rule
	Spellings, Gerunds                             map[string]string
	Keywords, States, Moments, HalfDays, Narrowing map[string]phrases
	Months, Weekdays, Ordinals, Numbers            []string
	MinutesIn, DaysIn, MonthsIn                    map[string]int
	Hedges, Limits                                 map[string]cue

	verbs      map[command.Verb]verbWording
	orders     []order
	cues       []cue
	vocabulary wordSet // every word that has a meaning
	asking     wordSet // those that have one in a question
}

type verbWording struct {
	Orders, Loose, Participles, Fillers, Covers phrases
	Unless, Asides                              rule
	Means                                       map[command.Verb]rule
	Refuses                                     cue
	Cues                                        map[int]rule // by weight
	Offer                                       string
	General, Commented                          bool

	covered wordSet // Covers, and the words that its cues look for
}

// load panics on a fault in the files, which any test of this package would show.
func load(common, verbs string) *wording {
	w := &wording{vocabulary: wordSet{}, asking: wordSet{}}
	var synonyms map[string]string
	err := decode(synonymsFile, &synonyms)
	expand := func(text string) string { return os.Expand(text, func(name string) string { return synonyms[name] }) }
	if err := errors.Join(err, decode(expand(common), w), decode(expand(verbs), &w.verbs)); err != nil {
		panic(err)
	}
	for verb, v := range w.verbs {
		w.vocabulary.learn(v.Orders, v.Loose, v.Participles, v.Fillers)
		v.covered = wordSet{}
		v.covered.learn(v.Covers)
		w.asking.learn(v.Covers)
		w.verbs[verb] = v
		for weight, when := range v.Cues {
			if w.cues = append(w.cues, cue{When: when, Weight: weight, verb: verb}); weight >= answeredWeight {
				w.asking.learn(when)
				w.learnSought(v.covered, when)
			}
		}
	}
	w.asking.learn(w.Signs, w.SmallWords, w.Opposites, w.Excluding)
	w.vocabulary.learn(w.lists, w.States, w.Keywords, w.Narrowing, w.Ordinals, w.Months, w.Weekdays, "user")
	for _, hedge := range w.Hedges {
		w.vocabulary.learn(hedge.When)
	}
	maps.Copy(w.vocabulary, w.asking)
	return w
}

// learnSought adds the words that a rule looks for, and those of its signs. It passes over what follows a !.
func (w *wording) learnSought(s wordSet, r rule) {
	for word := range wordsIn(negatedList.ReplaceAllString(string(r), "")) {
		s[word] = s[word] || !isCapital(word)
		w.learnSought(s, w.Signs[word])
	}
}

var negatedList = regexp.MustCompile(`![^&;]*`)

// withVerbs adds what the verb table says: each verb's own name, and the keywords of the typed forms.
func (w *wording) withVerbs() *wording {
	for _, spec := range command.Specs() {
		if v := w.verbs[spec.Verb]; v.Cues == nil || spec.Right == command.Change {
			v.Orders = v.Orders.or(phrases(spec.Verb))
			w.verbs[spec.Verb], w.vocabulary[string(spec.Verb)] = v, true
		}
		if spec.Right == command.Change {
			w.Changing = w.Changing.or(phrases(spec.Verb))
		}
	}
	for _, clause := range command.Clauses() {
		w.vocabulary.learn(clause.Keyword)
	}
	for verb, v := range w.verbs {
		for kind, list := range map[struct{ loose, participle bool }]phrases{{}: v.Orders, {loose: true}: v.Loose, {participle: true}: v.Participles} {
			for _, phrase := range list.each() {
				needs := slices.DeleteFunc(strings.Fields(phrase), func(word string) bool { return word == gap || strings.HasSuffix(word, "?") })
				w.orders = append(w.orders, order{verb, phrase, kind.loose, kind.participle, needs})
			}
		}
	}
	return w
}

func decode(file string, into any) error {
	decoder := yaml.NewDecoder(strings.NewReader(file))
	decoder.KnownFields(true)
	return decoder.Decode(into)
}

type wordSet map[string]bool

// printedMarks removes what fmt writes around the fields of a struct, map or slice.
var printedMarks = strings.NewReplacer("map[", " ", "[", " ", "{", " ", "}", " ", "]", " ", ":", " ")

// learn takes phrases and rules, alone or in a struct or map.
func (s wordSet) learn(lists ...any) {
	for word := range wordsIn(printedMarks.Replace(fmt.Sprintln(lists...))) {
		s[word] = true
	}
}
