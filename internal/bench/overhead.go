package main

import (
	"fmt"
	"time"
)

// settling is how long a server is left alone before it counts as idle.
const settling = 500 * time.Millisecond

// floorRounds multiplies -rounds beside the floor, where samples are quick and the first ones open connections.
const floorRounds = 10

// contest is the three sides of the overhead suite.
type contest struct {
	*bench
	bot    *bot
	floor  *floor
	peer   *dagu // nil without -dagu
	shapes map[string]shape
	err    error // of the row that ended it
}

// overhead measures what is spent beside the warehouse's own time, with tasks that do nothing.
func overhead(b *bench) error {
	links, fan, crowd := b.sized(50), b.sized(200), b.sized(30)
	c := &contest{bench: b, shapes: map[string]shape{"medallion": medallion(), "chain": chain(links), "fan-out": fanOut(fan)}}
	if err := c.open(); err != nil {
		return err
	}
	works := []work{
		{"four-task medallion, request to result", "medallion", 1, 1},
		{fmt.Sprintf("chain of %d, per task", links), "chain", 1, links},
		{fmt.Sprintf("fan-out of %d", fan), "fan-out", 1, 1},
		{fmt.Sprintf("%d runs submitted together", crowd), "medallion", crowd, 1},
	}
	// The floor is measured with no Dagu in between, whose long turns would leave it cold and so flatter the bot.
	b.table(fmt.Sprintf("Work, medians of %d", floorRounds*b.rounds), "Bot", "Floor", "Bot ÷ floor", "Floor ÷ bot")
	for _, w := range works {
		c.compare(w.label, " ms", w.per, floorRounds*b.rounds, c.botAt(w), timing(func() error { return c.floor.run(c.shapes[w.job], w.runs) }))
	}

	b.table("Work", "Bot", "Dagu", "Bot ÷ Dagu", "Dagu ÷ bot")
	if c.peer != nil {
		if err := c.peer.start(); err != nil {
			return err
		}
		for _, w := range works {
			c.compare(w.label, " ms", w.per, b.rounds, c.botAt(w), func() (float64, error) { return c.peer.run(w.job, w.runs) })
		}
	}
	for _, m := range memories {
		c.compare(m.label+", idle", " MiB", 1, b.rounds, atRest(m, c.usedBot), c.ifPeer(atRest(m, c.usedPeer)))
	}
	c.compare("start to ready", " ms", 1, b.rounds, func() (float64, error) { return c.bot.restart(b.binary) }, c.ifPeer(c.restartPeer))
	return c.err
}

// work is one row: some runs of a job at once, with the time divided by per.
type work struct {
	label, job string
	runs, per  int
}

func (c *contest) botAt(w work) sampler {
	return timing(func() error { return together(w.runs, func() error { return c.bot.complete(w.job) }) })
}

func (c *contest) ifPeer(sample sampler) sampler {
	if c.peer == nil {
		return nil
	}
	return sample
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
	if c.floor, err = c.openFloor(dsn); err != nil {
		return err
	}
	c.atEnd(c.floor.close)
	if c.dagu != "" {
		if c.peer, err = c.newDagu(dsn, c.shapes); err != nil {
			return err
		}
	}
	return c.startMeasured(c.bot)
}

func (c *contest) compare(label, unit string, per, rounds int, bot, other sampler) {
	if c.err != nil || !c.only.MatchString(label) {
		return
	}
	m, err := medians(rounds, bot, other)
	if err != nil {
		c.err = fmt.Errorf("%s: %w", label, err)
		return
	}
	c.row(label, figure(m[0]/float64(per), unit), figure(m[1]/float64(per), unit), ratio(m[0], m[1]), ratio(m[1], m[0]))
}

// atRest measures a new server that has done one run, so that nothing it needs is yet to be loaded.
func atRest(m memory, used func() (pid int, err error)) sampler {
	return func() (float64, error) {
		pid, err := used()
		if err != nil {
			return 0, err
		}
		time.Sleep(settling)
		return m.of(pid)
	}
}

func (c *contest) usedBot() (pid int, err error) {
	if _, err := c.bot.restart(c.binary); err != nil {
		return 0, err
	}
	return c.bot.PID(), c.bot.complete("medallion")
}

func (c *contest) usedPeer() (pid int, err error) {
	if _, err := c.restartPeer(); err != nil {
		return 0, err
	}
	_, err = c.peer.run("medallion", 1)
	return c.peer.process.Process.Pid, err
}

func (c *contest) restartPeer() (float64, error) {
	if err := c.peer.stop(); err != nil {
		return 0, err
	}
	return timed(c.peer.start)
}
