package trustmodel

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"medallion-bot/internal/config"
	"medallion-bot/internal/core"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig/coretest"
	"medallion-bot/internal/trigger"
	"medallion-bot/internal/words"
)

const (
	moves     = 12   // in one history
	mostSteps = 5000 // far more than any queue here takes
)

var admin = dispatch.Caller{Name: config.Operator, Role: config.Admin, Via: coretest.ViaCLI}

type history struct {
	*project
	t     *testing.T
	seed  uint64
	bot   *coretest.Bot
	wire  *wire
	story []string

	target    *job // of the next move
	slice     slice
	troubled  bool // statements fail, and the bot crashes
	runs      []*run
	backfills []string
	written   map[write]*run // the run that last made each
}

// run is what was asked of a run. The bot says which runs a command made, and for which slice.
type run struct {
	*report.Run
	job      *job
	slice    slice
	origin   *run           // the first of the runs that it re-runs
	selected []*task        // by a partial run
	left     map[*table]int // each table's count of changes when the run last wrote it
	approved []string       // the tasks that someone said yes to
	agreed   bool           // someone said yes to a repeated write
	resumed  bool           // it is of a back-fill that was told to load only what is missing
}

func begin(t *testing.T, w *warehouse, seed uint64) *history {
	p := newProject(dice{rand.New(rand.NewPCG(seed, 0))}, w)
	h := &history{project: p, t: t, seed: seed, wire: &wire{slowLookups: p.oneIn(3)}, troubled: !p.oneIn(5), written: map[write]*run{}}
	for _, statement := range p.setUp {
		h.sql("%s", statement)
	}
	p.tables[0].rows = h.read(p.tables[0])
	files := map[string]string{}
	for _, j := range p.jobs {
		files[j.name] = j.yaml
	}
	t.Cleanup(func() { h.wire.stopOrphans(func(*session) bool { return true }) })
	h.bot = coretest.StartOn(t, w.keys["warehouse"], "  other: {"+w.keys["other"]+"}\n", files)
	h.bot.Stop()
	for name, source := range h.bot.Config.Datasources {
		source.Settings = wiredSettings{source.Settings, h.wire}
		h.bot.Config.Datasources[name] = source
	}
	h.bot.Open(core.Serving)
	for _, j := range p.jobs {
		if j.follows != "" {
			h.ask("resume " + j.name)
		}
	}
	return h
}

func (h *history) tell(format string, args ...any) {
	if h.story = append(h.story, fmt.Sprintf(format, args...)); *verbose {
		fmt.Println(h.story[len(h.story)-1])
	}
}

func (h *history) fail(format string, args ...any) {
	text := strings.Join(h.setUp[2:], ";\n") + ";\n"
	for _, j := range h.jobs {
		text += "---\n" + j.yaml
	}
	h.t.Fatalf("FAULT %s\nRepeat it with: go test ./internal/trustmodel -run /%s -seed %d -histories 1\n\n%s\n%s",
		fmt.Sprintf(format, args...), h.warehouse.name, h.seed, text, strings.Join(h.story, "\n"))
}

func (h *history) play() {
	if h.aim(); h.oneIn(3) {
		h.spoil()
	}
	for range moves {
		h.move()
		if h.oneIn(2) {
			h.fireTriggers()
		}
		if h.oneIn(2) {
			h.finish()
			continue
		}
		for n := h.IntN(8); n > 0 && h.step(); n-- {
		}
	}
	h.finish()
	h.heal()
}

// aim picks the job and slice of the next move. They often stay as they were, since faults lie where moves meet.
func (h *history) aim() {
	if h.target == nil || h.oneIn(2) {
		h.target = pick(h.dice, h.jobs...)
	}
	if h.slice.day == "" || h.oneIn(2) {
		h.slice = slice{pick(h.dice, days...), pick(h.dice, regions...)}
	}
}

func (h *history) start() string {
	return fmt.Sprintf("run %s with day = %s%s", h.target.name, h.slice.day, words.If(h.target.regional, ", region = "+h.slice.region))
}

