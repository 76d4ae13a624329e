package ingest

import (
	"math"
	"slices"
	"strings"

	"medallion-bot/internal/task/script"
	"medallion-bot/internal/words"
)

// columnRegistry is TARGET__columns: what ingest remembers of the target's columns. Rows are only ever added, and each is written before
// the change that it describes, so a crash leaves at most a row that says nothing.
type columnRegistry struct {
	table    string
	read     bool
	facts    map[columnFact]bool
	unsaved  []columnFact
	byHeader map[string][]string // the columns that a header has filled
	byKey    map[string][]string // the same, by headerKey
	claimed  map[string]bool     // the columns that some header has filled
	currency map[string]string
}

// columnFact is a row of the registry. It says one thing about the column name.
type columnFact struct {
	name     string
	header   string // a header or key that fills it
	guessed  string // a type that ingest gave it, and so may change; noType while it has no value
	currency string // the sign that was taken off its figures
}

const noType = "NONE"

func newColumnRegistry(table string) *columnRegistry {
	return &columnRegistry{
		table: table, facts: map[columnFact]bool{}, byHeader: map[string][]string{}, byKey: map[string][]string{},
		claimed: map[string]bool{}, currency: map[string]string{},
	}
}

func (r *columnRegistry) add(fact columnFact) {
	if fact.name = strings.ToLower(fact.name); r.facts[fact] {
		return
	}
	r.facts[fact], r.unsaved = true, append(r.unsaved, fact)
	if fact.header != "" {
		key := headerKey(fact.header)
		r.byHeader[fact.header], r.byKey[key] = append(r.byHeader[fact.header], fact.name), append(r.byKey[key], fact.name)
		r.claimed[fact.name] = true
	}
	if fact.currency != "" {
		r.currency[fact.name] = fact.currency
	}
}

func (r *columnRegistry) guessed(name, sqlType string) bool {
	return r.facts[columnFact{name: strings.ToLower(name), guessed: plainType(sqlType)}]
}

func (in *ingestion) factValues(facts []columnFact) string {
	return in.reader.Rows(words.Each(facts, func(f columnFact) string {
		return script.List(words.Each([]string{f.name, f.header, f.guessed, f.currency}, in.textLiteral))
	}))
}

// createRegistry makes the table, with the facts that are known so far.
func (in *ingestion) createRegistry() {
	names := []string{"name", "header", "guessed_type", "currency"}
	query := noRows(script.Map(names, func(name string) script.Column { return in.Column(name, in.Flavour.TextType()) }))
	if len(in.registry.unsaved) > 0 {
		query += "\nUNION ALL " + in.factValues(in.registry.unsaved)
	}
	in.Do(in.Flavour.Replace(in.registry.table, query))
	in.registry.read, in.registry.unsaved = true, nil
}

func (in *ingestion) readRegistry() {
	switch r := in.registry; {
	case r.read:
	case !in.Exists(r.table):
		in.createRegistry()
	default:
		for _, row := range in.Rows("SELECT name, header, guessed_type, currency FROM "+r.table+" ORDER BY length(name), name", math.MaxInt32) {
			r.add(columnFact{row[0].Raw, row[1].Raw, row[2].Raw, row[3].Raw})
		}
		r.read, r.unsaved = true, nil
	}
}

// saveRegistry writes the new facts about some columns. The others came from files that were left out.
func (in *ingestion) saveRegistry(about map[string]*evidence) {
	facts := slices.DeleteFunc(in.registry.unsaved, func(f columnFact) bool { return about[f.name] == nil })
	if in.registry.unsaved = nil; len(facts) > 0 && !in.Planning {
		in.Do("INSERT INTO " + in.registry.table + " (name, header, guessed_type, currency) " + in.factValues(facts))
	}
}
