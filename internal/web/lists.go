package web

import (
	"slices"
	"strings"

	"medallion-bot/internal/api/httpkit"
	"medallion-bot/internal/command"
	"medallion-bot/internal/report"
)

const (
	pageSize = 50
	// recentRuns is the first page of a job's runs, which has the calendar and lineage below it.
	recentRuns = 10
)

type jobsPage struct {
	Jobs   []report.Job
	Text   string
	Search string
}

func (s *site) jobs(v *visit) *httpkit.Problem {
	reply, problem := s.ask(v, command.Command{Verb: command.Jobs})
	if problem != nil {
		return problem
	}
	page := jobsPage{Text: reply.Text, Search: v.query("q")}
	wanted := strings.ToLower(page.Search)
	page.Jobs = slices.DeleteFunc(reply.Jobs, func(job report.Job) bool {
		return !strings.Contains(strings.ToLower(job.Name+" "+job.Description+" "+job.Owner), wanted)
	})
	s.render(v, "jobs", "Jobs", page, nil)
	return nil
}

// runList is a page of runs, under the day on which each was asked for.
type runList struct {
	Groups   []runGroup
	ShowJob  bool
	Status   string
	Statuses []string
	Older    string
}

type runGroup struct {
	Day  string
	Runs []report.Run
}

func (s *site) listRuns(v *visit, job string) (runList, *httpkit.Problem) {
	list := runList{ShowJob: job == "", Status: v.query("status"), Statuses: command.States()}
	cmd := command.Command{Verb: command.Runs, Job: job, Status: list.Status, Limit: pageSize, Cursor: v.query("cursor")}
	if job != "" && cmd.Cursor == "" {
		cmd.Limit = recentRuns
	}
	reply, problem := s.ask(v, cmd)
	list.Older = v.pageAt(reply.NextCursor)
	for _, run := range reply.Runs {
		day := run.CreatedAt.Format("Monday 2 January 2006")
		if len(list.Groups) == 0 || list.Groups[len(list.Groups)-1].Day != day {
			list.Groups = append(list.Groups, runGroup{Day: day})
		}
		last := &list.Groups[len(list.Groups)-1]
		last.Runs = append(last.Runs, run)
	}
	return list, problem
}

func (s *site) runs(v *visit) *httpkit.Problem {
	list, problem := s.listRuns(v, "")
	if problem == nil {
		s.render(v, "runs", "Runs", list, nil)
	}
	return problem
}

type auditPage struct {
	Filter  command.Command
	Entries []report.AuditEntry
	Older   string
}

func (s *site) audit(v *visit) *httpkit.Problem {
	filter := command.Command{
		Verb: command.Audit, User: v.query("user"), Job: v.query("job"), From: v.query("from"), To: v.query("to"),
		Limit: pageSize, Cursor: v.query("cursor"),
	}
	reply, problem := s.ask(v, filter)
	if problem != nil && !v.admin() {
		return problem
	}
	s.render(v, "audit", "Audit", auditPage{filter, reply.Audit, v.pageAt(reply.NextCursor)}, problem)
	return nil
}
