package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig"
	"medallion-bot/internal/testrig/botproc"
)

const (
	token     = "bench-token-0123456789"
	slackUser = "U0LEAD"
	lakeflow  = "/api/lakeflow"
	untilDone = "?wait=1h"
)

// bot is a folder with its bot.yaml and jobs, and the process that serves it, if any.
type bot struct {
	*botproc.Server
	ctx context.Context
	dir string
}

// newBot writes the folder. config has the datasource `warehouse`; jobs are files by their job's name.
func (b *bench) newBot(name, config string, jobs map[string]string) (*bot, error) {
	p := &bot{ctx: b.ctx, dir: filepath.Join(b.dir, name)}
	b.atEnd(p.stop)
	files := map[string]string{"bot.yaml": fmt.Sprintf("users: {lead: {role: admin, slack: %s, api_token: %s}}\n%s", slackUser, token, config)}
	for name, source := range jobs {
		files["jobs/"+name+".yaml"] = source
	}
	return p, writeFiles(p.dir, files)
}

func writeFiles(dir string, files map[string]string) error {
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) postgres() (dsn string, err error) {
	server, err := testrig.NewPostgres()
	if err != nil {
		return "", err
	}
	b.atEnd(server.Close)
	return server.DSN, nil
}

func postgresConfig(dsn string) string {
	return fmt.Sprintf("datasources:\n  warehouse: {type: postgres, dsn: %q, max_sessions: %d, show_rows: true}\n", dsn, sessions)
}

// start returns when a new process answers /healthz.
func (p *bot) start(binary string) error {
	log, err := os.Create(filepath.Join(p.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	if p.Server, err = botproc.Serve(binary, p.dir, token, log); err != nil {
		return err
	}
	_, err = p.Do(p.ctx, request("GET /healthz"))
	return err
}

func (p *bot) stop() error {
	if p.Server == nil {
		return nil
	}
	defer func() { p.Server = nil }()
	return p.Stop()
}

// restart times a start.
func (p *bot) restart(binary string) (float64, error) {
	if err := p.stop(); err != nil {
		return 0, err
	}
	return timed(func() error { return p.start(binary) })
}

// request reads "METHOD PATH [BODY]".
func request(line string) botproc.Call {
	method, rest, _ := strings.Cut(line, " ")
	path, body, _ := strings.Cut(rest, " ")
	return botproc.Call{Method: method, Path: path, Body: body}
}

// ended is as much of a run or back-fill as a client needs. Decoding more would be timed too.
type ended struct {
	ID      string
	Status  report.Status
	Summary string
	Failure *report.Failure
}

// await starts a run or back-fill of a job, and checks how it ends.
func (p *bot) await(want report.Status, job, verb, body string) (id string, err error) {
	got, err := botproc.JSON[ended](p.ctx, p.Server, request("POST "+lakeflow+"/jobs/"+job+"/"+verb+untilDone+" "+body))
	if err == nil && got.Status != want {
		err = fmt.Errorf("%s %s: %s %+v", verb, job, got.Summary, got.Failure)
	}
	return got.ID, err
}

func (p *bot) complete(job string) error {
	_, err := p.await(report.Completed, job, "run", "")
	return err
}
