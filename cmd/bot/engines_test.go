package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"medallion-bot/internal/testrig"
	"medallion-bot/internal/testrig/bigqueryfake"
	"medallion-bot/internal/testrig/snowfake"
)

func TestAProjectOnBigQuery(t *testing.T) {
	testrig.SkipUnlessThorough(t)
	t.Parallel()
	account := bigqueryfake.Start(t).Account
	runProject(t, "bigquery", account.Endpoint, "key.json", account.Credentials)
}

func TestAProjectOnSnowflake(t *testing.T) {
	testrig.SkipUnlessThorough(t)
	t.Parallel()
	settings := snowfake.Start(t).Settings()
	runProject(t, "snowflake", settings.Host, "key.p8", settings.PrivateKey)
}

// runProject runs an engine's script against its fake.
func runProject(t *testing.T, engine, endpoint, keyFile, key string) {
	testscript.Run(t, testscript.Params{
		Files: []string{"testdata/engines/" + engine + ".txtar"}, RequireExplicitExec: true,
		Cmds: commands(),
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Setenv("ENDPOINT", endpoint)
			return os.WriteFile(filepath.Join(env.WorkDir, keyFile), []byte(key), 0o600)
		},
	})
}
