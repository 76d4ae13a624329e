package english

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"medallion-bot/internal/command"
)

// tellsState lists the verbs that take no state, and whose answer says which one holds: "did it fail?".
var tellsState = []command.Verb{command.Status, command.Explain, command.Timeline, command.Rows, command.Days, command.Stats, command.Summary}

// narrow completes a question. Whatever narrowed it is either in the command, or named as left out.
func (p *parser) narrow(q question, spec command.Spec) command.Reading {
	lists := spec.Takes.Has(command.StatusField)
	if lists && (q.Status != "" || q.Verb == command.Runs) && p.findOutsideNames(words().Opposites) {
		return command.Unclear("I can list what is in a state, but not what is not. The form is `%s`, where STATE is one of %s.",
			spec.Usage, strings.Join(spec.States, ", "))
	}
	for _, state := range q.states {
		told := !lists && slices.Contains(tellsState, q.Verb) && !q.lastIn
		if !told && (!lists || state != q.Status) && !slices.Contains(q.leftOut, state) {
			q.leftOut = append(q.leftOut, state)
		}
	}
	if !lists {
		q.Status = ""
	}
	switch takesDays := spec.Takes.Has(command.RangeField); {
	case !takesDays, q.Verb == command.Runs && q.cue.name == string(command.Status) && q.Status == "" && q.dayWords == "today": // "what ran today?"
		q.leftOut, q.days = append(q.leftOut, q.dayWords, q.night), nil
	case q.night != "" && q.days == nil && q.Verb != command.Days:
		today := p.calendar(true).today
		if q.days = new(between(today.AddDate(0, 0, -1), today)); strings.Contains(strings.ToLower(q.night), "morning") {
			q.days.from = today.Format(time.DateOnly)
		}
	default:
		q.leftOut = append(q.leftOut, q.night)
	}
	if !spec.Takes.Has(command.PageField) && q.Limit > 0 {
		q.leftOut, q.Limit = append(q.leftOut, strconv.Itoa(q.Limit)), 0
	}
	if !spec.Takes.Has(command.JobField) {
		q.leftOut, q.Job = append(q.leftOut, q.Job), ""
	}
	if !spec.Takes.Has(command.RunField) && q.Run != "" {
		q.leftOut, q.Run = append(q.leftOut, "run "+q.Run), ""
	}
	reading := p.complete(q.draft)
	if q.Run != "" && reading.Command.Job == "" { // a run's number says which job
		q.leftOut = append(q.leftOut, q.Job)
	}
	var named []string
	for _, said := range q.leftOut {
		if said != "" {
			named = append(named, "“"+said+"”")
		}
	}
	if len(named) > 0 && reading.Kind == command.Understood && q.Verb != command.Help {
		reading.LeftOut = fmt.Sprintf("I left out %s: this answers `%s`.", strings.Join(named, " and "), reading.Command)
	}
	return reading
}
