package trigger

import (
	"maps"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/job"
	"medallion-bot/internal/report"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/store"
	"medallion-bot/internal/trigger/watch"
	"medallion-bot/internal/verb"
	"medallion-bot/internal/words"
)

// Missed names the days that the job lacks, of the completions that `resume` passes over.
func (all afters) Missed(tx *store.Tx, j *job.Job, _, _ time.Time) (note string, offers []report.Action) {
	if dag.Undated(j) {
		return "", nil
	}
	var days []string
	bySlice := map[string]sqltext.Values{}
	for _, done := range passedOver(tx, j.Name) {
		given := join{Starter: watch.Starter{Job: j}}.inherited(done.Parameters)
		if verb.Calendar(tx, j.Name, j, []string{done.Day.Day}, verb.SameSlice(j, given))[0].State.Gap() {
			slice := dag.SliceOf(j, given)
			days, bySlice[dag.ValuesKey(slice)] = append(days, done.Day.Day), slice
		}
	}
	if days == nil {
		return "", nil
	}
	slices.Sort(days)
	days = slices.Compact(days)
	from, _ := time.Parse(time.DateOnly, days[0])
	// A back-fill is offered only where it would load no day or slice that the jobs before this one lack.
	if last := days[len(days)-1]; len(all.names()) == 1 && len(bySlice) == 1 && from.AddDate(0, 0, len(days)-1).Format(time.DateOnly) == last {
		offers = []report.Action{verb.CloseGaps(j.Name, days[0], last)}
		offers[0].Command.Parameters = slices.Collect(maps.Values(bySlice))[0]
	}
	return "Nothing is run for the pause, during which a job that it follows completed for " + words.Few(days) + ".", offers
}

// passedOver lists the completions that a job's triggers have not acted on.
func passedOver(tx *store.Tx, follower string) (all []store.Completion) {
	for _, done := range store.HeldBack.All(tx, store.Within(follower, "")) {
		all = append(all, done)
	}
	place, _ := store.Places.Get(tx, store.Within(afterType, follower))
	for name := range store.Records.All(tx, "") {
		if through, follows := place.Through[strings.ToLower(name)]; follows {
			for _, done := range store.Completions.From(tx, store.Within(name, ""), store.Key(through+1)) {
				all = append(all, done)
			}
		}
	}
	return all
}
