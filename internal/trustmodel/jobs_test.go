package trustmodel

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

var (
	days    = []string{"1999-03-01", "1999-03-02", "1999-03-03"}
	regions = []string{"DE", "FR"}
)

// slice is a day and a region. An empty part stands for all.
type slice struct{ day, region string }

func (s slice) has(other slice) bool {
	return (s.day == "" || s.day == other.day) && (s.region == "" || s.region == other.region)
}

type table struct {
	name    string
	depth   int  // rows only move to deeper tables
	staging bool // each write leaves one slice in it
	dropped bool // so no view can stand on it
	viewed  bool
	facts
}

// job is a chain of hops, each from the table that the one before it wrote.
type job struct {
	name     string
	regional bool
	follows  string // the job of its after trigger
	hops     []*hop
	tasks    []*task
	yaml     string
}

func (j *job) writes(t *table) bool {
	return slices.ContainsFunc(j.hops, func(h *hop) bool { return h.to == t })
}

// hop copies rows from one table to another, and may have a gate for what it wrote.
type hop struct {
	from, to *table
	style    style
	gate     scope
	before   *hop
}

type style int

const (
	deleteInsert  style = iota // of the run's slice
	clearThenLoad              // the same, in two tasks
	plainInsert
	stage   // replaces the table with the run's slice
	rebuild // replaces it with every row of the source
)

type scope int

const (
	noGate scope = iota
	sliceGate
	tableGate
)

type task struct {
	name, datasource string
	statements       []string
	checks           string // the keys of a task of type check, which has no statements
	asks             bool   // it is an approval
	after            *task
	forgotten        bool // the file does not say what it comes after
	once, retries    bool
	loads, clears    *hop
	log              *table // it adds a row to this, each time that it runs whole
}

// reads reports whether the task's SQL holds a parameter.
func (t *task) reads(parameter string) bool {
	return strings.Contains(strings.Join(t.statements, " ")+t.checks, "params."+parameter)
}

type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

// project is the jobs of one history, and what is made for them outside the bot.
type project struct {
	dice
	warehouse *warehouse
	tables    []*table // bronze first, and no logs
	jobs      []*job
	setUp     []string
}

func newProject(d dice, w *warehouse) *project {
	p := &project{dice: d, warehouse: w, setUp: []string{"DROP SCHEMA IF EXISTS w CASCADE", "CREATE SCHEMA w"}}
	p.tables = []*table{p.create("bronze")}
	var values []string
	for _, day := range days {
		for _, region := range regions {
			values = append(values, fmt.Sprintf("('%s', '%s', 1, '%s')", day, region, day[8:]+region))
		}
	}
	p.setUp = append(p.setUp, "INSERT INTO w.bronze VALUES "+strings.Join(values, ", "))
	for i := range 2 + p.IntN(2) {
		j := &job{name: "job" + string(rune('a'+i)), regional: p.oneIn(3)}
		if i > 0 && p.oneIn(3) {
			j.follows = p.jobs[i-1].name
		}
		p.route(j)
		p.write(j)
		p.jobs = append(p.jobs, j)
	}
	return p
}

const columns = "(day date, region varchar(2), amount int, trail varchar(200))"

func (p *project) create(name string) *table {
	p.setUp = append(p.setUp, fmt.Sprintf("CREATE TABLE w.%s %s", name, columns))
	return &table{name: name}
}

func (p *project) where(wanted func(*table) bool) []*table {
	return slices.DeleteFunc(slices.Clone(p.tables), func(t *table) bool { return !wanted(t) })
}

// route decides a job's tables. Later jobs build on those of earlier ones, or write them too.
func (p *project) route(j *job) {
	from, n := pick(p.dice, p.where(func(t *table) bool { return !t.staging })...), 1+p.IntN(3)
	if len(p.jobs) == 0 {
		n = 2 + p.IntN(2)
	} else if p.oneIn(3) {
		from = p.tables[0]
	}
	var before *hop
	for i := range n {
		h := &hop{from: from, before: before, style: pick(p.dice, deleteInsert, deleteInsert, plainInsert, plainInsert, clearThenLoad)}
		switch last := i == n-1; {
		case from.staging:
		case before != nil && before.style == rebuild, last && from.depth > 0 && p.oneIn(3):
			h.style = rebuild
		case !last && p.oneIn(3):
			h.style = stage
		}
		shared := p.where(func(t *table) bool { return t.depth > from.depth && t.staging == (h.style == stage) })
		if len(shared) > 0 && p.oneIn(2) {
			h.to = pick(p.dice, shared...)
		} else {
			h.to = p.create(fmt.Sprintf("t%d", len(p.tables)))
			h.to.depth, h.to.staging, h.to.dropped = from.depth+1, h.style == stage, (h.style == stage || h.style == rebuild) && p.oneIn(2)
			p.tables = append(p.tables, h.to)
		}
		if p.oneIn(4) != (i < n-1) {
			if h.gate = tableGate; h.style != rebuild && p.oneIn(2) {
				h.gate = sliceGate
			}
		}
		j.hops, from, before = append(j.hops, h), h.to, h
	}
}
