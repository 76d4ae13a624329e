package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	_ "github.com/duckdb/duckdb-go/v2"
	"golang.org/x/sync/errgroup"

	"medallion-bot/internal/report"
)

// byName is all that `dialect: databricks` changes in the sample job.
var byName = strings.NewReplacer("UPDATE SET *", "UPDATE BY NAME", "INSERT *", "INSERT BY NAME")

// directLake is DuckDB through its own driver, with files as the bot has them.
type directLake struct {
	ctx context.Context
	db  *sql.DB
}

// newDirectLake copies bronze, as DuckDB gives a file to one process.
func (b *bench) newDirectLake(bronze string) (*directLake, error) {
	dir, err := os.MkdirTemp(b.dir, "direct-")
	if err != nil {
		return nil, err
	}
	b.atEnd(func() error { return os.RemoveAll(dir) })
	if err := copyFile(bronze, filepath.Join(dir, "samples.duckdb")); err != nil {
		return nil, err
	}
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false")
	if err != nil {
		return nil, err
	}
	b.atEnd(db.Close)
	d := &directLake{b.ctx, db}
	return d, d.send(fmt.Sprintf(`ATTACH '%[1]s/samples.duckdb'; ATTACH '%[1]s/lakehouse.duckdb';
		CREATE SCHEMA lakehouse.silver; CREATE SCHEMA lakehouse.gold`, strings.ReplaceAll(dir, "'", "''")))
}

// copyFile syncs, so that no sample pays for writing the copy out.
func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Sync(), target.Close())
}

func (d *directLake) send(statements ...string) error {
	for _, statement := range statements {
		if _, err := d.db.ExecContext(d.ctx, byName.Replace(statement)); err != nil {
			return err
		}
	}
	return nil
}

// run sends one plan after another. Tasks overlap as far as their graph allows, as they do in the bot.
func (d *directLake) run(plans []report.Plan) error {
	for _, plan := range plans {
		done := map[string]chan struct{}{}
		for _, t := range plan.Tasks {
			done[t.Name] = make(chan struct{})
		}
		var tasks errgroup.Group
		for _, t := range plan.Tasks {
			tasks.Go(func() error {
				defer close(done[t.Name])
				for _, parent := range t.DependsOn {
					<-done[parent]
				}
				return d.send(t.Statements...)
			})
		}
		if err := tasks.Wait(); err != nil {
			return err
		}
	}
	return nil
}
