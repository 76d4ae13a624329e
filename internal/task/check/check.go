// Package check is the task type check: a gate made of named checks, written once for every engine.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/task"
	"medallion-bot/internal/task/script"
	"medallion-bot/internal/words"
)

// Spec is a loaded task. Its names keep the author's spelling and quoting.
type Spec struct {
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

func (spec *Spec) Plan(work task.Work) []string { return script.Plan(work, spec.steps) }

func (spec *Spec) Run(ctx context.Context, work task.Work, host task.Host) (task.Outcome, error) {
	return script.Run(ctx, work, host, spec.steps)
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
		if failure, _ := errors.AsType[*engine.Error](s.Err); failure != nil && failure.Class == engine.SQLError {
			refusal, s.Err = cmp.Or(refusal, s.Err), nil
			continue
		}
		for k, i := range q.checks {
			counts[i] = found[k]
		}
	}
	return counts, refusal
}
