package all

import (
	"strings"
	"testing"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/duckdb"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/task"
	"medallion-bot/internal/testrig/enginetest"
	"medallion-bot/internal/testrig/tasktest"
	_ "medallion-bot/internal/trigger"
	"medallion-bot/internal/words"
	"medallion-bot/jobs"
)

func bookings(t *testing.T) (*job.Job, engine.Settings) {
	settings := &duckdb.Settings{DialectName: "databricks", Schemas: []string{"lakehouse.bronze", "lakehouse.silver", "lakehouse.gold"}}
	j, err := job.NewLibrary(jobs.Files, "jobs", job.Environment{
		Datasources: map[string]job.Datasource{"warehouse": job.DatasourceOf(settings)},
	}).Find("bookings")
	if err != nil {
		t.Fatal(err)
	}
	return j, settings
}

func TestTheBookingsSampleBuildsItsStar(t *testing.T) {
	j, settings := bookings(t)
	w := tasktest.Open(t, settings, "")
	for range 2 {
		for _, spec := range j.Tasks {
			s := enginetest.Connect(t, w.Engine)
			s.Do(words.Each(spec.Statements, func(statement *sqltext.Template) string { return statement.Source })...)
			if spec.Body == nil {
				continue
			}
			if _, err := w.Attempt(task.Work{Task: spec, Settings: settings, BaseDir: "../../../jobs"}, nil); err != nil {
				t.Fatal(spec.Name, err)
			}
		}
		w.Want("SELECT tier, count(*), sum(amount) FROM lakehouse.gold.fact_bookings JOIN lakehouse.gold.dim_passenger USING (passenger_key) "+
			"GROUP BY tier ORDER BY tier",
			"basic|6|754.90; gold|1|119.90; silver|2|265.15")
		w.Want("SELECT booking_id, _source_file, _rescued_data, _broken_rules FROM lakehouse.silver.bookings_quarantine ORDER BY 1",
			`1005|landing/bookings/2026-03-01.csv|NULL|positive_amount; 1008|landing/bookings/2026-03-02.csv|{"amount":"unknown"}|positive_amount`)
		w.Want("SELECT home_city, is_current FROM lakehouse.silver.passengers WHERE passenger_id = 4 ORDER BY valid_from",
			"Barcelona|false; Girona|false")
	}
}

func TestAPlanShowsEachTasksWrite(t *testing.T) {
	j, settings := bookings(t)
	for name, want := range map[string]string{
		"bronze-bookings":   "INSERT INTO lakehouse.bronze.bookings ",
		"bronze-passengers": "read_json_objects",
		"silver-bookings":   "NOT coalesce((amount > 0), FALSE)",
		"silver-passengers": "MERGE INTO lakehouse.silver.passengers AS t",
		"watch-fares":       "AS mean_fare",
	} {
		i, _ := j.TaskIndex(name)
		if plan := strings.Join(task.Plan(task.Work{Task: j.Tasks[i], Settings: settings}), "\n"); !strings.Contains(plan, want) {
			t.Errorf("the plan of %s lacks %q:\n%s", name, want, plan)
		}
	}
}
