package all

import (
	"crypto/rand"
	"io/fs"
	"os"
	"strings"
	"testing"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/databricks"
	"medallion-bot/internal/engine/duckdb"
	"medallion-bot/internal/engine/postgres"
	"medallion-bot/internal/engine/sparksql"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/testrig"
	"medallion-bot/internal/testrig/enginetest"
	_ "medallion-bot/internal/trigger" // registers the triggers, and with them the verbs
	"medallion-bot/jobs"
)

// statements renders a sample job for a day, in an order that its graph allows.
func statements(t *testing.T, files fs.FS, name, datasource string, dialect sqltext.Dialect, day string) (rendered []string) {
	t.Helper()
	env := job.Environment{Datasources: map[string]job.Datasource{datasource: {Dialect: dialect}}}
	sample, err := job.NewLibrary(files, "samples", env).Find(name)
	if err != nil {
		t.Fatal(err)
	}
	if len(sample.Warnings) > 0 {
		t.Error(sample.Warnings)
	}
	for _, task := range sample.Tasks {
		for _, statement := range task.Statements {
			sql, err := statement.Render(sqltext.Scope{Params: sqltext.Values{"day": sqltext.TextValue(day)}})
			if err != nil {
				t.Fatal(err)
			}
			rendered = append(rendered, sql)
		}
	}
	return rendered
}

func TestPostgresSample(t *testing.T) {
	settings := &postgres.Settings{DSN: testrig.Postgres(t)}
	s := enginetest.Connect(t, enginetest.Open(t, settings))
	load := statements(t, os.DirFS("../../../deploy/examples"), "postgres-orders", "reporting", settings.Dialect(), "2026-03-15")
	for range 2 {
		s.Do(load...)
		s.Want("SELECT * FROM sample_gold.revenue_by_region ORDER BY region",
			"east|2026-03-01|25|1262.50; north|2026-03-01|25|1212.50; south|2026-03-01|25|1237.50; west|2026-03-01|25|1287.50")
	}
	s.Do("UPDATE sample_bronze.orders SET amount = -1 WHERE order_id = 7300")
	for _, sql := range load {
		if _, err := s.Exec(t.Context(), engine.Statement{SQL: sql}); err != nil {
			if got := enginetest.WantClass(t, err, engine.RuleFailed); got.Message != "silver.orders: negative amount" {
				t.Errorf("got %#v", got)
			}
			return
		}
	}
	t.Error("a negative amount reached gold")
}

func TestMedallionGivesTheSameGoldOnSpark(t *testing.T) {
	spark := enginetest.Connect(t, enginetest.Open(t, &databricks.Settings{Host: testrig.Spark(t), HTTPPath: "rig", Token: "rig"}))
	duck := enginetest.Connect(t, enginetest.Open(t,
		&duckdb.Settings{DialectName: "databricks", Schemas: []string{"lakehouse.silver", "lakehouse.gold"}, SampleTPCH: 0.1}))
	own := "t" + rand.Text() + "_" // other tests share the rig
	onRig := strings.NewReplacer("lakehouse.", "lakehouse."+own, "samples.", "samples."+own).Replace

	const lines = "lineitem WHERE l_shipdate BETWEEN DATE '1995-03-14' AND DATE '1995-03-15'"
	const orders = "orders WHERE o_orderkey IN (SELECT l_orderkey FROM samples.tpch." + lines + ")"
	const customers = "customer WHERE c_custkey IN (SELECT o_custkey FROM samples.tpch." + orders + ")"
	for _, rows := range []string{lines, orders, customers, "nation"} {
		table, _, _ := strings.Cut(rows, " ")
		spark.Do(onRig("CREATE TABLE samples.tpch."+table) + " AS " + asValues(duck.Do("FROM samples.tpch."+rows)))
	}

	load := statements(t, jobs.Files, "medallion-tpch", "warehouse", sparksql.Dialect, "1995-03-15")
	for range 2 { // the second time, the MERGE updates
		for _, sql := range load {
			duck.Do(sql)
			spark.Do(onRig(sql))
		}
	}
	const gold = "lakehouse.gold.revenue_by_nation_month"
	duck.Want("SELECT count(*), sum(orders), sum(net_revenue) FROM "+gold, "25|246|8102830.535200")
	everyRow := "SELECT * FROM " + gold + " ORDER BY nation"
	spark.Want(onRig(everyRow), enginetest.Table(duck.Do(everyRow)))
}

// asValues writes a result as a query that gives it again.
func asValues(result engine.Result) string {
	var columns, names, rows []string
	for _, column := range result.Columns {
		names = append(names, column.Name)
		columns = append(columns, "CAST("+column.Name+" AS "+strings.Replace(column.Type, "VARCHAR", "STRING", 1)+") AS "+column.Name)
	}
	for _, row := range result.Rows {
		var literals []string
		for _, value := range row {
			literals = append(literals, sparksql.Dialect.Literal(sqltext.TextValue(value.Raw)))
		}
		rows = append(rows, "("+strings.Join(literals, ", ")+")")
	}
	return "SELECT " + strings.Join(columns, ", ") + " FROM VALUES " + strings.Join(rows, ", ") + " AS t(" + strings.Join(names, ", ") + ")"
}
