package english

import (
	"slices"
	"strings"

	"medallion-bot/internal/command"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
)

// longestName is how many words a name may be said in.
const longestName = 8

// catalog lists the jobs at most once for a message, and not at all for a typed form.
type catalog struct {
	command.Catalog
	names        []string
	byNormalized map[string][]string
	found        map[string]*job.Job
}

func (c *catalog) load() {
	if c.byNormalized != nil {
		return
	}
	c.names = c.Names()
	c.byNormalized = make(map[string][]string, len(c.names))
	for _, name := range c.names {
		key := normalize(name)
		c.byNormalized[key] = append(c.byNormalized[key], name)
	}
}

// named returns the job that said names: exactly, or else the only one that differs just in separators.
func (c *catalog) named(said string) string {
	c.load()
	candidates := c.byNormalized[normalize(said)]
	for _, name := range candidates {
		if strings.EqualFold(name, said) {
			return name
		}
	}
	if len(candidates) == 1 {
		return candidates[0]
	}
	return ""
}

// job is nil for a job that is broken or gone.
func (c *catalog) job(name string) *job.Job {
	if name == "" {
		return nil
	}
	if _, asked := c.found[name]; !asked {
		c.found[name], _ = c.Find(name)
	}
	return c.found[name]
}

// normalize is a name without its letter case and separators.
func normalize(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// nameAt returns the longest run of words at i that lookup knows.
func (m message) nameAt(i int, lookup func(said string) string) (string, int) {
	end := i
	for end < i+longestName && m.at(end).kind == word {
		end++
	}
	if end == i && m.at(i).kind != mark {
		end++
	}
	for ; end > i; end-- {
		if m[end-1].text == "'s" {
			continue
		}
		if name := lookup(m.text(i, end)); name != "" {
			return name, end
		}
	}
	return "", i
}

func (p *parser) jobAt(i int) (string, int) {
	if !p.mayNameJob(i) {
		return "", i
	}
	if p.catalog.byNormalized == nil && i == p.start+1 && p.isUnknownWord(i) && p.endsName(i+1) {
		if found := p.catalog.job(p.at(i).text); found != nil {
			return found.Name, i + 1
		}
	}
	if next := p.mentions()[i]; next.start == i && next.name != "" {
		return next.name, next.end
	}
	return "", i
}

func (m message) mayNameJob(i int) bool {
	return m.at(i).kind != mark && !m.is(i+1, "=") && (!m.is(i-1, "=") || m.is(i-2, "job"))
}

// mention is a job's name in a message.
type mention struct {
	name       string
	start, end int
}

// findJobs gives, for each position, the first job named there or later.
func (m message) findJobs(c *catalog) []mention {
	next := make([]mention, len(m)+1)
	for i := len(m) - 1; i >= 0; i-- {
		next[i] = next[i+1]
		if name, end := m.nameAt(i, c.named); name != "" && m.mayNameJob(i) {
			next[i] = mention{name, i, end}
		}
	}
	return next
}

func (p *parser) namesJobAt(i int) bool {
	name, _ := p.jobAt(p.skip(i, `the`))
	return name != ""
}

// endsName reports whether a name cannot go on at i, as in a typed form.
func (m message) endsName(i int) bool {
	return m.at(i).kind == mark || m.is(i+1, "=") || m.is(i, "with|for|from|only") && i+1 < len(m) || m.is(i, "anyway")
}

// firstJob looks ahead for the job, whose tasks and parameters may be named before it.
func (p *parser) firstJob(from int) string {
	if name, _ := p.jobAt(from); name != "" {
		return name
	}
	return p.mentions()[min(from, len(p.message))].name
}

// unknownJobAt reads words that stand where a job should and name none. It returns the nearest job, if there is one.
func (p *parser) unknownJobAt(i int) (nearest string, end int) {
	p.catalog.load()
	if p.at(i).kind == quoted {
		return fault.Nearest(p.at(i).text, p.catalog.names), i + 1
	}
	unknown := false
	for end = i + 1; end <= i+3 && p.at(end-1).kind == word && !p.is(end, "="); end++ {
		if unknown = unknown || p.isUnknownWord(end-1); !unknown {
			continue
		}
		said := strings.ReplaceAll(p.text(i, end), " ", "-")
		if name := fault.Nearest(said, p.catalog.names); name != "" && max(len(name)-len(said), len(said)-len(name)) <= 2 {
			return name, end
		}
	}
	// A word of the grammar may still be a part of a job's name.
	hasPart := func(name string) bool { return slices.Contains(strings.Split(strings.ToLower(name), "-"), p.at(i).key) }
	if !p.isUnknownWord(i) && (p.skip(i, words().SmallWords) > i || !slices.ContainsFunc(p.catalog.names, hasPart)) || p.is(i+1, "=") {
		return "", i
	}
	return fault.Nearest(p.at(i).text, p.catalog.names), i + 1
}

// runID returns 42 or b7 for a word that is a run's or a back-fill's id.
func runID(key string) string {
	key = strings.TrimPrefix(key, "#")
	digits := strings.TrimPrefix(key, "b")
	if digits == "" || len(digits) > 18 || strings.Trim(digits, "0123456789") != "" {
		return ""
	}
	return key
}

func (m message) runAt(i int) (string, int) {
	at := m.skip(i, `run|execution|backfill|job? id|number|no|#? =|:?`)
	id := runID(m.at(at).key)
	if id == "" {
		return "", i
	}
	if m.is(i, "backfill") && id[0] != 'b' {
		id = "b" + id
	}
	return id, at + 1
}

func taskNamed(j *job.Job) func(string) string {
	return func(said string) string {
		if j == nil {
			return ""
		}
		return pick(said, j.TaskNames(), func(name string) string { return name })
	}
}

func parameterNamed(j *job.Job) func(string) string {
	return func(said string) string {
		if j == nil {
			return ""
		}
		return pick(said, j.Parameters, func(p job.Parameter) string { return p.Name })
	}
}

// pick returns the name that said spells: exactly, or else the only one that differs just in case and separators.
func pick[T any](said string, items []T, nameOf func(T) string) string {
	var matches []string
	key := normalize(said)
	for _, item := range items {
		name := nameOf(item)
		if name == said {
			return name
		}
		if len(name) >= len(key) && normalize(name) == key {
			matches = append(matches, name)
		}
	}
	if len(matches) != 1 {
		return ""
	}
	return matches[0]
}

// isName reports whether s could name a parameter.
func isName(s string) bool {
	return s != "" && !isDigit(s[0]) && !strings.ContainsFunc(s, func(r rune) bool { return !isAlphanumeric(r) && r != '_' && r != '-' })
}

// Mentions reports whether text names the run or back-fill.
func Mentions(text, run string) bool {
	m := message(lex(text))
	for i := range m {
		if id, end := m.runAt(i); end > i && id == run {
			return true
		}
	}
	return false
}
