// Package pipeline is the task type pipeline, which moves rows from one datasource to another.
//
// Rows go straight into the target where a transaction can undo them, and otherwise into a stage, from which one statement writes the target.
// So the target changes only once the source has confirmed its last row.
package pipeline

import (
	"context"
	"time"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/bulk"
	"medallion-bot/internal/task/script"
)

// tidyPatience is how long a stage may take to drop.
const tidyPatience = 30 * time.Second

// move is one attempt. Its Script is the target's.
type move struct {
	*script.Script
	*spec
	from   *script.Script
	loader bulk.Flavour
	query  string // the source, rendered

	given      []bulk.Column  // the source's columns
	loaded     []bulk.Column  // the same, as they are loaded
	has        script.Columns // the target's, before this run; nil if there is no target
	place      *place         // nil with no cursor
	stages     []engine.Stage
	read, rate int64 // rows, and rows a second
}

func (p *spec) steps(t *script.Script) {
	m := &move{Script: t, spec: p, from: t.OnSource(), loader: t.Flavour.(bulk.Flavour)}
	defer m.dropStages()
	m.query = m.from.Render(p.source)
	m.describe()
	m.has = m.ColumnsOf(p.target)
	m.chooseTypes()
	keys := m.find("keys", p.keys...)
	if p.cursor.Column != "" {
		m.place = m.findPlace()
	}
	var written int64
	switch {
	case m.Err != nil:
	case p.mode == replaceRows:
		written = m.replace()
	case p.mode == mergeRows:
		written = m.merge(keys)
	case m.place != nil:
		written = m.appendNew(keys)
	default:
		written = m.appendAll()
	}
	if m.ReportCount("read", m.read); m.read >= notableRows {
		m.ReportCount("rows_per_second", m.rate)
	}
	m.ReportRows(written)
}

func (m *move) replace() int64 {
	direct := m.canGoDirect()
	var stage string
	if !direct {
		stage = m.stage()
	}
	defer m.begin()()
	m.ForgetCursors(m.target)
	switch {
	case direct && m.has != nil:
		first := m.columns()[:1] // one of the target's own may be generated
		m.Overwrite(m.target, first, "SELECT "+m.Flavour.Cast("NULL", first[0].Type)+" WHERE FALSE")
		fallthrough
	case direct:
		m.add("")
	case m.has == nil:
		m.add(stage)
	default:
		cs, query := m.conform(stage)
		m.Overwrite(m.target, cs, query)
	}
	return m.read
}

// add puts all of a stage's rows in the target, or with no stage the source's. It makes the target if need be.
func (m *move) add(stage string) {
	switch {
	case stage == "":
		if m.has == nil {
			m.Do("CREATE TABLE " + m.target + " (" + bulk.Definitions(m.loaded, m.Dialect) + ")")
		}
		m.copyTo(m.target)
	case m.has == nil:
		m.Create(m.target, "SELECT "+m.columns().List("")+" FROM "+stage)
	default:
		cs, query := m.conform(stage)
		m.Insert(m.target, cs, query)
	}
}

// begin opens a transaction where the engine has such, and returns what commits it.
func (m *move) begin() (commit func()) {
	if !m.loader.LoadsInTransaction() {
		return func() {}
	}
	return m.BeginTransaction()
}

// stage copies the source to a table of the task's own, and returns its name.
func (m *move) stage() string {
	stage := m.keep(m.loader.LoadStage(m.SideTable(m.target, "incoming"), bulk.Definitions(m.loaded, m.Dialect)))
	m.copyTo(stage)
	return stage
}

// keep makes a stage, which lasts until the task ends.
func (m *move) keep(stage engine.Stage) string {
	if m.Err == nil && stage.Drop != "" {
		m.stages = append(m.stages, stage)
	}
	m.Do(stage.Create)
	return stage.Table
}

// dropStages runs even after a cancel, and cannot fail the task, whose rows may be committed. The next run replaces a stage that is left.
func (m *move) dropStages() {
	for _, stage := range m.stages {
		if m.Planning {
			m.Do(stage.Drop)
			continue
		}
		ctx, release := context.WithTimeout(context.WithoutCancel(m.Ctx), tidyPatience)
		own, _ := m.Host.Sessions()
		if _, err := own.Exec(ctx, engine.Statement{SQL: stage.Drop}); err != nil {
			m.Warn("%s could not be dropped. The next run replaces it.", m.Shown(stage.Table))
		}
		release()
	}
}
