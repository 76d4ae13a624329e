package bigqueryfake

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	bq "google.golang.org/api/bigquery/v2"
)

// job's outcome may be read only once it is done.
type job struct {
	request *bq.Job
	session string
	cancel  func()
	done    chan struct{}
	outcome
	err error
}

// outcome is what a statement gave.
type outcome struct {
	statistics bq.JobStatistics2
	rows       []*bq.TableRow
}

var (
	jobID = regexp.MustCompile(`^[\w-]{1,1000}$`)
	label = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,62}=[a-z0-9_-]{0,63}$`)
)

func checkJob(r *http.Request, request *bq.Job) error {
	reference, configuration := cmp.Or(request.JobReference, &bq.JobReference{}), cmp.Or(request.Configuration, &bq.JobConfiguration{})
	for name, value := range configuration.Labels {
		if !label.MatchString(name + "=" + value) {
			return refuse("invalid", "Label %s=%s has invalid characters.", name, value)
		}
	}
	switch query := configuration.Query; {
	case r.PathValue("project") != Project || reference.ProjectId != Project:
		return refuse("accessDenied", "Access Denied: Project %s: User does not have bigquery.jobs.create permission.", r.PathValue("project"))
	case reference.Location != Location:
		return refuse("notFound", "Not found: Dataset %s:%s was not found in location %s", Project, Dataset, reference.Location)
	case !configuration.DryRun && !jobID.MatchString(reference.JobId):
		return refuse("invalid", "Invalid job ID %q: the fake takes no job that could not be found again.", reference.JobId)
	case (query == nil) == (configuration.Load == nil):
		return refuse("invalid", "Job configuration must contain exactly one job-specific configuration object.")
	case query != nil && (query.UseLegacySql == nil || *query.UseLegacySql):
		return refuse("invalidQuery", "The query would be read as legacy SQL.")
	}
	return nil
}

func (s *Server) insertJob(_ http.ResponseWriter, r *http.Request) (any, error) {
	request := new(bq.Job)
	if err := cmp.Or(decode(r.Body, request), checkJob(r, request)); err != nil {
		return nil, err
	}
	query := request.Configuration.Query
	if query == nil {
		return nil, refuse("invalid", "Load configuration must specify at least one source URI")
	}
	run := func(ctx context.Context, in *session) (outcome, error) {
		return in.runScript(ctx, query, request.Configuration.DryRun)
	}
	if !request.Configuration.DryRun {
		return s.start(request, query.Query, query.CreateSession, query.ConnectionProperties, run)
	}
	in, err := s.enter(false, query.ConnectionProperties)
	if err != nil {
		return nil, err
	}
	defer s.leave(in)
	planned, err := run(context.WithoutCancel(r.Context()), in)
	request.Status, request.Statistics = &bq.JobStatus{State: "DONE"}, &bq.JobStatistics{Query: &planned.statistics}
	return request, err
}

// start answers before the job has run, as BigQuery does.
func (s *Server) start(request *bq.Job, sql string, createSession bool, properties []*bq.ConnectionProperty,
	run func(context.Context, *session) (outcome, error)) (*bq.Job, error) {
	s.starting.Lock()
	defer s.starting.Unlock()
	id := request.JobReference.JobId
	if _, err := s.job(id); err == nil {
		return nil, refuse("duplicate", "Already Exists: Job %s:%s.%s", Project, Location, id)
	}
	in, err := s.enter(createSession, properties)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	j := &job{request: request, session: in.id, cancel: cancel, done: make(chan struct{})}
	s.mu.Lock()
	s.jobs[id] = j
	s.mu.Unlock()
	reply := j.resource()
	s.running.Go(func() {
		defer close(j.done)
		defer s.leave(in)
		if s.Take(Hang, sql) != nil {
			<-ctx.Done()
		}
		if f := s.Take(Job, sql); f != nil {
			j.err = f.Err
		} else {
			j.outcome, j.err = run(ctx, in)
		}
		if j.err != nil && !s.KeepsFailedTransactions {
			in.rollBack()
		}
	})
	return reply, nil
}

func (j *job) isDone() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

func (j *job) resource() *bq.Job {
	resource := *j.request
	resource.Status, resource.Statistics = &bq.JobStatus{State: "RUNNING"}, &bq.JobStatistics{}
	if j.session != "" {
		resource.Statistics.SessionInfo = &bq.SessionInfo{SessionId: j.session}
	}
	if !j.isDone() {
		return &resource
	}
	resource.Status.State, resource.Statistics.Query = "DONE", &j.statistics
	if j.err != nil {
		r := refusalOf(j.err)
		resource.Status.ErrorResult = &bq.ErrorProto{Reason: r.reason, Message: r.message}
	}
	return &resource
}

func (s *Server) job(id string) (*job, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if j := s.jobs[id]; j != nil {
		return j, nil
	}
	return nil, refuse("notFound", "Not found: Job %s:%s", Project, id)
}

// requested finds a job only where it was run.
func (s *Server) requested(r *http.Request) (*job, error) {
	if r.FormValue("location") != Location || r.PathValue("project") != Project {
		return s.job("")
	}
	return s.job(r.PathValue("job"))
}

func (s *Server) getJob(_ http.ResponseWriter, r *http.Request) (any, error) {
	j, err := s.requested(r)
	if err != nil {
		return nil, err
	}
	return j.resource(), nil
}

func (s *Server) cancelJob(_ http.ResponseWriter, r *http.Request) (any, error) {
	j, err := s.requested(r)
	if err != nil {
		return nil, err
	}
	defer j.cancel()
	return bq.JobCancelResponse{Job: j.resource()}, nil
}

// rowsAtOnce is fewer than a client asks for, as when BigQuery cuts a page by its size.
const rowsAtOnce = 1500

func (s *Server) getQueryResults(_ http.ResponseWriter, r *http.Request) (any, error) {
	j, err := s.requested(r)
	if err != nil {
		return nil, err
	} else if j.request.Configuration.Query == nil || r.FormValue("formatOptions.useInt64Timestamp") != "true" {
		return nil, refuse("invalid", "The fake gives only a query's results, and its timestamps only as integers.")
	}
	timeout, _ := strconv.Atoi(cmp.Or(r.FormValue("timeoutMs"), "10000"))
	select {
	case <-j.done:
	case <-r.Context().Done():
		return bq.GetQueryResultsResponse{}, nil
	case <-time.After(time.Duration(timeout) * time.Millisecond):
		return bq.GetQueryResultsResponse{}, nil
	}
	rows, next := page(r, j.rows, rowsAtOnce)
	return bq.GetQueryResultsResponse{JobComplete: true, Schema: j.statistics.Schema, Rows: rows, PageToken: next, TotalRows: uint64(len(j.rows))}, j.err
}

func (s *Server) listJobs(_ http.ResponseWriter, r *http.Request) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ids, next := page(r, slices.Sorted(maps.Keys(s.jobs)), listedAtOnce)
	list := bq.JobList{NextPageToken: next}
	for _, id := range ids {
		j := s.jobs[id].resource()
		list.Jobs = append(list.Jobs, &bq.JobListJobs{JobReference: j.JobReference, State: j.Status.State, Statistics: j.Statistics})
	}
	return list, nil
}

// Jobs returns the jobs whose SQL holds a text.
func (s *Server) Jobs(holding string) (jobs []*bq.Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, j := range s.jobs {
		if query := j.request.Configuration.Query; query != nil && strings.Contains(query.Query, holding) {
			jobs = append(jobs, j.resource())
		}
	}
	return jobs
}
