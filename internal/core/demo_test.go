package core_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"medallion-bot/internal/config"
	"medallion-bot/internal/core"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/duckdb"
	"medallion-bot/internal/testrig/coretest"
)

func TestWhatIsSavedInTheDemoLiesOverItsSamples(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	cfg, err := config.NewDemo(t.TempDir(), []engine.Driver{duckdb.Driver})
	check(err)
	bot, err := core.Open(cfg, core.OnDemand, slog.Default())
	check(err)
	defer bot.Close(t.Context())
	samples, operator := bot.Jobs.Names(), dispatch.Caller{Name: config.Operator, Role: config.Admin, Via: coretest.ViaAPI}
	sample, err := bot.Dispatcher.Source(operator, "fix-bronze")
	check(err)
	fresh := sample
	fresh.Source, fresh.Version = strings.Replace(sample.Source, "name: fix-bronze", "name: zz-mine", 1), ""
	_, err = bot.Dispatcher.SaveSource(t.Context(), operator, "zz-mine", fresh)
	check(err)
	sample.Source += "# edited\n"
	_, err = bot.Dispatcher.SaveSource(t.Context(), operator, "fix-bronze", sample)
	check(err)

	later := core.Library(cfg)
	edited, err := later.Find("fix-bronze")
	check(err)
	_, err = os.Stat(filepath.Join(cfg.DataDir, "jobs", "zz-mine.yaml"))
	if check(err); !strings.HasSuffix(edited.Source, "# edited\n") || !slices.Equal(later.Names(), append(samples, "zz-mine")) {
		t.Errorf("the jobs are %v, and the sample ends in %q", later.Names(), edited.Source[len(edited.Source)-20:])
	}
}