func (h *history) move() {
	h.aim()
	j, anyway := h.target, words.If(h.oneIn(10), " anyway")
	failed := h.runsThat(func(r *report.Run) bool { return r.Status == "failed" || r.Status == "cancelled" })
	live := h.runsThat(isLive)
	switch n := h.IntN(24); {
	case n < 2:
		h.spoil()
	case n < 5 && !slices.ContainsFunc(live, func(r *run) bool { return !r.Parked }):
		h.writeOutside()
	case n < 6 && len(live) > 0:
		h.ask("cancel " + pick(h.dice, live...).ID)
	case n < 10 && len(failed) > 0:
		h.ask(pick(h.dice, "rerun ", "rerun ", "rerun ", "reload ") + pick(h.dice, failed...).ID + anyway)
	case n < 11 && len(h.backfills) > 0:
		h.ask(pick(h.dice, "rerun ", "rerun ", "reload ") + pick(h.dice, h.backfills...) + anyway)
	case n < 12 && len(failed) > 0:
		h.accept(pick(h.dice, h.tables[1:]...))
	case n >= 12 && n < 14 && j.isDated():
		first := h.IntN(len(days) - 1)
		h.ask(fmt.Sprintf("backfill %s from %s to %s%s%s", j.name, days[first], pick(h.dice, days[first+1:]...),
			words.If(j.regional, " with region = "+h.slice.region), words.If(h.oneIn(3), " missing only")))
	case n >= 14 && n < 18:
		h.ask(h.start() + pick(h.dice, " only ", " from ") + pick(h.dice, j.tasks...).name + anyway)
	default:
		h.ask(h.start() + anyway)
	}
}

// fireTriggers starts the runs that follow whatever has completed since it was last called.
func (h *history) fireTriggers() {
	h.catchUp()
	known := len(h.runs)
	ctx, stop := context.WithCancel(context.Background())
	go trigger.Run(ctx, h.bot.Dispatcher, slog.New(slog.DiscardHandler))
	synctest.Wait()
	stop()
	h.catchUp()
	for _, r := range h.runs[known:] {
		h.tell("a trigger starts run %s of %s for %v", r.ID, r.Job, r.slice)
	}
}

func (j *job) isDated() bool { return j.hops[0].style != rebuild }

func isLive(r *report.Run) bool { return r.Status == "queued" || r.Status == "running" }

// spoil makes a row of bronze bad, or mends them all.
func (h *history) spoil() {
	for h.wire.inTransaction() && h.step() { // or the model could not tell which rows that transaction had read
	}
	bronze := h.tables[0]
	if slices.ContainsFunc(bronze.rows, func(r row) bool { return r.bad }) && h.oneIn(2) {
		h.tell("bronze is mended")
		h.sql("UPDATE w.bronze SET amount = 1")
	} else {
		trail := h.slice.day[8:] + h.slice.region
		h.tell("the row %s of bronze goes bad", trail)
		h.sql("UPDATE w.bronze SET amount = -5 WHERE trail = '%s'", trail)
	}
	bronze.rows = h.read(bronze)
}

// writeOutside adds a bad row behind the bot's back. A partial run often builds on that table next.
func (h *history) writeOutside() {
	readers := slices.DeleteFunc(slices.Clone(h.target.tasks), func(t *task) bool { return t.loads == nil || t.loads.from.staging })
	reader := readers[max(h.IntN(len(readers)), h.IntN(len(readers)))] // the later ones have gates before them
	t := reader.loads.from
	h.tell("an outsider adds a bad row for %v to %s", h.slice, t.name)
	h.sql("INSERT INTO w.%s VALUES ('%s', '%s', -5, 'outsider%d')", t.name, h.slice.day, h.slice.region, len(h.story))
	if t.rows = h.read(t); !h.oneIn(3) {
		h.ask(h.start() + pick(h.dice, " only ", " from ") + reader.name)
	}
}

func (h *history) accept(t *table) {
	if reply := h.ask("accept w." + t.name); strings.Contains(reply.Text, "is accepted") {
		t.accept()
	}
}

// answer approves or declines a run that waits, and reports whether there was one.
func (h *history) answer() bool {
	waiting := h.runsThat(func(r *report.Run) bool { return len(r.Waiting) > 0 })
	if len(waiting) == 0 {
		return false
	}
	r := pick(h.dice, waiting...)
	if h.troubled && h.oneIn(6) {
		h.ask("decline " + r.ID + " only " + r.Waiting[0])
		return true
	}
	r.approved, r.left = append(r.approved, r.Waiting[0]), nil // it has held no turn, so others may have written its tables
	h.ask("approve " + r.ID + " only " + r.Waiting[0])
	return true
}

