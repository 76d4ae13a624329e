package bigquery

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	bq "google.golang.org/api/bigquery/v2"
	"google.golang.org/api/googleapi"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/remote"
)

const (
	done     = "DONE"
	longPoll = 10 * time.Second
	// placeholder is the query of a job that only takes an id.
	placeholder = "SELECT 'this job stands in for one whose request was lost'"
	uploadChunk = 8 << 20
)

// jobPrefix starts the id of each job of one task, so that Settle can find them after a crash.
func jobPrefix(instance string, options engine.SessionOptions) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{instance, options.Job, options.Run, options.Task}))
	return fmt.Sprintf("medallion_%x_", sum[:12])
}

// labels writes the tags as BigQuery takes them: in lower case, and up to 63 letters, digits, _ and -.
func (s *session) labels() map[string]string {
	labels := remote.Tags(s.Env.Instance, s.options)
	for name, value := range labels {
		value = strings.Map(func(r rune) rune {
			if r == '-' || r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
				return r
			}
			return '_'
		}, strings.ToLower(value))
		labels[name] = value[:min(len(value), 63)]
	}
	return labels
}

// run starts a job at most once, and returns it when it is done, well or not. When task ends, the job is cancelled.
// A job that is returned beside an error only gives its id.
func (s *session) run(task context.Context, configuration bq.JobConfiguration, upload io.Reader) (*bq.Job, *engine.Error) {
	contact, release := remote.Outlast(task, s.Patience.Cancel)
	defer release()
	defer s.waiting.Set("")
	configuration.Labels = s.labels()
	job, failure := s.submit(task, contact, &configuration, upload)
	if failure == nil {
		job, failure = s.await(task, contact, job)
	}
	if failure != nil && failure.Class == engine.OutcomeUnknown {
		s.lost = true
	}
	return job, failure
}

// submit sends a job again only when it is certain that the last attempt will never run.
func (s *session) submit(task, contact context.Context, configuration *bq.JobConfiguration, upload io.Reader) (*bq.Job, *engine.Error) {
	for pace := s.backoff(false); ; {
		if task.Err() != nil {
			return nil, engine.StoppedError()
		}
		reference := &bq.JobReference{ProjectId: s.settings.Project, Location: s.settings.location(), JobId: s.jobPrefix + rand.Text()}
		job, t := s.insert(task, &bq.Job{JobReference: reference, Configuration: configuration}, upload)
		if t == nil {
			return job, nil
		}
		if t.MayHaveRun() || t.Status == http.StatusConflict {
			job, unsettled := s.findOrForestall(contact, reference)
			if unsettled != nil {
				return &bq.Job{JobReference: reference}, lostTrack(contact, unsettled)
			} else if job != nil {
				return job, nil
			}
		}
		if upload != nil || !pace.again(task, t) {
			return nil, t.failure(task)
		}
	}
}

func (s *session) insert(ctx context.Context, job *bq.Job, upload io.Reader) (*bq.Job, *trouble) {
	call := s.api.Jobs.Insert(s.settings.Project, job)
	if upload != nil {
		call.Media(upload, googleapi.ContentType("application/octet-stream"), googleapi.ChunkSize(uploadChunk))
	} else {
		var release func()
		ctx, release = context.WithTimeout(ctx, s.Patience.Reply)
		defer release()
	}
	inserted, err := call.Context(ctx).Do()
	if err == nil && inserted.JobReference == nil {
		inserted.JobReference = job.JobReference
	}
	return inserted, troubleOf(err)
}

// findOrForestall settles a lost reply. It returns the job if the request arrived. Otherwise the request may still be on its way,
// so it gives the id to a job that does nothing, and returns nil: BigQuery never takes one id twice.
func (s *session) findOrForestall(ctx context.Context, reference *bq.JobReference) (*bq.Job, *trouble) {
	job, t := s.get(ctx, reference)
	if t != nil && t.Status == http.StatusNotFound {
		query := &bq.JobConfigurationQuery{Query: placeholder, UseLegacySql: new(false)}
		standIn := &bq.Job{JobReference: reference, Configuration: &bq.JobConfiguration{Query: query}}
		_, t = insist(ctx, s, s.api.Jobs.Insert(reference.ProjectId, standIn))
		if t == nil || t.Status != http.StatusConflict {
			return nil, t
		}
		job, t = s.get(ctx, reference)
	}
	if t != nil || orEmpty(orEmpty(job.Configuration).Query).Query == placeholder {
		return nil, t
	}
	return job, nil
}

func (s *session) get(ctx context.Context, reference *bq.JobReference) (*bq.Job, *trouble) {
	return insist(ctx, s, s.api.Jobs.Get(reference.ProjectId, reference.JobId).Location(reference.Location))
}

func (s *session) cancel(ctx context.Context, reference *bq.JobReference) *trouble {
	_, t := insist(ctx, s, s.api.Jobs.Cancel(reference.ProjectId, reference.JobId).Location(reference.Location))
	return t
}

// await goes by the job's own state alone: a cancel returns at once, and a failed job is no error of any call.
func (s *session) await(task, contact context.Context, job *bq.Job) (*bq.Job, *engine.Error) {
	reference, isQuery := job.JobReference, orEmpty(job.Configuration).Query != nil
	for pause, cancelled := time.Duration(0), false; ; pause = min(2*pause+s.Patience.FirstPause/4, time.Second) {
		if id := orEmpty(orEmpty(job.Statistics).SessionInfo).SessionId; id != "" {
			s.id = id
		}
		if orEmpty(job.Status).State == done {
			return job, nil
		}
		switch {
		case cancelled:
			remote.Pause(contact, pause)
		case !remote.Pause(task, pause) || task.Err() != nil:
			_ = s.cancel(contact, reference) // whether it took is seen in the job
			cancelled, pause = true, 0
		case isQuery: // this returns as the job ends
			limited, release := context.WithTimeout(task, s.Patience.Reply)
			_, _ = s.results(reference).MaxResults(0).TimeoutMs(longPoll.Milliseconds()).Context(limited).Do()
			release()
		}
		next, t := s.get(contact, reference)
		if t != nil {
			return job, lostTrack(contact, t)
		}
		if job = next; orEmpty(job.Status).State == "PENDING" && task.Err() == nil {
			s.waiting.Set(jobQueued)
		} else {
			s.waiting.Set("")
		}
	}
}

func (s *session) results(reference *bq.JobReference) *bq.JobsGetQueryResultsCall {
	return s.api.Jobs.GetQueryResults(reference.ProjectId, reference.JobId).Location(reference.Location).FormatOptionsUseInt64Timestamp(true)
}

func lostTrack(contact context.Context, t *trouble) *engine.Error {
	if contact.Err() != nil {
		return engine.Errorf(engine.OutcomeUnknown, "BigQuery did not confirm that the job was cancelled")
	}
	return engine.Errorf(engine.OutcomeUnknown, "BigQuery could not be asked what became of the job: %s", t.failure(contact).Message)
}
