package screen

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"medallion-bot/internal/report"
)

// tick is how often a terminal's bars and clocks move between changes.
const tick = 100 * time.Millisecond

// Live shows a run or back-fill as it goes: redrawn in place on a terminal, and otherwise a line for each change.
type Live struct {
	screen *Screen

	mu     sync.Mutex
	latest report.Reply
	drawn  int               // lines of the frame now on the terminal
	timer  *time.Timer       // redraws the frame
	told   map[string]string // what the plain lines last said of each task, day or note
	ended  bool
}

// Live starts showing nothing. End or Stop must follow.
func (s *Screen) Live() *Live { return &Live{screen: s} }

// Show takes the present state of the reply's run or back-fill.
func (l *Live) Show(r report.Reply) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.latest = r
	if l.screen.Size == nil {
		l.screen.print(l.changes())
		return
	}
	l.draw()
}

// Say prints a message above what is being drawn.
func (l *Live) Say(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.replace(paragraph("", plain, fmt.Sprintf(format, args...)))
}

// End replaces what was drawn with the whole account of the final state.
func (l *Live) End(r report.Reply) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.latest, l.ended = r, true
	var lines []line
	switch s := l.screen; {
	case s.Size != nil:
		lines = s.body(r)
	case r.Run != nil:
		lines = append(l.changes(), s.conclusion(r.Run)...)
	case r.Backfill != nil:
		lines = append(l.changes(), backfillConclusion(r.Backfill)...)
	}
	l.replace(blocks(lines, l.screen.next(r)))
}

// Stop leaves what was drawn as it is.
func (l *Live) Stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ended, l.drawn = true, 0
}

// replace writes lines over the frame. They stay.
func (l *Live) replace(lines []line) {
	erase := ""
	if l.drawn > 0 {
		erase = fmt.Sprintf("\r\x1b[%dA\x1b[J", l.drawn)
	}
	l.screen.write(erase, lines)
	l.drawn = 0
}

// draw keeps the frame inside the terminal, since lines that wrap or scroll away cannot be redrawn.
func (l *Live) draw() {
	s := l.screen
	columns, rows := s.Size()
	columns, rows = columns-1, max(1, rows-1)
	var frame []line
	if r := l.latest.Run; r != nil {
		notes := bullets("  ", yellow, r.Notes)
		notes = notes[:min(len(notes), rows/4)]
		// One running task may have a second line, which is enough to say what the run waits for.
		spare := true
		spills := func(t *report.Task) bool {
			first := spare && t.Status == report.Running
			spare = spare && !first
			return first
		}
		frame = slices.Concat([]line{runHeading(r)}, s.timeline(r, columns, rows-3-len(notes), spills), []line{s.runSummary(r)}, notes)
	} else if b := l.latest.Backfill; b != nil {
		frame = backfillFrame(b, rows)
	}
	frame = frame[max(0, len(frame)-rows):]
	for i := range frame {
		frame[i] = frame[i].clipped(columns)
	}
	l.replace(frame)
	l.drawn = len(frame)

	if l.timer != nil {
		l.timer.Stop()
	}
	l.timer = time.AfterFunc(tick, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if !l.ended {
			l.draw()
		}
	})
}

// changes is a line for each thing that the plain lines have not said yet.
func (l *Live) changes() []line {
	var lines []line
	if l.told == nil {
		l.told = map[string]string{}
	}
	tell := func(key, state string, text line) {
		if l.told[key] != state {
			l.told[key] = state
			lines = append(lines, text)
		}
	}
	if r := l.latest.Run; r != nil {
		tell("", r.ID, runHeading(r))
		for i := range r.Tasks {
			t := &r.Tasks[i]
			key := "task " + t.Name
			// A detail that has merely gone away is no news.
			if stale := t.Detail == "" && strings.HasPrefix(l.told[key], string(t.Status)); t.Status != report.Waiting && !stale {
				tell(key, string(t.Status)+t.Detail, l.screen.taskLine(t))
			}
		}
		if !r.Status.Ended() {
			for _, note := range r.Notes {
				tell("note "+note, "said", line{{"  " + note, plain}})
			}
		}
	} else if b := l.latest.Backfill; b != nil {
		tell("", b.ID, backfillHeading(b))
		for _, d := range b.Days {
			if d.Run != "" && d.Status.Ended() {
				tell(d.Day, d.Run, line{{fmt.Sprintf("  %s  %s  run %s", fit(string(d.Status), len(report.Completed)), d.Day, d.Run), plain}})
			}
		}
	}
	return lines
}
