package command

import "slices"

// Right is what a verb needs.
type Right uint8

const (
	Read    Right = iota // any viewer
	Inspect              // an admin; changes nothing (rows, audit)
	Change               // an admin; a viewer may ask in Slack for an admin's approval
)

// Field is a set of a Command's fields.
type Field uint16

const (
	JobField Field = 1 << iota
	RunField
	ParametersField
	TaskField   // with Downstream
	RangeField  // From and To
	GapsField   // MissingOnly and DateParameter
	StatusField // a run state
	UserField
	PageField // Limit and Cursor
	TableField
	AnywayField
	VersionField
)

// Spec is one row of the verb table.
type Spec struct {
	Verb    Verb
	Usage   string // run JOB [with NAME = VALUE, …] [only TASK | from TASK]
	Summary string
	Example string
	Right   Right
	Takes   Field // what the verb may be given
	Needs   Field // it must be given one of these
}

// Has reports whether the set holds any of other.
func (f Field) Has(other Field) bool { return f&other != 0 }

const (
	runOrJob = RunField | JobField
	oneRun   = JobField | ParametersField | TaskField
)

var specs = []Spec{
	{Run, "run JOB [with NAME = VALUE, …] [only TASK | from TASK] [anyway]", "Start a job, or a part of it",
		"run medallion-tpch with day = 1995-03-15", Change, oneRun | AnywayField | VersionField, JobField},
	{Plan, "plan JOB [with NAME = VALUE, …] [only TASK | from TASK]", "Show the tasks and SQL of a run, and send nothing",
		"plan medallion-tpch with day = 1995-03-15", Read, oneRun, JobField},
	{Backfill, "backfill JOB from DAY to DAY [with NAME = VALUE, …] [missing only]", "Run a job for each day of a range",
		"backfill medallion-tpch from 1995-03-01 to 1995-03-07", Change, JobField | ParametersField | RangeField | GapsField | VersionField, JobField},
	{Rerun, "rerun RUN [anyway]", "Run again what failed and what that held up", "rerun 42", Change, runOrJob | AnywayField, runOrJob},
	{Reload, "reload RUN [anyway]", "Run every task again, with the same parameters and date", "reload 42", Change, runOrJob | AnywayField, runOrJob},
	{Cancel, "cancel RUN|JOB", "Stop a run or a back-fill", "cancel 42", Change, runOrJob, runOrJob},
	{Status, "status RUN|JOB", "Show how a run stands", "status medallion-tpch", Read, runOrJob, runOrJob},
	{Explain, "explain RUN|JOB", "Say why a run failed and what to do next", "explain 42", Read, runOrJob, runOrJob},
	{Timeline, "timeline RUN|JOB", "Draw a run as a picture", "timeline 42", Read, runOrJob, runOrJob},
	{Rows, "rows RUN|JOB", "Show a few of the rows that broke a rule", "rows 42", Inspect, runOrJob, runOrJob},
	{Runs, "runs [JOB] [STATE] [limit N]", "List recent runs", "runs medallion-tpch failed", Read, JobField | StatusField | PageField, 0},
	{Days, "days JOB [from DAY to DAY] [with NAME = VALUE, …]", "Show which days are loaded, failed, empty or missing",
		"days medallion-tpch from 1995-03-01 to 1995-03-31", Read, JobField | RangeField | ParametersField, JobField},
	{Jobs, "jobs", "List the jobs", "jobs", Read, 0, 0},
	{Show, "show JOB", "Show a job's parameters, schedule and graph", "show medallion-tpch", Read, JobField, JobField},
	{Pause, "pause JOB", "Switch a job's schedule off", "pause medallion-tpch", Change, JobField, JobField},
	{Resume, "resume JOB", "Switch a job's schedule on", "resume medallion-tpch", Change, JobField, JobField},
	{Accept, "accept TABLE", "Declare a table sound, so that jobs may build on it", "accept lakehouse.silver.lineitem", Change, TableField, TableField},
	{Audit, "audit [JOB|RUN] [by USER] [from DAY] [to DAY] [limit N]", "List who asked for what, and what came of it",
		"audit medallion-tpch by operator", Inspect, runOrJob | RangeField | UserField | PageField, 0},
	{Login, "login", "Get a short-lived link to the web pages", "login", Read, 0, 0},
	{Help, "help", "List the commands", "help", Read, 0, 0},
}

// Specs is the verb table, in the order that help shows it.
func Specs() []Spec { return slices.Clone(specs) }

// Spec returns the verb's row.
func (v Verb) Spec() (Spec, bool) {
	i := slices.IndexFunc(specs, func(s Spec) bool { return s.Verb == v })
	if i < 0 {
		return Spec{}, false
	}
	return specs[i], true
}

// Changes reports whether the verb starts, stops or switches something.
func (v Verb) Changes() bool {
	spec, _ := v.Spec()
	return spec.Right == Change
}

// Given is the set of fields that hold something.
func (c Command) Given() Field {
	var given Field
	for field, set := range map[Field]bool{
		JobField:        c.Job != "",
		RunField:        c.Run != "",
		ParametersField: len(c.Parameters) > 0,
		TaskField:       c.Task != "" || c.Downstream,
		RangeField:      c.From != "" || c.To != "",
		GapsField:       c.MissingOnly || c.DateParameter != "",
		StatusField:     c.Status != "",
		UserField:       c.User != "",
		PageField:       c.Limit != 0 || c.Cursor != "",
		TableField:      c.Table != "",
		AnywayField:     c.Anyway,
		VersionField:    c.Version != "",
	} {
		if set {
			given |= field
		}
	}
	return given
}

// States lists what Command.Status may be.
func States() []string {
	names := make([]string, len(states))
	for i, s := range states {
		names[i] = s.name
	}
	return names
}
