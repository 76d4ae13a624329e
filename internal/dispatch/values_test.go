package dispatch_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"medallion-bot/internal/chat/people"
	"medallion-bot/internal/config"
	"medallion-bot/internal/core"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/engine/all"
	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig"
	"medallion-bot/internal/testrig/coretest"
	. "medallion-bot/internal/testrig/scenario"
)

// discreetBot runs one job after another on any engine, to see what each reader is shown.
type discreetBot struct {
	Bot
	jobs int
}

// startDiscreet takes an engine's name, or a datasource's keys.
func startDiscreet(t *testing.T, engine, extraConfig string) *discreetBot {
	t.Parallel()
	datasource := cmp.Or(map[string]string{"duckdb": "type: duckdb", "databricks dialect": "type: duckdb, dialect: databricks"}[engine], engine)
	if engine == "postgres" {
		datasource = fmt.Sprintf("type: postgres, dsn: %q", testrig.Postgres(t))
	}
	text := "datasources: {warehouse: {show_rows: true, " + datasource + "}}\n" + People + extraConfig
	cfg, err := config.Parse(filepath.Join(t.TempDir(), "bot.yaml"), []byte(text), all.Drivers)
	if err == nil {
		err = os.Mkdir(cfg.JobsDir, 0o700)
	}
	if err != nil {
		t.Fatal(err)
	}
	c, err := core.Open(cfg, core.Serving, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close(context.Background()) })
	return &discreetBot{Bot: Bot{Bot: &coretest.Bot{Core: c, Config: cfg}, T: t}}
}

func (b *discreetBot) writeRecords(tasks ...string) (name string) {
	b.jobs++
	name = fmt.Sprint("job", b.jobs)
	if err := os.WriteFile(filepath.Join(b.Config.JobsDir, name+".yaml"), []byte(JobFile(name, "", tasks...)), 0o600); err != nil {
		b.T.Fatal(err)
	}
	return name
}

// try runs tasks as a new job, and returns the run as an admin outside Slack sees it.
func (b *discreetBot) try(want report.Status, tasks ...string) *report.Run {
	b.T.Helper()
	id := b.Begin("run " + b.writeRecords(tasks...))
	b.Wait(id)
	run := b.Read(id)
	if run.Status != want {
		b.T.Fatalf("%s\n%s, want %s: %+v", tasks, run.Status, want, run.Failure)
	}
	return run
}

// shown is all that the caller gets for the requests, as JSON.
func (b *discreetBot) shown(caller dispatch.Caller, requests ...string) (all string) {
	for _, text := range requests {
		reply, _ := json.Marshal(b.Dispatcher.Handle(b.T.Context(), dispatch.Request{Caller: caller, Text: text}))
		all += string(reply) + "\n"
	}
	return all
}

func (b *discreetBot) about(caller dispatch.Caller, run *report.Run) string {
	return b.shown(caller, "status "+run.ID, "runs "+run.Job, "show "+run.Job, "plan "+run.Job, "jobs", "audit")
}

func (b *discreetBot) lacks(text, value string) {
	b.T.Helper()
	if at := strings.Index(strings.ToLower(text), value); at >= 0 {
		b.T.Errorf("%q is shown in: %s", value, text[max(0, at-300):min(len(text), at+100)])
	}
}

const staff = "CREATE TABLE staff AS SELECT 'zelda@example.com' AS email, 'zelda' AS name, 987654 AS salary"

