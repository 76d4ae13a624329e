package english_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"medallion-bot/internal/command"
	"medallion-bot/internal/english"
)

func TestQuestionsAboutTables(t *testing.T) {
	expect(t, sample(), `
		is gold fresh? => tables gold
		is gold stale? => tables gold stale
		is the silver layer ok? => tables silver
		what's in quarantine? => tables quarantine
		which gold tables are out of date? => tables gold stale
		are any tables stale? => tables stale
		is anything stale? => tables stale
		is the data fresh? => tables
		is orders-daily fresh? => tables orders-daily
		which tables are not stale? => tables
		can I trust silver.orders? => table silver.orders
		is silver.orders safe to use? => table silver.orders
		why is silver.orders unchecked? => table silver.orders
		when was gold.fact_sales last updated? => table gold.fact_sales
		what depends on silver.sales? => table silver.sales
		which tables depend on silver.sales? => table silver.sales
		which job writes gold.fact_sales? => table gold.fact_sales
		where does gold."Daily Sales" come from? => table gold."Daily Sales"
		describe gold.fact_sales => table gold.fact_sales
		what columns does fact_sales have? => table fact_sales
		drop gold.fact_sales => invalid: I change and copy data only by running jobs…
		is orders-daily up to date? => status orders-daily`)
}

func TestQuestionsAboutPeriods(t *testing.T) {
	expect(t, sample(), `
		what failed last week? => runs failed from 2024-03-11 to 2024-03-17
		what failed on 2019-03-01? => runs failed from 2019-03-01 to 2019-03-01
		did anything fail last night? => runs failed from 2024-03-19 to 2024-03-20
		what ran yesterday? => runs from 2024-03-19 to 2024-03-19
		runs of orders-daily in February => runs orders-daily from 2024-02-01 to 2024-02-29
		when did orders-daily last fail? => runs orders-daily failed
		which runs have not finished? => runs`)
}

func TestWhatNoClauseHoldsIsNamed(t *testing.T) {
	for line := range strings.Lines(strings.TrimSpace(`
		what failed except for hr-sync => runs failed => except for hr-sync
		what failed yesterday, not hr-sync => runs failed from 2024-03-19 to 2024-03-19 => not hr-sync
		show failures but not crm-hourly or hr-sync => runs failed => or hr-sync
		anything failing other than crm-hourly => runs failed => other than crm-hourly
		everything but hr-sync ok? => summary => but hr-sync
		tables not in gold => tables => not in gold
		which jobs have no failures => runs => have no failures
		which jobs never ran => jobs => never
		which jobs haven't run => summary => haven't run
		which job fails the most => runs failed => most
		which jobs failed 3 times => runs failed => 3 times
		what failed at 3 => runs failed => 3
		what failed between 2 and 4 => runs failed => between 2 and 4
		any failures with code 137 => runs failed => 137
		did the previous run of hr-sync fail => status hr-sync => previous run
		what runs after silver-nightly => runs silver-nightly => after
		what runs on sundays => runs => sundays
		which jobs run hourly => jobs => run hourly
		what's scheduled this weekend => summary => this weekend
		manual runs => runs => manual
		my backfills => backfills => my
		which tables are empty => tables => empty
		which tables failed slowly => tables => slowly
		last 5 rows of silver.sales => preview silver.sales => last 5 rows
		how often does hr-sync time out => stats hr-sync => time out
		what failed? I need it for an audit => runs failed => I need it for an audit
		has gold-nightly ever taken over an hour => status gold-nightly => over an hour
		is anything scheduled between 1 and 3am => summary => between 1 and 3am
		fastest run of silver-nightly => stats silver-nightly => fastest
		what's queued behind silver-nightly => status silver-nightly => queued behind
		which marketing jobs are broken => runs failed => marketing
		how many distinct customers in gold.dim_customers => table gold.dim_customers => customers
		what timed out => runs failed => timed out
		errors in the last 30 minutes => runs failed from 2024-03-20 to 2024-03-20 => the last 30 minutes`)) {
		parts := strings.Split(strings.TrimSpace(line), " => ")
		if r := english.Parse(parts[0], onCall()); said(r) != parts[1] || !strings.Contains(r.LeftOut, "“"+parts[2]+"”") {
			t.Errorf("%s\n got %s. %s", strings.TrimSpace(line), said(r), r.LeftOut)
		}
	}
}

