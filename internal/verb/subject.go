package verb

import (
	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/store"
)

// resolveSubject makes the command name one run or back-fill, so that a yes later on is for the one that was shown. It returns the job's name.
// A job stands for the run that pick gives.
func (req *Request) resolveSubject(pick func(tx *store.Tx, jobName string) string) (jobName string, err error) {
	cmd := req.Command
	if cmd.Job != "" {
		if err := req.resolveJobName(); err != nil {
			return "", err
		}
	}
	err = req.View(func(tx *store.Tx) error {
		if cmd.Run == "" {
			if cmd.Run = pick(tx, cmd.Job); cmd.Run == "" {
				return fault.New(fault.NotFound, "%s has no runs yet.", cmd.Job)
			}
		}
		found, err := FindSubject(tx, cmd.Run)
		if err != nil {
			return err
		}
		if cmd.Run, jobName = found.ID, found.Job; cmd.Job != "" && cmd.Job != jobName {
			return fault.New(fault.Invalid, "%s belongs to %s, not %s.", found, jobName, cmd.Job)
		}
		return nil
	})
	return jobName, err
}

// onSubject makes a check of the run or back-fill that resolveSubject found, which is read again in the commit.
func (req *Request) onSubject(check func(*store.Tx, Subject) (*Order, error)) Check {
	return func(tx *store.Tx) (*Order, error) {
		target, err := FindSubject(tx, req.Command.Run)
		if err != nil {
			return nil, err
		}
		return check(tx, target)
	}
}

// Subject is a run, read without its tasks, or a back-fill.
type Subject struct {
	ID, Job  string
	Status   dag.Status
	run      *dag.Run
	backfill *dag.Backfill
}

func (s Subject) String() string {
	if s.backfill != nil {
		return "Back-fill " + s.ID
	}
	return "Run " + s.ID
}

// Command is what would start it again.
func (s Subject) Command() *command.Command {
	if b := s.backfill; b != nil {
		return &command.Command{Verb: command.Backfill, Job: b.Job, From: b.From, To: b.To, Parameters: b.Parameters, DateParameter: b.DateParameter}
	}
	part := s.run.Selection
	return &command.Command{Verb: command.Run, Job: s.Job, Parameters: s.run.Parameters, Task: part.Task, Downstream: part.Downstream, Upstream: part.Upstream}
}

// currentRun is the subject's run with its tasks: of a back-fill, the latest.
func (s Subject) currentRun(tx *store.Tx) *dag.Run {
	if s.backfill != nil {
		return tx.Run(s.backfill.Current)
	}
	return tx.Run(s.run.ID)
}

// FindSubject takes the id of either.
func FindSubject(tx *store.Tx, text string) (Subject, error) {
	id, isBackfill := dag.ParseID(text)
	if isBackfill {
		if b, found := store.Backfills.Get(tx, store.Key(id)); found {
			return Subject{ID: dag.BackfillID(id), Job: b.Job, Status: b.Status, backfill: &b}, nil
		}
		return Subject{}, fault.New(fault.NotFound, "There is no back-fill %s.", text)
	}
	if run := tx.Header(id); run != nil {
		return Subject{ID: dag.RunID(id), Job: run.Job, Status: run.Status, run: run}, nil
	}
	return Subject{}, fault.New(fault.NotFound, "There is no run %.40s.", text)
}

func latestRun(tx *store.Tx, jobName string) string {
	return dag.RunID(tx.LatestID(store.Filter{Job: jobName}))
}

// ReadSubject is ReadRun or ReadBackfill, as the id says, in a reply that holds nothing else.
func ReadSubject(tx *store.Tx, reader report.Reader, id string) (read report.Reply, err error) {
	if _, isBackfill := dag.ParseID(id); isBackfill {
		read.Backfill, err = ReadBackfill(tx, reader, id)
	} else {
		read.Run, err = ReadRun(tx, reader, id)
	}
	return read, err
}

// ReadRun reports a run with its tasks.
func ReadRun(tx *store.Tx, reader report.Reader, id string) (*report.Run, error) {
	if number, isBackfill := dag.ParseID(id); !isBackfill {
		if run := tx.Run(number); run != nil {
			return addHandling(tx, run, reader.Run(run)), nil
		}
	}
	return nil, fault.New(fault.NotFound, "There is no run %.40s.", id)
}

// ReadBackfill reports a back-fill with its days.
func ReadBackfill(tx *store.Tx, reader report.Reader, id string) (*report.Backfill, error) {
	found, err := FindSubject(tx, id)
	if err != nil || found.backfill == nil {
		return nil, fault.New(fault.NotFound, "There is no back-fill %.40s.", id)
	}
	days := []report.Day{}
	for _, day := range store.BackfillDays.All(tx, store.Key(found.backfill.ID)) {
		days = append(days, report.NewDay(day, tx.Unchecked(found.Job, day)))
	}
	current := tx.Run(found.backfill.Current)
	shown := reader.Backfill(found.backfill, days, current)
	if shown.FailedRun != nil && found.Status == dag.Failed && found.backfill.RerunAs == 0 {
		addHandling(tx, current, shown.FailedRun)
		shown.Actions = append(shown.Actions, shown.FailedRun.Incident.Offers(found.ID)...)
	}
	return shown, nil
}
