package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/time/rate"

	"medallion-bot/internal/editor"
	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig/botproc"
	"medallion-bot/internal/testrig/slackfake"
)

const firstDay = "1990-01-01"

// extent is how much a world holds.
type extent struct{ jobs, tasks, runs, days int }

func (e extent) times(n int) extent { return extent{n * e.jobs, n * e.tasks, n * e.runs, n * e.days} }

func (e extent) String() string {
	return fmt.Sprintf("%d jobs, %d tasks, %d stored runs, %d days", e.jobs, e.tasks, e.runs, e.days)
}

// world is a bot with its own Slack, and these jobs:
//
//	job-N           half of the jobs: four tasks on tables of their own. job-0 has none, and nine in ten of the stored runs
//	model-N         the other half, never run: a SQL file, checks, personal columns, a trigger and a deadline, in one tree of lineage
//	big             many tasks, with a rule half-way that fails on demand
//	chain, fan-out  as many tasks
//	daily           one dated task, back-filled
//	sign-off        one approval
//	report          one post, with a chart
type world struct {
	*bot
	extent
	bench     *bench
	warehouse *pgx.Conn
	slack     *slackfake.Server
	channels  int
	// The bot keeps to Slack's rates. Requests stay below them, so that no figure is a wait for a turn.
	posts, edits *rate.Limiter

	lastDay, run, backfill, posted, commit, draft string // for {last}, {run} and so on in a request
}

func (b *bench) newWorld(dsn string, e extent) (w *world, err error) {
	first, _ := time.Parse(time.DateOnly, firstDay)
	w = &world{extent: e, bench: b, lastDay: first.AddDate(0, 0, e.days-1).Format(time.DateOnly),
		posts: rate.NewLimiter(4, 16), edits: rate.NewLimiter(0.6, 4)}
	if w.warehouse, err = pgx.Connect(b.ctx, dsn); err != nil {
		return nil, err
	}
	b.atEnd(func() error { return w.warehouse.Close(context.Background()) })
	if w.slack, err = slackfake.New(slackfake.Options{}); err != nil {
		return nil, err
	}
	b.atEnd(func() error { w.slack.Close(); return nil })
	w.slack.SetUser(slackfake.User{ID: slackUser, Name: "lead"})
	config := postgresConfig(dsn) + fmt.Sprintf("editor: true\nslack: {bot_token: %s, app_token: %s, api_url: %q}\n",
		slackfake.BotToken, slackfake.AppToken, w.slack.APIURL())
	if w.bot, err = b.newBot(fmt.Sprintf("wide-%d", e.runs), config, e.jobFiles()); err != nil {
		return nil, err
	}
	if err := errors.Join(writeFiles(w.dir, e.sqlFiles()), w.commitJobs(), w.start(b.binary)); err != nil {
		return nil, err
	}
	b.say("filling a bot with %s", e)
	return w, errors.Join(w.fill(), w.stop())
}

func smallJob(i int) string { return fmt.Sprintf("job-%d", i) }

func (e extent) jobFiles() map[string]string {
	big := make(shape, e.tasks)
	big[0].sql = "SELECT pg_sleep({{ params.seconds | default(0) }})"
	big[e.tasks/2].sql = "SELECT assert_true(count(*) = 0, 'a fault was found') FROM faults WHERE id > 0"
	for i := 1; i < e.tasks; i++ { // layers of ten
		if big[i].after = []int{max(0, i-10)}; i > 11 {
			big[i].after = append(big[i].after, i-11)
		}
	}
	files := map[string]string{
		"big": big.job("big"), "chain": chain(e.tasks).job("chain"), "fan-out": fanOut(e.tasks).job("fan-out"),
		"daily":    shape{{sql: "SELECT DATE {{ run_date }}"}}.job("daily"),
		"sign-off": jobFile("sign-off", "tasks: [{name: ask, type: approval, message: Publish}]"),
		"report":   jobFile("report", `tasks: [{name: sales, type: post, datasource: warehouse, chart: bar, query: "SELECT 'a' AS shop, 3 AS sales"}]`),
	}
	for i := range e.jobs / 2 {
		// The tables give the job a lineage, and are declared so that they need not exist.
		s := medallion()
		for k := range s {
			if i == 0 {
				break // its runs would take turns
			}
			s[k].keys = fmt.Sprintf(", reads: [lake.t%d_%d], writes: [lake.t%d_%d]", i, k, i, k+1)
		}
		files[smallJob(i)] = s.job(smallJob(i))
		name := fmt.Sprintf("model-%d", i+1)
		files[name] = jobFile(name, numbered(modelJob, i+1))
	}
	return files
}

// jobFile takes the keys of spec in YAML's flow style.
func jobFile(name, spec string) string {
	return fmt.Sprintf("apiVersion: qry.dev/v1\nkind: Job\nmetadata: {name: %s}\nspec: {%s}\n", name, spec)
}

// numbered writes n for each #, and for each ^ the number of its parent in a tree.
func numbered(text string, n int) string {
	return strings.NewReplacer("#", strconv.Itoa(n), "^", strconv.Itoa(n/2)).Replace(text)
}

const modelJob = `
  triggers: [{type: table, tables: [gold.model_^]}], deadline: {cron: "0 6 * * *", timezone: Europe/Madrid},
  parameters: {region: {type: string, default: ALL, enum: [ALL, EU, US]}},
  tasks: [
    {name: build, type: sql, datasource: warehouse, file: sql/model_#.sql, pii: [email]},
    {name: dq, type: check, datasource: warehouse, depends_on: [build], table: gold.model_#, checks: [{not_null: id}, {unique: [id, day]}]},
    {name: watch, type: drift, datasource: warehouse, depends_on: [dq], query: "SELECT avg(revenue) AS mean FROM gold.model_#"}]`