func TestWhatAnAnswerCoversIsNotNamed(t *testing.T) {
	for _, text := range []string{"who consumes silver.sales", "first 5 rows of gold.fact_sales", "was gold-nightly run by hand?", "how is my hr-sync run going",
		"why does hr-sync keep failing", "is hr-sync slower than usual", "show the most recent runs", "what needs my attention",
		"what is due to run today"} {
		if r := english.Parse(text, onCall()); r.Kind != command.Understood || r.LeftOut != "" {
			t.Errorf("%s: %s. %s", text, said(r), r.LeftOut)
		}
	}
}

// The openers come from the wording itself, so a new verb or cue is covered with no change here.
func TestWhatNarrowsAQuestionIsAppliedOrNamed(t *testing.T) {
	type narrower struct{ said, applied string }
	kinds := [][]narrower{
		{{"gold-nightly", "gold-nightly"}, {"hr-sync", "hr-sync"}, {"2024-sales-daily-load", "2024-sales-daily-load"}},
		{{"gold.fact_sales", "gold.fact_sales"}, {"bronze", "bronze"}, {"gl_balances", "gl_balances"}, {"lake.x.absent", "lake.x.absent"}},
		{{"failed", "failed"}, {"cancelled", "cancelled"}, {"queued", "queued"}, {"stale", "stale"}, {"unchecked", "unchecked"}},
		{{"last week", "2024-03-11"}, {"2019-03-01", "2019-03-01"}, {"yesterday", "2024-03-19"}, {"last night", "2024-03-19"}, {"today", "2024-03-20"},
			{"before 2020-05-05", "to 2020-05-04"}, {"since February", "2024-02-01"}, {"tomorrow", "2024-03-21"}, {"3am", "03:00"}},
		{{"run 77", " 77"}, {"except crm-hourly", "no clause has this"}},
	}
	openers, random, verbs := english.Cues(), rand.New(rand.NewPCG(1, 1)), map[command.Verb]int{}
	for range 2000 {
		c, text := onCall(), []string{"", "what ", "show me ", "is "}[random.IntN(4)]+openers[random.IntN(len(openers))]
		if random.IntN(4) == 0 {
			c = inIncident()
		}
		var given []narrower
		for range 1 + random.IntN(3) {
			kind := kinds[random.IntN(len(kinds))]
			part := kind[random.IntN(len(kind))]
			text, given = text+[]string{" ", " for ", ", "}[random.IntN(3)]+part.said, append(given, part)
		}
		r := english.Parse(text+"?", c)
		if r.Kind != command.Understood || r.Command.Verb == command.Help {
			continue
		}
		if verbs[r.Command.Verb]++; r.Command.Verb.Changes() {
			t.Errorf("%q is read as %s", text, r.Command)
		}
		leftOut, _, _ := strings.Cut(r.LeftOut, ": this answers")
		for _, part := range given {
			told := slices.Contains(kinds[2], part) && english.Tells(r.Command.Verb)
			if !told && !strings.Contains(r.Command.String(), part.applied) && !strings.Contains(leftOut, part.said) {
				t.Errorf("%q is read as %s, with no word of %q. %s", text, r.Command, part.said, r.LeftOut)
			}
		}
	}
	if len(verbs) < 12 {
		t.Errorf("too few verbs were asked: %v", verbs)
	}
}

func TestQuestionsAboutTheStateOfThings(t *testing.T) {
	expect(t, sample(), `
		is everything ok? => summary
		how are things? => summary
		what's scheduled tonight? => summary
		did the 3am job run? => summary
		does anything need attention? => summary
		give me a summary of last week => summary from 2024-03-11 to 2024-03-17
		summary of orders-daily => status orders-daily
		why is orders-daily slow? => stats orders-daily
		how long does orders-daily usually take? => stats orders-daily
		how often has orders-daily failed this month? => stats orders-daily from 2024-03-01 to 2024-03-20`)
}

func TestRefreshTakesAJobOrATable(t *testing.T) {
	expect(t, sample(), `
		refresh gold.fact_sales => refresh gold.fact_sales
		please refresh the fact_sales table => refresh fact_sales
		refresh dim_customers => run dim-customers
		refresh dim-custmers => unclear: There is no job…
		don't refresh gold.fact_sales => unclear: That sounds like…
		refresh gold.fact_sales? => unclear: That reads as a question…`)
}