// ask types a command, and says yes if the bot asks. It says no to some repeated writes.
func (h *history) ask(text string) report.Reply {
	h.catchUp()
	time.Sleep(pick(h.dice, time.Millisecond, time.Second))
	synctest.Wait()
	known := len(h.runs)
	reply := h.bot.Dispatcher.Handle(context.Background(), dispatch.Request{Caller: admin, Text: text})
	h.tell("> %s\n  %s", text, reply.Text)
	agreed := false
	if reply.Outcome == report.Confirm {
		agreed = strings.Contains(reply.Text, "The task ")
		reply = h.bot.Dispatcher.Decide(context.Background(), dispatch.Request{Caller: admin}, reply.Pending.ID, !agreed || !h.troubled || !h.oneIn(4))
		h.tell("  %s", reply.Text)
	}
	if reply.Outcome == report.Clarify || reply.Outcome == report.Refused && reply.Code != fault.Conflict && !strings.HasPrefix(text, "accept") {
		h.fail("a sound command was turned down: %s", reply.Text)
	}
	if reply.Backfill != nil && !slices.Contains(h.backfills, reply.Backfill.ID) {
		h.backfills = append(h.backfills, reply.Backfill.ID)
	}
	if h.catchUp(); len(h.runs) > known {
		h.runs[known].askedBy(strings.Fields(text), agreed)
	}
	return reply
}

func (r *run) askedBy(typed []string, agreed bool) {
	r.agreed, r.resumed = agreed, r.resumed || slices.Contains(typed, "missing") || typed[0] == "rerun" && r.Backfill != ""
	if typed[0] == "reload" {
		r.origin = r
	}
	for i, word := range typed[:len(typed)-1] {
		if at := slices.IndexFunc(r.job.tasks, func(t *task) bool { return t.name == typed[i+1] }); at >= 0 && word == "from" {
			r.selected = r.job.tasks[at:]
		} else if at >= 0 && word == "only" {
			r.selected = r.job.tasks[at : at+1]
		}
	}
}

// catchUp lets the bot do all that it can without the warehouse, and then reads the runs that are new.
func (h *history) catchUp() {
	synctest.Wait()
	for {
		found, err := h.bot.Dispatcher.Run(admin, fmt.Sprint(len(h.runs)+1))
		if err != nil {
			return
		}
		r := &run{Run: found, job: h.jobs[slices.IndexFunc(h.jobs, func(j *job) bool { return j.name == found.Job })]}
		r.origin, r.slice = r, slice{found.Day, found.Parameters["region"].Raw}
		for _, earlier := range h.runs {
			sameBackfill := r.Backfill != "" && earlier.Backfill == r.Backfill
			if r.resumed = r.resumed || sameBackfill && earlier.resumed; earlier.ID == r.RerunOf || sameBackfill && earlier.Day == r.Day {
				r.origin = earlier.origin
			}
		}
		h.runs = append(h.runs, r)
	}
}

func (h *history) run(id string) *run {
	return h.runs[slices.IndexFunc(h.runs, func(r *run) bool { return r.ID == id })]
}

// runsThat reads again how the runs stand, and picks among them.
func (h *history) runsThat(wanted func(*report.Run) bool) (found []*run) {
	h.catchUp()
	for _, r := range h.runs {
		if isLive(r.Run) {
			var err error
			if r.Run, err = h.bot.Dispatcher.Run(admin, r.ID); err != nil {
				h.fail("run %s is lost: %v", r.ID, err)
			}
			if !isLive(r.Run) {
				h.tell("  run %s of %s for %v: %s", r.ID, r.Job, r.slice, r.outcome())
			}
		}
		if wanted(r.Run) {
			found = append(found, r)
		}
	}
	return found
}

func (r *run) outcome() string {
	if r.Failure != nil {
		return fmt.Sprintf("%s (%s: %s)", r.Summary, r.Failure.Class, r.Failure.Message)
	}
	return r.Summary
}

