package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig/botproc"
	"medallion-bot/jobs"
)

const (
	sampleJob = "medallion-tpch"
	sampleDay = "1995-03-15"

	// Every sample begins with no line loaded, so equal gold shows equal work.
	emptyLake = "DROP TABLE IF EXISTS lakehouse.silver.lineitem"
	goldPrint = `SELECT count(*) || ' rows, ' || sum(orders) || ' orders, revenue ' || sum(net_revenue) ||
		', md5 ' || md5(string_agg(CAST(gold AS STRING), ';' ORDER BY nation, month)) AS gold
		FROM lakehouse.gold.revenue_by_nation_month AS gold`
)

// tpch puts the sample job beside its own SQL, sent directly to another DuckDB with the same bronze.
func tpch(b *bench) error {
	p, direct, err := b.openLakes()
	if err != nil {
		return err
	}
	var month []string
	for day := range b.sized(30) {
		month = append(month, time.Date(1995, time.March, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly))
	}
	b.table(fmt.Sprintf("TPC-H at scale %g", b.scale), "Samples", "Bot", "Whole runs sent directly", "Bot ÷ direct", "Direct ÷ bot", "Gold, identical on both")
	for _, work := range []struct {
		label, verb, body string
		days              []string
		rounds            int
	}{
		{"one run", "run", parameters(sampleDay), []string{sampleDay}, b.rounds},
		{fmt.Sprintf("back-fill of %d days", len(month)), "backfill",
			fmt.Sprintf(`{"from": %q, "to": %q}`, month[0], month[len(month)-1]), month, (b.rounds + 2) / 3},
	} {
		if !b.only.MatchString(work.label) {
			continue
		}
		plans, err := p.plans(work.days)
		if err != nil {
			return err
		}
		m, err := medians(work.rounds,
			after(func() error { return p.complete("empty-lake") }, func() error {
				_, err := p.await(report.Completed, sampleJob, work.verb, work.body)
				return err
			}),
			after(func() error { return direct.send(emptyLake) }, func() error { return direct.run(plans) }))
		if err != nil {
			return err
		}
		gold, err := sameGold(p, direct)
		if err != nil {
			return err
		}
		b.row(work.label, fmt.Sprint(work.rounds), figure(m[0], " ms"), figure(m[1], " ms"), ratio(m[0], m[1]), ratio(m[1], m[0]), gold)
	}
	return nil
}

// after times work, but not what prepares it.
func after(prepare, work func() error) sampler {
	return func() (float64, error) {
		if err := prepare(); err != nil {
			return 0, err
		}
		return timed(work)
	}
}

func parameters(day string) string { return fmt.Sprintf(`{"parameters": {"day": %q}}`, day) }

// openLakes keeps nothing of an earlier run but bronze.
func (b *bench) openLakes() (*bot, *directLake, error) {
	sample, err := jobs.Files.ReadFile(sampleJob + ".yaml")
	if err != nil {
		return nil, nil, err
	}
	config := fmt.Sprintf("datasources:\n  warehouse: {type: duckdb, dialect: databricks, schemas: [lakehouse.silver, lakehouse.gold], "+
		"sample_tpch: %g}\n", b.scale)
	p, err := b.newBot("tpch", config, map[string]string{
		sampleJob: string(sample), "empty-lake": shape{{sql: emptyLake}}.job("empty-lake"), "gold": shape{{sql: goldPrint}}.job("gold"),
	})
	if err != nil {
		return nil, nil, err
	}
	files := filepath.Join(p.dir, ".bot", "duckdb", "warehouse")
	if err := errors.Join(os.RemoveAll(filepath.Join(files, "lakehouse.duckdb")), os.RemoveAll(filepath.Join(files, "lakehouse.duckdb.wal"))); err != nil {
		return nil, nil, err
	}
	b.say("generating TPC-H, unless -dir has it")
	if err := p.start(b.binary); err != nil {
		return nil, nil, err
	}
	// Neither side is to begin with the memory or the cache that generating leaves.
	if err := errors.Join(p.complete("empty-lake"), p.stop()); err != nil {
		return nil, nil, err
	}
	direct, err := b.newDirectLake(filepath.Join(files, fmt.Sprintf("samples.tpch-%g.duckdb", b.scale)))
	if err != nil {
		return nil, nil, err
	}
	return p, direct, b.startMeasured(p)
}

// plans has the bot render the sample job's SQL for each day.
func (p *bot) plans(days []string) ([]report.Plan, error) {
	plans := make([]report.Plan, len(days))
	for i, day := range days {
		var err error
		if plans[i], err = botproc.JSON[report.Plan](p.ctx, p.Server, request("POST "+lakeflow+"/jobs/"+sampleJob+"/plan "+parameters(day))); err != nil {
			return nil, err
		}
	}
	return plans, nil
}

func sameGold(p *bot, direct *directLake) (gold string, err error) {
	if err := direct.db.QueryRowContext(p.ctx, goldPrint).Scan(&gold); err != nil {
		return "", err
	}
	run, err := botproc.JSON[report.Run](p.ctx, p.Server, request(post("/jobs/gold/run")))
	if err != nil {
		return "", err
	}
	if own := run.Tasks[0].Output["gold"].Raw; own != gold {
		return "", fmt.Errorf("gold differs:\n   bot: %s (%s)\ndirect: %s", own, run.Summary, gold)
	}
	return gold, nil
}
