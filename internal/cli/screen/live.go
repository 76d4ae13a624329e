package screen

import (
	"fmt"
	"sync"
	"time"

	"medallion-bot/internal/report"
	"medallion-bot/internal/view"
)

// tick is how often a terminal's bars and clocks move between changes.
const tick = 100 * time.Millisecond

// Live shows a run or back-fill as it goes: redrawn in place on a terminal, and otherwise a line for each change.
type Live struct {
	screen *Screen

	mu     sync.Mutex
	latest view.View
	drawn  int               // lines of the frame now on the terminal
	timer  *time.Timer       // redraws the frame
	told   map[string]string // what the plain lines last said of each task, day or note
	ended  bool
}

// Live starts showing nothing. End or Stop must follow.
func (s *Screen) Live() *Live { return &Live{screen: s, told: map[string]string{}} }

// Show takes the present state of the reply's run or back-fill.
func (l *Live) Show(r report.Reply) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.latest = r.View(view.Medium).Progress()
	if l.screen.Size != nil {
		l.draw()
		return
	}
	d := drawing{Screen: l.screen, told: l.told}
	l.latest.Draw(&d)
	l.screen.print(d.lines)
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
	l.ended = true
	d := drawing{Screen: l.screen}
	if l.screen.Size == nil {
		d.told = l.told
	}
	l.replace(d.draw(r.View(view.Medium)))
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
	// Each block takes a line at least, and so do the verdict and a running task's detail.
	d := drawing{Screen: s, height: max(1, rows/2, rows-len(l.latest)-1)}
	l.latest.Draw(&d)
	d.giveVerdict()
	frame := d.lines[:min(len(d.lines), rows)]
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
