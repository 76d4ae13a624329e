package job

import (
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/catalog"
)

// Follower is a Trigger that other jobs set off, so that it can only be checked beside them.
type Follower interface {
	Trigger
	// Follows lists the jobs whose runs would start one of j's.
	Follows(j *Job, others Others) ([]Link, Problems)
}

// Others is the jobs of a library, each as its own file leaves it.
type Others struct {
	Sound []*Job
	Names []string // of the broken ones too
	named map[string]*Job
	// writers has the jobs that write a table, by the last part of its name.
	writers map[string][]*Job
}

// MayWrite lists the jobs that write a table whose name ends as this one does.
func (o Others) MayWrite(table string) []*Job { return o.writers[catalog.LastPart(table)] }

// Find gives nil for a job that is known and does not load.
func (o Others) Find(name string) (j *Job, known bool) {
	j, known = o.named[strings.ToLower(name)]
	return j, known
}

// Link is a job that sets a trigger off.
type Link struct {
	From  *Job
	Line  int    // of the trigger
	Table string // what From writes, if that is how
}

// linked breaks the entries whose triggers do not fit the other jobs. Those beside count too, unless an entry has their name.
func linked(entries []entry, beside *Library) []entry {
	if !slices.ContainsFunc(entries, func(e entry) bool { return followersOf(e.job) != nil }) {
		return entries
	}
	others := othersOf(slices.Concat(entries, beside.unlinked()))
	links, problems := map[*Job][]Link{}, map[*Job]Problems{}
	for _, j := range others.Sound {
		for _, follower := range followersOf(j) {
			found, faults := follower.Follows(j, others)
			links[j], problems[j] = append(links[j], found...), append(problems[j], faults...)
		}
	}
	dropStraight(others.Sound, links)
	for i, e := range entries {
		faults := problems[e.job]
		if circle := circleTo(e.job, e.job, links, map[*Job]bool{}); circle != nil {
			faults = append(faults, describeCircle(e.job, circle))
		}
		if len(faults) > 0 {
			entries[i].job, entries[i].problems = nil, faults
		}
	}
	return entries
}

func followersOf(j *Job) (found []Follower) {
	if j == nil {
		return nil
	}
	for _, name := range TriggerTypes() {
		if follower, ok := j.Triggers[name].(Follower); ok {
			found = append(found, follower)
		}
	}
	return found
}

func othersOf(entries []entry) Others {
	others := Others{named: map[string]*Job{}, writers: map[string][]*Job{}}
	for _, e := range entries {
		if _, taken := others.Find(e.name); taken {
			continue
		}
		others.named[strings.ToLower(e.name)], others.Names = e.job, append(others.Names, e.name)
		if e.job != nil {
			others.Sound = append(others.Sound, e.job)
		}
	}
	for _, j := range others.Sound {
		for _, task := range j.Tasks {
			for _, table := range task.Writes {
				if found := others.MayWrite(table); len(found) == 0 || found[len(found)-1] != j {
					others.writers[catalog.LastPart(table)] = append(found, j)
				}
			}
		}
	}
	return others
}

// dropStraight drops the links of each job that no circle sets off, so that a long chain is not walked again from each of its jobs.
func dropStraight(jobs []*Job, links map[*Job][]Link) {
	seen := map[*Job]bool{}
	var isStraight func(*Job) bool
	isStraight = func(j *Job) bool {
		if !seen[j] {
			if seen[j] = true; !slices.ContainsFunc(links[j], func(link Link) bool { return !isStraight(link.From) }) {
				delete(links, j)
			}
		}
		return len(links[j]) == 0
	}
	for _, j := range jobs {
		isStraight(j)
	}
}

// circleTo returns the links by which start sets j off, in the order that they would fire.
func circleTo(start, j *Job, links map[*Job][]Link, seen map[*Job]bool) []Link {
	seen[j] = true
	for _, link := range links[j] {
		if link.From == start {
			return []Link{link}
		}
		if !seen[link.From] {
			if before := circleTo(start, link.From, links, seen); before != nil {
				return append(before, link)
			}
		}
	}
	return nil
}

func describeCircle(j *Job, circle []Link) Problem {
	var steps []string
	for _, link := range circle {
		if steps = append(steps, link.From.Name); link.Table != "" {
			steps = append(steps, "the table "+link.Table)
		}
	}
	message := fmt.Sprintf("These triggers would fire each other for ever: %s → %s. Remove one.", strings.Join(steps, " → "), j.Name)
	return Problem{File: j.Path, Line: circle[len(circle)-1].Line, Message: message}
}
