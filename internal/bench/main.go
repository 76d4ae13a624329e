// Command bench measures the real binary, and prints Markdown tables.
//
//	go run ./internal/bench overhead|commands|watchers|wide|triggers|tasks|tpch|pipeline [flags]
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"

	"medallion-bot/internal/testrig/botproc"
)

var suites = map[string]struct {
	run    func(*bench) error
	rounds int
}{
	"overhead": {overhead, 9},
	"commands": {commands, 41},
	"watchers": {watchers, 9},
	"wide":     {wide, 5},
	"triggers": {triggers, 5},
	"tasks":    {taskTypes, 3},
	"tpch":     {tpch, 9},
	"pipeline": {pipeline, 5},
}

// bench is one run of one suite.
type bench struct {
	ctx      context.Context
	out, log io.Writer

	binary, dir, profile, dagu, bruin, peer string
	rounds                                  int
	size, scale                             float64
	only                                    *regexp.Regexp
	cpu                                     bool

	cleanups []func() error
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == "serve" {
		os.Exit(serveProfiled(os.Args[1:]))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := run(ctx, os.Args[1:], os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out, log io.Writer) (err error) {
	b := &bench{ctx: ctx, out: out, log: log, only: regexp.MustCompile("")}
	flags := flag.NewFlagSet("bench overhead|commands|watchers|wide|triggers|tasks|tpch|pipeline", flag.ContinueOnError)
	flags.SetOutput(log)
	flags.StringVar(&b.binary, "bot", "", "measure the binary at `PATH` instead of building one")
	flags.StringVar(&b.dir, "dir", "", "work in `FOLDER` and keep it, so that stored runs and TPC-H are made only once")
	flags.StringVar(&b.profile, "profile", "", "write the server's CPU profile to `FILE` (wide: the larger server's)")
	flags.IntVar(&b.rounds, "rounds", 0, "samples of each figure (default: the suite's own)")
	flags.TextVar(b.only, "only", b.only, "measure only the rows that match `REGEXP` (wide, triggers, tasks: \"COLUMN ROW\")")
	flags.BoolVar(&b.cpu, "cpu", false, "wide, tasks: give the bot's processor time, which a busy machine hardly changes")
	flags.Float64Var(&b.size, "size", 1, "multiply every count of jobs, tasks, runs, days and rows by this")
	flags.Float64Var(&b.scale, "scale", 5, "tpch: the TPC-H scale")
	flags.StringVar(&b.dagu, "dagu", "", "overhead: also measure the Dagu binary at `PATH`")
	flags.StringVar(&b.bruin, "bruin", "", "commands: also measure the Bruin binary at `PATH`")
	flags.StringVar(&b.peer, "peer", "", "pipeline: also measure `COMMAND`, which is given a DSN, a table and a DuckDB file, and prints its seconds")
	if len(args) == 0 || suites[args[0]].run == nil {
		flags.Usage()
		return errors.New("name a suite first")
	}
	suite := suites[args[0]]
	if err := flags.Parse(args[1:]); err != nil {
		return err
	}
	if b.rounds = cmp.Or(b.rounds, suite.rounds); b.rounds < 0 || b.size <= 0 || flags.NArg() > 0 {
		return errors.New("give one suite, and -rounds and -size above zero")
	}

	defer func() {
		for i := len(b.cleanups) - 1; i >= 0; i-- {
			err = errors.Join(err, b.cleanups[i]())
		}
	}()
	if b.dir == "" {
		if b.dir, err = os.MkdirTemp("", "bench-"); err != nil {
			return err
		}
		b.atEnd(func() error { return os.RemoveAll(b.dir) })
	}
	if err := os.MkdirAll(b.dir, 0o700); err != nil {
		return err
	}
	if b.binary == "" {
		b.say("building the bot")
		if b.binary, err = botproc.Build(b.dir); err != nil {
			return err
		}
	}
	if b.binary, err = filepath.Abs(b.binary); err != nil { // commands run in the bot's own folder
		return err
	}
	fmt.Fprintf(out, "Medians of %d; %s/%s, %d cores, %s.\n", b.rounds, runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	return suite.run(b)
}

func (b *bench) atEnd(cleanup func() error) { b.cleanups = append(b.cleanups, cleanup) }

func (b *bench) say(format string, args ...any) { fmt.Fprintf(b.log, format+"\n", args...) }

// sized applies -size to a count.
func (b *bench) sized(n int) int { return max(2, int(float64(n)*b.size)) }
