package layout_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"medallion-bot/internal/chat/layout"
	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/testrig/golden"
	"medallion-bot/internal/testrig/slackfake"
	_ "medallion-bot/internal/verb"
	"medallion-bot/internal/view"
)

var (
	start = time.Date(2027, 1, 1, 3, 0, 0, 0, time.UTC)
	day   = sqltext.Values{"day": sqltext.TextValue("1995-03-15")}
)

func at(ms int) time.Time { return start.Add(time.Duration(ms) * time.Millisecond) }

func action(label string, verb command.Verb, run string) report.Action {
	return report.Action{Label: label, Command: command.Command{Verb: verb, Run: run}}
}

func running() *report.Run {
	return &report.Run{
		ID: "42", Job: "medallion-tpch", Status: report.Running, Summary: "Running", Parameters: day, Day: "1995-03-15",
		Trigger: report.Trigger{Type: "slack", By: "lead"}, CreatedAt: start, StartedAt: start, URL: "https://bot.example.com/runs/42",
		Actions: []report.Action{action("Cancel", command.Cancel, "42")},
		Tasks: []report.Task{
			{Name: "silver-orders", Status: report.Completed, Detail: "150,000 inserted", StartedAt: at(0), FinishedAt: at(600)},
			{Name: "silver-lineitem", Status: report.Completed, Detail: "249 inserted", StartedAt: at(0), FinishedAt: at(300),
				Figures: []dag.Figure{{Name: "quarantined", Value: sqltext.IntValue(25000000000)}}, Warnings: []string{"3 rows broke positive_amount"}},
			{Name: "dq-silver", Status: report.Running, StartedAt: at(600)},
			{Name: "gold-revenue", Status: dag.Pending},
		},
	}
}

func failed() *report.Run {
	r := running()
	r.Status, r.Summary, r.FinishedAt = report.Failed, "Failed at dq-silver", at(1000)
	r.Failure = &report.Failure{Task: "dq-silver", Message: "silver.lineitem: negative net revenue", Code: "P0001", Kind: "USER_RAISED_EXCEPTION",
		Advice: "The data is wrong. Repair it, then reload."}
	r.Tasks[2] = report.Task{Name: "dq-silver", Status: report.Failed, StartedAt: at(600), FinishedAt: at(1000), Failure: r.Failure,
		Statements: []report.Statement{
			{SQL: "SELECT assert_true(count(*) > 0, 'silver.orders: empty')\nFROM lakehouse.silver.orders", Status: report.Completed, DurationMS: new(int64(12))},
			{SQL: "SELECT assert_true(count(*) = 0, 'silver.lineitem: negative net revenue')\nFROM lakehouse.silver.lineitem WHERE net < 0", Status: report.Failed},
		}}
	r.Tasks[3] = report.Task{Name: "gold-revenue", Status: report.Skipped, SkipReason: "upstream_failed", Detail: "upstream failed"}
	r.Tables = []report.Table{{Name: "lakehouse.gold.revenue", State: "stale", Text: "still holds the data of run 41"}}
	r.Actions = []report.Action{action("Reload", command.Reload, "42"), action("Re-run failed and skipped", command.Rerun, "42"),
		action("Explain", command.Explain, "42")}
	return r
}

// repaired completed with a warning, and offers to re-run the two runs that it had blocked.
func repaired() *report.Run {
	r := running()
	r.Status, r.Summary, r.FinishedAt, r.Warnings, r.Tasks = report.Completed, "Completed in 600 ms", at(600), 1, r.Tasks[:2]
	r.Actions = []report.Action{action("Re-run 40", command.Rerun, "40"), action("Re-run 41", command.Rerun, "41")}
	return r
}

func days(n int) []report.Day {
	all := make([]report.Day, n)
	for i := range all {
		all[i] = report.Day{Day: time.Date(1995, 3, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), State: report.DayLoaded}
	}
	all[1].State, all[n-2].State, all[n-1].State = report.DayEmpty, report.DayRunning, report.DayPending
	return all
}

func backfill(n int) *report.Backfill {
	all := days(n)
	return &report.Backfill{ID: "b7", Job: "medallion-tpch", Status: report.Running, Summary: fmt.Sprintf("%d of %d days loaded", n-2, n),
		From: all[0].Day, To: all[n-1].Day, Trigger: report.Trigger{Type: "slack", By: "analyst", ApprovedBy: "lead"}, Days: all,
		Actions: []report.Action{action("Cancel", command.Cancel, "b7")}}
}

