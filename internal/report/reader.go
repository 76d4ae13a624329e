package report

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/words"
)

// Reader is who a report is for, and when.
type Reader struct {
	Values    bool // may see warehouse values, and credentials typed into SQL
	ErrorText bool // may see the text of any error, though not Values
	Now       time.Time
	Zone      *time.Location // of the times in its sentences; nil is UTC
	PublicURL string
	ShowsRows func(datasource string) bool
}

func (rd Reader) local(at time.Time) time.Time { return at.In(cmp.Or(rd.Zone, time.UTC)) }

func (rd Reader) link(kind, name string) string {
	if rd.PublicURL == "" || name == "" {
		return ""
	}
	return rd.PublicURL + "/" + kind + "/" + url.PathEscape(name)
}

// Run reports a run. One read without its tasks gets no tasks, advice or actions.
func (rd Reader) Run(run *dag.Run) *Run {
	id := dag.RunID(run.ID)
	r := &Run{
		ID: id, Job: run.Job, Status: run.Status, Parameters: run.Parameters, RunDate: run.RunDate, Day: run.Day,
		Undated: run.Undated, Trigger: Trigger(run.Trigger), CreatedAt: run.CreatedAt, StartedAt: run.StartedAt, FinishedAt: run.FinishedAt,
		JobVersion: run.Version, Commit: run.Commit, Partial: run.Partial(), RerunOf: dag.RunID(run.RerunOf), Backfill: dag.BackfillID(run.Backfill),
		URL: rd.link("runs", id), Empty: run.Empty, Notes: slices.Clone(run.Notes),
		Slice: run.Slice(), LoadsDay: run.LoadsDay(), Warnings: run.Warnings, WaitsFor: run.WaitsFor, Anyway: run.Anyway,
		Waiting: run.Asks, Parked: run.Parked,
	}
	if r.Parameters == nil {
		r.Parameters = sqltext.Values{}
	}
	if run.Failure != nil {
		r.Failure = rd.failure(run.Failure, run, run.Task(run.Failure.Task))
	}
	r.ExpectedEnd = run.ExpectedEnd(rd.Now).Round(time.Second)
	r.Summary = summary(run, r.period().Elapsed(rd.Now))
	for _, table := range run.Tables {
		r.Tables = append(r.Tables, rd.describeTable(table))
		if table.Name != dag.UnknownTable && (table.State == dag.Stale || table.State == dag.Partly) {
			r.StaleTables = append(r.StaleTables, table.Name)
		}
	}
	rd.addNotes(r, run)
	if len(run.Tasks) > 0 {
		r.Tasks = make([]Task, len(run.Tasks))
		for i := range run.Tasks {
			r.Tasks[i] = rd.task(run, &run.Tasks[i])
		}
		if rd.ErrorText {
			r.Notes = append(r.Notes, ignoredFailures(r.Tasks)...)
		}
		rd.addAdvice(r, run)
	}
	return r
}

func summary(run *dag.Run, took time.Duration) string {
	switch {
	case run.Status == dag.Queued:
		return "Queued"
	case run.Status == dag.Running && run.CancelledBy != "":
		return "Cancelling"
	case len(run.Asks) > 0:
		return "Waiting for approval at " + words.Few(run.Asks)
	case run.Status == dag.Running:
		return "Running"
	case run.Status == dag.Cancelled:
		return "Cancelled by " + run.CancelledBy
	case run.Status == dag.Failed && run.Failure.Class == dag.Blocked:
		return "Blocked at " + run.Failure.Task
	case run.Status == dag.Failed && run.Failure.Class == dag.Declined:
		return "Declined at " + run.Failure.Task
	case run.Status == dag.Failed && run.Failure.Task != "":
		return "Failed at " + run.Failure.Task
	case run.Status == dag.Failed:
		return "Failed"
	case run.Empty:
		return "Completed in " + words.Duration(took) + ", but loaded no rows"
	default:
		return "Completed in " + words.Duration(took)
	}
}

// A run is far slower than usual at three times its usual length, and no sooner than this much past it.
const slowMargin = 5 * time.Second

func (rd Reader) addNotes(r *Run, run *dag.Run) {
	if run.Empty && !run.Undated {
		r.Notes = append(r.Notes, fmt.Sprintf("It loaded no rows for %s. Check that the source has that day.", run.Day))
	}
	if run.Status == dag.Running && run.Usual > 0 && !run.Parked {
		if slowAt := run.StartedAt.Add(run.Extended + max(3*run.Usual, run.Usual+slowMargin)); rd.Now.Before(slowAt) {
			r.SlowAt = slowAt
		} else {
			r.Notes = append(r.Notes, "It is far slower than usual: this job mostly takes "+words.Duration(run.Usual)+".")
		}
	}
	if run.RerunAs != 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("It was taken up again as run %d.", run.RerunAs))
	}
}

