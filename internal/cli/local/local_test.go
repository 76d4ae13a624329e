package local_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"medallion-bot/internal/cli/local"
	"medallion-bot/internal/config"
	"medallion-bot/internal/core"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/duckdb"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/store"
)

const jobs = `{apiVersion: qry.dev/v1, kind: Job, metadata: {name: quick}, spec: {parameters: {day: {type: date, default: "2024-03-01"}},
  tasks: [{name: one, type: sql, datasource: warehouse, statements: ["SELECT {{ params.day }}"]}]}}
---
{apiVersion: qry.dev/v1, kind: Job, metadata: {name: endless}, spec: {
  tasks: [{name: spin, type: sql, datasource: warehouse, retry_count: 1,
    statements: ["SELECT count(*) FROM range(1000000000000000) t(i) WHERE i % 7 = 9"]}]}}
`

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// folder makes a bot whose socket has a path too long to bind. The store's lock holds within one process too.
func folder(t *testing.T) func(core.Mode) local.Store {
	dir := filepath.Join(t.TempDir(), strings.Repeat("deep", 30))
	path := filepath.Join(dir, "bot.yaml")
	if err := errors.Join(
		os.MkdirAll(filepath.Join(dir, "jobs"), 0o700), os.WriteFile(filepath.Join(dir, "jobs", "all.yaml"), []byte(jobs), 0o600),
		os.WriteFile(path, []byte("{data_dir: data, jobs_dir: jobs, datasources: {warehouse: {type: duckdb}}}"), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	cfg := must(config.Load(path, []engine.Driver{duckdb.Driver}))(t)
	return func(mode core.Mode) local.Store {
		return local.Store{Dir: cfg.DataDir, Say: func(string, ...any) {}, Open: func() (*core.Core, error) {
			return core.Open(cfg, mode, slog.New(slog.DiscardHandler))
		}}
	}
}

func session(t *testing.T, s local.Store) *local.Session {
	session := &local.Session{Store: s, Command: "test"}
	t.Cleanup(func() {
		if err := session.Release(); err != nil {
			t.Error(err)
		}
	})
	return session
}

// serve holds the store until stop is called, which gives running statements no time.
func serve(t *testing.T, s local.Store) (stop func()) {
	host := must(s.Hold(t.Context()))(t)
	stop = sync.OnceFunc(func() {
		now, cancel := context.WithCancel(context.Background())
		cancel()
		if err := host.Close(now); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	return stop
}

func start(t *testing.T, s *local.Session, text string) string {
	t.Helper()
	reply := must(s.Ask(t.Context(), dispatch.Request{Text: text}))(t)
	id, _ := reply.Subject()
	if reply.Outcome != report.Started {
		t.Fatalf("%s: %s: %s", text, reply.Outcome, reply.Text)
	}
	return id
}

func TestEveryCallWorksWithAndWithoutAServer(t *testing.T) {
	for name, served := range map[string]bool{"direct": false, "through the socket": true} {
		t.Run(name, func(t *testing.T) {
			bot, ctx := folder(t), t.Context()
			if served {
				serve(t, bot(core.Serving))
			}
			s := session(t, bot(core.OnDemand))

			asked := must(s.Ask(ctx, dispatch.Request{Text: "backfill quick from 2024-03-01 to 2024-03-02", Conversation: "c"}))(t)
			id, status := must(s.Decide(ctx, "c", asked.Pending.ID, true))(t).Subject()
			if err := s.Follow(ctx, id, func(r report.Reply) { _, status = r.Subject() }); err != nil || status != report.Completed {
				t.Errorf("the back-fill ended as %q: %v", status, err)
			}

			if err := s.Probe(ctx, "warehouse"); err != nil {
				t.Error(err)
			}
			name := "no such/é " + strings.Repeat("x", 8000)
			if cause, ok := errors.AsType[*fault.Error](s.Probe(ctx, name)); !ok || cause.Code != fault.NotFound {
				t.Errorf("an unknown datasource gives %.200v", cause)
			}

			var copied bytes.Buffer
			dir := t.TempDir()
			if err := errors.Join(s.Backup(ctx, &copied), os.WriteFile(filepath.Join(dir, store.FileName), copied.Bytes(), 0o600)); err != nil {
				t.Fatal(err)
			}
			db := must(store.Open(dir))(t)
			if err := errors.Join(db.Check(), db.Close()); err != nil || copied.Len() == 0 {
				t.Errorf("a backup of %d bytes: %v", copied.Len(), err)
			}
			reader, closed := io.Pipe()
			reader.Close()
			if err := s.Backup(ctx, closed); err == nil {
				t.Error("a backup that was not written passes for success")
			}
		})
	}
}

func TestTheSocketIsItsOwnersAndGoesWithTheServer(t *testing.T) {
	s := folder(t)(core.Serving)
	path := filepath.Join(s.Dir, "bot.sock")
	if err := errors.Join(os.MkdirAll(s.Dir, 0o700), os.WriteFile(path, nil, 0o666)); err != nil { // as a crash leaves it
		t.Fatal(err)
	}
	stop := serve(t, s)
	if mode := must(os.Stat(path))(t).Mode(); mode != os.ModeSocket|0o600 {
		t.Errorf("the socket's mode is %s", mode)
	}
	_, second := s.Hold(t.Context())
	for _, err := range []error{second, s.CheckUnserved()} {
		if err == nil || !strings.Contains(err.Error(), "`bot serve` (process") {
			t.Errorf("a second server is told %v", err)
		}
	}
	stop()
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) || s.CheckUnserved() != nil {
		t.Errorf("the socket outlives the server: %v", err)
	}
}

func TestAFollowerCarriesOnWhenTheServerStops(t *testing.T) {
	bot := folder(t)
	stop := serve(t, bot(core.Serving))
	s := session(t, bot(core.OnDemand))
	id := start(t, s, "run quick")
	var status report.Status
	stop()
	if err := s.Follow(t.Context(), id, func(r report.Reply) { _, status = r.Subject() }); err != nil || !status.Ended() {
		t.Errorf("the run ended as %q: %v", status, err)
	}
	if runs := report.ResultOf[report.RunList](must(s.Ask(t.Context(), dispatch.Request{Text: "runs quick"}))(t)).Runs; len(runs) != 1 {
		t.Errorf("asking the next holder again made %d runs", len(runs))
	}
}

func TestAFollowerIsHandedOverInMidStream(t *testing.T) {
	bot := folder(t)
	stop := serve(t, bot(core.Serving))
	s := session(t, bot(core.OnDemand))
	id := start(t, s, "run endless")
	handOver := sync.OnceFunc(func() {
		stop()
		other := session(t, bot(core.OnDemand))
		start(t, other, "cancel "+id)
		if err := other.Release(); err != nil {
			t.Error(err)
		}
	})
	var status report.Status
	err := s.Follow(t.Context(), id, func(r report.Reply) {
		_, status = r.Subject()
		handOver()
	})
	if err != nil || status != report.Cancelled {
		t.Errorf("the run ended as %q: %v", status, err)
	}
}

func TestGivingUpOnARunLeavesItRunning(t *testing.T) {
	bot := folder(t)
	serve(t, bot(core.Serving))
	s := session(t, bot(core.OnDemand))
	id := start(t, s, "run endless")
	ctx, giveUp := context.WithCancel(t.Context())
	if err := s.Follow(ctx, id, func(report.Reply) { giveUp() }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	start(t, s, "cancel "+id)
}

func TestCommandsAtOnceEachStartOneRun(t *testing.T) {
	const commands = 6
	bot := folder(t)
	var all sync.WaitGroup
	for n := range commands {
		all.Go(func() {
			s := &local.Session{Store: bot(core.OnDemand), Command: "run"}
			reply, err := s.Ask(t.Context(), dispatch.Request{Args: []string{"run", "quick", fmt.Sprintf("day=2024-03-1%d", n)}})
			id, status := reply.Subject()
			if err == nil {
				err = s.Follow(t.Context(), id, func(r report.Reply) { _, status = r.Subject() })
			}
			if err = errors.Join(err, s.Release()); err != nil || status != report.Completed {
				t.Errorf("command %d ended as %q: %v", n, status, err)
			}
		})
	}
	all.Wait()
	listed := must(session(t, bot(core.OnDemand)).Ask(t.Context(), dispatch.Request{Text: "runs"}))(t)
	if runs := report.ResultOf[report.RunList](listed).Runs; len(runs) != commands {
		t.Errorf("%d runs", len(runs))
	}
}
