package dag

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
)

// Day is what is known of one slice: a job, a day and the values of its other parameters.
type Day struct {
	Day        string         `json:"day"`
	Parameters sqltext.Values `json:"parameters,omitempty"`
	Status     Status         `json:"status"` // of its run
	Run        uint64         `json:"run,omitempty"`
	Empty      bool           `json:"empty,omitempty"`
	Partly     bool           `json:"partly,omitempty"` // only partial runs have loaded it
	// OpenSince is the step at which it was loaded without the job's closing tasks. It is unchecked until they pass after that.
	OpenSince uint64 `json:"open_since,omitempty"`
	ClosedBy  string `json:"closed_by,omitempty"` // the values that those tasks must be given, as a ValuesKey
	// Defaulted names the Parameters that had their defaults, of a day that completed.
	Defaulted []string `json:"defaulted,omitempty"`
}

// Defaulted names the parameters of a slice that have the job's defaults.
func Defaulted(j *job.Job, slice sqltext.Values) (names []string) {
	for _, p := range j.Parameters {
		if value, given := slice[p.Name]; given && p.Default != nil && p.Default.String() == value.String() {
			names = append(names, p.Name)
		}
	}
	return names
}

// StandsFor reports whether the day is the same slice as an earlier run's. As in SliceOf, a parameter that the job has gained
// since counts as its default.
func (d Day) StandsFor(earlier sqltext.Values) bool {
	shared := maps.Clone(d.Parameters)
	for _, name := range d.Defaulted {
		if _, had := earlier[name]; !had {
			delete(shared, name)
		}
	}
	return ValuesKey(shared) == ValuesKey(earlier)
}

// ValuesKey is short, equal for equal values, and "" for none.
func ValuesKey(values sqltext.Values) string {
	if len(values) == 0 {
		return ""
	}
	var text []byte
	for _, name := range slices.Sorted(maps.Keys(values)) {
		text = strconv.AppendQuote(append(text, name...), values[name].String())
	}
	return fmt.Sprintf("%.12x", sha256.Sum256(text))
}

// SliceOf gives the parameters that tell a day's slices apart, as the job has them now. One that the job has gained since
// counts as its default, so that adding a parameter does not make history go missing. The job is nil when its file is gone.
func SliceOf(j *job.Job, parameters sqltext.Values) sqltext.Values {
	if j == nil {
		return parameters
	}
	slice, _ := j.Bind(parameters)
	if dates := j.DateParameters(); len(dates) == 1 {
		delete(slice, dates[0])
	}
	maps.DeleteFunc(slice, func(_ string, value sqltext.Value) bool { return value.Kind == sqltext.Null })
	return slice
}

// SameSlice reports whether two sets of parameters load the same data for a day.
func SameSlice(j *job.Job, a, b sqltext.Values) bool {
	return ValuesKey(SliceOf(j, a)) == ValuesKey(SliceOf(j, b))
}

// DayValue names the day among the values of Given. No parameter can have this name.
const DayValue = "(day)"

// Given is the part of a run's slice that some SQL reads.
func Given(uses sqltext.Uses, run *Run) sqltext.Values {
	if !uses.RunDate && len(uses.Params) == 0 {
		return nil
	}
	given := sqltext.Values{}
	if uses.RunDate {
		given[DayValue] = sqltext.TextValue(run.Day)
	}
	for _, use := range uses.Params {
		if use.Name == run.DateParameter {
			given[DayValue] = sqltext.TextValue(run.Day)
		} else {
			given[use.Name] = run.Parameters[use.Name]
		}
	}
	return given
}

// OwesDay reports whether an ended run failed to complete a task that reads the date.
func OwesDay(j *job.Job, run *Run) bool {
	return slices.ContainsFunc(j.Tasks, func(spec *job.Task) bool {
		t := run.Task(spec.Name)
		return spec.Dated && t != nil && t.Owed()
	})
}
