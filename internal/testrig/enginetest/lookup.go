package enginetest

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/words"
)

// Lookup asks about names. One that ends in () is a function's.
func Lookup(t testing.TB, e engine.Engine, names ...string) catalog.Answer {
	t.Helper()
	var q catalog.Question
	for _, name := range names {
		if function, is := strings.CutSuffix(name, "()"); is {
			q.Functions = append(q.Functions, function)
		} else {
			q.Tables = append(q.Tables, name)
		}
	}
	answer, err := e.Lookup(t.Context(), engine.SessionOptions{Job: "suite", Run: "1"}, q)
	if err != nil {
		t.Fatalf("looking up %v: %#v", names, err)
	}
	return answer
}

// WantNames checks what names stand for, each written as "s.v view reads s.t; on write: writes s.t".
// A function that is not a user's is written as "".
func WantNames(t testing.TB, e engine.Engine, want map[string]string) {
	t.Helper()
	var names []string
	for name := range want {
		names = append(names, name)
	}
	answer := Lookup(t, e, names...)
	for name := range want {
		table := answer.Tables[name]
		got := table.Name + words.If(table.Partition, " partition") + words.If(table.View, " view") + reachText(table.Query)
		if onWrite := reachText(table.OnWrite); onWrite != "" {
			got += "; on write:" + onWrite
		}
		if reach, made := answer.Functions[strings.TrimSuffix(name, "()")]; made && strings.HasSuffix(name, "()") {
			got = "function" + reachText(reach)
		}
		if got != want[name] {
			t.Errorf("%s\n got %s\nwant %s", name, got, want[name])
		}
	}
}

func reachText(r catalog.Reach) string {
	return words.If(len(r.Reads) > 0, " reads "+strings.Join(r.Reads, " ")) + words.If(len(r.Writes) > 0, " writes "+strings.Join(r.Writes, " ")) +
		words.If(r.MayWrite, " may-write") + words.If(r.Dynamic, " dynamic")
}

func (s suite) names(t *testing.T) {
	spelt := s.table(t)
	table := strings.ToLower(spelt)
	const bare = "suite_not_there"
	before := Lookup(t, s.engine, table, bare)
	Connect(t, s.engine).Do("CREATE TABLE " + strings.Replace(spelt, "suite_", "Suite_", 1) + " (n INT)")
	full := before.Tables[bare].Name
	short := full[strings.Index(full, ".")+1:]
	after := Lookup(t, s.engine, table, full, short)
	switch {
	case before.Tables[table].Name != table || after.Tables[table].Name != table:
		t.Errorf("%s was %+v and then %+v", table, before.Tables[table], after.Tables[table])
	case strings.Count(full, ".") != strings.Count(table, ".") || after.Tables[full].Name != full || after.Tables[short].Name != full:
		t.Errorf("%s is %s, and its other spellings are %+v", bare, full, after.Tables)
	case (after.Tables[table].Transaction != "") != s.Transactions || before.Tables[table].Transaction != after.Tables[table].Transaction:
		t.Errorf("the transaction of %s is %q", table, after.Tables[table].Transaction)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := s.engine.Lookup(ended, engine.SessionOptions{}, catalog.Question{Tables: []string{table}})
	WantClass(t, err, engine.Stopped)
}

func (s suite) definitions(t *testing.T) {
	table := s.table(t)
	inner, function, outer := s.object(t, "VIEW", s.Views), s.object(t, "FUNCTION", s.Views), s.object(t, "VIEW", s.Views)
	Connect(t, s.engine).Do("CREATE TABLE "+table+" (n INT)", "CREATE VIEW "+inner+" AS SELECT DISTINCT n FROM "+table,
		fmt.Sprintf(s.Function, function, "SELECT count(*) FROM "+inner), "CREATE VIEW "+outer+" AS SELECT "+function+"() AS n")
	table, inner, function, outer = strings.ToLower(table), strings.ToLower(inner), strings.ToLower(function), strings.ToLower(outer)
	answer := Lookup(t, s.engine, table, inner, outer, function+"()")
	both := min(table, inner) + " " + max(table, inner)
	for _, c := range [][2]string{
		{fmt.Sprint(answer.Tables[table].View, answer.Tables[inner].View, answer.Tables[outer].View), "false true true"},
		{reachText(answer.Tables[inner].Query), " reads " + table},
		{reachText(answer.Functions[function]), " reads " + both},
		{reachText(answer.Tables[outer].Query), " reads " + both},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
