package duckdb

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	api "github.com/duckdb/duckdb-go-bindings"

	"medallion-bot/internal/engine"
)

// instances makes two datasources with one path share a database. A file lock would not keep
// them apart, being in the same process.
var instances = sync.OnceValue(api.CreateInstanceCache)

// openDatabase opens the default catalog, attaches the others, and creates what is missing.
func openDatabase(ctx context.Context, s *Settings, env engine.Environment, progress func(string)) (api.Database, error) {
	dir := filepath.Join(env.DataDir, "duckdb", url.PathEscape(env.Datasource))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return api.Database{}, openingError(err)
	}
	path := s.Path
	switch {
	case path == "":
		path = filepath.Join(dir, "local.duckdb")
	case !filepath.IsAbs(path):
		path = filepath.Join(env.BaseDir, path)
	}
	db, err := openFile(path, s)
	if err == nil {
		err = furnish(ctx, db, s, dir, env.BaseDir, progress)
	}
	if err != nil {
		api.Close(&db)
		return api.Database{}, openingError(err)
	}
	return db, nil
}

func openFile(path string, s *Settings) (api.Database, error) {
	options := map[string]string{"autoinstall_known_extensions": "false"}
	if s.MemoryLimit != "" {
		options["memory_limit"] = s.MemoryLimit
	}
	if s.Threads > 0 {
		options["threads"] = strconv.Itoa(s.Threads)
	}
	var (
		db      api.Database
		config  api.Config
		message string
	)
	if api.CreateConfig(&config) == api.StateError {
		return db, errors.New("out of memory")
	}
	defer api.DestroyConfig(&config)
	for name, value := range options {
		if api.SetConfig(config, name, value) == api.StateError {
			return db, fmt.Errorf("%s cannot be %q", name, value)
		}
	}
	if api.GetOrCreateFromCache(instances(), path, &db, config, &message) == api.StateError {
		return db, errors.New(message)
	}
	return db, nil
}

func furnish(ctx context.Context, db api.Database, s *Settings, dir, baseDir string, progress func(string)) error {
	c, err := connect(db)
	if err != nil {
		return err
	}
	defer c.close()
	steps := []string{
		"SET GLOBAL ieee_floating_point_ops = false", // or a rule that divides by zero passes
		"SET GLOBAL TimeZone = 'UTC'",
		"SET GLOBAL file_search_path = " + quoteText(baseDir),
	}
	if s.speaksDatabricks() {
		steps = append(steps, "SET GLOBAL default_null_order = 'nulls_first_on_asc_last_on_desc'")
	}
	if s.SampleTPCH > 0 {
		file, err := sampleFile(ctx, c, dir, s.SampleTPCH, progress)
		if err != nil {
			return err
		}
		steps = append(steps, attach(file, "samples"))
	}
	for _, name := range s.Schemas {
		target := quoteName(name)
		if catalog, schema, qualified := strings.Cut(name, "."); qualified {
			steps = append(steps, attach(filepath.Join(dir, strings.ToLower(catalog)+".duckdb"), catalog))
			target = quoteName(catalog) + "." + quoteName(schema)
		}
		steps = append(steps, "CREATE SCHEMA IF NOT EXISTS "+target)
	}
	return c.do(ctx, steps...)
}

func attach(file, catalog string) string {
	return "ATTACH IF NOT EXISTS " + quoteText(file) + " AS " + quoteName(catalog)
}

func quoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
func quoteText(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func openingError(err error) error {
	class := engine.SQLError
	var failure *engine.Error
	if strings.Contains(err.Error(), "Could not set lock") || errors.As(err, &failure) && failure.Class == engine.Stopped {
		class = engine.Transient
	}
	return engine.Errorf(class, "cannot open DuckDB: %v", err)
}
