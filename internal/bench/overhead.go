package main

import (
	"errors"
	"fmt"
	"time"
)

// settling is how long a server is left alone before it counts as idle.
const settling = 500 * time.Millisecond

// contest is the three sides of the overhead suite.
type contest struct {
	*bench
	bot    *bot
	floor  *floor
	peer   *dagu // nil without -dagu
	shapes map[string]shape
}

// overhead measures what is spent beside the warehouse's own time, with tasks that do nothing.
func overhead(b *bench) error {
	links, fan, crowd := b.sized(50), b.sized(200), b.sized(30)
	c := &contest{bench: b, shapes: map[string]shape{"medallion": medallion(), "chain": chain(links), "fan-out": fanOut(fan)}}
	if err := c.open(); err != nil {
		return err
	}
	b.table("Work", "Bot", "Floor", "Bot ÷ floor", "Dagu", "Dagu ÷ bot")
	for _, work := range []struct {
		label, job string
		runs, per  int
	}{
		{"four-task medallion, request to result", "medallion", 1, 1},
		{fmt.Sprintf("chain of %d, per task", links), "chain", 1, links},
		{fmt.Sprintf("fan-out of %d", fan), "fan-out", 1, 1},
		{fmt.Sprintf("%d runs submitted together", crowd), "medallion", crowd, 1},
	} {
		if err := c.compare(work.label, " ms", work.per,
			timing(func() error { return together(work.runs, func() error { return c.bot.complete(work.job) }) }),
			timing(func() error { return c.floor.run(c.shapes[work.job], work.runs) }),
			func() (float64, error) { return c.peer.run(work.job, work.runs) },
		); err != nil {
			return err
		}
	}
	if err := c.compare("memory when idle", " MiB", 1, c.botAtRest, nil, c.peerAtRest); err != nil {
		return err
	}
	return c.compare("start to ready", " ms", 1, func() (float64, error) { return c.bot.restart(b.binary) }, nil, c.restartPeer)
}

func (c *contest) open() error {
	dsn, err := c.postgres()
	if err != nil {
		return err
	}
	jobs := map[string]string{}
	for name, s := range c.shapes {
		jobs[name] = s.job(name)
	}
	if c.bot, err = c.newBot("overhead", postgresConfig(dsn), jobs); err != nil {
		return err
	}
	if c.floor, err = c.newFloor(dsn); err != nil {
		return err
	}
	if c.dagu != "" {
		if c.peer, err = c.newDagu(dsn, c.shapes); err != nil {
			return err
		}
		if err := c.peer.start(); err != nil {
			return err
		}
	}
	return c.startMeasured(c.bot)
}

func (c *contest) compare(label, unit string, per int, bot, floor, peer sampler) error {
	if !c.only.MatchString(label) {
		return nil
	}
	if c.peer == nil {
		peer = nil
	}
	m, err := medians(c.rounds, bot, floor, peer)
	if err != nil {
		return fmt.Errorf("%s: %w", label, err)
	}
	cell := func(i int) string { return figure(m[i]/float64(per), unit) }
	c.row(label, cell(0), cell(1), ratio(m[0], m[1]), cell(2), ratio(m[2], m[0]))
	return nil
}

// botAtRest is the resident memory of a new server that has done one run, so that nothing it needs is yet to be loaded.
func (c *contest) botAtRest() (float64, error) {
	if _, err := c.bot.restart(c.binary); err != nil {
		return 0, err
	}
	return atRest(c.bot.PID(), c.bot.complete("medallion"))
}

func (c *contest) peerAtRest() (float64, error) {
	if _, err := c.restartPeer(); err != nil {
		return 0, err
	}
	_, err := c.peer.run("medallion", 1)
	return atRest(c.peer.process.Process.Pid, err)
}

func atRest(pid int, runErr error) (float64, error) {
	time.Sleep(settling)
	mib, err := residentMiB(pid)
	return mib, errors.Join(runErr, err)
}

func (c *contest) restartPeer() (float64, error) {
	if err := c.peer.stop(); err != nil {
		return 0, err
	}
	return timed(c.peer.start)
}
