package verb_test

import (
	"strings"
	"testing"

	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
	. "medallion-bot/internal/testrig/scenario"
	"medallion-bot/internal/verb"
)

func TestTablesListsTheWorstFirstAndNarrows(t *testing.T) {
	b := Start(t)
	Contains(t, AsJSON(b.Ask("tables", report.Answered, "0 tables.")), `"tables":[]`)
	b.Medallion()
	b.SQL("UPDATE bronze SET amount = -1")
	run := b.Runs("run sales with day = 1995-03-02", GateFailed)

	list := func(text string, saying ...string) []verb.TableState {
		reply := b.Handle(dispatch.Request{Caller: Analyst, Text: text}, report.Answered, saying...)
		return report.ResultOf[verb.TableList](reply).Tables
	}
	for text, want := range map[string]string{
		"tables":                  "silver=unchecked gold=stale bronze=ok dims=ok",
		"tables ok":               "bronze=ok dims=ok",
		"tables GOLD":             "gold=stale",
		"tables sales ok":         "dims=ok",
		`tables "stale"`:          "",
		"which tables are stale?": "gold=stale",
	} {
		var got []string
		for _, table := range list(text) {
			got = append(got, table.Name[strings.LastIndex(table.Name, ".")+1:]+"="+string(table.State))
		}
		Equal(t, text+": "+strings.Join(got, " "), text+": "+want)
	}
	all := list("tables", "4 tables: 2 tables not ok.")
	Contains(t, AsJSON(all[0]), `"datasource":"warehouse"`, `"written_at":"2`, `"job":"sales","run":"`+run.ID+`"`, "failed the gate dq (negative amount)")
	Equal(t, all[1].WrittenAt.IsZero(), true)
}

func TestAcceptPassesOverATableThatAJobOnlyNames(t *testing.T) {
	b := Bot{Bot: CoreWith(t, "  other: {type: duckdb}\n"), T: t}
	b.Job("load", "", Task("load", "", "CREATE TABLE sales AS SELECT 1 AS n"))
	b.Job("unused", "", "    - {name: load, type: sql, datasource: other, statements: [\"CREATE TABLE sales AS SELECT 1 AS n\"]}\n")
	b.Ask("accept sales", report.Refused, "No job has written")
	b.Runs("run load", "completed: load=completed")
	b.Ask("accept sales", report.Answered, "already ok")
}
