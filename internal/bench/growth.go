package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// tenfold is the two sizes that each cell compares.
var tenfold = [2]int{1, 10}

// growth prints tables whose cells compare a usual size with ten times it. A cell that fails does not stop the others.
type growth struct {
	*bench
	headings []string // of a table that has no row yet
	err      error
}

// cell is one column of a row.
type cell struct {
	column string
	// open gives the sampler for tenfold[size], and is called only if -only lets the cell through. A nil one leaves the cell empty.
	open   func(size int) (sampler, error)
	rounds int // fewer than -rounds, for a sample that takes long to come
}

func (g *growth) section(headings ...string) { g.headings = headings }

func (g *growth) line(label string, cells ...cell) {
	texts := make([]string, len(cells))
	for i, c := range cells {
		name := c.column + " " + label
		if c.open == nil || g.ctx.Err() != nil || !g.only.MatchString(name) {
			continue
		}
		var err error
		if texts[i], err = g.compare(c); err != nil {
			texts[i], g.err = "failed", errors.Join(g.err, fmt.Errorf("%s: %w", name, err))
		}
	}
	if strings.Join(texts, "") == "" {
		return
	}
	if g.headings != nil {
		g.table(g.headings...)
		g.headings = nil
	}
	g.row(append([]string{label}, texts...)...)
}

func (g *growth) compare(c cell) (string, error) {
	usual, err := c.open(0)
	if err != nil {
		return "", err
	}
	large, err := c.open(1)
	if err != nil {
		return "", err
	}
	if c.rounds == 0 {
		c.rounds = g.rounds
	}
	m, err := medians(c.rounds, usual, large)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s → %s (%s)", figure(m[0], ""), figure(m[1], ""), ratio(m[1], m[0])), nil
}

func (g *growth) outcome() error { return errors.Join(g.err, g.ctx.Err()) }

// spent times work by the clock. With -cpu it gives the processor time of the server and of the commands that work ran.
func (b *bench) spent(p *bot, work func() error) (float64, error) {
	if !b.cpu {
		return timed(work)
	}
	used := func() float64 {
		var commands unix.Rusage
		_ = unix.Getrusage(unix.RUSAGE_CHILDREN, &commands) // it fails only for a wrong argument
		return p.processorTime() + milliseconds(time.Duration(commands.Utime.Nano()+commands.Stime.Nano()))
	}
	before := used()
	err := work()
	return used() - before, err
}

// processorTime is what the server has used so far, in milliseconds. It is 0 with no server, or on another system than Linux.
func (p *bot) processorTime() float64 {
	var used unix.Timespec
	if p.Server != nil {
		_ = unix.ClockGettime(int32(^p.PID()<<3|2), &used) // the id that clock_getcpuclockid gives
	}
	return milliseconds(time.Duration(used.Nano()))
}

// startAt starts the bot of tenfold[size]. The larger is the one that -profile measures.
func (b *bench) startAt(size int, p *bot) error {
	if size == 0 {
		return p.start(b.binary)
	}
	return b.startMeasured(p)
}
