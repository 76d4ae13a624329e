package drift

import (
	"strconv"

	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/task"
	"medallion-bot/internal/task/script"
	"medallion-bot/internal/yamlfile"
)

func init() { task.Register[driftKeys]("drift", job.OneSession) }

type driftKeys struct {
	Query            yamlfile.Text `yaml:"query" required:"true" doc:"A query for one row of figures."`
	MaxChangePercent float64       `yaml:"max_change_percent" default:"20" min:"0" max:"1000000"`
	OnViolation      job.Violation `yaml:"on_violation" default:"warn" enum:"warn fail"`
}

func (keys *driftKeys) Read(r *job.TaskReader) task.Body {
	drift := &Spec{Query: r.Query(keys.Query, `"query" must be a query that only reads.`), MaxChangePercent: keys.MaxChangePercent, OnViolation: keys.OnViolation}
	r.Task.Gate, r.Task.Measures = keys.OnViolation == job.Fail, true
	r.Describe(strconv.FormatFloat(keys.MaxChangePercent, 'g', -1, 64), string(keys.OnViolation))
	drift.Steps = drift.steps
	return drift
}

// Spec is a loaded task. Its names keep the author's spelling and quoting.
type Spec struct {
	script.Steps
	Query            *sqltext.Template
	MaxChangePercent float64
	OnViolation      job.Violation
}
