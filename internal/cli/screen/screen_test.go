package screen

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"medallion-bot/internal/command"
	"medallion-bot/internal/report"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/testrig/golden"
	_ "medallion-bot/internal/verb"
	"medallion-bot/internal/view"
)

// newScreen is a terminal of that size, or a pipe if columns is 0. Its clock stands a second into the sample runs.
func newScreen(columns, rows int) (*Screen, *strings.Builder) {
	out := &strings.Builder{}
	s := &Screen{Out: out, Zone: time.UTC, Now: func() time.Time { return at(1000) }, Program: "bot"}
	if columns > 0 {
		s.Size = func() (int, int) { return columns, rows }
	}
	return s, out
}

func TestRepliesMatchTheirGoldenFiles(t *testing.T) {
	for name, reply := range replies() {
		terminal, drawn := newScreen(80, 24)
		pipe, piped := newScreen(0, 0)
		terminal.Reply(reply)
		pipe.Reply(reply)
		golden.Check(t, name, fmt.Sprintf("== 80 columns\n%s\n== piped\n%s", drawn, piped))
	}
}

func TestAViewLooksTheSameAfterJSON(t *testing.T) {
	s, _ := newScreen(80, 24)
	for name, reply := range replies() {
		sent, received := reply.View(view.Medium), view.View{}
		encoded, err := json.Marshal(sent)
		if err == nil {
			err = json.Unmarshal(encoded, &received)
		}
		before, after := drawing{Screen: s}, drawing{Screen: s}
		if diff := cmp.Diff(before.draw(sent), after.draw(received), cmp.AllowUnexported(span{})); err != nil || diff != "" {
			t.Error(name, err, diff)
		}
	}
}

func TestColourAddsNothingButColour(t *testing.T) {
	colours := regexp.MustCompile("\x1b\\[[0-9;]+m")
	for name, reply := range replies() {
		s, without := newScreen(80, 24)
		s.Reply(reply)
		s, with := newScreen(80, 24)
		s.Colour = true
		s.Reply(reply)
		if diff := cmp.Diff(without.String(), colours.ReplaceAllString(with.String(), "")); diff != "" || with.Len() == without.Len() {
			t.Errorf("%s has no colour, or differs:\n%s", name, diff)
		}
	}
}

func TestPipedProgressSaysEachThingOnce(t *testing.T) {
	s, out := newScreen(0, 0)
	live, r := s.Live(), running()
	const notice = "generating TPC-H at scale 1, once"
	for _, detail := range []string{"", "", notice, notice, notice + " (40%)", ""} {
		r.Tasks[2].Detail = detail
		live.Show(report.Reply{Run: r})
	}
	live.End(report.Reply{Run: failed()})
	golden.Check(t, "progress", out.String())
}

// visible is what a terminal shows once it has obeyed the codes that erase a frame.
func visible(output string) (rows []string) {
	erase := regexp.MustCompile(`^\r\x1b\[(\d+)A\x1b\[J`)
	for row := range strings.Lines(output) {
		if found := erase.FindStringSubmatch(row); found != nil {
			n, _ := strconv.Atoi(found[1])
			rows, row = rows[:len(rows)-n], row[len(found[0]):]
		}
		rows = append(rows, row)
	}
	return rows
}

func TestALiveTimelineMovesByItselfAndLeavesOnlyTheResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, out := newScreen(80, 24)
		began := time.Now()
		s.Now = func() time.Time { return at(1000).Add(time.Since(began)) }
		live := s.Live()
		live.Show(report.Reply{Run: running()})
		<-time.After(2*time.Second + tick/2)
		live.mu.Lock()
		golden.Check(t, "frame", strings.Join(visible(out.String()), ""))
		live.mu.Unlock()

		live.Say("A note.")
		live.Show(report.Reply{Run: running()})
		live.End(report.Reply{Run: failed()})
		<-time.After(time.Second)
		still, want := newScreen(80, 24)
		still.Say("A note.")
		still.Reply(report.Reply{Run: failed()})
		if diff := cmp.Diff(want.String(), strings.Join(visible(out.String()), "")); diff != "" {
			t.Error(diff)
		}
	})
}

