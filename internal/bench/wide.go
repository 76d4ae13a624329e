package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// worlds is two of them, the second ten times the first in every way at once.
type worlds [2]*world

// wide times everything that a user can ask for.
func wide(b *bench) error {
	both, err := b.newWorlds()
	if err != nil {
		return err
	}
	g := &growth{bench: b}
	fmt.Fprintf(b.out, "Each cell is in ms: the usual size (%s) → ten times it (growth).\n", both[0].extent)

	g.section("Page", "")
	for _, a := range pages {
		g.line(strings.TrimPrefix(a.route, "GET "), both.cells(a, way{name: "page", send: (*world).byHTTP})...)
	}
	verbs := slices.Concat(questions, changes)
	g.section("Request", "CLI", "API", "Slack", "MCP", "A page's form")
	for _, a := range verbs {
		g.line(a.words, both.cells(a, waysIn...)...)
	}

	g.section("Cost through the API", "")
	for _, job := range []string{"big", "chain", "fan-out"} {
		g.line("per task of "+job, both.cells(runOf(job), way{name: "cost", send: func(w *world, a ask) (float64, error) { return w.each(a, w.tasks) }})...)
	}
	g.line("per day of a back-fill", both.cells(backfill, way{name: "cost", send: func(w *world, a ask) (float64, error) { return w.each(a, w.days) }})...)

	g.section("Server", "")
	server := func(label string, sample func(*world) (float64, error)) {
		g.line(label, both.cells(ask{}, way{name: "server", send: func(w *world, _ ask) (float64, error) { return sample(w) }})...)
	}
	for _, m := range memories {
		server(m.label+" after all the above, MiB", func(w *world) (float64, error) { return m.of(w.PID()) })
	}
	server("start to ready", func(w *world) (float64, error) { return w.restart(b.binary) })

	g.section("CLI with no server", "")
	for _, a := range slices.Concat(verbs, ownCommands) {
		g.line(a.words, both.cells(a, alone)...)
	}
	return g.outcome()
}

func (b *bench) newWorlds() (both worlds, err error) {
	dsn, err := b.postgres()
	if err != nil {
		return both, err
	}
	usual := extent{jobs: max(4, b.sized(100)), tasks: b.sized(200), runs: b.sized(10_000), days: b.sized(365)}
	for size, times := range tenfold {
		if both[size], err = b.newWorld(dsn, usual.times(times)); err != nil {
			return both, err
		}
	}
	if err := errors.Join(both[0].start(b.binary), b.startMeasured(both[1].bot)); err != nil {
		return both, err
	}
	return both, errors.Join(both[0].failRun(), both[1].failRun())
}

func (w *world) each(a ask, parts int) (float64, error) {
	took, err := w.byHTTP(a)
	return took / float64(parts), err
}

// cells has one for each way.
func (both worlds) cells(a ask, ways ...way) []cell {
	cells := make([]cell, len(ways))
	for i, way := range ways {
		if way.takes != nil && !way.takes(a) {
			continue
		}
		cells[i] = cell{column: way.name, open: func(size int) (sampler, error) {
			return func() (float64, error) {
				if err := both[size].prepareFor(a); err != nil {
					return 0, err
				}
				return way.send(both[size], a)
			}, nil
		}}
	}
	return cells
}

func (w *world) prepareFor(a ask) error {
	if a.prepare == nil {
		return nil
	}
	if w.Server == nil {
		if err := w.start(w.bench.binary); err != nil {
			return err
		}
	}
	return a.prepare(w)
}
