package report

import (
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/tables"
)

// Job sums a job up. latest may be nil.
func (rd Reader) Job(j *job.Job, scheduled bool, latest *dag.Run) Job {
	summary := Job{
		Name: j.Name, Description: j.Description, Owner: j.Owner, Parameters: Parameters(j.Parameters),
		Schedule: NewSchedule(j, scheduled, rd.Now), Webhook: len(j.Webhooks) > 0, URL: rd.link("jobs", j.Name),
	}
	if latest != nil {
		summary.LastRun = rd.Run(latest)
	}
	return summary
}

// BrokenJob reports a job that cannot run.
func (rd Reader) BrokenJob(broken job.Broken) Job {
	summary := Job{Name: broken.Name, URL: rd.link("jobs", broken.Name)}
	for _, problem := range broken.Problems {
		summary.Problems = append(summary.Problems, problem.String())
	}
	return summary
}

// Parameters reports a job's parameters.
func Parameters(parameters []job.Parameter) (reported []Parameter) {
	for _, p := range parameters {
		reported = append(reported, Parameter{
			Name: p.Name, Type: string(p.Type), Description: p.Description, Default: p.Default, Required: p.Required, Enum: p.Enum,
		})
	}
	return reported
}

// NewSchedule reads a job's schedule triggers back. It is nil for a job with none.
func NewSchedule(j *job.Job, enabled bool, now time.Time) *Schedule {
	if len(j.Schedules) == 0 {
		return nil
	}
	schedule := &Schedule{Enabled: enabled}
	var words []string
	for _, trigger := range j.Schedules {
		words = append(words, trigger.Words())
		if !enabled {
			continue
		}
		if next := trigger.Next(now); schedule.NextRun.IsZero() || next.Before(schedule.NextRun) {
			schedule.NextRun = next.In(trigger.Zone)
		}
	}
	schedule.Words = strings.Join(words, "; ")
	return schedule
}

// Graph reports a job's tasks.
func Graph(j *job.Job) []JobTask {
	tasks := make([]JobTask, len(j.Tasks))
	for i, spec := range j.Tasks {
		tasks[i] = JobTask{
			Name: spec.Name, Type: string(spec.Type), DependsOn: parentNames(j, spec), Gate: spec.Gate, Once: spec.Phase != job.EachDay,
			Reads: spec.Reads, Writes: spec.Writes, UnknownTables: spec.UnknownTables,
		}
		if spec.Condition != nil {
			tasks[i].Condition = spec.Condition.Source
		}
		for _, p := range spec.Parents {
			tasks[i].Level = max(tasks[i].Level, tasks[p].Level+1)
		}
	}
	return tasks
}

func parentNames(j *job.Job, spec *job.Task) (names []string) {
	for _, p := range spec.Parents {
		names = append(names, j.Tasks[p].Name)
	}
	return names
}

// NewPlan says what a queued run would do. expand gives the SQL of a medallion task.
func NewPlan(f *tables.Footprint, run *dag.Run, now time.Time, expand func(*job.Task, sqltext.Scope) []string) (*Plan, error) {
	j := f.Job
	future, err := dag.Foresee(j, run, dag.Instant{Time: now})
	if err != nil {
		return nil, err
	}
	plan := &Plan{Job: j.Name, Parameters: run.Parameters, RunDate: run.RunDate, JobVersion: j.Version, Notes: slices.Concat(j.AddedOrder, run.Notes, run.Repeats())}
	if future.Failure != nil {
		plan.Notes = append(plan.Notes, "It would fail at "+future.Failure.Task+". "+future.Failure.Message)
	}
	scope := dag.New(j, future).Scope()
	scope.Task = func(string, string) (sqltext.Value, bool) { return sqltext.Value{}, false }
	for i, spec := range j.Tasks {
		t := &future.Tasks[i]
		task := PlanTask{Name: spec.Name, DependsOn: parentNames(j, spec), Skipped: t.Status != dag.Completed, Detail: taskDetail(t)}
		switch {
		case task.Skipped:
		case spec.Type == job.SQLTask:
			how := f.Sending(run, i).How
			for k, template := range spec.Statements {
				if how[k] != tables.Omitted {
					task.Statements = append(task.Statements, template.RenderPublic(scope))
				}
			}
		case spec.Type != job.ConditionTask:
			task.Statements = expand(spec, scope)
		case slices.ContainsFunc(spec.Branches, func(b job.Branch) bool { return dag.Undecided(b.When) }):
			task.Detail = "chooses a branch during the run"
		}
		if !task.Skipped && dag.Undecided(spec.Condition) {
			task.Detail = "only if " + spec.Condition.Source
		}
		plan.Tasks = append(plan.Tasks, task)
	}
	return plan, nil
}