func TestAFrameFitsAnyTerminal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		columns, rows := rapid.IntRange(2, 200).Draw(t, "columns"), rapid.IntRange(2, 60).Draw(t, "rows")
		reply := report.Reply{Backfill: backfillOf(rapid.IntRange(4, 2000).Draw(t, "days"))}
		if rapid.Bool().Draw(t, "run") {
			reply = report.Reply{Run: running()}
			for _, name := range rapid.SliceOfN(rapid.StringMatching(`[a-z 表é-]{1,90}`), 0, 80).Draw(t, "tasks") {
				reply.Run.Tasks = append(reply.Run.Tasks, report.Task{Name: name, Detail: name, Status: report.Running, StartedAt: at(len(name))})
			}
		}
		s, out := newScreen(columns, rows)
		live := s.Live()
		live.Show(reply)
		live.Stop()
		frame := visible(out.String())
		if len(frame) >= rows {
			t.Fatalf("%d lines", len(frame))
		}
		for _, row := range frame {
			if width(strings.TrimSuffix(row, "\n")) >= columns {
				t.Fatalf("too wide: %q", row)
			}
		}
	})
}

func TestWrappingKeepsEveryWordAndFitsWhatCanFit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		columns, text := rapid.IntRange(40, 120).Draw(t, "columns"), rapid.StringMatching(`([a-z表]{1,8} {1,2}){1,60}`).Draw(t, "text")
		s, out := newScreen(columns, 24)
		s.Check(Fault, text)
		if diff := cmp.Diff(strings.Fields("FAULT "+text), strings.Fields(out.String())); diff != "" {
			t.Fatal(diff)
		}
		for row := range strings.SplitSeq(out.String(), "\n") {
			if width(row) > columns {
				t.Fatalf("too wide: %q", row)
			}
		}
	})
}

func TestTextCannotDriveTheTerminal(t *testing.T) {
	const hostile = "a\x1b[2J\x1b]0;title\a\r\u009b\u202eb"
	r := failed()
	r.Job, r.Failure.Message, r.Tasks[0].Detail, r.Tasks[2].Statements[1].SQL = hostile, hostile, hostile, hostile
	r.Parameters = sqltext.Values{"note": sqltext.TextValue(hostile)}
	for _, columns := range []int{0, 80} {
		s, out := newScreen(columns, 24)
		s.Reply(report.Reply{Text: hostile, Run: r, Result: report.AuditList{Audit: []report.AuditEntry{{Text: hostile}}}})
		if strings.ContainsAny(out.String(), "\x1b\a\r\u009b\u202e") {
			t.Errorf("%q", out)
		}
	}
}

func TestASuggestedCommandSurvivesTheShell(t *testing.T) {
	s, _ := newScreen(0, 0)
	s.Program = "printf '%s '"
	for _, value := range []string{"plain", "two words", "it's", "$HOME `true` *", "-5", `a\b"c`} {
		c := command.Command{Verb: command.Run, Job: "sales", Parameters: sqltext.Values{"note": sqltext.TextValue(value)}}
		got, err := exec.Command("sh", "-c", s.typed(c)).Output()
		if text := strings.TrimPrefix(string(got), "ask "); err != nil || text != c.String()+" " {
			t.Errorf("%s gave %q, %v", s.typed(c), got, err)
		}
	}
}

func BenchmarkAFrameOfTenThousandTasks(b *testing.B) {
	r := running()
	for i := range 10_000 {
		r.Tasks = append(r.Tasks, report.Task{Name: fmt.Sprint("task-", i), Status: report.Completed, StartedAt: at(0), FinishedAt: at(i * 7919 % 1000)})
	}
	s, out := newScreen(100, 40)
	for b.Loop() {
		out.Reset()
		live := s.Live()
		live.Show(report.Reply{Run: r})
		live.Stop()
	}
}