func job() report.Job {
	return report.Job{
		Name: "medallion-tpch", Description: "Bronze to gold", Owner: "lead", LastRun: failed(),
		Schedule:   &report.Schedule{Enabled: true, Types: []string{"schedule"}, Words: "Every day at 03:00 · UTC", NextRun: start},
		Parameters: []report.Parameter{{Name: "day", Type: "date", Required: true, Description: "the day to load"}},
		Tasks:      []report.JobTask{{Name: "silver"}, {Name: "dq", Gate: true, DependsOn: []string{"silver"}, Condition: "params.n > 1"}},
		Lineage:    []report.Lineage{{Table: "gold.revenue", Job: "medallion-tpch", Task: "gold"}, {Table: "bronze.orders", Depth: 1}},
	}
}

func failure(r *report.Run, again bool, pinged ...string) mail.Message {
	return layout.Notice(r.FailureNotice(r.Next(), again), pinged...)
}

func posted(t interface{ Fatal(...any) }, m mail.Message) slackfake.Message {
	raw, err := json.Marshal(m.Blocks)
	if err == nil {
		err = slackfake.CheckMessage(raw)
	}
	if err != nil || len(m.Text) > 4000 {
		t.Fatal("Slack would refuse it:", err, len(m.Text))
	}
	return slackfake.Message{Text: m.Text, Blocks: raw}
}

func viewed(t *testing.T, surface any) slackfake.View {
	t.Helper()
	raw, err := json.Marshal(surface)
	if err == nil {
		err = slackfake.CheckView(raw)
	}
	if err != nil {
		t.Fatal("Slack would refuse it:", err)
	}
	return slackfake.View{JSON: raw}
}

