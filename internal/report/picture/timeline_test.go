package picture_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/report"
	"medallion-bot/internal/report/picture"
	"medallion-bot/internal/sqltext"
)

var start = time.Date(2027, 1, 1, 3, 0, 0, 0, time.UTC)

func task(name string, status report.Status, fromMS, toMS int) report.Task {
	t := report.Task{Name: name, Status: status}
	if toMS > 0 {
		t.StartedAt, t.FinishedAt = start.Add(time.Duration(fromMS)*time.Millisecond), start.Add(time.Duration(toMS)*time.Millisecond)
	}
	return t
}

func failedRun(message string, tasks ...report.Task) *report.Run {
	return &report.Run{ID: "42", Job: "medallion-tpch", Status: report.Failed, Summary: "Failed at dq-silver", StartedAt: start,
		FinishedAt: start.Add(2 * time.Second),
		Parameters: sqltext.Values{"day": sqltext.TextValue("1995-03-15")}, Failure: &report.Failure{Message: message}, Tasks: tasks}
}

// draw leaves the picture in the test's artifact folder, which `go test -artifacts` keeps.
func draw(t *testing.T, run *report.Run) (image.Image, string) {
	t.Helper()
	encoded, alt, err := picture.Timeline(run)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(t.ArtifactDir(), "timeline.png"), encoded, 0o600); err != nil {
		t.Fatal(err)
	}
	drawn, err := png.Decode(bytes.NewReader(encoded))
	if err != nil {
		t.Fatal(err)
	}
	size := drawn.Bounds().Size()
	for y := range size.Y {
		for x := range size.X {
			edge := x < 20 || y < 20 || x >= size.X-20 || y >= size.Y-20
			if edge && color.GrayModel.Convert(drawn.At(x, y)) != (color.Gray{Y: 255}) {
				t.Fatalf("something is drawn in the margin, at %d,%d of %v", x, y, size)
			}
		}
	}
	return drawn, alt
}

func TestFailedRun(t *testing.T) {
	drawn, alt := draw(t, failedRun("silver.lineitem: negative net revenue", task("silver-orders", report.Completed, 0, 900),
		task("silver-lineitem", report.Completed, 0, 1500), task("dq-silver", report.Failed, 1500, 2000), task("gold-revenue-by-nation-month", report.Skipped, 0, 0)))
	want := "Timeline of run 42 of medallion-tpch. Failed at dq-silver. silver.lineitem: negative net revenue. Tasks: 1 failed, 2 completed, 1 skipped. " +
		"silver-orders: completed, 900 ms. silver-lineitem: completed, 1.5 s. dq-silver: failed, 500 ms. gold-revenue-by-nation-month: skipped."
	if alt != want {
		t.Errorf("alt text:\n got %s\nwant %s", alt, want)
	}
	// The failed task's bar is the last quarter of the axis, and the only red at the right edge so far down.
	red, found := color.RGBA{0xc4, 0x28, 0x1c, 0xff}, false
	for y := drawn.Bounds().Dy() / 2; y < drawn.Bounds().Dy(); y++ {
		is := func(x int) bool { return color.RGBAModel.Convert(drawn.At(x, y)) == red }
		found = found || is(590) && is(660) && is(745) && !is(570)
	}
	if !found {
		t.Error("no red bar over the last quarter of the axis")
	}
}

func TestLargeRunKeepsFailedAndSlowest(t *testing.T) {
	for _, n := range []int{200, 2000} {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			var tasks []report.Task
			for i := range n {
				tasks = append(tasks, task(fmt.Sprintf("load-%s-%d", strings.Repeat("région-", i%9), i), report.Completed, i%50*30, i%50*30+100))
			}
			tasks[150], tasks[151] = task("slowest", report.Completed, 0, 1900), task("halted", report.Cancelled, 1000, 1990)
			tasks[n-2], tasks[n-1] = task("dq-silver", report.Failed, 1999, 2000), task("gold", report.Skipped, 0, 0)
			run := failedRun(strings.Repeat("línea "+strings.Repeat("x", 70)+" is\nwrong ", 200), tasks...)
			run.Job = strings.Repeat("a-long-job-name-", 20)
			drawn, alt := draw(t, run)
			if height := drawn.Bounds().Dy(); height > 1600 {
				t.Errorf("%d pixels tall", height)
			}
			if !strings.Contains(alt, fmt.Sprintf("1 failed, 1 cancelled, %d completed, 1 skipped", n-3)) || utf8.RuneCountInString(alt) > 1000 {
				t.Errorf("alt text: %s", alt)
			}
			run.Failure = nil
			for i := range run.Tasks[:150] {
				run.Tasks[i].Name = "t"
			}
			if _, alt, _ := picture.Timeline(run); !strings.Contains(alt, "slowest: completed, 1.9 s") || !strings.Contains(alt, "dq-silver: failed") {
				t.Errorf("the slowest and the failed task are not both shown: %s", alt)
			}
		})
	}
}

func TestRunThatHasNotStarted(t *testing.T) {
	_, alt := draw(t, &report.Run{ID: "1", Job: "j", Status: report.Queued, Summary: "Queued", Tasks: []report.Task{task("a", dag.Pending, 0, 0)}})
	if want := "Timeline of run 1 of j. Queued. Tasks: 1 pending. a: pending."; alt != want {
		t.Errorf("alt text %q", alt)
	}
}
