// Package coretest runs a real Core on bbolt, and DuckDB or PostgreSQL, for the tests of the ways in.
package coretest

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"medallion-bot/internal/chat/people"
	"medallion-bot/internal/cli/local"
	"medallion-bot/internal/config"
	"medallion-bot/internal/core"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/duckdb"
	"medallion-bot/internal/engine/postgres"
	"medallion-bot/internal/store"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/testrig"
)

// The ways in, for a test that asks the gate directly.
var (
	ViaCLI   = local.Via
	ViaSlack = people.Via
	ViaAPI   = dispatch.Via{Name: "api"}
	ViaWeb   = dispatch.Via{Name: "web"}
)

// OnBoth runs a test on an empty DuckDB and an empty PostgreSQL, giving it the keys of that datasource.
func OnBoth(t *testing.T, test func(t *testing.T, datasource string)) {
	t.Parallel()
	t.Run("duckdb", func(t *testing.T) { t.Parallel(); test(t, "type: duckdb") })
	t.Run("postgres", func(t *testing.T) { t.Parallel(); test(t, Postgres(t)) })
}

// Postgres returns the keys of a datasource on a server that lasts as long as the test.
func Postgres(t testing.TB) string {
	return fmt.Sprintf("type: postgres, dsn: %q", testrig.Postgres(t))
}

// Bot is a running Core in a temporary folder.
type Bot struct {
	*core.Core
	Config *config.Config
	wire

	t    testing.TB
	open bool
}

// Start writes bot.yaml and jobs/NAME.yaml, and serves until the test ends. extraConfig is appended to a bot.yaml that
// ends in a DuckDB datasource `warehouse`, so it can add datasources, users, slack, webhook_secrets and public_url.
func Start(t testing.TB, extraConfig string, jobs map[string]string) *Bot {
	t.Helper()
	return StartOn(t, "type: duckdb", extraConfig, jobs)
}

// StartOn is Start with the keys of the datasource `warehouse`.
func StartOn(t testing.TB, datasource, extraConfig string, jobs map[string]string) *Bot {
	t.Helper()
	baseConfig := "data_dir: .bot\njobs_dir: jobs\ndatasources:\n  warehouse: {show_rows: true, " + datasource + "}\n"
	dir := t.TempDir()
	b := &Bot{t: t}
	path := filepath.Join(dir, "bot.yaml")
	b.must(os.WriteFile(path, []byte(baseConfig+extraConfig), 0o600))
	b.must(os.Mkdir(filepath.Join(dir, "jobs"), 0o700))
	var err error
	b.Config, err = config.Load(path, []engine.Driver{duckdb.Driver, postgres.Driver})
	b.must(err)
	for name, source := range b.Config.Datasources {
		settings := watched{source.Settings, &b.wire}
		if parser, parses := source.Settings.(engine.Parser); parses {
			source.Settings = watchedWithParser{settings, parser}
		} else {
			source.Settings = settings
		}
		b.Config.Datasources[name] = source
	}
	for name, source := range jobs {
		b.WriteJob(name, source)
	}
	b.Open(core.Serving)
	t.Cleanup(func() {
		b.Stop()
		db, err := store.Open(b.Config.DataDir)
		b.must(err)
		b.must(db.Check())
		b.must(db.Close())
	})
	return b
}

func (b *Bot) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// Open starts a new Core on the folder.
func (b *Bot) Open(mode core.Mode) {
	b.t.Helper()
	var err error
	b.Core, err = core.Open(b.Config, mode, slog.New(slog.NewTextHandler(b.t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})))
	b.must(err)
	b.open = true
}

// Stop closes the Core, giving running statements no time.
func (b *Bot) Stop() {
	now, cancel := context.WithCancel(context.Background())
	cancel()
	b.must(b.Close(now))
}

// Close is Core.Close, once.
func (b *Bot) Close(ctx context.Context) error {
	if !b.open {
		return nil
	}
	b.open = false
	return b.Core.Close(ctx)
}

// Restart closes the Core at once, and opens a new one on the same folder.
func (b *Bot) Restart() {
	b.t.Helper()
	b.Stop()
	b.Open(core.Serving)
}

// Crash stops the Core and puts the store back as it was at this moment, which is what kill -9 leaves. Call Open next.
func (b *Bot) Crash() {
	b.t.Helper()
	b.CrashTo(b.Snapshot())
}

// Snapshot copies the store as its last commit left it. A subscriber may call it, and so catch any commit.
func (b *Bot) Snapshot() []byte {
	var copied bytes.Buffer
	if err := b.Dispatcher.Backup(dispatch.Caller{Name: config.Operator, Via: ViaCLI}, &copied); err != nil {
		b.t.Error(err)
	}
	return copied.Bytes()
}

// CrashTo is Crash at the moment of an earlier Snapshot.
func (b *Bot) CrashTo(snapshot []byte) {
	b.t.Helper()
	b.Stop()
	b.must(os.WriteFile(filepath.Join(b.Config.DataDir, store.FileName), snapshot, 0o600))
}

// Ledger lists the state of every table.
func (b *Bot) Ledger() (entries []tables.Entry) {
	b.t.Helper()
	b.must(b.Dispatcher.View(func(tx *store.Tx) error { entries = slices.Collect(tx.Ledger().Entries("")); return nil }))
	return entries
}

// WriteJob adds or replaces jobs/NAME.yaml.
func (b *Bot) WriteJob(name, source string) {
	b.t.Helper()
	b.must(os.WriteFile(filepath.Join(b.Config.JobsDir, name+".yaml"), []byte(source), 0o600))
}