// step sends one waiting call on, or reports that there is none.
func (h *history) step() bool {
	time.Sleep(time.Millisecond)
	h.catchUp()
	if h.oneIn(8) && h.answer() {
		return true
	}
	calls := h.wire.ready()
	if len(calls) == 0 {
		return false
	}
	c, trouble := pick(h.dice, calls...), -1
	if h.troubled {
		trouble = h.IntN(100)
	}
	switch ordinary := c.session != nil && !c.orphan && c.statement.SQL != "BEGIN" && c.statement.SQL != "COMMIT"; {
	case trouble == 0:
		h.crash(h.bot.Snapshot(), "before "+c.key()+" is sent")
	case trouble == 1 || trouble == 2:
		h.crashAfter(c, h.IntN(3))
	case trouble == 3 && c.session != nil && h.warehouse.isPostgres():
		h.send(c)
		h.tell("    and its answer is lost")
		c.answer <- answer{err: engine.Errorf(engine.OutcomeUnknown, "The link was lost while the statement ran.")}
	case trouble >= 96 && ordinary:
		c.statement.SQL = "SELECT * FROM w.no_such_table"
		fallthrough
	default:
		c.answer <- h.send(c)
	}
	return true
}

func (h *history) send(c *call) answer {
	a := h.wire.send(c)
	if c.session == nil {
		h.tell("    %s is answered", c.key())
		return a
	}
	h.tell("    %s: %.150s%s%s", c.key(), c.statement.SQL, words.If(c.statement.ReadOnly, " (read only)"), words.If(a.err != nil, " FAILS"))
	if a.err == nil && !h.wire.inTransaction() && !strings.HasPrefix(c.statement.SQL, "SELECT assert_true") {
		r := h.run(c.session.Run)
		h.observe(r, r.job.tasks[slices.IndexFunc(r.job.tasks, func(t *task) bool { return t.name == c.session.Task })])
	}
	return a
}

// crashAfter runs a call, and kills the bot once it has made so many commits. With none, it never records the answer.
// Nothing reaches the warehouse in between, so the store of that moment is all that the crash leaves.
func (h *history) crashAfter(c *call, commits int) {
	snapshots := [][]byte{h.bot.Snapshot()}
	stop := h.bot.Dispatcher.Subscribe(func(dispatch.Change) {
		if now := h.bot.Snapshot(); !slices.Equal(now, snapshots[len(snapshots)-1]) {
			snapshots = append(snapshots, now)
		}
	})
	c.answer <- h.send(c)
	synctest.Wait()
	stop()
	commits = min(commits, len(snapshots)-1)
	h.restartFrom(snapshots[commits], fmt.Sprintf("%d commits after that", commits))
}

// crash kills the bot with its statements on their way, where a server may still run them.
func (h *history) crash(snapshot []byte, moment string) {
	h.wire.change(func() { h.wire.orphaning = h.warehouse.isPostgres() })
	h.restartFrom(snapshot, moment)
}

func (h *history) restartFrom(snapshot []byte, moment string) {
	h.tell("the bot crashes %s", moment)
	h.bot.CrashTo(snapshot)
	h.wire.change(func() { h.wire.orphaning = false })
	h.bot.Open(core.Serving)
}

// finish lets every run end, and then judges what the bot says.
func (h *history) finish() {
	for steps := 0; ; steps++ {
		if steps == mostSteps {
			h.fail("the runs go on and on")
		}
		if h.step() || h.answer() {
			continue
		}
		if len(h.runsThat(isLive)) == 0 {
			break
		}
		time.Sleep(2 * time.Second) // past any retry's delay
		if live := h.runsThat(isLive); len(live) > 0 && len(h.wire.ready()) == 0 && !h.answer() {
			for _, r := range live {
				h.tell("run %s: %s %s", r.ID, r.Summary, r.WaitsFor)
				for _, t := range r.Tasks {
					h.tell("  %s: %s %s", t.Name, t.Status, t.Detail)
				}
			}
			h.fail("run %s never ends", live[0].ID)
		}
	}
	h.judgeLedger()
	if h.oneIn(3) {
		h.judgeDays(pick(h.dice, h.jobs...))
	}
}
