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
	request := d.lend(x)
	request.Admin = request.Admin && !x.Via.Agent // what an admin is told in private is for a person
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
	// What a person asks in words is audited, and so is a sign-in. A page or a script that polls is not.
	if (x.Text != "" || x.signsIn) && !x.audited {
		subject, _ := reply.Subject()
		d.record(ctx, x, reply, subject)
	}
	return reply, nil
}

// lend makes the request that a verb works on.
func (d *Dispatcher) lend(x *exchange) *verb.Request {
	x.lent = verb.Request{
		Gate: gate{d, x}, Command: &x.command, Config: d.config, Jobs: x.jobs, Reader: d.reader(x.Caller), Zone: cmp.Or(x.Zone, time.UTC),
		Admin: x.Role == config.Admin, InChannel: x.Via.Channel, Untyped: x.untyped(), Yes: x.Yes, DryRun: x.DryRun, Serving: !d.runner.OnDemand,
		Asker: x.trigger().By, Place: x.Place, Terminal: x.Via.Local,
	}
	if x.approving != nil {
		x.lent.Listed = x.approving.Listed
	}
	return &x.lent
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
		g.d.write(s, g.x, report.Reply{Outcome: report.Answered}, subject)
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