func TestMessagesMatchTheirGoldenFiles(t *testing.T) {
	answer := func(r report.Reply) mail.Message {
		if r.Outcome == "" {
			r.Outcome = report.Answered
		}
		return layout.Reply(r, at(1000))
	}
	run := &command.Command{Verb: command.Run, Job: "medallion-tpch", Parameters: day}
	explained := failed()
	explained.Differences = []string{"day was 1995-03-14."}
	incident, by := mail.Incident{Run: "42", Task: "dq-silver", Headline: "negative net revenue"}, view.Span{Text: "run 44"}
	repair := report.RepairNotice("medallion-tpch", by, mail.News{Event: mail.Resolved, Repaired: []string{"1995-03-15"}})

	queued := &report.Run{ID: "43", Job: "gold", Status: report.Queued, Summary: "Queued", WaitsFor: "run 42, which writes silver.orders",
		Day: "1995-03-15", Trigger: report.Trigger{Type: "schedule"}, CreatedAt: start,
		Tasks: []report.Task{{Name: "gold", Status: dag.Pending, Detail: "waits for silver.orders"}}}
	blocked := failed()
	blocked.Failure = &report.Failure{Task: "gold-revenue", Class: "blocked", Message: "silver.orders was written in part by run 41."}
	blocked.Tasks, blocked.Tables = nil, []report.Table{{Name: "silver.orders", State: "partial", Text: "only partly written"}}

	eased := mail.News{Event: mail.PartlyResolved, Repaired: []string{"1995-03-15"}, Failing: []string{"1995-03-16", "1995-03-17"}}
	late := mail.Late{Job: "gold", Text: "It was due by 2027-01-01 03:00 UTC. Run 43 is still queued."}
	caughtUp := mail.Late{Job: "gold", Text: "Run 43 completed.", Over: true}
	taken, dismissed := report.Handling{By: "lead"}, report.Handling{By: "lead", Dismissed: true}
	question := &report.Task{Name: "sign-off", Status: report.Waiting, Approval: &report.Approval{Message: "Publish?", ExpiresAt: start}}

	for name, m := range map[string]mail.Message{
		"eased":          layout.Notice(report.RepairNotice("medallion-tpch", by, eased)),
		"late":           layout.Notice(report.LateNotice(late, false), "U1"),
		"late-over":      layout.Notice(report.LateNotice(caughtUp, true)),
		"late-root":      layout.Notice(report.LateNotice(caughtUp, true).Replacing(mail.Incident{Late: true, Headline: late.Text})),
		"taken":          layout.Notice(taken.Notice("medallion-tpch")),
		"dismissed-root": layout.Notice(dismissed.Notice("medallion-tpch").Replacing(incident)),
		"warning":        layout.Notice(report.WarningNotice([]*report.Run{repaired()}, view.Span{Text: "run 42", URL: repaired().URL}, false), "U1"),
		"question":       layout.Notice(running().Question(question), "U1"),
		"queued":         layout.Live(queued.View(view.Small), "", start),
		"repaired":       layout.Live(repaired().View(view.Small), "", start),
		"blocked":        failure(blocked, false),
		"running":        layout.Live(running().View(view.Small), "Started run 42.", at(1000)),
		"failed":         layout.Live(failed().View(view.Small), "", at(1000)),
		"failure":        failure(failed(), false, "U1", "S2"),
		"failure-again":  failure(failed(), true),
		"failure-spent":  layout.Noted(layout.Spent(failure(failed(), true)), "reload 42 · by lead"),
		"resolved":       layout.Notice(repair),
		"resolved-root":  layout.Notice(repair.Replacing(incident)),
		"backfill":       layout.Live(backfill(10).View(view.Small), "", start),
		"backfill-long":  layout.Live(backfill(120).View(view.Small), "", start),
		"approval": answer(report.Reply{Outcome: report.Confirm, Text: "An admin must approve.", Command: run,
			Pending: &report.Pending{ID: "p1", Approval: true, ExpiresAt: start}}),
		"missing": answer(report.Reply{Outcome: report.Clarify, Text: "Which day?", Command: run, Missing: job().Parameters}),
		"explain": answer(report.Reply{Text: "Run 42 failed.", Run: explained, Command: &command.Command{Verb: command.Explain}}),
		"runs":    answer(report.Reply{Text: "4 runs.", Result: report.RunList{Runs: []report.Run{*queued, *running(), *failed(), *repaired()}}}),
		"jobs": answer(report.Reply{Text: "2 jobs.",
			Result: report.JobList{Jobs: []report.Job{job(), {Name: "broken", Problems: []string{"broken.yaml:3: no tasks"}}}}}),
		"show": answer(report.Reply{Text: "medallion-tpch", Result: report.JobResult{Job: new(job())}}),
		"plan": answer(report.Reply{Text: "1 task.", Result: report.PlanResult{Plan: &report.Plan{Tasks: []report.PlanTask{{Name: "a",
			Statements: []string{"SELECT `x` FROM t WHERE a < 1"}}, {Name: "b", Skipped: true, Detail: "not selected"}}}}}),
		"rows": answer(report.Reply{Text: "1 row.",
			Result: report.RowsResult{Rows: &report.Rows{Columns: []string{"id", "net"}, Rows: [][]sqltext.Value{{sqltext.IntValue(9007199254740993), {}}}}}}),
		"audit": answer(report.Reply{Text: "1 request.", Result: report.AuditList{Audit: []report.AuditEntry{{At: start, By: "lead", Via: "slack",
			Command: run, Outcome: report.Started, Run: "42", RunStatus: report.Failed}}}}),
		"login": answer(report.Reply{Text: "It works once.", Result: report.SignIn{Link: "https://bot.example.com/login?token=a&b"}}),
	} {
		golden.Check(t, name, "notification: "+m.Text+"\n\n"+posted(t, m).Shown()+"\n")
	}
	blocks, _ := json.MarshalIndent(failure(failed(), false).Blocks, "", "  ")
	golden.Check(t, "failure.json", string(blocks)+"\n")
}

func TestViewsMatchTheirGoldenFiles(t *testing.T) {
	overview := report.Overview([]report.Run{*running()}, []report.Run{*failed()}, []report.Job{job()})
	golden.Check(t, "home", viewed(t, layout.Home(overview)).Shown()+"\n")
	form, err := layout.Form{Command: command.Command{Verb: command.Run, Job: "a-job-with-a-name-too-long-for-a-title"}}.View([]report.Parameter{
		{Name: "day", Type: "date"}, {Name: "at", Type: "timestamp"}, {Name: "n", Type: "integer"}, {Name: "full", Type: "boolean"},
		{Name: "mode", Enum: []sqltext.Value{sqltext.TextValue("a")}}, {Name: "odd", Enum: []sqltext.Value{sqltext.TextValue("")}}, {Name: "store", Type: "string"},
	})
	if err != nil {
		t.Fatal(err)
	}
	golden.Check(t, "form", viewed(t, form).Shown()+"\n")
}