func TestAnErrorThatMayQuoteRowsIsForAdminsAlone(t *testing.T) {
	raise := func(code string) []string {
		return []string{"DO $$ BEGIN RAISE EXCEPTION 'paid %', (SELECT name FROM staff) USING ERRCODE = '" + code + "'; END $$"}
	}
	for engine, cases := range map[string][][]string{
		"duckdb": {
			{"SELECT error('bad customer ' || email) FROM staff"},
			{"SELECT error('Binder Error: ' || email) FROM staff"},
			{"SELECT error('Assertion: ' || email) FROM staff"},
			{"SELECT CAST(email AS INT) FROM staff"},
			{"SELECT timezone(name, now()) FROM staff"},
			{"SELECT date_part(name, now()) FROM staff"},
			{"SELECT json_extract('{}', '$' || name) FROM staff"},
			{"CREATE TABLE keyed (email TEXT PRIMARY KEY)", "INSERT INTO keyed SELECT email FROM staff, range(2)"},
			{"SELECT zeld FROM (PIVOT staff ON name USING sum(salary))"},
			{"SET VARIABLE who = (SELECT name FROM staff)", "FROM query_table(getvariable('who'))"},
			{"SET VARIABLE who = (SELECT name FROM staff)", "FROM query(getvariable('who'))"},
		},
		"postgres": {
			raise("P0001"), raise("42601"), raise("42501"), raise("40001"), raise("08006"), raise("ZZ123"),
			{"CREATE FUNCTION deny(n text) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RAISE insufficient_privilege USING DETAIL = n; END $$",
				"SELECT deny(name) FROM staff"},
			{"DO $$ BEGIN EXECUTE 'SELECT * FROM ' || (SELECT name FROM staff); END $$"},
			{"SELECT query_to_xml('SELECT ' || name, true, true, '') FROM staff"},
			{"SELECT name::regclass FROM staff"},
			{"SELECT email::regclass FROM staff"},
			{"SELECT current_setting(name) FROM staff"},
			{"SELECT (name || ' ' || name)::tsquery FROM staff"},
			{"SELECT email::int FROM staff"},
			{"CREATE TABLE checked (name text, n int CHECK (n < 0))", "INSERT INTO checked SELECT name, salary FROM staff"},
		},
	} {
		t.Run(engine, func(t *testing.T) {
			b := startDiscreet(t, engine, "")
			b.try(report.Completed, Task("make", "", staff))
			runs := []*report.Run{b.try(report.Failed,
				Task("find", "", "SELECT name FROM staff"), Task("use", "depends_on: [find]", "SELECT 1 + 1 + 1 {{ tasks.find.name }} x"))}
			for _, statements := range cases {
				runs = append(runs, b.try(report.Failed, Task("only", "", statements...)))
			}
			for _, run := range runs {
				if !strings.Contains(strings.ToLower(run.Failure.Message), "zelda") {
					t.Errorf("run %s: an admin reads %q", run.ID, run.Failure.Message)
				}
				b.lacks(b.about(Analyst, run)+b.about(LeadInSlack, run)+b.shown(Analyst, "explain "+run.ID), "zelda")
				seen, _ := b.Dispatcher.Run(people.Channel, run.ID)
				if Contains(t, seen.Failure.Message, "`explain "+run.ID+"`"); seen.Failure.Code != run.Failure.Code {
					t.Errorf("the code %q was shown as %q", run.Failure.Code, seen.Failure.Code)
				}
				told := b.Handle(dispatch.Request{Caller: LeadInSlack, Text: "explain " + run.ID}, report.Answered)
				if !told.Private || told.Run.Failure.Message != run.Failure.Message || told.Run.Tasks[0].Output != nil {
					t.Errorf("run %s in Slack: private %v, %+v", run.ID, told.Private, told.Run.Failure)
				}
			}
		})
	}
}

