package verb

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/report"
	"medallion-bot/internal/store"
	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

func init() {
	register(Verb{Read: stats, Result: StatsResult{}, Spec: command.Spec{
		Verb: command.Stats, Rank: 125, Usage: "stats JOB [from DAY to DAY]",
		Summary: "Say how long a job takes, how often it fails, and which task got slower", Example: "stats medallion-tpch",
	}})
}

const (
	defaultStatsDays = 30
	mostTimedRuns    = 200
	mostPlotted      = 60
	mostCompared     = 10   // runs whose tasks are read
	mostTasksRead    = 1000 // a large job compares fewer runs
	// A task is slower at one and a half times its usual length, and no less than this much over it.
	slowerMargin = 100 * time.Millisecond
)

// StatsResult is how a job has fared.
type StatsResult struct {
	Stats JobStats `json:"stats"`
}

// JobStats counts all of a period's runs. Its times are of the newest that completed with every task.
type JobStats struct {
	Job       string           `json:"job"`
	Runs      report.RunCounts `json:"runs"`
	Timed     int              `json:"timed_runs"`
	MedianMS  int64            `json:"median_ms"`
	LongestMS int64            `json:"longest_ms"`
	LatestMS  int64            `json:"latest_ms"`
	Tasks     []TaskStats      `json:"tasks,omitempty"`     // those that got slower, and then the longest
	FailedAt  map[string]int   `json:"failed_at,omitempty"` // the newest failures, by task

	durations []view.Point
}

// TaskStats compares a task in the latest timed run with its median in those just before.
type TaskStats struct {
	Name     string `json:"name"`
	LatestMS int64  `json:"latest_ms"`
	UsualMS  *int64 `json:"usual_ms,omitempty"`
	Slower   bool   `json:"slower,omitempty"`
}

func stats(_ context.Context, req *Request) (reply report.Reply, err error) {
	if err := req.resolveJobName(); err != nil {
		return reply, err
	}
	asked, err := req.period()
	if err != nil {
		return reply, err
	}
	plotted := asked
	if asked.words == "" {
		asked = period{start: req.Reader.Now.AddDate(0, 0, -defaultStatsDays), words: fmt.Sprintf("in the last %d days", defaultStatsDays)}
	}
	s := JobStats{Job: req.Command.Job, FailedAt: map[string]int{}}
	err = req.View(func(tx *store.Tx) error {
		runs := asked.runs(tx)
		newest := func(status dag.Status) []*dag.Run {
			return slices.Collect(atMost(mostTimedRuns, runs.headers(store.Filter{Job: s.Job, Status: status})))
		}
		s.Runs, s.durations = runs.count(s.Job), durations(plotted.runs(tx), s.Job)
		for _, run := range newest(dag.Failed) {
			if run.Failure.Task != "" {
				s.FailedAt[run.Failure.Task]++
			}
		}
		s.addTimings(tx, slices.DeleteFunc(newest(dag.Completed), isPartial))
		return nil
	})
	reply.Text, reply.Result = s.Job+" has had no run "+asked.words+".", StatsResult{s}
	if s.Runs.Total() > 0 {
		reply.Text = fmt.Sprintf("%s failed in %d of %s %s.", s.Job, s.Runs.Failed, words.Count(s.Runs.Total(), "run"), asked.words)
	}
	if s.Timed > 0 {
		reply.Text += fmt.Sprintf(" It usually takes %s, and last took %s.", took(s.MedianMS), took(s.LatestMS))
	}
	if len(s.Tasks) > 0 && s.Tasks[0].Slower {
		reply.Text += fmt.Sprintf(" %s got slower, from %s to %s.", s.Tasks[0].Name, took(*s.Tasks[0].UsualMS), took(s.Tasks[0].LatestMS))
	}
	return reply, err
}

