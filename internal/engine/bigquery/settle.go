package bigquery

import (
	"context"
	"strings"
	"time"

	bq "google.golang.org/api/bigquery/v2"

	"medallion-bot/internal/engine"
)

// oldestLiveJob is how far back a job can still be running, or its session be open: each lasts a day at most.
const oldestLiveJob = 48 * time.Hour

// Settle cancels the task's jobs, and then ends their sessions: a transaction that is left open would hold up other writes for a day.
func (w *warehouse) Settle(ctx context.Context, options engine.SessionOptions) error {
	s, err := w.session(ctx, options)
	if err != nil {
		return err
	}
	defer s.Close()
	sessions := map[string]bool{}
	err = w.AwaitQuiet(ctx, options, func() (running bool, _ error) {
		jobs, t := s.earlierJobs(ctx)
		for _, job := range jobs {
			sessions[orEmpty(orEmpty(job.Statistics).SessionInfo).SessionId] = true
			if job.State != done && t == nil {
				running, t = true, s.cancel(ctx, job.JobReference)
			}
		}
		if t != nil {
			failure := t.failure(ctx)
			failure.Message = "cannot stop the task's earlier jobs: " + failure.Message
			return false, failure
		}
		return running, nil
	})
	for id := range sessions {
		if s.id = id; err == nil {
			_ = s.end(ctx) // it may have ended already, and can commit nothing more either way
		}
	}
	s.id = ""
	return err
}

// earlierJobs reads the service account's own jobs, which takes no special right.
func (s *session) earlierJobs(ctx context.Context) (jobs []*bq.JobListJobs, t *trouble) {
	call := s.api.Jobs.List(s.settings.Project).MinCreationTime(uint64(time.Now().Add(-oldestLiveJob).UnixMilli())).MaxResults(listedAtOnce).
		Projection("full").Fields("nextPageToken", "jobs(jobReference,state,statistics/sessionInfo)")
	t = eachPage(ctx, s, call, func(page *bq.JobList) string {
		for _, job := range page.Jobs {
			if strings.HasPrefix(orEmpty(job.JobReference).JobId, s.jobPrefix) {
				jobs = append(jobs, job)
			}
		}
		return page.NextPageToken
	})
	return jobs, t
}