func TestTenYearsFitOneMessageWithACellPerDay(t *testing.T) {
	shown := posted(t, layout.Live(backfill(3650).View(view.Small), "", start)).Shown()
	cells := 0
	for line := range strings.Lines(shown) {
		if first, row, _ := strings.Cut(strings.TrimSpace(line), " "); len(first) == len(time.DateOnly) && strings.Trim(row, "#0R.") == "" {
			cells += len(row)
		}
	}
	if cells != 3650 || !strings.Contains(shown, "[Cancel]") {
		t.Errorf("%d cells in:\n%s", cells, shown)
	}
}

func TestAHugeRunShowsWhatFailedAndCountsTheRest(t *testing.T) {
	r := failed()
	culprit := r.Tasks[2]
	r.Tasks = nil
	for i := range 2000 {
		r.Tasks = append(r.Tasks, report.Task{Name: fmt.Sprint("task-", i), Status: report.Completed, StartedAt: at(0), FinishedAt: at(500)})
	}
	r.Tasks[1999] = culprit
	shown := posted(t, layout.Live(r.View(view.Small), "", start)).Shown()
	if !strings.Contains(shown, "❌ `░░░░░░████` dq-silver") || !strings.Contains(shown, "Not shown: 1960 completed") {
		t.Error(shown)
	}
}

func TestAThousandJobsFit(t *testing.T) {
	var jobs []report.Job
	var active, recent []report.Run
	for range 1000 {
		jobs, active, recent = append(jobs, job()), append(active, *running()), append(recent, *failed())
	}
	home := viewed(t, layout.Home(report.Overview(active, recent, jobs)))
	for _, shown := range []string{home.Shown(), posted(t, layout.Reply(report.Reply{Text: "Jobs", Result: report.JobList{Jobs: jobs}}, start)).Shown()} {
		if !strings.Contains(shown, "… and 9") {
			t.Error("it does not count the jobs left out:\n", shown)
		}
	}
}

func TestForeignTextTakesNoStyle(t *testing.T) {
	for text, want := range map[string]string{
		"net_revenue and gross_revenue, 2 * 3 * 4": "net_revenue and gross_revenue, 2 * 3 * 4",
		"*bold* `code` <a|b> &lt;":                 "\u200b*\u200bbold\u200b*\u200b ˋcodeˋ &lt;a|b&gt; &amp;lt;",
	} {
		r := failed()
		r.Failure.Message = text
		if got := strings.Split(posted(t, failure(r, true)).Shown(), "\n")[1]; got != want {
			t.Errorf("%q is shown as %q", text, got)
		}
	}
}

func TestAnyTextStaysWithinLimitsAndPingsNobody(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	pieces := rapid.SampledFrom([]string{"<!channel>", "<@U1>", "&", "```", "`", "*a* ", "数据", "😀", "\n", " ", "\x00", "\xff", `"`, "x"})
	rapid.Check(t, func(t *rapid.T) {
		text := func() string {
			return strings.Repeat(strings.Join(rapid.SliceOfN(pieces, 0, 4).Draw(t, "pieces"), ""), rapid.SampledFrom([]int{1, 30, 1000}).Draw(t, "times"))
		}
		r, j := failed(), job()
		r.Job, r.Summary, r.Trigger.By, r.Notes, r.Differences = text(), text(), text(), []string{text(), text()}, []string{text()}
		r.Parameters = sqltext.Values{"p": sqltext.TextValue(text())}
		r.Failure.Message, r.Failure.Kind, r.Failure.Advice = text(), text(), text()
		r.Tasks[0].Name, r.Tasks[0].Detail, r.Tasks[1].Warnings, r.Tasks[2].Statements[1].SQL = text(), text(), []string{text()}, text()
		r.Tables[0], r.Actions[0].Label = report.Table{Name: text(), Text: text()}, "x"+text()
		j.Description, j.Lineage[0].Table, j.Parameters[0].Description = text(), text(), text()
		long := &command.Command{Verb: command.Explain, Job: "a", Parameters: r.Parameters}

		first := failure(r, false)
		if shown := posted(t, first).Shown(); !strings.Contains(shown, "[Explain]") {
			t.Fatal("the buttons gave way")
		}
		for _, m := range []mail.Message{
			failure(r, true), layout.Notice(report.WarningNotice([]*report.Run{r}, view.Span{Text: text()}, false)),
			layout.Notice(report.LateNotice(mail.Late{Job: text(), Text: text()}, false).Replacing(mail.Incident{Task: text(), Headline: text()})),
			first, layout.Noted(layout.Spent(first), "x"+text()), layout.Live(r.View(view.Small), text(), start), layout.Plain("x" + text()),
			layout.Reply(report.Reply{Outcome: report.Answered, Text: text(), Run: r, Result: report.JobResult{Job: &j}, Command: long, Missing: j.Parameters}, start),
			layout.Reply(report.Reply{Outcome: report.Answered,
				Result: report.PlanResult{Plan: &report.Plan{Tasks: []report.PlanTask{{Name: text(), Statements: []string{text()}}}}}}, start),
			layout.Reply(report.Reply{Outcome: report.Answered,
				Result: report.RowsResult{Rows: &report.Rows{Columns: []string{text()}, Rows: [][]sqltext.Value{{sqltext.TextValue(text())}}}}}, start),
		} {
			if pings := posted(t, m).Pings(); len(pings) > 0 {
				t.Fatal("it pings", pings)
			}
		}
	})
}

