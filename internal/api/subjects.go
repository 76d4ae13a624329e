package api

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"

	"medallion-bot/internal/api/httpkit"
	"medallion-bot/internal/command"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/words"
)

// subjects is what the routes of runs and of back-fills share. T is report.Run or report.Backfill.
type subjects[T any] struct {
	*server
	name      string // "run" or "backfill"
	path      string
	misplaced string // the refusal of the other kind's id
	in        func(report.Reply) *T
}

func (s subjects[T]) isBackfill() bool { return s.path == backfillsPath }

func (s *server) state(caller dispatch.Caller, id string, isBackfill bool) (state report.Reply, err error) {
	if isBackfill {
		state.Backfill, err = s.Dispatcher.Backfill(caller, id)
	} else {
		state.Run, err = s.Dispatcher.Run(caller, id)
	}
	return state, err
}

// settle waits until a reply's run or back-fill has ended, the time is up or the server stops, and puts it in the reply as it then stands.
func (s *server) settle(ctx context.Context, answer report.Reply, wait patience) report.Reply {
	id, status := answer.Subject()
	if wait.Duration == 0 || id == "" || status.Ended() {
		return answer
	}
	ctx, stop := httpkit.UntilShutdown(ctx)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, wait.Duration)
	defer cancel()
	_ = s.Dispatcher.Wait(ctx, id) // the state tells how it ended
	httpkit.RenewWriteDeadline(visitOf(ctx).writer)
	// An error would tell the caller that a run which exists was not started.
	if later, err := s.state(visitOf(ctx).caller, id, answer.Backfill != nil); err == nil {
		answer.Run, answer.Backfill = later.Run, later.Backfill
	}
	return answer
}

func (s subjects[T]) get(ctx context.Context, in *struct {
	WithID
	Waiting
}) (*T, error) {
	state, err := s.state(visitOf(ctx).caller, in.ID, s.isBackfill())
	return s.in(s.settle(ctx, state, in.Wait)), err
}

// follow lets callers of one role share their events, since the role alone decides what the API shows.
func (s subjects[T]) follow(ctx context.Context, in *WithID) (*huma.StreamResponse, error) {
	caller := visitOf(ctx).caller
	read := func() (httpkit.Event, error) {
		state, err := s.state(caller, in.ID, s.isBackfill())
		_, status := state.Subject()
		event := httpkit.Event{Name: s.name, Data: s.in(state), Last: status.Ended()}
		if state.Run != nil {
			event.Stale = max(0, time.Until(state.Run.SlowAt))
		}
		return event, err
	}
	return &huma.StreamResponse{Body: func(out huma.Context) {
		c := humagin.Unwrap(out)
		if err := s.streams.Serve(c.Writer, c.Request, httpkit.Topic{ID: in.ID, Audience: fmt.Sprint(s.name, caller.Role)}, read); err != nil {
			httpkit.ProblemOf(err).Write(c.Writer)
		}
	}}, nil
}

func (s subjects[T]) checkID(id string) error {
	if dispatch.IsBackfill(id) != s.isBackfill() {
		return fault.New(fault.NotFound, "%s", s.misplaced)
	}
	return nil
}

// accepted is the answer to a change.
type accepted[T any] struct {
	Location string `header:"Location"`
	Replayed string `header:"Idempotent-Replayed" doc:"true when this request had been carried out already"`
	Body     *T
}

// change carries out a command that starts or changes one.
func (s subjects[T]) change(ctx context.Context, cmd command.Command, in Starting) (*accepted[T], error) {
	answer, err := s.carryOut(ctx, cmd, in.Key)
	if err != nil {
		return nil, err
	}
	if s.in(answer) == nil { // it was valid but only answered, as is a back-fill with no day missing
		if answer.Outcome == report.Confirm {
			answer.Text += " To say yes, confirm the request " + answer.Pending.ID + "."
		}
		return nil, fault.New(fault.Conflict, "%s", answer.Text)
	}
	id, _ := answer.Subject()
	return &accepted[T]{s.path + "/" + id, words.If(answer.FirstBy != "", "true"), s.in(s.settle(ctx, answer, in.Wait))}, nil
}

// changeInput is a request to change one: a plainInput, an answerInput or a repairInput.
type changeInput interface {
	parts() (command.Command, Starting)
}

type plainInput struct {
	WithID
	Starting
	Body *noFields
}

func (in plainInput) parts() (command.Command, Starting) {
	return command.Command{Run: in.ID}, in.Starting
}

type answerInput struct {
	WithID
	Starting
	Task string `query:"task" doc:"The task to answer, which must be named when several wait"`
	Body *noFields
}

func (in answerInput) parts() (command.Command, Starting) {
	return command.Command{Run: in.ID, Task: in.Task}, in.Starting
}

type repairInput struct {
	WithID
	Starting
	Body *repairRequest
}

type repairRequest struct {
	Anyway bool `json:"anyway,omitempty" doc:"Build on tables that hold up other jobs, and leave the result unchecked"`
}

func (in repairInput) parts() (command.Command, Starting) {
	return command.Command{Run: in.ID, Anyway: in.Body != nil && in.Body.Anyway}, in.Starting
}

// addChange adds the route POST …/{id}/VERB.
func addChange[In changeInput, T any](api huma.API, s subjects[T], verb command.Verb, summary string) {
	r := route{pattern: "POST " + s.path + "/{id}/" + string(verb), id: string(verb) + "-" + s.name, summary: summary, status: http.StatusAccepted}
	addOutput(api, r, func(ctx context.Context, in *In) (*accepted[T], error) {
		cmd, starting := (*in).parts()
		if err := s.checkID(cmd.Run); err != nil {
			return nil, err
		}
		cmd.Verb = verb
		return s.change(ctx, cmd, starting)
	})
}
