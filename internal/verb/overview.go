package verb

import (
	"cmp"
	"context"
	"slices"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/report"
	"medallion-bot/internal/store"
	"medallion-bot/internal/view"
)

// Overview is the whole bot on one screen: what needs a person, what runs and what ran last, and the jobs.
func Overview(ctx context.Context, req *Request) (view.View, error) {
	state, stateErr := summary(ctx, req)
	jobs, jobsErr := listJobs(ctx, req)
	var active, recent []report.Run
	runsErr := req.View(func(tx *store.Tx) error {
		newest := func(status dag.Status) (runs []report.Run) {
			for run := range atMost(defaultPageSize, runsIn(tx, "", status)) {
				runs = append(runs, *req.Reader.Run(run))
			}
			return runs
		}
		active = append(newest(dag.Running), newest(dag.Queued)...)
		recent = slices.DeleteFunc(newest(""), func(r report.Run) bool { return !r.Status.Ended() })
		return nil
	})
	if err := cmp.Or(stateErr, jobsErr, runsErr); err != nil {
		return nil, err
	}
	s := report.ResultOf[report.SummaryResult](state)
	return slices.Concat(view.View{view.Text{Line: view.Strong.Of(state.Text)}}, s.Needs(view.Small),
		report.Overview(active, recent, report.ResultOf[report.JobList](jobs).Jobs), view.View{s.AllForms(true)}), nil
}
