package outbox

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/chat/layout"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
)

const (
	// An incident that has been quiet for this long is forgotten, and its failure pings again.
	incidentLife       = 35 * 24 * time.Hour
	maxIncidentsPerJob = 100
	maxHeadline        = 300 // characters
)

// incidents is every incident that is open, or whose end is still to be told, by job and oldest first.
type incidents map[string][]*mail.Incident

func newIncidents(stored []mail.Incident) incidents {
	all := incidents{}
	for _, incident := range stored {
		all[incident.Job] = append(all[incident.Job], &incident)
	}
	return all
}

func (all incidents) find(id string) *mail.Incident {
	job := id[:max(0, strings.LastIndexByte(id, '/'))]
	if at := slices.IndexFunc(all[job], func(i *mail.Incident) bool { return i.ID == id }); at >= 0 {
		return all[job][at]
	}
	return nil
}

func (all incidents) close(b *mail.Batch, incident *mail.Incident) {
	b.Closed = append(b.Closed, incident.ID)
	all[incident.Job] = slices.DeleteFunc(slices.Clone(all[incident.Job]), func(i *mail.Incident) bool { return i == incident })
}

func (all incidents) forget(b *mail.Batch, now time.Time) {
	for _, ofJob := range all {
		for _, incident := range ofJob {
			if now.Sub(incident.LastAt) > incidentLife {
				all.close(b, incident)
			}
		}
	}
}

func keep(b *mail.Batch, incident *mail.Incident) {
	snapshot := *incident
	snapshot.Days = maps.Clone(incident.Days)
	b.Incidents = append(b.Incidents, snapshot)
}

func tell(b *mail.Batch, s subject, channel string, news mail.News) {
	b.Notices = append(b.Notices, mail.Notice{Subject: s.id, Place: mail.Place{Channel: channel}, News: &news})
}

// weigh records what the end of a notice's subject means. Any success may repair; only an unattended failure opens an incident.
func (all incidents) weigh(b *mail.Batch, n mail.Notice, s subject) {
	told := false
	for _, incident := range all[s.job()] {
		if repaired := s.repairs(incident); len(repaired) > 0 {
			for _, day := range repaired {
				delete(incident.Days, day)
			}
			news := mail.News{Event: mail.Eased, Incident: incident.ID, Repaired: repaired, Failing: slices.Sorted(maps.Keys(incident.Days))}
			if len(incident.Days) == 0 {
				news.Event = mail.Resolved
			}
			keep(b, incident)
			tell(b, s, incident.Channel, news)
			told = told || incident.Notify.Recovery
		}
	}
	switch failed := s.failure().Run; {
	case n.Unattended == nil:
	case failed != nil && (n.Unattended.Failure || n.Unattended.Recovery):
		all.fail(b, n, s, failed)
	case s.completed() && n.Unattended.Success && !told:
		tell(b, s, n.Place.Channel, mail.News{Event: mail.Succeeded})
	}
}

func (all incidents) fail(b *mail.Batch, n mail.Notice, s subject, failed *report.Run) {
	sign, event := signature(failed), mail.Repeated
	at := slices.IndexFunc(all[failed.Job], func(i *mail.Incident) bool {
		return len(i.Days) > 0 && i.Signature == sign && i.Channel == n.Place.Channel && i.Notify.Failure == n.Unattended.Failure
	})
	if at < 0 {
		if len(all[failed.Job]) >= maxIncidentsPerJob {
			all.close(b, all[failed.Job][0])
		}
		at, event = len(all[failed.Job]), mail.Opened
		all[failed.Job] = append(all[failed.Job], &mail.Incident{
			ID: failed.Job + "/" + n.ID, Job: failed.Job, Signature: sign, Task: failedTask(failed), Run: failed.ID,
			Headline: fmt.Sprintf("%.*s", maxHeadline, layout.Headline(failed)), Channel: n.Place.Channel, Days: map[string]time.Time{},
		})
	}
	incident := all[failed.Job][at]
	incident.Notify, incident.LastAt, incident.Days[failed.Day] = *n.Unattended, time.Now(), failed.FinishedAt
	keep(b, incident)
	if n.Unattended.Failure {
		tell(b, s, incident.Channel, mail.News{Event: event, Incident: incident.ID})
	}
}

func failedTask(r *report.Run) string {
	if r.Failure == nil {
		return ""
	}
	return r.Failure.Task
}

var figure = regexp.MustCompile(`[\w.-]*\d[\w.-]*`)

// signature is the same for two failures at one statement whose messages differ only in counts, dates and ids.
func signature(r *report.Run) string {
	statement := -1
	for _, t := range r.Tasks {
		if t.Name == failedTask(r) {
			statement = slices.IndexFunc(t.Statements, func(s report.Statement) bool { return s.Status == report.Failed })
		}
	}
	return fmt.Sprintf("%s %d %.*s", failedTask(r), statement, maxHeadline, figure.ReplaceAllString(layout.Headline(r), "#"))
}

// repairs returns the days of an incident that the subject has loaded since they failed.
func (s subject) repairs(incident *mail.Incident) (days []string) {
	var loaded func(day string) bool
	switch {
	case s.run != nil && s.completed() && passed(s.run, incident.Task):
		loaded = func(day string) bool { return day == s.run.Day || s.run.Undated }
	case s.backfill != nil:
		loaded = func(day string) bool {
			at, found := slices.BinarySearchFunc(s.backfill.Days, day, func(d report.Day, day string) int { return strings.Compare(d.Day, day) })
			return found && (s.backfill.Days[at].State == report.DayLoaded || s.backfill.Days[at].State == report.DayEmpty)
		}
	default:
		return nil
	}
	for day, failedAt := range incident.Days {
		if loaded(day) && !s.finishedAt().Before(failedAt) {
			days = append(days, day)
		}
	}
	slices.Sort(days)
	return days
}

// passed reports whether a completed run got past the task that once failed.
func passed(r *report.Run, task string) bool {
	return !r.Partial || task == "" || slices.ContainsFunc(r.Tasks, func(t report.Task) bool { return t.Name == task && t.Status == report.Completed })
}
