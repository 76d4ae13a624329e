package english

import (
	_ "embed"
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"medallion-bot/internal/command"
)

var (
	//go:embed common.yaml
	commonFile string
	//go:embed verbs.yaml
	verbsFile string
)

// words is loaded at first use, when every verb has been registered.
var words = sync.OnceValue(func() *wording { return load(commonFile, verbsFile) })

// wording is the two files, which explain their keys.
type wording struct {
	Greetings, Openers, Wishes, Courtesies, Requests, Tentative, Reasons, Reports   phrases
	Yeses, MildYeses, Noes, Decisions, DoubtfulOpeners, DoubtfulOrders              phrases
	Links, JobNouns, RunNouns, Repeating, Operators, OnlyTask, FromTask, Downstream phrases
	ThroughTask, Upstream                                                           phrases
	MissingOnly, EachDay, DayNouns, RangeStart, RangeEnd, RangeMarks, DateWords     phrases
	QuestionOpeners, Opposites, Overall, SmallWords, Chatter, Changing              phrases

	Synonyms, Spellings, Gerunds map[string]string
	Keywords, States             map[string]phrases
	Hedges                       map[string]hedge
	Tables                       tableWording

	verbs        map[command.Verb]verbWording
	orders       []order
	cues, states []rule
	vocabulary   map[string]bool // every word that has a meaning
}

type verbWording struct {
	Orders, Loose, Participles, Fillers phrases
	Cues                                map[int]phrases // by weight
	Leads                               bool
}

// load panics on a fault in the files, which any test of this package would show.
func load(common, verbs string) *wording {
	w := &wording{vocabulary: map[string]bool{}}
	expand := func(text string) string { return os.Expand(text, func(name string) string { return w.Synonyms[name] }) }
	if err := errors.Join(decode(common, w), decode(expand(verbs), &w.verbs)); err != nil {
		panic(err)
	}
	w.Changing = phrases(expand(string(w.Changing)))
	for _, spec := range command.Specs() {
		if v := w.verbs[spec.Verb]; v.Cues == nil {
			v.Orders = v.Orders.or(phrases(spec.Verb))
			w.verbs[spec.Verb] = v
		}
		if spec.Right == command.Change {
			w.Changing = w.Changing.or(phrases(spec.Verb))
		}
	}

	w.learn(ordinals, monthNames, dayNames, "user")
	for _, field := range reflect.ValueOf(*w).Fields() {
		if field.Type() == reflect.TypeFor[phrases]() {
			w.learn(phrases(field.String()))
		}
	}
	for verb, v := range w.verbs {
		w.learn(v.Orders, v.Loose, v.Participles, v.Fillers)
		for kind, list := range map[order]phrases{{}: v.Orders, {loose: true}: v.Loose, {participle: true}: v.Participles} {
			for phrase := range list.each {
				w.orders = append(w.orders, order{verb, phrase, kind.loose, kind.participle})
			}
		}
		for weight, list := range v.Cues {
			w.cues = append(w.cues, rule{string(verb), list, weight})
		}
	}
	for state, list := range w.States {
		w.states = append(w.states, rule{name: state, words: list})
	}
	for _, r := range slices.Concat(w.cues, w.states) {
		w.learn(r.words)
	}
	for _, clause := range command.Clauses() {
		w.learn(phrases(clause.Keyword), w.Keywords[clause.Keyword])
	}
	for _, h := range w.Hedges {
		w.learn(h.Words)
	}
	return w
}

func decode(file string, into any) error {
	decoder := yaml.NewDecoder(strings.NewReader(file))
	decoder.KnownFields(true)
	return decoder.Decode(into)
}

func (w *wording) learn(lists ...phrases) {
	for _, list := range lists {
		for word := range strings.FieldsFuncSeq(string(list), func(r rune) bool { return strings.ContainsRune(" \t\n,|?", r) }) {
			w.vocabulary[word] = true
		}
	}
}
