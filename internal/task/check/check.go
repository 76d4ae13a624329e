// Package check is the task type check: a gate made of named checks, written once for every engine.
package check

import (
	"cmp"
	"fmt"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/task/script"
	"medallion-bot/internal/words"
)

// Spec is a loaded task. Its names keep the author's spelling and quoting.
type Spec struct {
	script.Steps
	Table  string
	Checks []Check
}

// Check is one rule. With nothing but Columns it is not_null.
type Check struct {
	Name              string
	Warns             bool
	Columns           []string
	Unique            bool
	Accepted          []string // as SQL literals
	Parent, ParentKey string
	Query             *sqltext.Template
}

func (spec *Spec) steps(s *script.Script) {
	s.ReadOnly = true
	counts, refusal := spec.count(s)
	var failed, unrun []string
	for i, c := range spec.Checks {
		n, ran := counts[i]
		if !ran {
			unrun = append(unrun, c.Name)
			continue
		}
		switch s.ReportCount(c.Name, n); {
		case n > 0 && c.Warns:
			s.Warn("The check %s found %s.", c.Name, words.Count(n, "bad row"))
		case n > 0:
			failed = append(failed, fmt.Sprintf("%s (%s)", c.Name, words.Count(n, "bad row")))
		}
	}
	if len(failed) > 0 {
		heading := words.Join(": ", s.Shown(spec.Table), words.Count(len(failed), "check")+" failed")
		s.RejectData("%s", words.Sentences(heading+": "+strings.Join(failed, ", ")+".",
			words.If(len(unrun) > 0, "The engine could not run "+words.Few(unrun)+".")))
	}
	s.Fail(refusal)
}

// count returns the bad rows of each check that ran, by its index. A query that the engine refuses keeps no other from running.
func (spec *Spec) count(s *script.Script) (counts map[int]int64, refusal error) {
	counts = map[int]int64{}
	for _, q := range spec.counters(s) {
		found := s.Counts(q.from, q.selected...)
		if s.Failure(engine.SQLError) != nil {
			refusal, s.Err = cmp.Or(refusal, s.Err), nil
			continue
		}
		for k, i := range q.checks {
			counts[i] = found[k]
		}
	}
	return counts, refusal
}
