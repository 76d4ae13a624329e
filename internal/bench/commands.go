package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"
)

// commands times whole processes, from their start to their exit, beside the floor and beside Bruin's.
func commands(b *bench) error {
	links, fan := b.sized(50), b.sized(200)
	shapes := map[string]shape{"medallion": medallion(), "chain": chain(links), "fan-out": fanOut(fan)}
	dsn, err := b.postgres()
	if err != nil {
		return err
	}
	b.table("Command", "Bot", "Floor", "Bruin", "Bot ÷ floor", "Bruin ÷ bot")
	for _, w := range []work{{label: "four tasks", job: "medallion"}, {label: fmt.Sprint("chain of ", links), job: "chain"},
		{label: fmt.Sprint("fan-out of ", fan), job: "fan-out"}} {
		s := shapes[w.job]
		own, err := b.newBot("command-"+w.job, postgresConfig(dsn), map[string]string{w.job: s.job(w.job)})
		if err != nil {
			return err
		}
		peer, err := b.newBruin(dsn, w.job, s)
		if err != nil {
			return err
		}
		m, err := medians(b.rounds, process(b.ctx, own.dir, "Completed in", b.binary, "run", w.job), b.coldFloor(dsn, s), peer)
		if err != nil {
			return fmt.Errorf("%s: %w", w.label, err)
		}
		b.row(w.label, figure(m[0], " ms"), figure(m[1], " ms"), figure(m[2], " ms"), ratio(m[0], m[1]), ratio(m[2], m[0]))
	}
	m, err := medians(b.rounds, process(b.ctx, b.dir, "", b.binary, "version"))
	if err == nil {
		b.row("start and exit", figure(m[0], " ms"), "", "", "", "")
	}
	return err
}

// process times a command whose output, which goes to a pipe, must hold want.
func process(ctx context.Context, dir, want, binary string, args ...string) sampler {
	return timing(func() error {
		cmd := exec.CommandContext(ctx, binary, args...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "TELEMETRY_OPTOUT=true"}
		out, err := cmd.CombinedOutput()
		if err != nil || !strings.Contains(string(out), want) {
			return errors.Join(err, fmt.Errorf("expected %q in: %.1000s", want, out))
		}
		return nil
	})
}

const bruinConfig = `default_environment: default
environments:
  default:
    connections:
      postgres: [{name: warehouse, host: %q, port: %d, database: %q, username: %q, password: %q, ssl_mode: disable}]
`

// newBruin writes a shape as Bruin's pipeline, and gives its command with the log file and the validation switched off. It is nil without -bruin.
func (b *bench) newBruin(dsn, name string, s shape) (sampler, error) {
	to, err := pgx.ParseConfig(dsn)
	if err != nil || b.bruin == "" {
		return nil, err
	}
	dir := filepath.Join(b.dir, "bruin-"+name)
	files := map[string]string{
		".bruin.yml":   fmt.Sprintf(bruinConfig, to.Host, to.Port, to.Database, to.User, to.Password),
		"pipeline.yml": "name: " + name + "\ndefault_connections: {postgres: warehouse}\n",
	}
	assets := s.list("/* @bruin\nname: %s\ntype: pg.sql\ndepends: [%s]\n@bruin */\n%s%s\x00")
	for i, asset := range strings.Split(assets, "\x00")[:len(s)] {
		files["assets/"+taskName(i)+".sql"] = asset
	}
	err = errors.Join(writeFiles(dir, files), exec.CommandContext(b.ctx, "git", "init", "-q", dir).Run())
	args := []string{"run", "--workers", fmt.Sprint(concurrency), "--no-log-file", "--no-validation", "."}
	return process(b.ctx, dir, fmt.Sprint(len(s), " succeeded"), b.bruin, args...), err
}
