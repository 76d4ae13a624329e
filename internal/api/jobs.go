package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"medallion-bot/internal/command"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
)

func (s *server) addJobRoutes(api huma.API) {
	const job = " /api/lakeflow/jobs/{job}"
	add(api, route{pattern: "GET /api/lakeflow/jobs", id: "list-jobs", summary: "List the jobs"}, s.listJobs)
	add(api, route{pattern: "GET" + job, id: "get-job", summary: "A job with its graph, lineage and YAML"}, s.getJob)
	add(api, route{pattern: "GET" + job + "/days", id: "get-days", summary: "Which days are loaded, failed, empty or missing"}, s.getDays)
	add(api, route{pattern: "PUT" + job + "/schedule", id: "set-schedule", summary: "Pause or resume the schedule"}, s.setSchedule)
	add(api, route{pattern: "POST" + job + "/plan", id: "plan-run", summary: "The tasks and SQL of a run, sending nothing"}, s.planRun)
	addOutput(api, route{pattern: "POST" + job + "/run", id: "start-run", summary: "Start a run", status: http.StatusAccepted}, s.startRun)
	addOutput(api, route{pattern: "POST" + job + "/backfill", id: "start-backfill", summary: "Start a back-fill", status: http.StatusAccepted}, s.startBackfill)
}

// OfJob is {job}.
type OfJob struct {
	Job string `path:"job"`
}

// DayRange is ?from=&to=.
type DayRange struct {
	From string `query:"from" doc:"The first day, YYYY-MM-DD"`
	To   string `query:"to" doc:"The last day, YYYY-MM-DD"`
}

func (s *server) listJobs(ctx context.Context, _ *struct{}) (report.JobList, error) {
	list, err := read[report.JobList](ctx, s, command.Command{Verb: command.Jobs})
	return report.JobList{Jobs: orEmpty(list.Jobs)}, err
}

func (s *server) getJob(ctx context.Context, in *OfJob) (*report.Job, error) {
	answer, err := read[report.JobResult](ctx, s, command.Command{Verb: command.Show, Job: in.Job})
	return answer.Job, err
}

func (s *server) getDays(ctx context.Context, in *struct {
	OfJob
	DayRange
}) (*report.Days, error) {
	answer, err := read[report.DaysResult](ctx, s, command.Command{Verb: command.Days, Job: in.Job, From: in.From, To: in.To})
	return answer.Days, err
}

type scheduleRequest struct {
	Enabled bool `json:"enabled"`
}

type switchedSchedule struct {
	report.Schedule
	Text string `json:"text" doc:"What changed; after a pause, the days that were missed"`
}

func (s *server) setSchedule(ctx context.Context, in *struct {
	OfJob
	Body scheduleRequest
}) (switchedSchedule, error) {
	cmd := command.Command{Verb: command.Pause, Job: in.Job}
	if in.Body.Enabled {
		cmd.Verb = command.Resume
	}
	answer, err := s.carryOut(ctx, cmd, "")
	if err != nil {
		return switchedSchedule{}, err
	}
	switched := switchedSchedule{Text: answer.Text}
	job, err := s.getJob(ctx, &in.OfJob)
	if err == nil && job.Schedule != nil {
		switched.Schedule = *job.Schedule
	}
	return switched, err
}

type runRequest struct {
	Parameters parameters `json:"parameters,omitempty"`
	Task       string     `json:"task,omitempty" doc:"Run only this task"`
	Downstream bool       `json:"downstream,omitempty" doc:"With task: also run what follows it"`
	Upstream   bool       `json:"upstream,omitempty" doc:"With task: first run what it needs"`
	Anyway     bool       `json:"anyway,omitempty" doc:"Build on tables that hold up other jobs, and leave the result unchecked"`
	Version    string     `json:"job_version,omitempty" doc:"Refuse unless the job file still has this version"`
}

// command is for a body that may have been left out.
func (body *runRequest) command(verb command.Verb, job string) (command.Command, error) {
	body = cmp.Or(body, &runRequest{})
	if body.Downstream && body.Task == "" {
		return command.Command{}, fault.New(fault.Invalid, `"downstream" needs a "task" to start from.`).At("task")
	}
	values, err := body.Parameters.values()
	return command.Command{
		Verb: verb, Job: job, Parameters: values, Task: body.Task, Downstream: body.Downstream, Upstream: body.Upstream,
		Anyway: body.Anyway, Version: body.Version,
	}, err
}

func (s *server) planRun(ctx context.Context, in *struct {
	OfJob
	Body *runRequest
}) (*report.Plan, error) {
	cmd, err := in.Body.command(command.Plan, in.Job)
	if err != nil {
		return nil, err
	}
	found, err := read[report.PlanResult](ctx, s, cmd)
	return found.Plan, err
}

func (s *server) startRun(ctx context.Context, in *struct {
	OfJob
	Starting
	Body *runRequest
}) (*accepted[report.Run], error) {
	cmd, err := in.Body.command(command.Run, in.Job)
	if err != nil {
		return nil, err
	}
	return s.runs().change(ctx, cmd, in.Starting)
}

type backfillRequest struct {
	From          string     `json:"from" doc:"The first day, YYYY-MM-DD"`
	To            string     `json:"to" doc:"The last day, included"`
	Parameters    parameters `json:"parameters,omitempty"`
	MissingOnly   bool       `json:"missing_only,omitempty" doc:"Leave out the days that are loaded"`
	DateParameter string     `json:"date_parameter,omitempty" doc:"Which date parameter takes the day, when the job has several"`
}

func (s *server) startBackfill(ctx context.Context, in *struct {
	OfJob
	Starting
	Body backfillRequest
}) (*accepted[report.Backfill], error) {
	values, err := in.Body.Parameters.values()
	if err != nil {
		return nil, err
	}
	return s.backfills().change(ctx, command.Command{
		Verb: command.Backfill, Job: in.Job, Parameters: values,
		From: in.Body.From, To: in.Body.To, MissingOnly: in.Body.MissingOnly, DateParameter: in.Body.DateParameter,
	}, in.Starting)
}
