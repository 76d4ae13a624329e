package verb

import (
	"cmp"
	"context"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/report"
	"medallion-bot/internal/store"
)

func init() {
	register(Verb{Read: explain, Spec: command.Spec{
		Verb: command.Explain, Rank: 80, Usage: "explain RUN|JOB",
		Summary: "Say why a run failed and what to do next", Example: "explain 42",
	}})
}

func explain(ctx context.Context, req *Request) (report.Reply, error) {
	reply, err := status(ctx, req)
	run := reply.Run
	if reply.Backfill != nil {
		run = reply.Backfill.FailedRun
	}
	if err != nil || run == nil {
		return reply, err
	}
	err = req.View(func(tx *store.Tx) error {
		id, _ := dag.ParseID(run.ID)
		stored := tx.Run(id)
		if stored == nil {
			return fault.New(fault.NotFound, "There is no run %s.", run.ID) // it has just expired
		}
		if req.Admin && run.Withholds() { // the text was withheld only because others read the channel
			reader := req.Reader
			reader.ErrorText, reply.Private = true, true
			*run = *addHandling(tx, stored, reader.Run(stored))
			AddRisk(tx, req.Jobs, run)
			reply.Text += " The engine's text may quote data, so this is for you alone."
		}
		good := lastGoodBefore(tx, run.Job, id)
		run.Differences, run.SQLChanges = report.Differences(stored, good), req.sqlChanges(tx, stored, good)
		return nil
	})
	return reply, err
}

// sqlChanges goes by the texts that the two runs kept, so it needs no Git. It gives none for a text that no longer loads.
func (req *Request) sqlChanges(tx *store.Tx, run, good *dag.Run) []report.SQLChange {
	if good == nil || good.Version == run.Version {
		return nil
	}
	jobOf := func(run *dag.Run) *job.Job {
		source, _ := store.Versions.Get(tx, store.Within(run.Job, run.Version))
		j, _ := job.Restore(source, req.Jobs.Environment())
		return j
	}
	before, now, failure := jobOf(good), jobOf(run), cmp.Or(run.Failure, &dag.Failure{})
	if before == nil || now == nil {
		return nil
	}
	return report.SQLChanges(before, now, failure.Task, func(sql string) string { return req.Reader.Mask(req.Config.Redact(sql)) })
}

// lastGoodBefore prefers a run that did every task, since only such a run has counts for them all.
func lastGoodBefore(tx *store.Tx, jobName string, id uint64) *dag.Run {
	const furthestBack = 100
	var newest uint64
	for run := range atMost(furthestBack, tx.Headers(store.Filter{Job: jobName, Status: dag.Completed}, id)) {
		if run.LoadsDay() {
			return tx.Run(run.ID)
		}
		newest = cmp.Or(newest, run.ID)
	}
	return tx.Run(newest)
}