func TestAnErrorOfTheStatementIsShownWhole(t *testing.T) {
	common := []string{
		"SELEC 1", "SELECT emial FROM staff", "SELECT * FROM staf", "SELECT lower(salary, 22, 'x') FROM staff", "DROP TABLE nowhere",
		"CREATE TABLE staff (n INT)", "CREATE TABLE no_schema.t AS SELECT * FROM staff", "SELECT name, count(*) FROM staff",
		"SELECT assert_true(false, 'published: ' || name) FROM staff", "BEGIN",
	}
	for engine, own := range map[string][]string{
		"duckdb":   {"SELECT power(100, '22' - 20, 1)", "SET GLOBAL threads = 1"},
		"postgres": {"SELECT name - 20 FROM staff", "COPY staff FROM STDIN"},
	} {
		t.Run(engine, func(t *testing.T) {
			b := startDiscreet(t, engine, "")
			b.try(report.Completed, Task("make", "", staff))
			for _, sql := range append(own, common...) {
				run := b.try(report.Failed, Task("only", "", sql))
				told := b.Handle(dispatch.Request{Caller: LeadInSlack, Text: "explain " + run.ID}, report.Answered)
				listed := report.ResultOf[report.RunList](b.Handle(dispatch.Request{Caller: Analyst, Text: "runs " + run.Job}, report.Answered)).Runs[0]
				if told.Private || told.Run.Failure.Message != run.Failure.Message || listed.Failure.Message != run.Failure.Message {
					t.Errorf("%s\n got %q\nwant %q", sql, listed.Failure.Message, run.Failure.Message)
				}
			}
		})
	}
}

func TestTroubleWithAConnectionIsShownWhole(t *testing.T) {
	server := testrig.PostgresFor(t)
	b := startDiscreet(t, "type: postgres, dsn: "+strconv.Quote(server.DSN), "")
	lost := b.try(report.Failed, Task("only", "", "SELECT pg_terminate_backend(pg_backend_pid())"))
	if err := server.Stop(); err != nil {
		t.Fatal(err)
	}
	for _, run := range []*report.Run{lost, b.try(report.Failed, Task("only", "", "SELECT 1"))} {
		if seen, _ := b.Dispatcher.Run(people.Channel, run.ID); seen.Failure.Message != run.Failure.Message {
			t.Errorf("%q was shown as %q", run.Failure.Message, seen.Failure.Message)
		}
	}
}

func TestASecretReachesTheEngineAndNothingElse(t *testing.T) {
	const awkward = `hush'hush"hush\hush${hush} é hush-0123456789-hush-0123456789-hush-0123456789-hush-0123456789-hush`
	secrets := fmt.Sprintf("secrets:\n  awkward: %q\n  short: hush5\n  dsn: host=db password=hush-inner-password\n",
		strings.ReplaceAll(awkward, "${", "$${"))
	for _, engine := range []string{"duckdb", "databricks dialect", "postgres"} {
		t.Run(engine, func(t *testing.T) {
			b := startDiscreet(t, engine, secrets)
			kept := b.try(report.Completed, Task("keep", "",
				"CREATE TABLE kept AS SELECT {{ secrets.awkward }} AS whole, substr({{secrets.dsn}}, 18) AS part",
				fmt.Sprintf("SELECT assert_true(length(whole) = %d, 'it arrived changed') FROM kept", len([]rune(awkward))),
				"SELECT {{ secrets.short }}, 'a' || {{ secrets.awkward }} AS joined, 7 AS plain"))
			if task := kept.Tasks[0]; task.Output["joined"].Raw != "a[redacted]" || task.Output["plain"].Raw != "7" {
				t.Errorf("output %v", task.Output)
			}
			Contains(t, kept.Tasks[0].Statements[0].SQL, "{{ secrets.awkward }}")
			runs := []*report.Run{kept, b.try(report.Completed, Task("read", "", "SELECT * FROM kept"))}
			for _, sql := range []string{
				"SELECT CAST({{ secrets.awkward }} AS INT)",
				"SELECT CAST(upper({{ secrets.awkward }}) AS INT)",
				"SELECT 1 + 1 {{ secrets.awkward }} x",
				"SELECT {{ secrets.awkward }}, nowhere, {{ secrets.awkward }}",
				"SELECT CAST(part AS INT) FROM kept",
				"SELECT assert_true(false, {{ secrets.awkward }} || ' ' || {{ secrets.short }})",
				"SELECT assert_true(count(*) = 0, max(whole)) FROM kept WHERE whole = {{ secrets.awkward }}",
			} {
				runs = append(runs, b.try(report.Failed, Task("only", "", sql)))
			}
			for _, run := range runs {
				b.lacks(b.about(Lead, run)+b.shown(Lead, "explain "+run.ID, "rows "+run.ID), "hush")
			}
			var stored strings.Builder
			if err := b.Dispatcher.Backup(dispatch.Caller{Name: config.Operator, Via: coretest.ViaCLI}, &stored); err != nil {
				t.Fatal(err)
			}
			b.lacks(stored.String(), "hush")

			name := b.writeRecords(Task("echo", "", "SELECT length({{ params.text }}) AS n"))
			for _, text := range []string{"{{ secrets.short }}", `\' || {{ secrets.short }} || '`} {
				id := b.Begin(fmt.Sprintf(`run %s with text = "%s"`, name, text))
				if b.Wait(id); b.Read(id).Tasks[0].Output["n"].Raw != fmt.Sprint(len(text)) {
					t.Errorf("the parameter %s was not kept as text: %+v", text, b.Read(id).Tasks[0])
				}
			}
		})
	}
}

