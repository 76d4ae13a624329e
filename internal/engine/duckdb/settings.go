// Package duckdb runs statements in an embedded DuckDB.
//
// It calls the C API that the Go driver is built on, since the driver holds a whole result in memory.
package duckdb

import (
	"errors"
	"fmt"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/googlesql"
	"medallion-bot/internal/engine/snowsql"
	"medallion-bot/internal/engine/sparksql"
	"medallion-bot/internal/lazy"
	"medallion-bot/internal/sqltext"
)

// Driver registers `type: duckdb`.
var Driver = engine.Driver{Type: "duckdb", NewSettings: func() engine.Settings { return &Settings{} }}

// Settings are the keys of a DuckDB datasource.
type Settings struct {
	Path        string   `yaml:"path"`
	DialectName string   `yaml:"dialect"`
	Schemas     []string `yaml:"schemas"`
	SampleTPCH  float64  `yaml:"sample_tpch"`
	MemoryLimit string   `yaml:"memory_limit"`
	Threads     int      `yaml:"threads"`

	confined  bool       // see Scratch
	rehearsal *rehearsal // of a scratch warehouse, in place of DialectName
	schema    string     // of a scratch warehouse, where sessions start in place of main
}

// rehearsal is another engine's SQL, which DuckDB is given with some of its tokens changed.
type rehearsal struct {
	dialect   sqltext.Dialect
	translate func(engine.Code)
	nullOrder string
}

var (
	databricks = rehearsal{sparksql.Dialect, translate, "nulls_first_on_asc_last_on_desc"}
	bigQuery   = rehearsal{googlesql.Dialect, translateGoogle, "nulls_first_on_asc_last_on_desc"}
	snowflake  = rehearsal{snowsql.Dialect, translateSnowflake, "nulls_last_on_asc_first_on_desc"}
	rehearsals = []*rehearsal{&databricks, &bigQuery, &snowflake}
)

const maxSampleScale = 1000

var (
	nativeDialect = sqltext.Dialect{Backticks: true, DollarQuotes: true, EscapePrefix: true, HexText: "decode(unhex('%s'))"}
	// A catalog's name is also the name of its file.
	schemaName = lazy.Regexp(`^([\pL_][\pL\pN_-]*\.)?[\pL_][\pL\pN_-]*$`)
)

func (s *Settings) Check() error {
	var faults []error
	if s.DialectName != "" && s.DialectName != "duckdb" && s.DialectName != "databricks" {
		faults = append(faults, fmt.Errorf("dialect is duckdb or databricks, not %q", s.DialectName))
	}
	for _, name := range s.Schemas {
		if !schemaName().MatchString(name) {
			faults = append(faults, fmt.Errorf("schemas: write %q as CATALOG.SCHEMA or SCHEMA, in letters, digits, _ and -", name))
		}
	}
	if s.SampleTPCH != 0 && !(s.SampleTPCH >= 0.001 && s.SampleTPCH <= maxSampleScale) {
		faults = append(faults, fmt.Errorf("sample_tpch is a scale from 0.001 to %d", maxSampleScale))
	}
	if s.Threads < 0 {
		faults = append(faults, errors.New("threads cannot be negative"))
	}
	return errors.Join(faults...)
}

func (s *Settings) Secrets() []string { return nil }

func (s *Settings) Dialect() sqltext.Dialect {
	if r := s.rehearses(); r != nil {
		return r.dialect
	}
	return nativeDialect
}

// rehearses is nil where jobs are in DuckDB's own SQL.
func (s *Settings) rehearses() *rehearsal {
	if s.DialectName == "databricks" {
		return &databricks
	}
	return s.rehearsal
}
