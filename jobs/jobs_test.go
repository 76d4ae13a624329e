package jobs_test

import (
	"slices"
	"testing"

	_ "medallion-bot/internal/task/all"
	_ "medallion-bot/internal/trigger" // registers the triggers, and with them the verbs

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/duckdb"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/testrig/enginetest"
	"medallion-bot/jobs"
)

var demo = &duckdb.Settings{DialectName: "databricks", Schemas: []string{"lakehouse.silver", "lakehouse.gold"}, SampleTPCH: 0.1}

func library() *job.Library {
	return job.NewLibrary(jobs.Files, "jobs", job.Environment{
		Datasources: map[string]job.Datasource{"warehouse": job.DatasourceOf(demo)},
	})
}

func TestEverySampleLoadsInTheDemoWithNoWarning(t *testing.T) {
	sound, broken := library().All()
	for _, b := range broken {
		t.Error(b.Problems)
	}
	for _, j := range sound {
		if len(j.Warnings) > 0 {
			t.Error(j.Warnings)
		}
	}
}

func TestABackfillOfTheMedallionRepeatsOnlyTheMerge(t *testing.T) {
	j, err := library().Find("medallion-tpch")
	if err != nil {
		t.Fatal(err)
	}
	var phases []job.Phase
	for _, task := range j.Tasks {
		phases = append(phases, task.Phase)
	}
	if want := []job.Phase{job.BeforeDays, job.EachDay, job.AfterDays, job.AfterDays}; !slices.Equal(phases, want) {
		t.Errorf("phases are %v, want %v", phases, want)
	}
}

func TestTheMedallionBreaksAndIsRepaired(t *testing.T) {
	warehouse := enginetest.Connect(t, enginetest.Open(t, demo))
	// run returns the task and message of the first failure.
	run := func(name, day string) string {
		j, err := library().Find(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, task := range j.Tasks {
			for _, statement := range task.Statements {
				sql, err := statement.Render(sqltext.Scope{RunDate: day})
				if err == nil {
					_, err = warehouse.Exec(t.Context(), engine.Statement{SQL: sql})
				}
				if err != nil {
					return task.Name + ": " + err.Error()
				}
			}
		}
		return ""
	}
	const broken = "dq-silver: silver.lineitem: negative net revenue"
	for _, step := range []struct{ job, failure string }{
		{"medallion-tpch", ""}, {"medallion-tpch", ""},
		{"break-bronze", ""}, {"break-bronze", ""}, {"medallion-tpch", broken},
		{"fix-bronze", ""}, {"fix-bronze", ""}, {"medallion-tpch", ""},
	} {
		if failure := run(step.job, "1995-03-15"); failure != step.failure {
			t.Fatalf("%s gave %q, want %q", step.job, failure, step.failure)
		}
		warehouse.Want("SELECT count(*) FROM lakehouse.silver.orders", "150000")
		warehouse.Want("SELECT count(*) FROM lakehouse.silver.lineitem", "249")
		warehouse.Want("SELECT count(*), sum(orders), CAST(sum(net_revenue) AS STRING) FROM lakehouse.gold.revenue_by_nation_month", "25|246|8102830.535200")
	}
	run("break-bronze", "")
	warehouse.Want("SELECT count(*) FROM (SELECT 1 FROM samples.tpch.lineitem GROUP BY l_shipdate HAVING min(l_extendedprice) > 0)", "0")
}
