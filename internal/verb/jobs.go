package verb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/command"
	"medallion-bot/internal/job"
	"medallion-bot/internal/report"
	"medallion-bot/internal/store"
	"medallion-bot/internal/words"
)

func init() {
	register(Verb{Read: listJobs, Result: report.JobList{}, Spec: command.Spec{
		Verb: command.Jobs, Rank: 130, Usage: "jobs",
		Summary: "List the jobs", Example: "jobs",
	}})
}

func listJobs(_ context.Context, req *Request) (reply report.Reply, err error) {
	jobs, broken := req.Jobs.All()
	var list []report.Job
	err = req.View(func(tx *store.Tx) error {
		for _, j := range jobs {
			list = append(list, describeJob(tx, req.Reader, j))
		}
		broken = req.brokenOrGone(tx, jobs, broken)
		for _, b := range broken {
			list = append(list, describeBrokenJob(tx, req.Reader, b))
		}
		return nil
	})
	slices.SortStableFunc(list, func(a, b report.Job) int { return strings.Compare(a.Name, b.Name) })
	reply.Text = words.Count(len(list), "job") + "."
	if len(broken) > 0 {
		reply.Text = fmt.Sprintf("%s, of which %d cannot run.", words.Count(len(list), "job"), len(broken))
	}
	reply.Result = report.JobList{Jobs: list}
	return reply, err
}

func describeJob(tx *store.Tx, reader report.Reader, j *job.Job) report.Job {
	summary := reader.Job(j, tx.Latest(store.Filter{Job: j.Name}))
	on := IsOn(tx, j.Name, j)
	summary.Schedule, summary.Deadline = describeSwitched(tx, j, on, reader.Now), describeDeadline(tx, j, on, reader.Now)
	if summary.MutedUntil = tx.MutedUntil(j.Name, reader.Now); !on {
		if state, _ := store.Schedules.Get(tx, j.Name); state.Resumes != nil {
			summary.PausedUntil = state.Resumes.Until
		}
	}
	return summary
}
