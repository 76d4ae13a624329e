package english_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"medallion-bot/internal/command"
	"medallion-bot/internal/english"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	_ "medallion-bot/internal/trigger" // registers the triggers, and with them the verbs
)

// said writes a reading in one line: the typed form, after ~ if it is guessed, or the fault's code and message.
func said(r command.Reading) string {
	switch r.Kind {
	case command.Understood:
		if r.Guessed && r.Command.Verb.Changes() {
			return "~" + r.Command.String()
		}
		return r.Command.String()
	case command.Rejected:
		return string(r.Fault.Code) + ": " + r.Fault.Message
	case command.Yes:
		return "yes"
	case command.No:
		return "no"
	case command.Remark:
		return "remark: " + r.Text
	case command.NotUnderstood:
	}
	return "not understood"
}

// expect takes lines of "text => reading", where a reading that ends in … is a prefix.
func expect(t *testing.T, c command.Context, cases string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(cases)) {
		text, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		got := said(english.Parse(text, c))
		if prefix, isPrefix := strings.CutSuffix(want, "…"); got != want && (!isPrefix || !strings.HasPrefix(got, prefix)) {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func library(names ...string) *job.Library {
	return job.NewLibrary(jobFiles(names...), "jobs", environment)
}

func jobFiles(names ...string) fstest.MapFS {
	files := fstest.MapFS{"torn.yaml": {Data: []byte("kind: [")}}
	for _, name := range names {
		files[name+".yaml"] = &fstest.MapFile{Data: fmt.Appendf(nil, `{apiVersion: qry.dev/v1, kind: Job, metadata: {name: %q}, spec: {tasks: [
  {name: only, type: sql, datasource: warehouse, statements: ["SELECT DATE {{ params.day | default(run_date) }}"]},
  {name: now, type: sql, datasource: warehouse, statements: [SELECT 1]},
  {name: may, type: sql, datasource: warehouse, statements: [SELECT 1]}]}}`, name)}
	}
	return files
}

func TestDatesAreReadInTheAskersZone(t *testing.T) {
	expect(t, sample(), `
		run orders-daily for today => ~run orders-daily with day = 2024-03-20
		run orders-daily with day = yesterday => ~run orders-daily with day = 2024-03-19
		run yesterday's orders-daily => ~run orders-daily with day = 2024-03-19
		run orders-daily for the day before yesterday => ~run orders-daily with day = 2024-03-18
		run orders-daily for three days ago => ~run orders-daily with day = 2024-03-17
		run orders-daily for last Wednesday => ~run orders-daily with day = 2024-03-13
		run orders-daily for Monday => ~run orders-daily with day = 2024-03-18
		run orders-daily for March 21 => ~run orders-daily with day = 2023-03-21
		run orders-daily for the 25th => ~run orders-daily with day = 2024-02-25
		run orders-daily for Monday 15 March 2024 => ~run orders-daily with day = 2024-03-15
		run orders-daily for 2024-04-01 => ~run orders-daily with day = 2024-04-01
		run orders-daily on 2024-04-01 => unclear: I do things now…
		run orders-daily for 03/04/2024 => run orders-daily with day = "03/04/2024"
		run dim-customers today => ~run dim-customers
		run dim-customers for yesterday => invalid: dim-customers has no date parameter…
		backfill orders-daily for last week => ~backfill orders-daily from 2024-03-11 to 2024-03-17
		backfill orders-daily for the last 3 days => ~backfill orders-daily from 2024-03-17 to 2024-03-19
		backfill orders-daily for last month => ~backfill orders-daily from 2024-02-01 to 2024-02-29
		backfill orders-daily since March 10 => ~backfill orders-daily from 2024-03-10 to 2024-03-19
		backfill orders-daily from 2024-03-01 to yesterday => ~backfill orders-daily from 2024-03-01 to 2024-03-19
		backfill orders-daily from 2024-03-01 to the 5th => backfill orders-daily from 2024-03-01 to 2024-03-05
		backfill orders-daily from January to February 2024 => backfill orders-daily from 2024-01-01 to 2024-02-29
		backfill orders-daily from 2024-02-01 to 2024-02-30 => invalid: …
		backfill orders-daily from 03/04/2024 to 2024-05-01 => unclear: …
		run orders-daily for the fifteenth of March 1995 => run orders-daily with day = 1995-03-15
		run orders-daily for Mar-15-1995 => run orders-daily with day = 1995-03-15
		backfill orders-daily from the start of January 2024 to the end of February 2024 => ~backfill orders-daily from 2024-01-01 to 2024-02-29
		status of 2024 => status 2024
		days orders-daily for 2023 => days orders-daily from 2023-01-01 to 2023-12-31
		did orders-daily run yesterday? => days orders-daily from 2024-03-19 to 2024-03-19
		audit for the last 2 days => audit from 2024-03-19 to 2024-03-20`)
}

func TestValuesKeepTheirSpelling(t *testing.T) {
	for text, want := range map[string]sqltext.Value{
		`0042`:                 sqltext.TextValue("0042"),
		`06:45.`:               sqltext.TextValue("06:45"),
		`9007199254740993`:     {Kind: sqltext.Number, Raw: "9007199254740993"},
		`−1.5`:                 {Kind: sqltext.Number, Raw: "-1.5"},
		`"42"`:                 sqltext.TextValue("42"),
		`1,2,3`:                sqltext.TextValue("1,2,3"),
		`U.S.`:                 sqltext.TextValue("U.S."),
		`s3://a/b_c*?d=e`:      sqltext.TextValue("s3://a/b_c*?d=e"),
		`O'Brien`:              sqltext.TextValue("O'Brien"),
		`'O'Brien'`:            sqltext.TextValue("O'Brien"),
		`"say ""hi""; --"`:     sqltext.TextValue(`say "hi"; --`),
		`"Côte d’Ivoire”`:      sqltext.TextValue("Côte d’Ivoire"),
		"`MIDDLE EAST` thanks": sqltext.TextValue("MIDDLE EAST"),
	} {
		reading := english.Parse("run orders-daily with market = "+text, sample())
		if got := reading.Command.Parameters["market"]; got != want || reading.Guessed {
			t.Errorf("%s: got %#v (%s), want %#v", text, got, said(reading), want)
		}
	}
}

func TestWhatIsNoOrderIsTurnedDownWithoutAModel(t *testing.T) {
	expect(t, sample(), `
		don't run orders-daily => unclear: That sounds like something you do not want…
		if bronze is ready, run orders-daily => unclear: I do not act on a condition…
		run orders-daily with market = EMEA unless it rains => unclear: I do not act on a condition…
		run orders-daily with market = EMEA tomorrow => unclear: I do things now…
		run dim-customers at 6 => unclear: I do things now…
		"run dim-customers" => unclear: That quotes…
		Sam said to run dim-customers => unclear: That quotes…
		run dim-customers? => unclear: That reads as a question…
		run dim-customers and orders-daily => unclear: I take one command…
		why did orders-daily fail? rerun it => unclear: I take one command…
		run orders-daily mode=full mode=incremental => unclear: mode is given twice…
		run payroll => not_found: There is no job "payroll"…
		run ordrs-daily => unclear: There is no job "ordrs-daily". Did you mean "orders-daily"?
		run the thing that fills the revenue table => not understood
		how expensive is it to run orders-daily? => invalid: I cannot tell what anything costs…`)
}

func TestWordsAroundAParameterOrAReason(t *testing.T) {
	expect(t, sample(), `
		run orders-daily with the day parameter set to 2024-03-01 => run orders-daily with day = 2024-03-01
		run orders-daily with the market param as EMEA => run orders-daily with market = EMEA
		bronze is back, run dim-customers => ~run dim-customers
		what args does orders-daily accept => show orders-daily
		orders-daily coverage by day => days orders-daily`)
}

func TestWhatMayBeTalkAboutAnOrderWaitsForAYes(t *testing.T) {
	expect(t, sample(), `
		do orders-daily use full mode => ~run orders-daily with mode = full
		do the dim-customers job run => ~run dim-customers
		do a full run of orders-daily => run orders-daily with mode = full
		can you do dim-customers => run dim-customers
		quick question: run dim-customers => ~run dim-customers
		good run dim-customers => ~run dim-customers
		good, run dim-customers => run dim-customers
		hey - run dim-customers => run dim-customers
		- [ ] run dim-customers => ~run dim-customers
		(run dim-customers) => ~run dim-customers
		fire in orders-daily => ~run orders-daily
		resume of orders-daily => ~resume orders-daily
		turn on orders-daily => resume orders-daily
		run orders-daily but 2024-03-01 => ~run orders-daily with day = 2024-03-01
		run orders-daily with market = <market> => ~run orders-daily with market = "<market>"
		run orders-daily with market = ${MARKET} => ~run orders-daily with market = "${MARKET}"
		run orders-daily with market = ... => ~run orders-daily…
		run orders-daily with market = TBD => ~run orders-daily with market = "TBD"`)
}

func TestThreadGivesBareVerbsTheirRun(t *testing.T) {
	c := sample()
	c.Run, c.Last = "42", new(english.Parse("run orders-daily with day = 1995-03-15, market = EMEA", c).Command)
	expect(t, c, `
		rerun => rerun 42
		try again please => rerun 42
		fixed, reload => reload 42
		cancel it => cancel 42
		why did it fail? => explain 42
		why? => explain 42
		what happened? => explain 42
		is it done? => status 42
		status => status 42
		timeline => timeline 42
		show me the rows => rows 42
		what's running? => runs running
		days => days orders-daily
		pause => ~pause orders-daily
		run it again => ~reload 42
		rerun orders-daily => ~rerun 42
		rerun dim-customers => ~rerun dim-customers
		rerun 7 => rerun 7
		rerun for 5 => ~rerun 5
		reload with 2 => ~reload 2
		cancel for 5 => ~cancel 5
		rerun failed again => ~rerun 42
		reload failed => ~reload 42
		rerun failed and skipped => rerun 42
		rerun what failed => rerun 42
		please retry failed => rerun 42
		sorry, repeat that => ~rerun 42
		same on 1995-04-01 => ~run orders-daily with day = 1995-04-01, market = EMEA
		same for the 16th => ~run orders-daily with day = 1995-03-16, market = EMEA
		same for 1995-04-01 => run orders-daily with day = 1995-04-01, market = EMEA
		same but with market = APAC => run orders-daily with day = 1995-03-15, market = APAC
		and for April 2 => ~run orders-daily with day = 1995-04-02, market = EMEA
		how about the 18th? => ~run orders-daily with day = 1995-03-18, market = EMEA
		what about the 17th? => ~run orders-daily with day = 1995-03-17, market = EMEA
		rerun it for the 16th => ~run orders-daily with day = 1995-03-16, market = EMEA
		same for the 16th to the 18th => ~backfill orders-daily from 1995-03-16 to 1995-03-18 with market = EMEA
		same for the 16th? => unclear: That reads as a question…
		rerun? => unclear: That reads as a question…
		don't rerun => unclear: …`)
}

func TestAnswersCompleteACommand(t *testing.T) {
	after := func(text string) command.Context {
		c := sample()
		if c.Question = english.Parse(text, c).Question; c.Question == nil {
			t.Fatalf("%s: nothing was asked", text)
		}
		return c
	}
	expect(t, after("run ordrs-daily for 2024-03-15"), `
		yes => run orders-daily with day = 2024-03-15
		I meant load-clicks => run load-clicks with event_date = 2024-03-15
		no => no
		cancel => no
		jobs => jobs`)
	expect(t, after("run for yesterday"), `orders daily => ~run orders-daily with day = 2024-03-19`)
	expect(t, after("cancel"), `#42 => cancel 42`)
	expect(t, after("backfill orders-daily"), `March 2023 => backfill orders-daily from 2023-03-01 to 2023-03-31`)
	expect(t, after("backfill orders-daily from 2023-03-01"), `2023-03-05 => backfill orders-daily from 2023-03-01 to 2023-03-05`)
	expect(t, after("run late_shipments for 2024-03-15"), `
		ship day => run late_shipments with ship_day = 2024-03-15
		store => not understood`)

	c := sample()
	c.Question = &command.Question{Command: command.Command{Verb: command.Run, Job: "late_shipments"}, Field: "store"}
	expect(t, c, `
		store = 0042 => run late_shipments with store = 0042
		"Old Town" => run late_shipments with store = "Old Town"
		Leeds => ~run late_shipments with store = Leeds
		dim-customers status => status dim-customers
		thanks => remark: You're welcome.
		hold on => not understood
		one sec => not understood
		never mind => no`)
	c.Question = &command.Question{Command: english.Parse("run orders-daily for 03/04/1995", c).Command, Field: "day"}
	expect(t, c, `
		3 April 1995 => run orders-daily with day = 1995-04-03
		it's 1995-03-04, thanks => run orders-daily with day = 1995-03-04
		yesterday => ~run orders-daily with day = 2024-03-19
		1995-03-04? => ~run orders-daily with day = 1995-03-04
		banana => not understood`)
}

func TestYesAndNo(t *testing.T) {
	c := sample()
	c.Confirming, c.Run = true, "42"
	expect(t, c, `
		Yes please! => yes
		ok, go ahead => yes
		run it => yes
		no thanks => no
		cancel => no
		cancel 42 => cancel 42
		ok thanks => remark: A command here still waits…
		yes? => remark: A command here still waits…
		yes but not now => not understood
		yes, run dim-customers => run dim-customers`)
}

func TestIsBare(t *testing.T) {
	c := sample()
	c.Run, c.Last = "42", &command.Command{Verb: command.Run, Job: "orders-daily"}
	for text, want := range map[string]bool{
		"rerun": true, "reload please": true, "why did it fail?": true, "run dim-customers": true, "status": true, "why": true, "same for the 16th": true,
		"yes": false, "nope": false, "done": false, "looking": false, "let me check": false, "did you check?": false,
		"same for me": false, "rerun failed again": false, "good retry": false,
		"": false, "ok": false, "hi": false, "thanks": false, "can you rerun it?": false, "I'll rerun it later": false, "@sam rerun": false,
		"don't rerun": false, "that failed again": false, "good to know": false, "it is done": false, "I have a problem with that": false,
		"lunch, anyone?": false, "on weekends?": false, "what is best?": false,
	} {
		if got := english.IsBare(text, c); got != want {
			t.Errorf("IsBare(%q) = %v", text, got)
		}
	}
	if c.Confirming = true; !english.IsBare("yes", c) || !english.IsBare("nope", c) {
		t.Error("yes and no are answers while a command waits")
	}
}

func TestFromArgs(t *testing.T) {
	for want, args := range map[string][]string{
		`run orders-daily with day = 1995-03-15, market = "MIDDLE EAST, if 'any'?"`: {"run", "orders-daily", "day=March 15, 1995", "market=MIDDLE EAST, if 'any'?"},
		`run orders-daily with market = "" only gold-revenue`:                       {"run", "orders-daily", "with", "market", "=", "", "only", "gold-revenue"},
		`~run orders-daily with day = 2024-03-19`:                                   {"run", "orders-daily", "day=yesterday"},
		`backfill orders-daily from 2024-03-01 to 2024-03-02 missing only`: {"backfill", "orders-daily", "from=2024-03-01", "to=2024-03-02",
			"missing", "only"},
		`runs orders-daily failed limit 5`:                             {"runs", "orders-daily", "failed", "limit=5"},
		`unclear: I did not understand that. The form is: show JOB`:    {"show", "orders-daily", "sideways"},
		`unclear: That is not a command. ` + "`help`" + ` lists them.`: {"yes"},
	} {
		if got := said(english.FromArgs(args, command.Command{}, sample())); got != want {
			t.Errorf("%q\n got %s\nwant %s", args, got, want)
		}
	}
}

func TestAwkwardJobNames(t *testing.T) {
	c := sample()
	c.Jobs = library("sales", "sales-daily", "load-sales", "a-b", "a_b", "status", "if-not-ready", "test")
	expect(t, c, `
		run sales => run sales
		run sales daily => run sales-daily
		run load sales => run load-sales
		load sales => ~run sales
		run a_b => run a_b
		run a b => unclear: …
		status status => status "status"
		run status => run "status"
		run test => run test
		please run if-not-ready => run if-not-ready
		run torn for 2024-03-15 => run torn
		show torn => show torn`)
}

func TestLongMessagesAreRefused(t *testing.T) {
	expect(t, sample(), strings.Repeat("x", command.MaxBytes+1)+" => invalid: That message is too long…\n"+strings.Repeat("a ",
		401)+"=> invalid: That message is too long…")
}

// counting is a catalog that counts the calls that scan the folder.
type counting struct {
	command.Catalog
	scans int
}

func (c *counting) Names() []string { c.scans++; return c.Catalog.Names() }

func (c *counting) Find(name string) (*job.Job, error) {
	found, err := c.Catalog.Find(name)
	if err != nil {
		c.scans++
	}
	return found, err
}

func TestTheJobsFolderIsScannedSparingly(t *testing.T) {
	for text, most := range map[string]int{
		"run orders-daily with day = 2024-03-15": 0, "status orders-daily": 0, "cancel 42": 0, "help": 0, "yes": 0,
		"could you kick off the orders daily job?": 1, "run payroll": 2, "some long sentence that means nothing at all": 1,
	} {
		c := sample()
		jobs := &counting{Catalog: c.Jobs}
		c.Jobs = jobs
		if english.Parse(text, c); jobs.scans > most {
			t.Errorf("%s: %d scans", text, jobs.scans)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	names := make([]string, 1000)
	for i := range names {
		names[i] = fmt.Sprintf("job-%d-daily", i)
	}
	c := sample()
	dir := b.TempDir()
	if err := os.CopyFS(dir, jobFiles(names...)); err != nil {
		b.Fatal(err)
	}
	c.Jobs = job.NewLibrary(os.DirFS(dir), "jobs", environment)
	for name, text := range map[string]string{
		"typed": "run job-500-daily with day = 2024-03-15", "everyday": "could you kick off the job-500-daily job for March 15, 2024?",
		"misspelt": "run jbo-500-daily", "longest": "run " + strings.Repeat("the ", 398), "strangest": strings.Repeat("zebra ", 399),
	} {
		b.Run(name, func(b *testing.B) {
			english.Parse(text, c)
			for b.Loop() {
				english.Parse(text, c)
			}
		})
	}
}

func TestOverridesAndTables(t *testing.T) {
	expect(t, sample(), `
		run orders-daily with market = EMEA anyway => run orders-daily with market = EMEA anyway
		run orders-daily anyway for 2024-03-15 => run orders-daily with day = 2024-03-15 anyway
		run orders-daily with market = anyway => run orders-daily with market = anyway
		run orders-daily with market = "go anyway" => run orders-daily with market = "go anyway"
		anyway, run dim-customers => not understood
		rerun 42 anyway, thanks => rerun 42 anyway
		reload 42 anyway => reload 42 anyway
		cancel 42 anyway => not understood
		please accept the table lake.silver.orders. => accept lake.silver.orders
		accept lake.“Big Orders” => accept lake."Big Orders"
		accept lake.silver.orders? => unclear: That reads as a question…
		accept => unclear: That lacks a part…
		days orders-daily from 2024-03-01 to 2024-03-02 with market = EMEA => days orders-daily from 2024-03-01 to 2024-03-02 with market = EMEA`)
	c := sample()
	c.Jobs = library("load-anyway")
	expect(t, c, `
		run load-anyway => run load-anyway
		run load anyway => run load-anyway`)
}

func TestAWordWithAMeaningMayStillBeANameOrAValue(t *testing.T) {
	c := sample()
	c.Jobs = job.NewLibrary(fstest.MapFS{"a.yaml": {Data: []byte(`{apiVersion: qry.dev/v1, kind: Job, metadata: {name: books},
  spec: {parameters: {mode: full}, tasks: [
  {name: q2, type: sql, datasource: warehouse, statements: ["CREATE TABLE q3 AS SELECT {{ params.mode }}, {{ run_date }}"]}]}}`)}}, "jobs", environment)
	expect(t, c, `
		run books starting from q2 => run books from q2
		run q2 in books => run books only q2
		is q3 fresh? => table q3
		run books for Q1 => ~run books with mode = Q1
		backfill books for Q1 2023 => backfill books from 2023-01-01 to 2023-03-31
		what failed in Q4? => runs failed from 2023-10-01 to 2023-12-31
		run books with mode set to adhoc => ~run books with mode = adhoc
		run books with mode set to earliest => ~run books with mode = earliest`)
}
