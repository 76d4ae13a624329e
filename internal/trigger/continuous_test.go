package trigger_test

import (
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/report"
)

func TestIdleRoundsLeaveNothingAndSetNothingOff(t *testing.T) {
	w := newWorld(t, "", map[string]string{
		"stream": "  triggers: [{type: continuous}]\n  tasks: [{name: load, type: ingest, datasource: warehouse, files: in/*.csv, target: main.events}]\n",
		"next":   spec("triggers: [{type: after, jobs: [stream]}]", "SELECT 1"),
		"gold":   spec("triggers: [{type: table, tables: [events]}]", "SELECT 1"),
	})
	w.do("resume stream", "resume next", "resume gold")
	rounds := func(want int) {
		t.Helper()
		for range 6 {
			w.after(time.Minute)
		}
		for _, job := range []string{"stream", "next", "gold"} {
			w.count(job, want)
		}
		if got := w.audit("continuous"); len(got) != want {
			t.Fatalf("the audit has %q", got)
		}
	}
	rounds(0)
	w.write("in/a.csv", "id\n1\n")
	rounds(1)
	w.crash()
	w.write("in/b.csv", "id\n2\n")
	rounds(2)
	if said := w.send("table events").Text; !strings.Contains(said, "by run "+w.runs("stream")[1].ID+" of") {
		t.Errorf("the last write is not that of the last round that was kept: %s", said)
	}
	w.sql("CREATE TABLE copied AS SELECT * FROM main.events")
	w.after(time.Minute)
	w.after(time.Minute)
	if said := w.send("table copied").Text; !strings.Contains(said, "is fresh and sound") {
		t.Errorf("an idle round made a table stale: %s", said)
	}
}

func TestARoundIsNotIdleIfATaskBesideItsIngestLoadsRows(t *testing.T) {
	w := newWorld(t, "", map[string]string{
		"stream": "  triggers: [{type: continuous}]\n  tasks: [{name: load, type: ingest, datasource: warehouse, files: in/*.csv, target: main.events},\n" +
			"    {name: copy, type: sql, datasource: warehouse, statements: [INSERT INTO sink SELECT 1 EXCEPT SELECT * FROM sink]}]\n",
		"gold": spec("triggers: [{type: table, tables: [sink]}]", "SELECT 1"),
	})
	w.sql("CREATE TABLE sink (n INT)")
	w.do("resume stream", "resume gold")
	for range 6 {
		w.after(time.Minute)
	}
	w.count("stream", 1)
	w.count("gold", 1)
}

func TestRoundsPauseAndBackOff(t *testing.T) {
	w := newWorld(t, "", map[string]string{"stream": spec("triggers: [{type: continuous, pause_seconds: 20}]", "INSERT INTO sink SELECT * FROM source")})
	w.do("resume stream")
	w.after(0)
	for i, wait := range []time.Duration{40 * time.Second, 80 * time.Second} {
		ended := w.runs("stream")[i].FinishedAt
		w.now = ended.Add(wait - time.Second)
		w.after(0)
		w.count("stream", i+1)
		w.crash()
		w.after(time.Second)
		w.count("stream", i+2)
	}
	w.sql("CREATE TABLE source (n INT)")
	w.sql("CREATE TABLE sink (n INT)")
	w.after(time.Hour)
	if runs := w.runs("stream"); len(runs) != 4 || runs[3].Status != report.Completed {
		t.Fatalf("the first idle round after a failure must be kept, to resolve it: %+v", runs)
	}
	sent := w.Sent("INSERT INTO sink")
	w.after(time.Hour)
	w.after(0)
	w.after(19 * time.Second)
	if w.Sent("INSERT INTO sink") != sent+1 {
		t.Fatal("a round did not wait for the pause")
	}
	w.after(time.Second)
	w.do("pause stream")
	w.after(time.Hour)
	if w.count("stream", 4); w.Sent("INSERT INTO sink") != sent+2 {
		t.Fatal("want one more round before the pause, and none after")
	}
}
