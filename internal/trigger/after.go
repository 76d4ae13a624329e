package trigger

import (
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
	"medallion-bot/internal/verb"
	"medallion-bot/internal/words"
	"medallion-bot/internal/yamlfile"
)

const afterType = "after"

var afterKind = kind{
	name:  afterType,
	keys:  func() job.TriggerKeys { return &afterKeys{} },
	watch: func(b bot) watcher { return &afterWatcher{follower{bot: b, kind: afterType}} },
	wakes: runEnded,
}

type afterKeys struct {
	yamlfile.Keys
	Type string          `yaml:"type" required:"true"`
	Jobs []yamlfile.Text `yaml:"jobs" required:"true" doc:"It fires once all of them have completed for one day."`
}

func (keys *afterKeys) Read(r job.TriggerReader) job.Trigger {
	checkCount(r, keys.Keys, "jobs", len(keys.Jobs))
	all, trigger := aftersOf(r.Job), after{line: keys.Node.Line}
	for _, name := range keys.Jobs {
		if name.Node == nil {
			continue
		}
		if slices.ContainsFunc(trigger.jobs, func(other string) bool { return strings.EqualFold(other, name.Value) }) {
			r.Fault(name.Node, "The job %q is listed twice.", name.Value)
		}
		trigger.jobs, trigger.lines = append(trigger.jobs, name.Value), append(trigger.lines, name.Node.Line)
	}
	all.list = append(all.list, trigger)
	return all
}

// after is one trigger, which waits for all its jobs.
type after struct {
	jobs  []string // as the file spells them
	lines []int    // of each
	line  int
}

type afters struct {
	untimed
	list []after
}

var _ interface {
	verb.Switched
	job.Follower
} = afters{}

func aftersOf(j *job.Job) afters {
	found, _ := j.Triggers[afterType].(afters)
	return found
}

func (all afters) Words() string {
	return strings.Join(words.Each(all.list, func(a after) string { return "After " + strings.Join(a.jobs, " and ") }), "; ")
}

// names lists the jobs that any of them waits for, in lower case.
func (all afters) names() (names []string) {
	for _, a := range all.list {
		names = append(names, words.Each(a.jobs, strings.ToLower)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (all afters) Begin(s *runner.Step, j *job.Job) {
	beginPlace(s, afterType, j, all.names())
	store.HeldBack.DeleteAll(s.Tx, store.Within(j.Name, ""))
}

func (all afters) Follows(j *job.Job, others job.Others) (links []job.Link, problems job.Problems) {
	faultOn := func(line int, format string, args ...any) {
		problems = append(problems, job.Problem{File: j.Path, Line: line, Message: fmt.Sprintf(format, args...)})
	}
	for _, a := range all.list {
		_, missing := j.Bind(nil)
		for i, name := range a.jobs {
			upstream, known := others.Find(name)
			if !known {
				faultOn(a.lines[i], "There is no job %.200q to follow.%s", name, fault.Suggest(name, others.Names))
			}
			if upstream == nil {
				missing = nil // it may have them
				continue
			}
			links = append(links, job.Link{From: upstream, Line: a.lines[i]})
			missing = slices.DeleteFunc(missing, func(p job.Parameter) bool { return parameterOf(upstream, p.Name) != "" })
		}
		for _, p := range missing {
			faultOn(a.line, "The parameter %q has no default, and no job that this follows has one of that name. Give it a default.", p.Name)
		}
	}
	return links, problems
}

// parameterOf spells a name as the job's parameter does, or gives "".
func parameterOf(j *job.Job, name string) string {
	for _, p := range j.Parameters {
		if strings.EqualFold(p.Name, name) {
			return p.Name
		}
	}
	return ""
}