func TestAPressLeavesTheSameButtonOfOtherRuns(t *testing.T) {
	r := repaired()
	r.Actions = append(r.Actions, action("Reload", command.Reload, "40"))
	spent := layout.SpentBy(layout.Live(r.View(view.Small), "", start), layout.Press{Command: &r.Actions[0].Command})
	if shown := posted(t, spent).Shown(); !strings.HasSuffix(shown, "\n[Re-run 41]") {
		t.Error(shown)
	}
}

func TestLongListsGiveWayToWhatFollowsThem(t *testing.T) {
	r, long := failed(), strings.Repeat("x", 900)
	for i := range 500 {
		r.Tasks = append(r.Tasks, report.Task{Name: fmt.Sprint("task-", i), Status: report.Failed, Failure: &report.Failure{Message: long}})
		r.Tables, r.Differences = append(r.Tables, report.Table{Name: "t", Text: long}), append(r.Differences, long)
		r.Actions = append(r.Actions, action("Re-run", command.Rerun, fmt.Sprint(i)))
	}
	shown := posted(t, layout.Reply(report.Reply{Outcome: report.Answered, Run: r}, start)).Shown()
	for _, want := range []string{"*Also failed*", "*Tables*", r.Failure.Advice, "*Since the last good run*", "[Reload]"} {
		if !strings.Contains(shown, want) {
			t.Errorf("no %q in:\n%s", want, shown)
		}
	}
}

func BenchmarkALiveRunOfTenThousandTasks(b *testing.B) {
	r := running()
	for i := range 10_000 {
		r.Tasks = append(r.Tasks, report.Task{Name: fmt.Sprint("task-", i), Status: report.Completed, StartedAt: at(0), FinishedAt: at(i * 7919 % 1000)})
	}
	for b.Loop() {
		layout.Live(r.View(view.Small), "", at(1000))
	}
}

func TestASummaryOfMuchTroubleKeepsEachOfItsLists(t *testing.T) {
	var s report.Summary
	var jobs []report.Job
	for i := range 2000 {
		name := fmt.Sprintf("a-job-with-a-fairly-long-name-%d", i)
		failed := report.Unrepaired{Job: name, Run: "123456", At: start, Day: "1995-03-15", Failure: &report.Failure{Task: "dq", Message: strings.Repeat("bad ", 99)}}
		quiet := report.TimedSwitch{Job: name, Until: start, By: "lead"}
		s.Failed, s.Blocked, s.Muted, s.Paused = append(s.Failed, failed), append(s.Blocked, failed), append(s.Muted, quiet), append(s.Paused, quiet)
		s.Late, s.Next = append(s.Late, report.LateJob{Job: name, Due: start}), append(s.Next, report.NextRun{Job: name, At: start})
		s.Running = append(s.Running[:min(i, 19)], report.Run{ID: "7", Job: name, Status: report.Running})
		jobs = append(jobs, report.Job{Name: name, Schedule: &report.Schedule{Words: "Every day"}})
	}
	message := posted(t, layout.Reply(report.Reply{Text: "Trouble", Result: report.SummaryResult{Summary: &s}}, start))
	home := viewed(t, layout.Home(append(append(s.Needs(view.Small), report.Overview(append(s.Running, s.Running...), s.Running, jobs)...), s.AllForms(true))))
	for _, shown := range []string{message.Shown(), home.Shown()} {
		for _, want := range []string{"[Ack]", "Blocked", "Late", "Muted", "Paused for a while", "Running", "[Re-run all failed]"} {
			if !strings.Contains(shown, want) {
				t.Errorf("want %s in:\n%s", want, shown)
			}
		}
	}
}
