package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"medallion-bot/internal/config"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/job"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/store"
	"medallion-bot/internal/task"
	"medallion-bot/internal/verb"
)

// answer carries out a verb that changes nothing.
func (d *Dispatcher) answer(ctx context.Context, x *exchange, v verb.Verb) (report.Reply, error) {
	request := d.newVerbRequest(x)
	request.Admin = request.Admin && !x.Via.Agent // a model never gets what only an admin may see
	reply, err := v.Read(ctx, request)
	if err != nil {
		return reply, err
	}
	if reply.Private && x.Via.Agent {
		return report.Reply{}, notATool(v.Verb)
	}
	if reply.Result != nil && reflect.TypeOf(reply.Result) != reflect.TypeOf(v.Result) {
		return reply, fmt.Errorf("the verb %s gave a %T, which it does not declare", v.Verb, reply.Result)
	}
	reply.Outcome = cmp.Or(reply.Outcome, report.Answered)
	// Typed questions and sign-ins are audited. The reads of pages and polling scripts are not.
	if (x.Text != "" || x.signsIn) && !x.audited {
		subject, _ := reply.Subject()
		d.record(ctx, x, reply, subject)
	}
	return reply, nil
}

// newVerbRequest makes the request that a verb works on.
func (d *Dispatcher) newVerbRequest(x *exchange) *verb.Request {
	x.verbRequest = verb.Request{
		Gate: gate{d, x}, Command: &x.command, Config: d.config, Jobs: x.jobs, Reader: d.reader(x.Caller), Zone: cmp.Or(x.Zone, time.UTC),
		Admin: x.Role == config.Admin, InChannel: x.Via.Channel, Untyped: x.untyped(), Yes: x.Yes, DryRun: x.DryRun, Serving: !d.runner.OnDemand,
		Asker: x.trigger().By, Place: x.Place, Terminal: x.Via.Local,
	}
	if x.approving != nil {
		x.verbRequest.Listed = x.approving.Listed
	}
	return &x.verbRequest
}

// gate is verb.Gate for one request.
type gate struct {
	d *Dispatcher
	x *exchange
}

func (g gate) View(read func(*store.Tx) error) error { return g.d.View(read) }

func (g gate) Work(spec *job.Task, scope sqltext.Scope) task.Work {
	return g.d.runner.Work(spec, scope)
}

func (g gate) Audit(ctx context.Context, subject string) error {
	g.x.audited = true
	return g.d.runner.Do(ctx, func(s *runner.Step) error {
		g.d.writeRecords(s, g.x, report.Reply{Outcome: report.Answered}, subject)
		return nil
	})
}

func (g gate) Query(ctx context.Context, datasource, sql string, rows int) (engine.Result, error) {
	if !g.x.audited {
		return engine.Result{}, errors.New("the request was not audited first")
	}
	if rows > 0 && g.x.Via.Agent {
		return engine.Result{}, notATool(g.x.command.Verb)
	}
	return g.d.runner.Query(ctx, datasource, engine.Statement{SQL: sql, KeepRows: rows})
}

func (g gate) AskNames(ctx context.Context, j *job.Job) { g.d.runner.AskAhead(ctx, j) }

func (g gate) SignIn() string {
	g.x.signsIn = true
	return g.d.logins.add(g.x.Caller)
}
