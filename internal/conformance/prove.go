package conformance

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/config"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/words"
)

// Proof is a run of every case on a configured datasource.
type Proof struct {
	Datasource, Schema string
	Patience           time.Duration // for one statement
	Report             func(Case, Outcome)
}

var writable = Case{"schema", "tables named " + tablePrefix + "… can be created there, and dropped", func(t *trial) {
	t.do("CREATE TABLE @t (n BIGINT)", "SELECT n FROM @t") // DuckDB takes main.scratch for a schema within main, and then cannot find its tables
}}

// Run reports each case as it ends, until ctx does. A schema that is missing is created, and dropped again.
// It opens the engine itself, so the store and the ledger learn nothing of its tables.
func (p Proof) Run(ctx context.Context, cfg *config.Config) (err error) {
	source, configured := cfg.Datasources[p.Datasource]
	if !configured {
		return fault.New(fault.Invalid, "There is no datasource %q. bot.yaml has %s.", p.Datasource, words.Few(slices.Sorted(maps.Keys(cfg.Datasources))))
	}
	if _, isName := sqltext.NameParts(p.Schema, source.Settings.Dialect()); !isName || strings.ContainsAny(p.Schema, "'@") {
		return fault.New(fault.Invalid, "%q is not the name of a schema, such as scratch or lakehouse.scratch.", p.Schema)
	}
	w := Warehouse{
		Settings: source.Settings, Schema: p.Schema, Patience: p.Patience, CancelAfter: min(2*time.Second, p.Patience),
		Engine: source.Settings.Open(engine.Environment{Datasource: p.Datasource, DataDir: cfg.DataDir, BaseDir: cfg.BaseDir, MaxSessions: 2}),
	}
	defer func() { err = errors.Join(err, w.Engine.Close()) }()
	if err := w.once(ctx, "SELECT 1"); err != nil {
		return fault.New(fault.Unavailable, "The datasource %s does not answer: %s", p.Datasource, cfg.Redact(err.Error()))
	}

	// Plain CREATE SCHEMA succeeds only for one that was not there. It is not interrupted, or whether it ran could be lost.
	first := writable.Run(ctx, w)
	if lasting := context.WithoutCancel(ctx); classOf(first.Err) == engine.SQLError && w.once(lasting, "CREATE SCHEMA "+p.Schema) == nil {
		defer func() {
			if left := w.once(lasting, "DROP SCHEMA "+p.Schema+words.If(first.Err != nil, " CASCADE")); left != nil {
				p.Report(writable, Outcome{Left: fmt.Errorf("the schema %s could not be dropped: %w", p.Schema, left)})
			}
		}()
		first = writable.Run(ctx, w)
	}
	if p.Report(writable, first); first.Err != nil {
		return nil
	}
	for _, c := range slices.Concat(EngineCases, BulkCases, TaskCases) {
		if ctx.Err() == nil {
			p.Report(c, c.Run(ctx, w))
		}
	}
	return nil
}