const modelSQL = `DELETE FROM gold.model_# WHERE day = DATE {{ run_date }};

INSERT INTO gold.model_# (id, day, email, segment, orders, revenue, place)
WITH recent AS (
  SELECT o.customer_id, count(*) AS orders, sum(o.amount * (1 - o.discount)) AS revenue
  FROM lake.t^_4 AS o
  WHERE o.day = DATE {{ run_date }} AND {{ params.region }} IN ('ALL', o.region) AND o.status <> 'void' -- refunds count
  GROUP BY o.customer_id
)
SELECT c.id, DATE {{ run_date }}, lower(c.email), CASE WHEN r.revenue > 1000 THEN 'large' ELSE c.segment END,
  coalesce(r.orders, 0), coalesce(r.revenue, 0), rank() OVER (PARTITION BY c.segment ORDER BY r.revenue DESC)
FROM gold.model_^ AS c LEFT JOIN recent AS r ON r.customer_id = c.id;
`

func (e extent) sqlFiles() map[string]string {
	files := map[string]string{}
	for i := range e.jobs / 2 {
		files[numbered("jobs/sql/model_#.sql", i+1)] = numbered(modelSQL, i+1)
	}
	return files
}

// commitJobs makes the jobs folder a new Git repository.
func (w *world) commitJobs() error {
	cmd := exec.CommandContext(w.ctx, "sh", "-c", `rm -rf .git && git init -q && git add . &&
		git -c user.name=bench -c user.email=bench@example.com commit -qm "Add the jobs" && git rev-parse HEAD`)
	cmd.Dir = filepath.Join(w.dir, "jobs")
	id, err := cmd.Output()
	w.commit = strings.TrimSpace(string(id))
	return err
}

// fill makes real runs until the store has enough, and one back-fill.
func (w *world) fill() (err error) {
	if _, err := w.warehouse.Exec(w.ctx, "CREATE TABLE IF NOT EXISTS faults (id int)"); err != nil {
		return err
	}
	newest, err := w.newestRun()
	if err != nil {
		return err
	}
	var stored atomic.Int64
	stored.Store(int64(newest))
	if err := together(64, func() error {
		for n := int(stored.Add(1)); n <= w.runs; n = int(stored.Add(1)) {
			job := smallJob(0)
			if n%10 == 0 {
				job = smallJob(n / 10 % (w.jobs / 2))
			}
			if err := w.complete(job); err != nil {
				return err
			}
		}
		return nil
	}); err != nil {
		return err
	}
	for i := range w.jobs / 2 { // PostgreSQL is new, so the ledger has none of its tables
		if err := w.complete(smallJob(i)); err != nil {
			return err
		}
	}
	made, err := botproc.JSON[struct{ Backfills []ended }](w.ctx, w.Server, request(get("/backfills?status=completed&limit=1")))
	if len(made.Backfills) > 0 {
		w.backfill = made.Backfills[0].ID
	} else if err == nil {
		w.backfill, err = w.await(report.Completed, "daily", "backfill", w.expand(wholeRange))
	}
	if err != nil {
		return err
	}
	if w.posted, err = w.await(report.Completed, "report", "run", ""); err != nil {
		return err
	}
	return w.complete("big")
}

// failRun leaves a run of big that failed half-way, and would pass now.
func (w *world) failRun() (err error) {
	if _, err := w.warehouse.Exec(w.ctx, "INSERT INTO faults VALUES (1)"); err != nil {
		return err
	}
	w.run, err = w.await(report.Failed, "big", "run", "")
	_, repair := w.warehouse.Exec(w.ctx, "TRUNCATE faults")
	return errors.Join(err, repair)
}

// newIncident is failRun after a success, which ends any incident that someone has taken.
func (w *world) newIncident() error { return errors.Join(w.complete("big"), w.failRun()) }

// stallRun leaves a run of big asleep in its first task.
func (w *world) stallRun() error {
	return w.leaveRunning(`big/run?wait=50ms {"parameters": {"seconds": 3600}}`)
}

func (w *world) askForSignOff() error { return w.leaveRunning("sign-off/run?wait=200ms {}") }

func (w *world) leaveRunning(route string) error {
	run, err := botproc.JSON[ended](w.ctx, w.Server, request("POST "+lakeflow+"/jobs/"+route))
	w.run = run.ID
	return err
}

func switchSchedule(on bool) string {
	return fmt.Sprintf(`PUT %s/jobs/big/schedule {"enabled": %t}`, lakeflow, on)
}

func switched(on bool) func(*world) error {
	return func(w *world) error {
		_, err := w.Do(w.ctx, request(switchSchedule(on)))
		return err
	}
}

func told(words string) func(*world) error {
	return func(w *world) error { return w.tell(words) }
}

// drafted has the editor open a job, and add a line to it.
func drafted(job string) func(*world) error {
	return func(w *world) error {
		opened, err := botproc.JSON[editor.File](w.ctx, w.Server, request(get("/jobs/"+job+"/source")))
		opened.Source += "# edited\n"
		file, _ := json.Marshal(opened) // it is all text
		w.draft = fmt.Sprintf(`{"job": %q, "files": [%s], "typing": true}`, job, file)
		return err
	}
}

func (p *bot) tell(words string) error {
	_, err := p.Do(p.ctx, request(fmt.Sprintf(`POST /api/ask%s {"text": %q, "yes": true}`, untilDone, words)))
	return err
}

// newestRun is its id, or 0.
func (p *bot) newestRun() (int, error) {
	list, err := botproc.JSON[struct{ Runs []ended }](p.ctx, p.Server, request(get("/runs?limit=1")))
	if len(list.Runs) == 0 {
		return 0, err
	}
	return strconv.Atoi(list.Runs[0].ID)
}
