// Package sqlcheck has engines judge the SQL of jobs, and runs none of it.
package sqlcheck

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/config"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/words"
)

// patience is how long an engine may take over one statement. A warehouse may have to start first.
const patience = 10 * time.Minute

// Findings is what the engines said.
type Findings struct {
	Faults, Warnings job.Problems
	Flawed           map[string]bool // the jobs that have a fault
	Unread           []string        // the datasources whose SQL no parser saw
}

type checking struct {
	Findings
	cfg      *config.Config
	connect  bool
	checkers map[string]engine.Checker // nil for a datasource that cannot be asked
	engines  []engine.Engine
	writers  map[sqltext.Table]string // a job that writes each table, by the last part of its name
}

// Check parses the jobs' SQL where the parser is in the binary. With connect, it asks each datasource, which also knows names.
func Check(ctx context.Context, cfg *config.Config, jobs []*job.Job, connect bool) Findings {
	c := &checking{cfg: cfg, connect: connect, checkers: map[string]engine.Checker{}}
	defer c.close()
	return c.check(ctx, jobs)
}

func (c *checking) check(ctx context.Context, jobs []*job.Job) Findings {
	c.writers, c.Flawed = map[sqltext.Table]string{}, map[string]bool{}
	for _, j := range jobs {
		for _, task := range j.Tasks {
			for _, table := range task.Writes {
				c.writers[catalog.LastPart(table)] = j.Name
			}
		}
	}
	for _, j := range jobs {
		c.checkJob(ctx, j)
	}
	return c.Findings
}

func (c *checking) close() {
	for _, checker := range c.checkers {
		if checker != nil {
			checker.Close()
		}
	}
	for _, e := range c.engines {
		_ = e.Close() // nothing was written
	}
}

func (c *checking) checker(ctx context.Context, datasource string) engine.Checker {
	if checker, tried := c.checkers[datasource]; tried {
		return checker
	}
	c.checkers[datasource] = nil
	settings := c.cfg.Datasources[datasource].Settings
	parser, embedded := settings.(engine.Parser)
	var checker engine.Checker
	var err error
	if c.connect {
		checker, err = c.ask(ctx, datasource, settings)
	}
	if embedded && checker == nil {
		if err != nil { // a running server holds the file
			c.Warnings = append(c.Warnings, c.about(datasource, "was checked for syntax alone", err))
		}
		checker, err = parser.Parser()
	}
	if err != nil {
		c.Faults = append(c.Faults, c.about(datasource, "could not be asked", err))
	} else if checker == nil {
		c.Unread = append(c.Unread, datasource)
	}
	c.checkers[datasource] = checker
	return checker
}

func (c *checking) ask(ctx context.Context, datasource string, settings engine.Settings) (engine.Checker, error) {
	e := settings.Open(engine.Environment{Datasource: datasource, DataDir: c.cfg.DataDir, BaseDir: c.cfg.BaseDir, MaxSessions: 1})
	c.engines = append(c.engines, e)
	session, err := e.Session(ctx, engine.SessionOptions{Task: "validate"})
	if err != nil {
		return nil, err
	}
	checker, ok := session.(engine.Checker)
	if !ok {
		session.Close()
	}
	return checker, nil
}

func (c *checking) about(datasource, what string, err error) job.Problem {
	return job.Problem{File: "bot.yaml", Message: fmt.Sprintf("The datasource %s %s: %s", datasource, what, c.cfg.Redact(err.Error()))}
}

func (c *checking) checkJob(ctx context.Context, j *job.Job) {
	now := time.Now().UTC()
	scope := sqltext.Scope{RunDate: now.Format(time.DateOnly), RunStartedAt: now.Format(time.RFC3339), RunID: "1", JobName: j.Name}
	scope.Params, _ = j.Bind(nil)
	earlier := changes{tables: map[string]bool{}}
	placed := map[job.Place]bool{} // the items of a for_each share their faults
	for _, task := range j.Tasks {
		earlier.sessionChanged = false
		for _, sql := range task.SQL {
			flaw := c.judge(ctx, sql, scope)
			if flaw != nil && !placed[sql.Place] && (flaw.Syntax || !sql.IsCondition && !earlier.mayExplain(sql, flaw)) {
				placed[sql.Place] = true
				c.report(j, sql, flaw)
			}
			earlier.add(sql, c.dialect(sql))
		}
		if len(task.Statements) == 0 || task.GivesWrites {
			earlier.shape(task.Writes)
		}
	}
}

func (c *checking) dialect(sql job.SQL) sqltext.Dialect {
	return c.cfg.Datasources[sql.Datasource].Settings.Dialect()
}

// judge returns nil unless the statement has a flaw whether the values that only a run has are text or numbers.
func (c *checking) judge(ctx context.Context, sql job.SQL, scope sqltext.Scope) (flaw *engine.Flaw) {
	checker := c.checker(ctx, sql.Datasource)
	if checker == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, text := range slices.Compact([]string{sql.RenderWith(scope, sqltext.TextValue("1")), sql.RenderWith(scope, sqltext.IntValue(1))}) {
		if sql.IsCondition {
			text = "SELECT (" + sqltext.Trim(text, c.dialect(sql)) + ")"
		}
		err := checker.Check(ctx, text)
		found, isFlaw := errors.AsType[*engine.Flaw](err)
		if err != nil && !isFlaw {
			c.Faults = append(c.Faults, c.about(sql.Datasource, "could not be asked", err))
			checker.Close()
			c.checkers[sql.Datasource] = nil
		}
		if !isFlaw || flaw != nil && flaw.Message != found.Message && (!flaw.Syntax || !found.Syntax) {
			return nil
		}
		flaw = found
	}
	return flaw
}

func (c *checking) report(j *job.Job, sql job.SQL, flaw *engine.Flaw) {
	message := sqltext.NewRedactor(sqltext.Credentials(sql.Source)).ReplaceInError(c.cfg.Redact(flaw.Message))
	problem := job.Problem{File: sql.File, Line: sql.Line + max(flaw.Line-1, 0), Message: words.OneLine(message)}
	for _, table := range slices.Concat(sql.Effects.Reads, sql.Effects.Writes) {
		writer := c.writers[catalog.LastPart(table)]
		if !flaw.Syntax && writer != "" && writer != j.Name && mentions(flaw, catalog.LastPart(table)) {
			problem.Message += fmt.Sprintf(" (The job %s writes %s, and may not have run yet.)", writer, table)
			c.Warnings = append(c.Warnings, problem)
			return
		}
	}
	c.Faults, c.Flawed[j.Name] = append(c.Faults, problem), true
}
