package verb

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/report"
	"medallion-bot/internal/store"
	"medallion-bot/internal/words"
)

func init() {
	register(Verb{Read: listAudit, Result: report.AuditList{}, Spec: command.Spec{
		Verb: command.Audit, Rank: 180, Usage: "audit [JOB|RUN] [by USER] [from DAY] [to DAY] [limit N]", Right: command.Inspect, Export: command.JSONLines,
		Takes:   command.PageField,
		Summary: "List who asked for what, and what came of it", Example: "audit medallion-tpch by operator",
	}})
}

func listAudit(_ context.Context, req *Request) (reply report.Reply, err error) {
	cmd := req.Command
	limit, before, err := page(*cmd)
	if err != nil {
		return reply, err
	}
	asked, err := req.period()
	if err != nil {
		return reply, err
	}
	var list report.AuditList
	err = req.View(func(tx *store.Tx) error {
		if !asked.end.IsZero() {
			before = min(before, tx.AuditFrom(asked.end))
		}
		for entry := range tx.AuditBefore(before, cmd.Run, cmd.User, cmd.Job) {
			if entry.At.Before(asked.start) {
				break
			}
			if !concerns(entry, cmd) {
				continue
			}
			if len(list.Audit) == limit {
				list.NextCursor = list.Audit[limit-1].ID
				break
			}
			list.Audit = append(list.Audit, reportEntry(tx, entry))
		}
		return nil
	})
	reply.Text = words.Count(len(list.Audit), "request") + listEnding(len(list.Audit), list.NextCursor)
	reply.Text += words.If(isAboutOne(cmd), " Questions about it are left out: `audit` alone has them.")
	_, listed := req.Config.Users[cmd.User]
	if len(list.Audit) == 0 && !listed && !slices.Contains(append(job.TriggerTypes(), "", config.Operator), cmd.User) {
		reply.Text += fmt.Sprintf(" There is no user %.40q in bot.yaml.%s", cmd.User, fault.Suggest(cmd.User, slices.Sorted(maps.Keys(req.Config.Users))))
	}
	reply.Result, reply.Private = list, req.InChannel
	return reply, err
}

// isAboutOne reports whether the audit is of what was done to one job or run, which the questions about it would bury.
func isAboutOne(filter *command.Command) bool {
	return filter.User == "" && filter.Job+filter.Run != ""
}

func concerns(entry store.AuditEntry, filter *command.Command) bool {
	matches := func(wanted string, values ...string) bool {
		return wanted == "" || slices.ContainsFunc(values, func(value string) bool { return strings.EqualFold(value, wanted) })
	}
	asked := cmp.Or(entry.Command, &command.Command{})
	spec, _ := asked.Verb.Spec()
	isPlain := spec.Right == command.Read || asked.Verb == command.Audit // a look at rows is still listed
	if isAboutOne(filter) && isPlain && entry.Outcome == string(report.Answered) {
		return false
	}
	return matches(filter.User, entry.By, entry.ApprovedBy) && matches(filter.Job, entry.Job) && matches(filter.Run, entry.Subject, asked.Run)
}

func reportEntry(tx *store.Tx, entry store.AuditEntry) report.AuditEntry {
	reported := report.AuditEntry{
		ID: strconv.FormatUint(entry.ID, 10), At: entry.At, By: entry.By, Via: entry.Via, Text: entry.Text, Command: entry.Command,
		ApprovedBy: entry.ApprovedBy, Outcome: report.Outcome(entry.Outcome), Reason: entry.Reason, Run: entry.Subject,
	}
	if cmd := entry.Command; cmd != nil && reported.Outcome == report.Started && !cmd.Verb.Does(command.Starts) {
		spec, _ := cmd.Verb.Spec()
		reported.Effect = cmp.Or(spec.Done, "done")
	}
	if found, err := FindSubject(tx, entry.Subject); err == nil {
		reported.RunStatus = found.Status
	}
	return reported
}
