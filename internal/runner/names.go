package runner

import (
	"context"
	"errors"
	"slices"
	"time"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/tables"
)

const (
	longestQuestion = 20 * time.Minute // past the time that an engine waits for a warehouse to start
	// patience is how long a request waits for an engine. After that its run is queued, and waits in its place.
	patience = 250 * time.Millisecond
)

// ahead is a question for a run that is about to be queued.
type ahead struct {
	survey   *survey
	answered chan struct{}
}

// AskAhead has the engines asked about a job's names, so that a request for it is checked against what they mean now.
func (r *Runner) AskAhead(ctx context.Context, j *job.Job) {
	if len(tables.Questions(j)) == 0 {
		return
	}
	var answers []chan struct{}
	if r.Do(ctx, func(s *Step) error {
		v := r.atlas.surveyOf(j)
		v.aheadAt, v.aheadTick = s.Now, r.atlas.clock
		for datasource := range v.questions {
			if w := r.warehouses[datasource]; !w.private || v.askedAt[datasource] <= w.changedAt(v) {
				answers = append(answers, make(chan struct{}))
				w.nextAhead = append(w.nextAhead, ahead{v, answers[len(answers)-1]})
				s.askNext(w)
			}
		}
		return nil
	}) != nil || len(answers) == 0 {
		return // the request meets the same error
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, answered := range answers {
		_ = r.Await(ctx, answered) // the run asks for itself
	}
}

// freshAfter is the tick after which an answer must have been asked for, to serve a run that is queued now.
func (s *Step) freshAfter(v *survey) uint64 {
	if age := s.Now.Sub(v.aheadAt); age >= 0 && age < 2*patience {
		return v.aheadTick
	}
	return s.runner.atlas.clock
}

// atlas knows how fresh the store's record of names is, for each job. It belongs to the loop.
type atlas struct {
	surveys map[string]*survey // of each job's latest version
	edition uint64             // rises whenever an engine tells something new
	clock   uint64             // orders questions, requests and changes of definitions
}

// survey is one version of a job, in terms of tables.
type survey struct {
	job       *job.Job
	questions map[string]catalog.Question // by datasource
	searched  []string                    // tables.Searched
	askedAt   map[string]uint64           // when each was last asked, and then answered
	// A request last asked ahead for it at this time, and tick.
	aheadAt   time.Time
	aheadTick uint64
	footprint *tables.Footprint
	edition   uint64 // that the footprint goes by
}

// lookups is one datasource's part of the atlas.
type lookups struct {
	database    string
	private     bool
	provisional bool              // the ledger holds tables up under names that this engine is yet to be asked about
	redefinedAt uint64            // when a task last may have changed what a name means
	reshapedAt  map[string]uint64 // when a table was last created or dropped, by the last part of its name
	asking      bool
	slowBecause string  // what the engine says that the question waits for
	askers      []*live // for the question under way, and then for the next
	nextAskers  []*live
	nextAhead   []ahead
	followers   []*live // younger runs, which keep their place behind the askers
}

func (a *atlas) tick() uint64 {
	a.clock++
	return a.clock
}

func (a *atlas) surveyOf(j *job.Job) *survey {
	if known := a.surveys[j.Name]; known != nil && known.job.Version == j.Version && known.job.AsWritten == j.AsWritten {
		return known
	}
	a.surveys[j.Name] = &survey{job: j, questions: tables.Questions(j), searched: tables.Searched(j), askedAt: map[string]uint64{}}
	return a.surveys[j.Name]
}

func (s *Step) footprintOf(v *survey) *tables.Footprint {
	if edition := s.runner.atlas.edition; v.footprint == nil || v.edition != edition && len(v.questions) > 0 {
		v.footprint, v.edition = tables.NewFootprint(v.job, s.Ledger()), edition
	}
	return v.footprint
}

// refresh brings a run's claims into line with what the engines have said since.
func (s *Step) refresh(l *live) {
	if now := s.footprintOf(l.survey); now != l.footprint {
		l.footprint = now
		s.stake(l)
	}
}

func (s *Step) stake(l *live) {
	s.runner.queue.turns.Stake(&l.ticket, l.footprint, l.polled)
	s.wake(l)
}

// informed reports whether a run has a fresh answer from a datasource, or a failure in its place. If not, it asks for one.
func (s *Step) informed(l *live, datasource string) bool {
	w, at := s.runner.warehouses[datasource], l.survey.askedAt[datasource]
	fresh := at > w.changedAt(l.survey) && (w.private || at > l.askedAfter)
	if _, needed := l.survey.questions[datasource]; !needed || l.trouble[datasource] != nil || fresh {
		return true
	}
	s.ask(w, l)
	return false
}

// fullyInformed is informed for a queued run: of all its datasources, and not ahead of older runs that may need the same tables.
func (s *Step) fullyInformed(l *live) bool {
	informed := true
	for datasource := range l.survey.questions {
		informed = s.informed(l, datasource) && informed
	}
	if !informed || len(l.survey.questions) == 0 {
		return informed
	}
	for _, w := range s.runner.warehouses {
		if w.provisional { // those tables may be this run's, through another datasource
			s.ask(w, l)
			return false
		}
		older := func(other *live) bool { return other.Run.ID < l.Run.ID && other.Run.Job != l.Run.Job }
		if (slices.ContainsFunc(w.askers, older) || slices.ContainsFunc(w.nextAskers, older)) && s.uses(l, w) {
			w.followers = append(w.followers, l)
			return false
		}
	}
	return true
}

func (s *Step) uses(l *live, w *warehouse) bool {
	for datasource := range l.survey.questions {
		if w.sharesTables(s.runner.warehouses[datasource]) {
			return true
		}
	}
	return false
}

func (w *warehouse) sharesTables(other *warehouse) bool {
	return w == other || w.database != "" && w.database == other.database
}

// outdate makes the answers about a datasource's database that a task may have changed out of date.
func (s *Step) outdate(at *warehouse, task *tables.Task) {
	redefines, reshaped := task.Redefines(), task.Reshapes()
	if !redefines && len(reshaped) == 0 {
		return
	}
	for _, w := range s.runner.warehouses {
		if !w.sharesTables(at) {
			continue
		}
		if redefines {
			w.redefinedAt = s.runner.atlas.tick()
		}
		for _, name := range reshaped {
			w.reshapedAt[name] = s.runner.atlas.tick()
		}
	}
}

// changedAt is when a task last may have changed what a job's names mean.
func (w *warehouse) changedAt(v *survey) uint64 {
	at := w.redefinedAt
	for _, name := range v.searched {
		at = max(at, w.reshapedAt[name])
	}
	return at
}

// ask has a run visited again when the datasource has answered. Runs that ask at the same time share one question.
func (s *Step) ask(w *warehouse, l *live) {
	if l.asks == nil {
		l.asks = map[*warehouse]bool{}
	}
	if !l.asks[w] {
		l.asks[w], w.nextAskers = true, append(w.nextAskers, l)
	}
	w.explainTo(l)
	s.askNext(w)
}

func (s *Step) askNext(w *warehouse) {
	if w.asking || len(w.nextAskers)+len(w.nextAhead) == 0 || s.runner.draining {
		return
	}
	r, name := s.runner, w.env.Datasource
	w.asking, w.askers, w.nextAskers = true, w.nextAskers, nil
	surveys := map[*survey]bool{}
	for _, l := range w.askers {
		surveys[l.survey] = true
	}
	requests := w.nextAhead
	w.nextAhead = nil
	for _, request := range requests {
		surveys[request.survey] = true
	}
	var q catalog.Question
	for v := range surveys {
		q.Tables, q.Functions = append(q.Tables, v.questions[name].Tables...), append(q.Functions, v.questions[name].Functions...)
	}
	for e := range s.Ledger().Entries(tables.Unasked(name)) {
		q.Tables = append(q.Tables, e.Name)
	}
	q, at := q.Compact(), r.atlas.tick()
	options := engine.SessionOptions{Waiting: func(reason string) { r.post(func(s *Step) { s.sayWhy(w, reason) }) }}
	// The question changes nothing, so it need not wait for this step's commit.
	r.attempts.Go(func() {
		var answer catalog.Answer
		err := r.consult(w, func(ctx context.Context, e engine.Engine) (err error) {
			answer, err = e.Lookup(ctx, options, q)
			return err
		})
		r.post(func(s *Step) {
			defer s.endQuestion(w, err)
			for _, request := range requests {
				close(request.answered)
			}
			if err == nil {
				s.learn(w, q, answer)
				for v := range surveys {
					v.askedAt[name] = at
				}
			}
		})
	})
}

// consult runs what the runner asks of an engine for itself.
func (r *Runner) consult(w *warehouse, work func(context.Context, engine.Engine) error) (err error) {
	ctx, cancel := context.WithTimeout(r.asking, longestQuestion)
	defer cancel()
	if fault.Contain(r.Log, "the datasource "+w.env.Datasource, func() {
		err = w.withEngine(ctx, func(e engine.Engine) error { return work(ctx, e) })
	}) {
		return errPanicked
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return engine.Errorf(engine.Transient, "The warehouse did not answer in %g minutes.", longestQuestion.Minutes())
	}
	return err
}

func (s *Step) sayWhy(w *warehouse, reason string) {
	w.slowBecause = reason
	for _, l := range slices.Concat(w.askers, w.nextAskers) {
		w.explainTo(l)
		s.visit(l)
	}
}

func (w *warehouse) explainTo(l *live) {
	if l.Run.Status == dag.Queued && w.slowBecause != "" {
		l.WaitFor("the datasource " + w.env.Datasource + ": " + w.slowBecause)
	}
}

// learn keeps an answer, and moves what the ledger holds under provisional identities to the real ones.
func (s *Step) learn(w *warehouse, q catalog.Question, answer catalog.Answer) {
	name, ledger := w.env.Datasource, s.Ledger()
	w.database, w.private = answer.Database, answer.Private
	if ledger.Learn(name, q, answer) {
		s.runner.atlas.edition++
	}
	for _, provisional := range slices.Collect(ledger.Entries(tables.Unasked(name))) {
		if id, _ := tables.Identify(ledger, name, provisional.Name); !id.Provisional() {
			e := ledger.Entry(id)
			e.Merge(provisional)
			ledger.Delete(provisional.ID)
			ledger.Put(e)
		}
	}
}

func (s *Step) endQuestion(w *warehouse, failure error) {
	for _, l := range w.askers {
		if failure != nil {
			l.fail(w.env.Datasource, failure)
		}
	}
	// Those that came too late for this answer ask again, unless it serves them too.
	askers, followers := slices.Concat(w.askers, w.nextAskers), w.followers
	w.asking, w.provisional, w.slowBecause, w.askers, w.nextAskers, w.followers = false, false, "", nil, nil, nil
	// All stake their claims before any begins, so that they begin in their order.
	for _, l := range askers {
		delete(l.asks, w)
		s.contain(l, func() { s.refresh(l) })
	}
	s.visit(askers...)
	s.visit(followers...)
	s.askNext(w)
}

// fail makes the run's next attempt on a datasource fail, as it would have had it met the trouble itself.
func (l *live) fail(datasource string, failure error) {
	if l.trouble == nil {
		l.trouble = map[string]error{}
	}
	l.trouble[datasource] = failure
}
