package duckdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	api "github.com/duckdb/duckdb-go-bindings"

	"medallion-bot/internal/engine"
)

// instances keeps one file from being opened twice. A file lock would not, being in the same process.
var instances = sync.OnceValue(api.CreateInstanceCache)

// openDatabase opens the default catalog, attaches the others, and creates what is missing.
func openDatabase(ctx context.Context, path string, users []*warehouse, progress func(string)) (db api.Database, err error) {
	for _, w := range users {
		err = cmp.Or(err, os.MkdirAll(w.folder(), 0o700))
		if w.settings.confined {
			err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o700))
		}
	}
	if err == nil {
		db, err = openFile(path, users)
	}
	if err == nil {
		err = setUpAll(ctx, db, users, progress)
	}
	if err != nil {
		api.Close(&db)
		return api.Database{}, openingError(err)
	}
	return db, nil
}

// openFile takes each limit from the first datasource that gives it.
func openFile(path string, users []*warehouse) (api.Database, error) {
	options := map[string]string{"autoinstall_known_extensions": "false"}
	for _, w := range slices.Backward(users) {
		if w.settings.MemoryLimit != "" {
			options["memory_limit"] = w.settings.MemoryLimit
		}
		if w.settings.Threads > 0 {
			options["threads"] = strconv.Itoa(w.settings.Threads)
		}
	}
	return openWith(path, options)
}

func openWith(path string, options map[string]string) (api.Database, error) {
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

func setUpAll(ctx context.Context, db api.Database, users []*warehouse, progress func(string)) error {
	c, err := connect(db)
	if err != nil {
		return err
	}
	defer c.close()
	if err := registerFeed(c); err != nil {
		return err
	}
	for _, w := range users {
		if err := setUp(ctx, c, w, users, progress); err != nil {
			return err
		}
	}
	if w := users[0]; w.settings.confined {
		return confine(ctx, c, w.env.DataDir)
	}
	return nil
}

func setUp(ctx context.Context, c *conn, w *warehouse, users []*warehouse, progress func(string)) error {
	s := w.settings
	steps := []string{
		"SET GLOBAL ieee_floating_point_ops = false", // or a rule that divides by zero passes
		"SET GLOBAL TimeZone = 'UTC'",
		"SET GLOBAL file_search_path = " + quoteText(w.env.BaseDir),
	}
	if r := s.rehearses(); r != nil {
		steps = append(steps, "SET GLOBAL default_null_order = "+quoteText(r.nullOrder))
	}
	if s.SampleTPCH > 0 {
		file, err := sampleFile(ctx, c, w.folder(), s.SampleTPCH, progress)
		if err != nil {
			return err
		}
		steps = append(steps, attach(file, "samples"))
	}
	for _, name := range s.Schemas {
		target := quoteName(name)
		if catalog, schema, qualified := strings.Cut(name, "."); qualified {
			steps = append(steps, attach(catalogFile(catalog, w, users), catalog))
			target = quoteName(catalog) + "." + quoteName(schema)
		}
		steps = append(steps, "CREATE SCHEMA IF NOT EXISTS "+target)
	}
	return c.do(ctx, steps...)
}

// catalogFile is in the folder of the datasource that lists the catalog, unless another on the same database already has it.
func catalogFile(catalog string, w *warehouse, users []*warehouse) string {
	name := strings.ToLower(catalog) + ".duckdb"
	for _, other := range users {
		if _, err := os.Stat(filepath.Join(other.folder(), name)); err == nil {
			return filepath.Join(other.folder(), name)
		}
	}
	return filepath.Join(w.folder(), name)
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
