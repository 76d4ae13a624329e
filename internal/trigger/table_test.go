package trigger_test

import (
	"fmt"
	"testing"
)

func (w *world) settlesAt(job string, runs int) {
	w.t.Helper()
	w.settle()
	w.count(job, runs)
}

func TestATableFiresOnceItIsWrittenAndOK(t *testing.T) {
	w := newWorld(t, "", map[string]string{
		"silver": spec("parameters: {amount: 1}", "CREATE OR REPLACE TABLE orders AS SELECT {{ params.amount }} AS amount",
			"SELECT assert_true(min(amount) > 0, 'negative') FROM orders"),
		// No job spells the name as this trigger does.
		"gold": spec(`triggers: [{type: table, tables: ['MAIN."orders"']}]`, "SELECT 1"),
	})
	w.do("run silver", "resume gold")
	w.settlesAt("gold", 0)
	w.do("run silver")
	w.settlesAt("gold", 1)
	w.do("run silver amount=-1")
	w.crash()
	w.settlesAt("gold", 1)
	w.do("accept orders")
	w.settlesAt("gold", 2)
	w.sql("CREATE TABLE unrelated (a INT)")
	w.settlesAt("gold", 2)
	w.sql("UPDATE orders SET amount = 2")
	w.crash()
	w.settlesAt("gold", 3)
	w.do("run silver only t1")
	w.settlesAt("gold", 3)
}

func TestOneRunThatWritesSeveralTablesFiresOnce(t *testing.T) {
	w := newWorld(t, "", map[string]string{
		"silver": spec("", "CREATE OR REPLACE TABLE a AS SELECT 1 AS n", "CREATE OR REPLACE TABLE b AS SELECT 1 AS held"),
		"gold":   spec("triggers: [{type: table, tables: [a, b], datasource: warehouse}]", "SELECT 1"),
	})
	w.do("resume gold")
	reached, release := w.Hold("held")
	w.send("run silver")
	<-reached
	w.tick()
	w.count("gold", 0)
	release()
	w.settlesAt("gold", 1)
}

func TestAViewStandsForItsTablesAndACircleThroughItIsCut(t *testing.T) {
	w := newWorld(t, "", map[string]string{"loop": spec("triggers: [{type: table, tables: [recent]}]", "INSERT INTO events VALUES (1)")})
	w.sql("CREATE TABLE events (n INT)")
	w.sql("CREATE VIEW recent AS SELECT * FROM events")
	w.do("resume loop")
	w.sql("INSERT INTO events VALUES (0)")
	w.settlesAt("loop", 1)
	w.audited("table", "started", "for ever: loop → loop")
}

func TestFollowersThatFillSeveralCommitsEachFireOnce(t *testing.T) {
	specs := map[string]string{"silver": spec("", "CREATE OR REPLACE TABLE orders AS SELECT 1 AS n")}
	for i := range 110 {
		specs[fmt.Sprint("after-", i)] = spec("triggers: [{type: after, jobs: [silver]}]", "SELECT 1")
		specs[fmt.Sprint("table-", i)] = spec("triggers: [{type: table, tables: [orders]}]", "SELECT 1")
	}
	w := newWorld(t, "", specs)
	w.do("resume all", "run silver")
	w.settle()
	for name := range specs {
		w.count(name, 1)
	}
}