func (rd Reader) task(run *dag.Run, t *dag.Task) Task {
	task := Task{
		Name: t.Name, Status: t.Status, SkipReason: string(t.SkipReason), Detail: rd.taskDetail(t), Attempts: t.Attempts, Gate: t.Gate,
		StartedAt: t.StartedAt, FinishedAt: t.FinishedAt, Warnings: t.Warnings, Figures: t.Figures, Failure: rd.failure(t.Failure, run, t),
		Approval: approval(t), Post: t.Post,
	}
	if task.Approval != nil {
		task.Approval.ExpiresAt = rd.local(task.Approval.ExpiresAt)
	}
	if rd.Values {
		task.Output = t.Output
	}
	for i := range t.Statements {
		s := &t.Statements[i]
		statement := Statement{
			SQL: rd.sql(s), Status: s.Status, Detail: counts(s.Outcome), QueryID: s.QueryID, Failure: rd.failure(s.Failure, run, t),
			RowsAffected: s.Affected, RowsInserted: s.Inserted, RowsUpdated: s.Updated, RowsDeleted: s.Deleted,
		}
		if s.Duration > 0 {
			statement.DurationMS = new(s.Duration.Milliseconds())
		}
		task.Statements = append(task.Statements, statement)
	}
	return task
}

// failureDetails names the classes of failure that a timeline tells apart.
var failureDetails = map[dag.Class]string{
	dag.OutcomeUnknown: "outcome unknown", dag.RuleFailed: "rule failed", dag.Blocked: "blocked", dag.Timeout: "timed out",
}

func (rd Reader) taskDetail(t *dag.Task) string {
	var detail string
	switch t.Status {
	case dag.Skipped:
		return skipDetail(t)
	case dag.Running, dag.Pending:
		if !t.RetryAt.IsZero() {
			return fmt.Sprintf("attempt %d is due at %s", t.Attempts+1, rd.local(t.RetryAt).Format("15:04:05 MST"))
		}
		detail = t.Waiting
	case dag.Completed:
		detail = completedDetail(t)
	case dag.Queued, dag.Waiting, dag.Failed, dag.Cancelled:
		if t.Failure != nil {
			detail = failureDetails[t.Failure.Class]
		}
	}
	detail = words.Dotted(approval(t).answer(), detail)
	if t.Attempts > 1 {
		detail = words.Dotted(detail, fmt.Sprintf("attempt %d", t.Attempts))
	}
	if t.Waited >= time.Second {
		detail = words.Dotted(detail, "waited "+words.Duration(t.Waited)+" for the warehouse")
	}
	return detail
}

func skipDetail(t *dag.Task) string {
	switch {
	case t.From != 0 && t.LeftOut():
		return fmt.Sprintf("done in run %d", t.From)
	case t.SkipReason == dag.Condition:
		return "condition not met"
	case t.SkipReason == dag.FailFast:
		return "not started after a failure"
	default:
		return strings.ReplaceAll(string(t.SkipReason), "_", " ")
	}
}

func completedDetail(t *dag.Task) string {
	switch {
	case len(t.Chosen) > 0:
		return "chose " + words.Few(t.Chosen)
	case t.Post != nil:
		return "posted " + words.Count(len(t.Post.Rows), "row")
	case t.CheckOnly && t.Passed():
		return "passed"
	case t.CheckOnly:
		return ""
	case t.Rows != nil && len(t.Figures) > 0: // a medallion task's statements also count its scratch work
		return words.Count(*t.Rows, "row")
	case t.Rows != nil:
		return counts(total(t))
	case t.Passed() && len(t.Statements) > 0:
		return "passed"
	default:
		return ""
	}
}

// total adds up a task's counts. It splits them by kind only if every write did.
func total(t *dag.Task) dag.Outcome {
	sum := dag.Outcome{Affected: t.Rows}
	var split int64
	add := func(to **int64, n *int64) {
		if n == nil {
			return
		}
		if *to == nil {
			*to = new(int64)
		}
		**to += *n
		split += *n
	}
	for i := range t.Statements {
		s := &t.Statements[i]
		add(&sum.Inserted, s.Inserted)
		add(&sum.Updated, s.Updated)
		add(&sum.Deleted, s.Deleted)
	}
	if split != *t.Rows {
		return dag.Outcome{Affected: t.Rows}
	}
	return sum
}

func counts(o dag.Outcome) string {
	if o.RolledBack {
		return "rolled back"
	}
	var parts []string
	if o.Inserted != nil {
		parts = append(parts, humanize.Comma(*o.Inserted)+" inserted")
	}
	if o.Updated != nil {
		parts = append(parts, humanize.Comma(*o.Updated)+" updated")
	}
	if o.Deleted != nil && (*o.Deleted > 0 || parts == nil) {
		parts = append(parts, humanize.Comma(*o.Deleted)+" deleted")
	}
	if parts == nil && o.Affected != nil {
		return words.Count(*o.Affected, "row")
	}
	return strings.Join(parts, ", ")
}
