package command

// The verbs that other packages refer to by name.
const (
	Run      Verb = "run"
	Plan     Verb = "plan"
	Backfill Verb = "backfill"
	Rerun    Verb = "rerun"
	Reload   Verb = "reload"
	Cancel   Verb = "cancel"
	Status   Verb = "status"
	Explain  Verb = "explain"
	Timeline Verb = "timeline" // a run as a picture
	Rows     Verb = "rows"     // a few of the rows that broke a run's rule
	Runs     Verb = "runs"
	Days     Verb = "days"
	Jobs     Verb = "jobs"
	Show     Verb = "show"
	Pause    Verb = "pause"
	Resume   Verb = "resume"
	Accept   Verb = "accept" // declares a table sound
	Audit    Verb = "audit"
	Login    Verb = "login" // a short-lived link to the web pages
	Help     Verb = "help"
)

// States lists the states of a run.
func States() []string { return []string{"failed", "running", "queued", "cancelled", "completed"} }

func init() {
	Register(
		Spec{Verb: Run, Usage: "run JOB [with NAME = VALUE, …] [only TASK | from TASK] [anyway]", Right: Change, Takes: VersionField,
			Summary: "Start a job, or a part of it", Example: "run medallion-tpch with day = 1995-03-15"},
		Spec{Verb: Plan, Usage: "plan JOB [with NAME = VALUE, …] [only TASK | from TASK]",
			Summary: "Show the tasks and SQL of a run, and send nothing", Example: "plan medallion-tpch with day = 1995-03-15"},
		Spec{Verb: Backfill, Usage: "backfill JOB from DAY to DAY [with NAME = VALUE, …] [missing only]", Right: Change, Takes: VersionField,
			Summary: "Run a job for each day of a range", Example: "backfill medallion-tpch from 1995-03-01 to 1995-03-07"},
		Spec{Verb: Rerun, Usage: "rerun RUN [anyway]", Right: Change,
			Summary: "Run again what failed and what that held up", Example: "rerun 42"},
		Spec{Verb: Reload, Usage: "reload RUN [anyway]", Right: Change,
			Summary: "Run every task again, with the same parameters and date", Example: "reload 42"},
		Spec{Verb: Cancel, Usage: "cancel RUN|JOB", Right: Change, Summary: "Stop a run or a back-fill", Example: "cancel 42"},
		Spec{Verb: Status, Usage: "status RUN|JOB", Summary: "Show how a run stands", Example: "status medallion-tpch"},
		Spec{Verb: Explain, Usage: "explain RUN|JOB", Summary: "Say why a run failed and what to do next", Example: "explain 42"},
		Spec{Verb: Timeline, Usage: "timeline RUN|JOB", Export: Picture, Summary: "Draw a run as a picture", Example: "timeline 42"},
		Spec{Verb: Rows, Usage: "rows RUN|JOB", Right: Inspect, Summary: "Show a few of the rows that broke a rule", Example: "rows 42"},
		Spec{Verb: Runs, Usage: "runs [JOB] [STATE] [limit N]", States: States(),
			Summary: "List recent runs", Example: "runs medallion-tpch failed"},
		Spec{Verb: Days, Usage: "days JOB [from DAY to DAY] [with NAME = VALUE, …]",
			Summary: "Show which days are loaded, failed, empty or missing", Example: "days medallion-tpch from 1995-03-01 to 1995-03-31"},
		Spec{Verb: Jobs, Usage: "jobs", Summary: "List the jobs", Example: "jobs"},
		Spec{Verb: Show, Usage: "show JOB", Summary: "Show a job's parameters, schedule and graph", Example: "show medallion-tpch"},
		Spec{Verb: Pause, Usage: "pause JOB", Right: Change, Summary: "Switch a job's schedule off", Example: "pause medallion-tpch"},
		Spec{Verb: Resume, Usage: "resume JOB", Right: Change, Summary: "Switch a job's schedule on", Example: "resume medallion-tpch"},
		Spec{Verb: Accept, Usage: "accept TABLE", Right: Change,
			Summary: "Declare a table sound, so that jobs may build on it", Example: "accept lakehouse.silver.lineitem"},
		Spec{Verb: Audit, Usage: "audit [JOB|RUN] [by USER] [from DAY] [to DAY] [limit N]", Right: Inspect, Export: JSONLines,
			Summary: "List who asked for what, and what came of it", Example: "audit medallion-tpch by operator"},
		Spec{Verb: Login, Usage: "login", Summary: "Get a short-lived link to the web pages", Example: "login"},
		Spec{Verb: Help, Usage: "help", Summary: "List the commands", Example: "help"},
	)
}
