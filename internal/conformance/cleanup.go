package conformance

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
)

// object is a table or view that a trial may have created.
type object struct{ kind, name string }

// note remembers what a statement writes, before it is sent. It refuses one that would write a table which is not the trial's own.
func (t *trial) note(sql string) error {
	effects := sqltext.Analyze(sql, t.Settings.Dialect())
	for _, table := range effects.Writes {
		name := catalog.LastPart(table)
		if !strings.Contains(name, t.prefix) {
			return fmt.Errorf("it was not sent, since it would write %s, which is not a scratch table", table)
		}
		// Quotes can decide which table a name means, so it is dropped as it was spelled.
		if quoted := regexp.MustCompile(`(?i)"` + regexp.QuoteMeta(name) + `"`).FindString(sql); quoted != "" {
			name = quoted
		}
		made := object{"TABLE", t.Schema + "." + name}
		if effects.View {
			made.kind = "VIEW"
		}
		if !effects.Drops && !slices.Contains(t.made, made) {
			t.made = append(t.made, made)
		}
	}
	return nil
}

// forgetIfRefused takes back what was noted since there were so many objects, if the engine refused to create it.
// To drop it could fail as well, and be reported as something left behind.
func (t *trial) forgetIfRefused(objects int, err error) {
	if classOf(err) == engine.SQLError {
		t.made = t.made[:objects]
	}
}

// cleanUp drops the newest first, so that a view goes before its table.
func (t *trial) cleanUp() (left error) {
	t.hangUp()
	ctx := context.WithoutCancel(t.ctx)
	if t.inDoubt { // a CREATE that is still running could commit after its DROP
		settling, cancel := context.WithTimeout(ctx, t.Patience)
		defer cancel()
		if err := t.Engine.Settle(settling, t.options); err != nil {
			left = fmt.Errorf("a statement on %s* may still be running: %w", t.expand("@"), err)
		}
	}
	for _, made := range slices.Backward(t.made) {
		if err := t.once(ctx, "DROP "+made.kind+" IF EXISTS "+made.name); err != nil {
			left = errors.Join(left, fmt.Errorf("%s could not be dropped: %w", made.name, err))
		}
	}
	return left
}

// once runs a statement in a session of its own.
func (w Warehouse) once(ctx context.Context, sql string) error {
	ctx, cancel := context.WithTimeout(ctx, w.Patience)
	defer cancel()
	session, err := w.Engine.Session(ctx, engine.SessionOptions{Job: "doctor", Task: "deep"})
	if err != nil {
		return err
	}
	defer session.Close()
	_, err = session.Exec(ctx, engine.Statement{SQL: sql})
	return err
}
