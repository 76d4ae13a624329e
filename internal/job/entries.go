package job

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// entry is one document of a file: a job, or its problems.
type entry struct {
	name     string
	named    bool // the file gives the name, which is otherwise its stem
	path     string
	file     *jobFile // in a library
	line     int
	job      *Job
	read     *Job // as far as it could be read, even with faults
	problems Problems
}

// byName sorts entries by name, and breaks those that share one: picking either could start the wrong job.
// An entry that is only named after its file stays apart, after any job of that name.
func byName(entries []entry) []entry {
	first := make(map[string]int, len(entries))
	merged := make([]entry, 0, len(entries))
	var nameless []entry
	for _, e := range entries {
		key := strings.ToLower(e.name)
		i, taken := first[key]
		switch {
		case !e.named:
			nameless = append(nameless, e)
		case taken:
			other := &merged[i]
			if other.job != nil {
				other.problems = Problems{other.clash(e)}
			}
			other.job, other.problems = nil, append(append(slices.Clip(other.problems), e.clash(*other)), e.problems...)
		default:
			first[key] = len(merged)
			merged = append(merged, e)
		}
	}
	merged = append(merged, nameless...)
	slices.SortStableFunc(merged, func(a, b entry) int { return cmp.Compare(strings.ToLower(a.name), strings.ToLower(b.name)) })
	return merged
}

func (e entry) clash(other entry) Problem {
	place := other.path
	if other.line > 0 {
		place = fmt.Sprintf("%s:%d", other.path, other.line)
	}
	return Problem{File: e.path, Line: e.line, Message: fmt.Sprintf("The job %q is also defined in %s. Rename or remove one.", e.name, place)}
}

func sortOut(entries []entry) (jobs []*Job, broken []Broken) {
	for _, e := range entries {
		if e.job != nil {
			jobs = append(jobs, e.job)
		} else {
			broken = append(broken, Broken{e.name, e.problems})
		}
	}
	return jobs, broken
}
