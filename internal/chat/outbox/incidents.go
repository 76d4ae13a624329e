package outbox

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/job"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/words"
)

const (
	// An incident that has been quiet for this long is forgotten, and its failure pings again.
	incidentLife       = 35 * 24 * time.Hour
	maxIncidentsPerJob = 100
	maxSlices          = 1000 // of one incident; the oldest gives way
	maxHeadline        = 300  // characters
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
	ofJob := all[id[:max(0, strings.LastIndexByte(id, '/'))]]
	if at := slices.IndexFunc(ofJob, func(i *mail.Incident) bool { return i.ID == id }); at >= 0 {
		return ofJob[at]
	}
	return nil
}

// close takes nil, which find gives for an incident that is closed already, and then does nothing.
func (all incidents) close(b *mail.Batch, incident *mail.Incident) {
	if incident == nil {
		return
	}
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

func saveIncident(b *mail.Batch, incident *mail.Incident) {
	snapshot := *incident
	snapshot.Days, snapshot.Slices = maps.Clone(incident.Days), maps.Clone(incident.Slices)
	b.Incidents = append(b.Incidents, snapshot)
}

func queueNews(b *mail.Batch, s subject, channel string, news mail.News) {
	b.Notices = append(b.Notices, mail.Notice{Subject: s.id, Place: mail.Place{Channel: channel}, News: &news})
}

// recordEnding records what the end of a notice's subject means. Any success may repair; only an unattended run opens an incident.
func (all incidents) recordEnding(b *mail.Batch, n mail.Notice, s subject, jobs *job.Library) {
	told := false
	for _, incident := range all[s.job] {
		if repaired := s.repairs(incident, jobs); len(repaired) > 0 {
			for _, name := range repaired {
				delete(incident.Days, name)
				delete(incident.Slices, name)
			}
			news := mail.News{
				Event: mail.PartlyResolved, Incident: incident.ID, Warning: incident.Warning, Repaired: repaired, Failing: slices.Sorted(maps.Keys(incident.Days)),
			}
			if len(incident.Days) == 0 {
				news.Event = mail.Resolved
			}
			saveIncident(b, incident)
			queueNews(b, s, incident.Channel, news)
			told = told || incident.Notify.Recovery && !incident.Warning
		}
	}
	switch failed := s.failed(); {
	case n.Unattended == nil, failed != nil && failed.Incident != nil && failed.Incident.Dismissed:
	case failed != nil && (n.Unattended.Failure || n.Unattended.Recovery):
		all.fail(b, n, s, failed)
	case len(s.warned) > 0 && n.Unattended.Warning:
		all.warn(b, n, s)
	case s.completed() && n.Unattended.Success && !told && !s.muted:
		queueNews(b, s, n.Place.Channel, mail.News{Event: mail.Succeeded})
	}
}

func (all incidents) fail(b *mail.Batch, n mail.Notice, s subject, failed *report.Run) {
	incident, event := all.open(b, n, mail.Incident{
		Job: failed.Job, Signature: signature(failed), Task: failedTask(failed), Run: failed.ID, Headline: headline(failed),
	})
	addSlice(incident, failed.Day, failed.Slice, failed.FinishedAt)
	if n.Unattended.Failure {
		alert(b, s, incident, event)
	}
	saveIncident(b, incident)
}

// alert tells of an incident, unless its job is muted. One that Slack has never heard of is then held for the end of the mute.
func alert(b *mail.Batch, s subject, incident *mail.Incident, event mail.Event) {
	switch {
	case !s.muted:
		incident.Held = ""
		queueNews(b, s, incident.Channel, mail.News{Event: event, Incident: incident.ID, Warning: incident.Warning})
	case event == mail.Opened || incident.Held != "":
		incident.Held = s.id
	}
}

// open returns the open incident that is like the given one, or else opens that.
func (all incidents) open(b *mail.Batch, n mail.Notice, like mail.Incident) (incident *mail.Incident, event mail.Event) {
	if at := slices.IndexFunc(all[like.Job], func(i *mail.Incident) bool {
		return len(i.Days) > 0 && i.Warning == like.Warning && i.Signature == like.Signature &&
			i.Channel == n.Place.Channel && i.Notify.Failure == n.Unattended.Failure
	}); at >= 0 {
		incident, event = all[like.Job][at], mail.Repeated
	} else {
		if ofJob := all[like.Job]; len(ofJob) >= maxIncidentsPerJob { // warnings give way before failures
			all.close(b, ofJob[max(0, slices.IndexFunc(ofJob, func(i *mail.Incident) bool { return i.Warning }))])
		}
		like.ID, like.Channel, like.Days = like.Job+"/"+n.ID, n.Place.Channel, map[string]time.Time{}
		incident, event = &like, mail.Opened
		all[like.Job] = append(all[like.Job], incident)
	}
	incident.Notify, incident.LastAt = *n.Unattended, time.Now()
	return incident, event
}

// addSlice adds a slice to those that an incident waits for.
func addSlice(incident *mail.Incident, day string, slice sqltext.Values, at time.Time) {
	name := day + words.Labelled(" with", report.Assignments(slice))
	if incident.Slices == nil {
		incident.Slices = map[string]sqltext.Values{}
	}
	if incident.Days[name], incident.Slices[name] = at, slice; len(incident.Days) > maxSlices {
		oldest := slices.MinFunc(slices.Collect(maps.Keys(incident.Days)), func(a, b string) int { return incident.Days[a].Compare(incident.Days[b]) })
		delete(incident.Days, oldest)
		delete(incident.Slices, oldest)
	}
}

func headline(r *report.Run) string { return fmt.Sprintf("%.*s", maxHeadline, r.Headline()) }

func failedTask(r *report.Run) string {
	if r.Failure == nil {
		return ""
	}
	return r.Failure.Task
}

// signature is the same for two failures at one statement whose messages differ only in counts, dates and ids.
func signature(r *report.Run) string {
	statement := -1
	if t := r.Task(failedTask(r)); t != nil {
		statement = t.FailedStatement()
	}
	return fmt.Sprintf("%s %d %s", failedTask(r), statement, words.WithoutFigures(r.Headline()))
}

// repairs names the slices of an incident that the subject has loaded since they failed, or has loaded without a warning.
func (s subject) repairs(incident *mail.Incident, jobs *job.Library) (names []string) {
	var loaded func(day string) bool
	switch {
	case incident.Warning:
		loaded = func(string) bool { return s.completed() && len(s.warned) == 0 && (s.run == nil || s.run.LoadsDay) }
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
	j, _ := jobs.Find(s.job) // nil if its file does not load
	for name, failedAt := range incident.Days {
		if day, _, _ := strings.Cut(name, " "); loaded(day) && !s.finishedAt.Before(failedAt) && dag.SameSlice(j, incident.Slices[name], s.slice) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// passed reports whether a completed run got past the task that once failed. A partial run that loads its day need not
// have run that task, unless it is a gate: nothing else can say that the data is now sound.
func passed(r *report.Run, task string) bool {
	t := r.Task(task)
	if t == nil {
		return !r.Partial || r.LoadsDay || task == ""
	}
	return !r.Partial || t.Status == report.Completed || r.LoadsDay && !t.Gate
}
