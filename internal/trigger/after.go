package trigger

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/store"
	"medallion-bot/internal/trigger/watch"
	"medallion-bot/internal/verb"
	"medallion-bot/internal/words"
	"medallion-bot/internal/yamlfile"
)

const afterType = "after"

var afterKind = watch.Kind{
	Name:     afterType,
	Keys:     func() job.TriggerKeys { return &afterKeys{} },
	Watch:    func(b watch.Bot) watch.Watcher { return &afterWatcher{follower{Bot: b, kind: afterType}} },
	OnRunEnd: true,
}

type afterKeys struct {
	yamlfile.Keys
	Type string          `yaml:"type" required:"true"`
	Jobs []yamlfile.Text `yaml:"jobs" required:"true" doc:"It fires once all of them have completed for one day."`
}

func (keys *afterKeys) Read(r job.TriggerReader) job.Trigger {
	all, trigger := watch.Of[afters](r.Job), after{line: keys.Node.Line}
	for _, name := range namesWithinLimit(r, keys.Keys, "jobs", keys.Jobs) {
		if name.Node == nil {
			continue
		}
		if trigger.has(name.Value) {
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
	watch.Untimed
	list []after
}

var _ interface {
	verb.Switched
	job.Follower
} = afters{}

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

// mostRunsForOne bounds the runs for one completion, when the other jobs have loaded that day for many values.
const mostRunsForOne = 1000

// Why a completion is held back. A back-fill may leave thousands unchecked, so those are looked at only when a check has passed.
const (
	unchecked = "unchecked\x00"
	early     = "early\x00" // another of the jobs is about to load that day
)

// afterWatcher turns each completion into a run, once the trigger's other jobs have loaded that day too.
type afterWatcher struct{ follower }

func (w *afterWatcher) Tick(ctx context.Context, now time.Time) (time.Time, error) {
	return w.withJobs(ctx, now, func(jobs []*job.Job) error {
		upstream := map[string]*job.Job{}
		isBroken := func(name string) bool {
			if _, found := upstream[name]; !found {
				upstream[name], _ = w.Jobs().Find(name)
			}
			return upstream[name] == nil
		}
		// The completions wait until such a file is mended.
		ready := slices.DeleteFunc(slices.Clone(jobs), func(j *job.Job) bool { return slices.ContainsFunc(watch.Of[afters](j).names(), isBroken) })
		return w.CommitFor(ctx, ready, func(c dispatch.Commit, j *job.Job) error {
			return join{watch.NewStarter(c, afterType, j), upstream}.advance(&w.follower)
		})
	})
}

// join matches up the completions of the jobs that one job follows, within one commit.
type join struct {
	watch.Starter
	upstream map[string]*job.Job // by lower-case name
}

// advance takes the new completions in, and starts what is ready.
func (n join) advance(f *follower) (err error) {
	triggers := watch.Of[afters](n.Job)
	place, moved := f.place(n.Tx, n.Job, triggers.names())
	var closed uint64
	for _, name := range triggers.names() {
		record, _ := store.Records.Get(n.Tx, n.upstream[name].Name)
		closed += record.Closed
		var fresh []store.Completion
		for _, done := range store.Completions.From(n.Tx, store.Within(n.upstream[name].Name, ""), store.Key(place.Through[name]+1)) {
			if done.Step < n.Step.Step() { // this commit may yet add more
				fresh = append(fresh, done)
			}
		}
		for _, done := range fresh {
			place.Through[name], moved = done.Step, true
			for _, a := range triggers.list {
				if a.has(name) {
					store.HeldBack.Delete(n.Tx, n.key(unchecked, a, done))
					store.HeldBack.Put(n.Tx, n.key(early, a, done), done)
				}
			}
		}
	}
	if closed != place.Closed {
		err = n.release(unchecked)
		if err == nil {
			place.Closed, moved = closed, true
		}
	}
	if moved {
		store.Places.Put(n.Tx, store.Within(afterType, n.Job.Name), place)
	}
	return errors.Join(err, n.release(early))
}

func (a after) has(name string) bool {
	return slices.ContainsFunc(a.jobs, func(own string) bool { return strings.EqualFold(own, name) })
}

// key sorts by day, and is the same for two completions of one slice.
func (n join) key(reason string, a after, done store.Completion) string {
	jobs := strings.ToLower(strings.Join(a.jobs, ","))
	return store.Within(n.Job.Name, reason+done.Day.Day+"\x00"+jobs+"\x00"+store.SliceKey(done.Job, "", done.Day.Parameters))
}

// release looks again at the completions that are held back for one reason.
func (n join) release(reason string) error {
	held := maps.Collect(store.HeldBack.All(n.Tx, store.Within(n.Job.Name, reason)))
	triggers := watch.Of[afters](n.Job).list
	for _, key := range slices.Sorted(maps.Keys(held)) {
		done, waits := held[key], ""
		// Its trigger is gone if the file was edited.
		if at := slices.IndexFunc(triggers, func(a after) bool { return n.key(reason, a, done) == key }); at >= 0 {
			var values []sqltext.Values
			if values, waits = n.match(triggers[at], done); waits != "" && waits != reason {
				store.HeldBack.Put(n.Tx, n.key(waits, triggers[at], done), done)
			}
			for _, given := range values {
				if err := n.fire(done, given); err != nil {
					return err
				}
			}
		}
		if waits != reason {
			store.HeldBack.Delete(n.Tx, key)
		}
	}
	return nil
}

// match gives the parameters of each run that a completion starts, or why it must wait. With neither, another of the jobs
// has not loaded that day, and its own completion will fire the trigger.
func (n join) match(a after, done store.Completion) (runs []sqltext.Values, waits string) {
	if n.Unchecked(done.Job, done.Day) {
		return nil, unchecked
	}
	runs = []sqltext.Values{n.inherited(done.Parameters)}
	for _, name := range a.jobs {
		other := n.upstream[strings.ToLower(name)]
		if other.Name == done.Job {
			continue
		}
		if n.isLoading(other, done) {
			return nil, early
		}
		var joined []sqltext.Values
		for _, day := range n.loaded(other, done.Day.Day) {
			theirs := n.inherited(day.Parameters)
			if dates := other.DateParameters(); len(dates) == 1 {
				maps.Copy(theirs, n.inherited(sqltext.Values{dates[0]: sqltext.TextValue(day.Day)}))
			}
			for _, ours := range runs {
				both, agree := merge(ours, theirs)
				if agree && n.Unchecked(other.Name, day) {
					return nil, unchecked
				}
				if agree && len(joined) <= mostRunsForOne && !slices.ContainsFunc(joined, func(v sqltext.Values) bool { return maps.Equal(v, both) }) {
					joined = append(joined, both)
				}
			}
		}
		if runs = joined; runs == nil && dag.Undated(other) {
			return nil, early // its completion will be for another day, so this one must wait for it
		}
		if runs == nil {
			return nil, ""
		}
		if n.isDueAgain(other, done) {
			return nil, early
		}
	}
	if len(runs) > mostRunsForOne {
		n.refuse(done, fmt.Sprintf("The jobs that it follows have loaded that day for more than the limit of %d sets of values.", mostRunsForOne))
		return nil, ""
	}
	return runs, ""
}

// isLoading reports whether a job has a whole run for the same day and values that has not ended.
func (n join) isLoading(other *job.Job, done store.Completion) bool {
	for run := range n.Live(other.Name) {
		if run.Day == done.Day.Day && run.LoadsDay() && !run.Partial() && !run.Round {
			if _, agree := merge(n.inherited(done.Parameters), n.inherited(run.Parameters)); agree {
				return true
			}
		}
	}
	return false
}

// isDueAgain reports whether a job that has loaded the day is about to give another completion for it, which would start the same run.
// A back-fill may have yet to reach the day, or a run may have ended in this very commit.
func (n join) isDueAgain(other *job.Job, done store.Completion) bool {
	agrees := func(parameters sqltext.Values) bool {
		_, agree := merge(n.inherited(done.Parameters), n.inherited(parameters))
		return agree
	}
	for run := range n.Live(other.Name) {
		if run.Backfill == 0 {
			continue
		}
		if day, _ := store.BackfillDays.Get(n.Tx, store.Key(run.Backfill)+done.Day.Day); day.Status == dag.Pending && agrees(run.Slice()) {
			return true
		}
	}
	for _, theirs := range store.Completions.From(n.Tx, store.Within(other.Name, ""), store.Key(n.Step.Step())) {
		if theirs.Day.Day == done.Day.Day && agrees(theirs.Parameters) {
			return true
		}
	}
	return false
}

// loaded lists the slices of a day that a job has loaded whole. A job that reads no date has loaded each day up to its last run.
func (n join) loaded(other *job.Job, date string) (days []dag.Day) {
	found := store.Days.All(n.Tx, store.Within(other.Name, date))
	if dag.Undated(other) {
		found = store.Days.From(n.Tx, store.Within(other.Name, ""), date)
	}
	for _, day := range found {
		if day.Status == dag.Completed && !day.Partly {
			days = append(days, day)
		}
	}
	return days
}

// inherited keeps the values that the job has a parameter for, under its names.
func (n join) inherited(values sqltext.Values) sqltext.Values {
	kept := sqltext.Values{}
	for name, value := range values {
		if own := parameterOf(n.Job, name); own != "" {
			kept[own] = value
		}
	}
	return kept
}

func merge(a, b sqltext.Values) (both sqltext.Values, agree bool) {
	both = maps.Clone(a)
	for name, value := range b {
		if ours, given := a[name]; given && ours.Raw != value.Raw {
			return nil, false
		}
		both[name] = value
	}
	return both, true
}

func (n join) fire(done store.Completion, given sqltext.Values) error {
	checked, err := n.Job.Check(given)
	parameters, missing := n.Job.Bind(checked)
	if err == nil && missing != nil {
		err = fmt.Errorf("It was given no value for %s.", missing[0].Name)
	}
	if err != nil {
		n.refuse(done, err.Error())
		return nil
	}
	// Where a parameter that this job lacks gave the day, run_date must carry it.
	date := done.Day.Day
	if parameterOf(n.Job, done.DateParameter) != "" {
		date = done.RunDate
	}
	run := dag.NewRun(n.Job, parameters, date, dag.Selection{})
	if n.Repaired(run, n.Header(done.Day.Run), done.Step, false) {
		return nil
	}
	run.Chain = append(slices.Clone(done.Chain), done.Job)
	cause := fmt.Sprintf("run %d of %s", done.Day.Run, done.Job)
	run.Note("It follows " + cause + ".")
	return n.StartOrFold(run, cause+", for "+done.Day.Day, "after "+cause)
}

func (n join) refuse(done store.Completion, why string) {
	text := fmt.Sprintf("%s did not start after run %d of %s, for %s. %s", n.Job.Name, done.Day.Run, done.Job, done.Day.Day, why)
	n.Warn(afterType, n.Job.Name, n.Job, text)
}