// durations lists how long the newest runs of a period worked, oldest first.
func durations(runs runRange, jobName string) (points []view.Point) {
	for run := range atMost(mostTimedRuns, runs.headers(store.Filter{Job: jobName})) {
		if len(points) == mostPlotted {
			break
		}
		if run.StartedAt.IsZero() || run.Status != dag.Completed && run.Status != dag.Failed {
			continue
		}
		link, length := report.RunLink(dag.RunID(run.ID)), max(0, run.FinishedAt.Sub(run.StartedAt)-run.Extended)
		link.At, link.State = run.CreatedAt, view.State(run.Status)
		points = append(points, view.Point{Run: link, Value: length.Seconds(), Text: words.Duration(length)})
	}
	slices.Reverse(points)
	return points
}

func took(ms int64) string { return words.Duration(time.Duration(ms) * time.Millisecond) }

func median(values []int64) int64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// addTimings takes whole runs, newest first.
func (s *JobStats) addTimings(tx *store.Tx, runs []*dag.Run) {
	if s.Timed = len(runs); s.Timed == 0 {
		return
	}
	var lengths []int64
	for _, run := range runs {
		lengths = append(lengths, run.FinishedAt.Sub(run.StartedAt).Milliseconds())
	}
	s.LatestMS, s.MedianMS, s.LongestMS = lengths[0], median(lengths), slices.Max(lengths)
	earlier, read := map[string][]int64{}, 0
	for i := 0; i < min(len(runs), mostCompared) && (i < 2 || read < mostTasksRead); i++ {
		for _, t := range tx.Run(runs[i].ID).Tasks {
			if read++; t.Status != dag.Completed {
				continue
			}
			if length := (t.FinishedAt.Sub(t.StartedAt) - t.Waited).Milliseconds(); i == 0 {
				s.Tasks = append(s.Tasks, TaskStats{Name: t.Name, LatestMS: length})
			} else {
				earlier[t.Name] = append(earlier[t.Name], length)
			}
		}
	}
	for i := range s.Tasks {
		if t := &s.Tasks[i]; earlier[t.Name] != nil {
			t.UsualMS = new(median(earlier[t.Name]))
			t.Slower = t.LatestMS >= *t.UsualMS+max(*t.UsualMS/2, slowerMargin.Milliseconds())
		}
	}
	slices.SortStableFunc(s.Tasks, func(a, b TaskStats) int {
		return cmp.Or(cmp.Compare(b.slowdown(), a.slowdown()), cmp.Compare(b.LatestMS, a.LatestMS))
	})
}

func (t TaskStats) slowdown() int64 {
	if !t.Slower {
		return 0
	}
	return t.LatestMS - *t.UsualMS
}

// View gives the counts and times, and then the tasks.
func (r StatsResult) View(room view.Room) view.View {
	s := r.Stats
	failing := slices.SortedFunc(maps.Keys(s.FailedAt), func(a, b string) int { return cmp.Or(s.FailedAt[b]-s.FailedAt[a], cmp.Compare(a, b)) })
	var tasks view.Table
	for _, t := range s.Tasks {
		about := view.Plain(took(t.LatestMS))
		if t.UsualMS != nil {
			about = append(about, view.Span{Text: "usually " + took(*t.UsualMS), Style: view.Muted})
		}
		if t.Slower {
			about = append(about, view.Span{Text: "slower", State: view.Warning})
		}
		tasks.Add(view.Plain(t.Name), about)
	}
	return view.View{
		view.Facts{
			{Name: "Runs", Value: view.Plain(words.If(s.Runs.Total() > 0, s.Runs.String()))},
			{Name: "Longest", Value: view.Plain(words.If(s.Timed > 0, took(s.LongestMS)+", of the last "+words.Count(s.Timed, "whole run")))},
			{Name: "Failed at", Value: view.Plain(words.Few(words.Each(failing, func(task string) string {
				return fmt.Sprintf("%s (%d)", task, s.FailedAt[task])
			})))},
		},
		view.Plot{Text: "How long each run took", Points: s.durations},
		view.Titled("Tasks of the last whole run", tasks.Cut(room)),
	}
}

// isPartial reports whether a run may have left tasks out, which makes its time no guide.
func isPartial(run *dag.Run) bool { return run.Selection != dag.Selection{} || run.RerunOf != 0 }
