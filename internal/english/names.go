package english

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	plain "medallion-bot/internal/words"
)

// longestName is how many words a name may be said in.
const longestName = 8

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
		if name := lookup(m.text(i, end)); name != "" && m[end-1].text != "'s" {
			return name, end
		}
	}
	return "", i
}

func (p *parser) jobAt(i int) (string, int) {
	if !p.mayNameJob(i) {
		return "", i
	}
	if !p.catalog.listed && i == p.start+1 && p.isUnknownWord(i) && p.endsName(i+1) { // a typed form needs no list of all jobs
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

// namesRunAfter reports whether "in run 42" or the like stands at i.
func (m message) namesRunAfter(i int) bool {
	id, _ := m.runAt(i + 1)
	return id != "" && m.is(i, "in|of|on|for|from") && (m.is(i+1, "run|backfill") || m.endsAt(i+2))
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
	if p.at(i).kind == quoted {
		return fault.Nearest(p.at(i).text, p.catalog.names()), i + 1
	}
	for end = i + 1; end <= i+3 && !p.is(i, "the|a|my|our|is|did|of|for|on|in") && p.at(end-1).kind == word && !p.is(end, "="); end++ {
		said, unknown := strings.ReplaceAll(p.text(i, end), " ", "-"), p.message[i:end].has("*")
		unlike := func(name string) bool { return !unknown || max(len(name)-len(said), len(said)-len(name)) > 2 }
		if name := fault.Nearest(said, slices.DeleteFunc(slices.Clone(p.catalog.names()), unlike)); name != "" {
			return name, end
		}
	}
	if !p.isUnknownWord(i) || p.is(i+1, "=") {
		return "", i
	}
	return fault.Nearest(p.at(i).text, p.catalog.names()), i + 1
}

// fitAt reads words that are all parts of some jobs' names, as in "the finance close job", and returns those jobs.
func (p *parser) fitAt(i int) (fits []string, end int) {
	dashed := func(name string) string { return "-" + strings.ReplaceAll(strings.ToLower(name), "_", "-") + "-" }
	for end = i; p.at(end).kind == word && !words().asking[p.at(i).key] && !p.is(end+1, "="); end++ {
		said := dashed(p.at(end).text)
		fewer := slices.DeleteFunc(slices.Clone(p.catalog.names()), func(name string) bool {
			return !strings.Contains(dashed(name), said) || end > i && !slices.Contains(fits, name)
		})
		if len(fewer) == 0 {
			break
		}
		fits = fewer
	}
	return fits, end
}

// runID finds 42 or b7 in a word that is a run's or a back-fill's id.
func runID(key string) string { return runPattern.FindString(strings.TrimPrefix(key, "#")) }

var runPattern = regexp.MustCompile(`^b?\d{1,18}$`)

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

// taskAt reads a task of j. When no job is named it reads a task of any, and gives its job too if only one has it.
func (p *parser) taskAt(i int, j *job.Job) (task, owner string, end int) {
	if task, end = p.nameAt(i, taskNamed(j)); end > i || p.firstJob(p.start) != "" {
		return task, "", end
	}
	task, end = p.nameAt(i, func(said string) string { return taskNamed(cmp.Or(p.catalog.owners(said)...))(said) })
	if owners := p.catalog.owners(task); len(owners) == 1 {
		owner = owners[0].Name
	}
	return task, owner, end
}

// known stands an empty job in for one that is broken or not named.
func known(j *job.Job) *job.Job { return cmp.Or(j, &job.Job{}) }

func dateParameters(j *job.Job) []string { return known(j).DateParameters() }

func taskNamed(j *job.Job) func(string) string { return among(known(j).TaskNames()) }

func parameterNamed(j *job.Job) func(string) string {
	return among(plain.Each(known(j).Parameters, func(p job.Parameter) string { return p.Name }))
}

// isName reports whether s could name a parameter.
func isName(s string) bool {
	return s != "" && !isDigit(s[0]) && !strings.ContainsFunc(s, func(r rune) bool { return !isAlphanumeric(r) && r != '_' && r != '-' })
}

// Mentions reports whether text names the run or back-fill.
func Mentions(text, run string) bool {
	m := lex(text)
	for i := range m {
		if id, end := m.runAt(i); end > i && id == run {
			return true
		}
	}
	return false
}
