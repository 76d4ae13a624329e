package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig/botproc"
)

// triggerRow is a bot with many jobs that wait for the subject "all", and one that waits for "one".
type triggerRow struct {
	name string
	spec string // of each job; @ is its subject, and # its number
	// event sets off the jobs of a subject, which have these numbers, and says when that was. It is nil if nothing starts a run.
	event   func(p *bot, subject string, numbers []int) (time.Time, error)
	causes  int  // runs that the event itself makes
	files   int  // in the folder of "one". The row then has no other jobs
	allOnly bool // its event takes up to a minute to come, and comes to every job
}

var triggerRows = []triggerRow{
	{name: "schedule", spec: `triggers: [{type: schedule, cron: "* * * * *"}]`, event: nextMinute, allOnly: true},
	{name: "after", spec: "triggers: [{type: after, jobs: [write-@]}]", event: writeTable, causes: 1},
	{name: "table", spec: "triggers: [{type: table, tables: [public.table_@]}]", event: writeTable, causes: 1},
	{name: "files", spec: filesTrigger, event: landFiles},
	{name: "continuous", spec: "triggers: [{type: continuous, pause_seconds: 86400}]", event: resumeAgain},
	{name: "webhook", spec: "triggers: [{type: webhook, secret: hook}]", event: deliver},
	{name: "deadline", spec: `deadline: {cron: "0 6 * * *"}`},
	{name: "files in one folder", spec: filesTrigger, event: landFiles, files: 10_000},
}

const filesTrigger = `triggers: [{type: files, files: "landing/#/*.csv"}]`

func nextMinute(*bot, string, []int) (time.Time, error) {
	return time.Now().Truncate(time.Minute).Add(time.Minute), nil
}

func writeTable(p *bot, subject string, _ []int) (time.Time, error) {
	run, err := botproc.JSON[report.Run](p.ctx, p.Server, request(post("/jobs/write-"+subject+"/run")))
	return run.FinishedAt, err
}

func landFiles(p *bot, _ string, numbers []int) (time.Time, error) {
	files := map[string]string{}
	for _, n := range numbers {
		files[fmt.Sprintf("landing/%d/%d.csv", n, time.Now().UnixNano())] = "id\n1\n"
	}
	err := writeFiles(p.dir, files)
	return time.Now(), err
}

func resumeAgain(p *bot, subject string, numbers []int) (time.Time, error) {
	if subject == "one" {
		subject = smallJob(numbers[0])
	}
	err := p.tell("pause " + subject)
	return time.Now(), errors.Join(err, p.tell("resume "+subject))
}

func deliver(p *bot, _ string, numbers []int) (time.Time, error) {
	began := time.Now()
	var senders errgroup.Group
	senders.SetLimit(16)
	for _, n := range numbers {
		senders.Go(func() error {
			call := request("POST /hooks/" + smallJob(n) + " {}")
			call.Header = map[string][]string{"Authorization": {"Bearer " + hookSecret}}
			_, err := p.Do(p.ctx, call)
			return err
		})
	}
	return began, senders.Wait()
}

const hookSecret = "bench-hook-0123456789"

// triggers times each type from its event to the start of the last run, and gives the processor time that it takes between events.
func triggers(b *bench) error {
	dsn, err := b.postgres()
	if err != nil {
		return err
	}
	g := &growth{bench: b}
	fmt.Fprintf(b.out, "Each cell is in ms: %d jobs, or %d files → ten times them (growth).\n", b.sized(100), b.sized(10_000))
	g.section("Trigger", "One job fires", "All fire", "Processor time for another job's run", "Processor time in an idle minute")
	for _, r := range triggerRows {
		var bots [2]*waiting
		column := func(name string, applies bool, rounds int, sample func(*waiting) (float64, error)) cell {
			if !applies {
				return cell{}
			}
			return cell{column: name, rounds: rounds, open: func(size int) (_ sampler, err error) {
				if bots[size] == nil {
					bots[size], err = b.newWaiting(dsn, r, size)
				}
				return func() (float64, error) { return sample(bots[size]) }, err
			}}
		}
		rounds := 0
		if r.allOnly {
			rounds = 1
		}
		g.line(r.name,
			column("one", r.event != nil && !r.allOnly, 0, func(w *waiting) (float64, error) { return w.fire("one", w.numbers[:1]) }),
			column("all", r.event != nil && r.files == 0, rounds, func(w *waiting) (float64, error) { return w.fire("all", w.numbers[1:]) }),
			column("beside", !r.allOnly, 0, (*waiting).besideAnotherRun),
			column("idle", !r.allOnly, 1, func(w *waiting) (float64, error) { return w.idle(time.Duration(min(b.size, 1) * float64(time.Minute))) }))
		for _, w := range bots {
			if w != nil {
				g.err = errors.Join(g.err, w.stop())
			}
		}
	}
	return g.outcome()
}