func TestASecretFitsWhereOnlyAStringDoes(t *testing.T) {
	for engine, sql := range map[string]string{
		"duckdb":   "CREATE SECRET web (TYPE http, BEARER_TOKEN {{ secrets.key }})",
		"postgres": "CREATE TABLE noted ()|COMMENT ON TABLE noted IS {{ secrets.key }}",
	} {
		t.Run(engine, func(t *testing.T) {
			startDiscreet(t, engine, `secrets: {key: "it's a \\ key"}`).try(report.Completed, Task("only", "", strings.Split(sql, "|")...))
		})
	}
}

func TestAMisusedSecretIsALoadError(t *testing.T) {
	b := startDiscreet(t, "duckdb", "secrets: {api_key: hush-0123456789}")
	for file, want := range map[string]string{
		Task("a", "", "SELECT {{ secrets.apikey }}"):                 `.yaml:7: There is no secret "apikey" under secrets in bot.yaml. Did you mean`,
		Task("a", "", "SELECT {{ lower(secrets.api_key) }}"):         ".yaml:7: A secret stands alone",
		Task("a", "", "SELECT '{{ secrets.api_key }}'"):              ".yaml:7: {{ }} is inside a quoted string",
		Task("a", `condition: "secrets.api_key == 'a'"`, "SELECT 1"): ".yaml:7: A condition cannot read a secret",
	} {
		b.Ask("run "+b.writeRecords(file), report.Refused, want)
	}
}

func TestTypedCredentialsAreForAdminsOutsideSlack(t *testing.T) {
	b := startDiscreet(t, "duckdb", "")
	key := strings.Repeat("hush-key", 30)
	for _, run := range []*report.Run{
		b.try(report.Completed, Task("only", "", "CREATE SECRET a (TYPE http, BEARER_TOKEN '"+key+"')")),
		b.try(report.Failed, Task("only", "", "CREATE SECRET b (TYPE http, BEARER_TOKEN '"+key+"' oops)")),
		b.try(report.Failed, Task("only", "", "ALTER ROLE loader PASSWORD '"+key+"'")),
	} {
		for _, caller := range []dispatch.Caller{Analyst, LeadInSlack, {Name: "analyst", Role: config.Viewer, Via: coretest.ViaAPI}} {
			b.lacks(b.about(caller, run)+b.shown(caller, "explain "+run.ID), "hush")
		}
		for _, request := range []string{"status " + run.ID, "show " + run.Job, "plan " + run.Job} {
			Contains(t, b.shown(Lead, request), key)
		}
	}
	broken := b.writeRecords(Task("only", `writes: ["postgres://me:`+key+`@db/app"]`, "SELECT 1"))
	shown := b.shown(Analyst, "show "+broken, "plan "+broken, "jobs")
	Contains(t, shown, "is not a table name")
	b.lacks(shown, "hush")
}
