package report

import (
	"fmt"
	"slices"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/words"
)

func action(label string, verb command.Verb, subject string) Action {
	return Action{Label: label, Command: command.Command{Verb: verb, Run: subject}}
}

// addAdvice says what to do next, leading with the repair that fits the failure.
func (rd Reader) addAdvice(r *Run, run *dag.Run) {
	rerun, reload := action("Re-run failed and skipped", command.Rerun, r.ID), action("Reload", command.Reload, r.ID)
	switch {
	case !run.Status.Ended():
		if run.CancelledBy == "" {
			r.Actions = append(answers(r.ID, run.Asks...), action("Cancel", command.Cancel, r.ID))
		}
		return
	case run.Status == dag.Completed:
		r.Actions = Unblocked(run.Unblocked)
		return
	case run.Failure != nil && run.Failure.Blamed != 0:
		r.Actions = append(repairOf(run.Failure), action("Re-run", command.Rerun, r.ID), action("Run anyway", command.Rerun, r.ID))
		r.Actions[len(r.Actions)-1].Command.Anyway = true
	case run.Failure != nil && run.Failure.BlamesData(run.Task(run.Failure.Task)):
		r.Failure.Advice = adviceOnData(run.Task(run.Failure.Task))
		r.Actions = []Action{reload, rerun}
		if run.Failure.Class == dag.RuleFailed && !run.Failure.Rowless && rd.ShowsRows(run.Failure.Datasource) {
			r.Actions = append(r.Actions, action("Show the rows", command.Rows, r.ID))
		}
	default:
		if run.Failure != nil {
			r.Failure.Advice = advice(run)
		}
		r.Actions = []Action{rerun, reload}
	}
	if run.RerunAs != 0 {
		later := dag.RunID(run.RerunAs)
		r.Actions = []Action{action("See run "+later, command.Status, later)}
	}
	r.Actions = append(r.Actions, Unblocked(run.Unblocked)...)
}

// repairOf offers to repair the run that a blocked one blames.
func repairOf(blocked *dag.Failure) []Action {
	blamed := dag.RunID(blocked.Blamed)
	repair := action("Re-run run "+blamed, command.Rerun, blamed)
	if blocked.Reload {
		repair = action("Reload run "+blamed, command.Reload, blamed)
	}
	return []Action{repair, action("See run "+blamed, command.Status, blamed)}
}

// Unblocked offers to re-run the runs that a table held up until now.
func Unblocked(runs []dag.Ref) (offers []Action) {
	for _, ref := range runs {
		offers = append(offers, action(fmt.Sprintf("Re-run %s (run %d)", ref.Job, ref.Run), command.Rerun, dag.RunID(ref.Run)))
	}
	return offers
}

func adviceOnData(t *dag.Task) string {
	if t == nil || t.Gate {
		return "The data is wrong, so running the gate again on its own will fail again. Fix the source, then reload."
	}
	return "The task will refuse the same input again. Mend the input or the job file, then reload." +
		words.If(t.Rows != nil && *t.Rows > 0, " What it did load stays, and is not loaded twice.")
}

func advice(run *dag.Run) string {
	if t := run.Task(run.Failure.Task); t != nil && t.Question != nil {
		return "A re-run asks again, and repeats none of the work before the question. A reload does that work again first."
	}
	switch run.Failure.Class { //nolint:exhaustive // the last advice fits any other class
	case dag.OutcomeUnknown:
		return "First check " + whatToCheck(run) + ". A re-run sends the whole task again, so undo what is there unless the task is safe to repeat."
	case dag.Transient:
		return "This kind of error usually passes. Re-run when the warehouse is back." + repeatWarning(run)
	case dag.Timeout:
		return "Re-run when the warehouse is less busy, or raise the limit in the job file first." + repeatWarning(run)
	case dag.Interrupted:
		return "Re-run to finish it." + repeatWarning(run)
	case dag.Blocked:
		return ""
	case dag.Unconfirmed:
		return "A re-run says what it would repeat, and waits for your yes."
	case dag.NotRun:
		if name := run.Failure.Datasource; name != "" {
			return "No statement was sent. Mend the datasource " + name + " in bot.yaml, which `bot doctor` tries and `bot serve` reads as it starts. Then re-run."
		}
		return "Mend the job file or bot.yaml, then re-run."
	default:
		return "Mend the statement, or what it reads, then re-run. A re-run uses the job file as it is then." + repeatWarning(run)
	}
}

// repeatWarning warns that a re-run repeats the writes that the failed task had already made.
func repeatWarning(run *dag.Run) string {
	task := run.Task(run.Failure.Task)
	if task != nil && slices.ContainsFunc(task.Statements, func(s dag.Statement) bool {
		return s.Status == dag.Completed && s.Affected != nil && *s.Affected > 0
	}) {
		return " The task starts over, so its statements that completed are sent again."
	}
	return ""
}

func whatToCheck(run *dag.Run) string {
	var names []string
	for _, table := range run.Tables {
		if table.State == dag.InDoubt && table.Name != dag.UnknownTable {
			names = append(names, table.Name)
		}
	}
	what := "whether the statement took effect"
	if len(names) > 0 {
		what = "whether the statement's rows are in " + words.Few(names)
	}
	if task := run.Task(run.Failure.Task); task != nil {
		for _, s := range task.Statements {
			if s.Status == dag.Failed && s.QueryID != "" {
				return what + " (query " + s.QueryID + " in the warehouse's history)"
			}
		}
	}
	return what
}

// unknownTable stands for whatever a statement wrote, when its SQL does not say.
const unknownTable = "(unknown)"

func (rd Reader) describeTable(t dag.Table) Table {
	table := Table{Name: t.Name, State: string(t.State)}
	held := "no run on record has written it"
	if t.HeldRun != 0 {
		held = fmt.Sprintf("it still holds the data of run %d (%s)", t.HeldRun, words.Moment(rd.local(t.HeldAt)))
	}
	switch {
	case t.Name == dag.UnknownTable:
		table.Name, table.State = unknownTable, string(dag.InDoubt)
		table.Text = "the SQL of " + t.Task + " does not say which tables it writes"
	case t.BuiltOn != "":
		table.Text = "written, but from " + t.BuiltOn + ", which was not sound"
	case t.State == dag.Unchecked && t.NotRun:
		table.Text = "written, but not checked: the gate " + t.Gate + " did not run"
	case t.State == dag.Unchecked && t.NoVerdict:
		table.Text = "written, but not checked: the gate " + t.Gate + " could not finish"
	case t.State == dag.Unchecked:
		table.Text = "written, but failed the gate " + t.Gate
	case t.State == dag.InDoubt:
		table.Text = "may or may not have been written by " + t.Task
	case t.State == dag.Partly:
		table.State, table.Text = string(tables.Partial), "only partly written: some of its statements ran, and some did not"
	default:
		table.HeldRun, table.Text = dag.RunID(t.HeldRun), "not written; "+held
	}
	return table
}