// waiting is the bot of a triggerRow.
type waiting struct {
	*bot
	triggerRow
	numbers []int // of its jobs. The first waits for "one"
}

func (b *bench) newWaiting(dsn string, r triggerRow, size int) (w *waiting, err error) {
	w = &waiting{triggerRow: r}
	sql := func(statement string) string {
		return fmt.Sprintf("tasks: [{name: work, type: sql, datasource: warehouse, statements: [%q]}]", statement)
	}
	jobs, files := map[string]string{"other": jobFile("other", sql(emptyWork))}, map[string]string{}
	for _, subject := range []string{"one", "all"} {
		jobs["write-"+subject] = jobFile("write-"+subject, sql("CREATE TABLE IF NOT EXISTS public.table_"+subject+" AS SELECT 1 AS id"))
	}
	count := 1 + b.sized(100)*tenfold[size]
	if r.files > 0 {
		count = 1
		for i := range b.sized(r.files) * tenfold[size] {
			files[fmt.Sprintf("landing/0/%d.csv", i)] = "id\n1\n"
		}
	}
	for n, subject := 0, "one"; n < count; n, subject = n+1, "all" {
		// A post keeps a continuous trigger's round from being dropped as idle.
		spec := strings.ReplaceAll(r.spec, "@", subject) + ", tasks: [{name: work, type: post, datasource: warehouse, query: SELECT # AS n}]"
		jobs[smallJob(n)], w.numbers = jobFile(smallJob(n), numbered(spec, n)), append(w.numbers, n)
		files[numbered("landing/#/README", n)] = ""
	}
	config := postgresConfig(dsn) + "webhook_secrets: {hook: " + hookSecret + "}\n"
	if w.bot, err = b.newBot(fmt.Sprintf("%s-%d", r.name, size), config, jobs); err != nil {
		return nil, err
	}
	if err := errors.Join(writeFiles(w.dir, files), b.startAt(size, w.bot)); err != nil {
		return nil, err
	}
	if r.allOnly {
		return w, nil
	}
	if err := w.tell("resume all"); err != nil || r.files == 0 {
		return w, err
	}
	_, err = w.awaitRun(1) // for the files that were there
	return w, err
}

// fire gives the time from an event to the start of the last run that it causes.
func (w *waiting) fire(subject string, numbers []int) (float64, error) {
	if w.allOnly { // only one bot at a time has the slot
		if err := w.tell("resume all"); err != nil {
			return 0, err
		}
		defer func() { _ = w.tell("pause all") }() // a bot that fails here fails its next cell too
	}
	w.settle()
	runs := w.causes + len(numbers)
	if subject == "all" && (w.allOnly || w.name == "continuous") {
		runs++ // these cannot leave the first job out
	}
	before, err := w.newestRun()
	if err != nil {
		return 0, err
	}
	at, err := w.event(w.bot, subject, numbers)
	if err != nil {
		return 0, err
	}
	time.Sleep(time.Until(at))
	last, err := w.awaitRun(before + runs)
	return milliseconds(last.StartedAt.Sub(at)), err
}

// awaitRun waits for a run that may not exist yet to complete.
func (p *bot) awaitRun(id int) (run report.Run, err error) {
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	for {
		run, err = botproc.JSON[report.Run](ctx, p.Server, request(get(fmt.Sprintf("/runs/%d%s", id, untilDone))))
		if _, refused := errors.AsType[*botproc.StatusError](err); !refused {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	if err == nil && run.Status != report.Completed {
		err = errors.New(run.Summary)
	}
	return run, err
}

// settle returns the server's processor time, once that has stopped rising.
func (p *bot) settle() float64 {
	for before := p.processorTime(); ; {
		time.Sleep(100 * time.Millisecond)
		now := p.processorTime()
		if now-before < 0.5 {
			return now
		}
		before = now
	}
}

// besideAnotherRun counts a run that sets nothing off, and what the triggers do on hearing of its end.
func (w *waiting) besideAnotherRun() (float64, error) {
	before := w.settle()
	err := w.complete("other")
	return w.settle() - before, err
}

func (w *waiting) idle(length time.Duration) (float64, error) {
	before := w.settle()
	time.Sleep(length)
	return w.processorTime() - before, nil
}
