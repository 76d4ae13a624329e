package dispatch

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/store"
)

// How many entries a page of runs or audit holds.
const (
	usualPage   = 20
	largestPage = 1000
)

// page reads a command's limit, and the id that its entries must be older than.
func page(cmd command.Command) (limit int, before uint64, err error) {
	if cmd.Limit < 0 || cmd.Limit > largestPage {
		return 0, 0, fault.New(fault.Invalid, "The limit must be from 1 to %d.", largestPage).At("limit")
	}
	before = math.MaxUint64
	if cmd.Cursor != "" {
		if before, err = strconv.ParseUint(cmd.Cursor, 10, 64); err != nil || before == 0 {
			return 0, 0, fault.New(fault.Invalid, "That cursor is not one that a list gave.").At("cursor")
		}
	}
	return cmp.Or(cmd.Limit, usualPage), before, nil
}

func (d *Dispatcher) runs(x *exchange) (reply report.Reply, err error) {
	cmd := &x.command
	limit, before, err := page(*cmd)
	if err != nil {
		return reply, err
	}
	if cmd.Status != "" && !slices.Contains(command.States(), cmd.Status) {
		return reply, fault.New(fault.Invalid, "A run's status is one of %s.", strings.Join(command.States(), ", ")).At("status")
	}
	if cmd.Job != "" {
		if cmd.Job, err = d.jobName(cmd.Job); err != nil {
			return reply, err
		}
	}
	reader := d.reader(x.Caller)
	err = d.view(func(tx *store.Tx) error {
		for run := range tx.Headers(store.Filter{Job: cmd.Job, Status: dag.Status(cmd.Status)}, before) {
			if len(reply.Runs) == limit {
				reply.NextCursor = reply.Runs[limit-1].ID
				break
			}
			reply.Runs = append(reply.Runs, *reader.Run(run))
		}
		return nil
	})
	reply.Text = report.Count(len(reply.Runs), strings.TrimSpace(cmd.Status+" run"))
	if cmd.Job != "" {
		reply.Text += " of " + cmd.Job
	}
	reply.Text += listEnding(len(reply.Runs), reply.NextCursor)
	return reply, err
}

func listEnding(entries int, cursor string) string {
	switch {
	case cursor != "":
		return ", newest first. There are older ones."
	case entries > 1:
		return ", newest first."
	default:
		return "."
	}
}

func (d *Dispatcher) listAudit(x *exchange) (reply report.Reply, err error) {
	cmd := &x.command
	limit, before, err := page(*cmd)
	if err != nil {
		return reply, err
	}
	if cmd.From != "" {
		if _, err := readDay(&cmd.From, "from"); err != nil {
			return reply, err
		}
	}
	zone := cmp.Or(x.Zone, time.UTC)
	err = d.view(func(tx *store.Tx) error {
		if cmd.To != "" {
			to, err := readDay(&cmd.To, "to")
			if err != nil {
				return err
			}
			before = min(before, tx.AuditFrom(time.Date(to.Year(), to.Month(), to.Day()+1, 0, 0, 0, 0, zone)))
		}
		for entry := range tx.AuditBefore(before, cmd.Run, cmd.User, cmd.Job) {
			if entry.At.In(zone).Format(time.DateOnly) < cmd.From {
				break
			}
			if !concerns(entry, cmd) {
				continue
			}
			if len(reply.Audit) == limit {
				reply.NextCursor = reply.Audit[limit-1].ID
				break
			}
			reply.Audit = append(reply.Audit, reportEntry(tx, entry))
		}
		return nil
	})
	reply.Text = report.Count(len(reply.Audit), "request") + listEnding(len(reply.Audit), reply.NextCursor)
	if _, listed := d.config.Users[cmd.User]; len(reply.Audit) == 0 && !listed && !slices.Contains([]string{"", config.Operator, string(ViaSchedule)}, cmd.User) {
		reply.Text += fmt.Sprintf(" There is no user %.40q in bot.yaml.%s", cmd.User, fault.Suggest(cmd.User, slices.Sorted(maps.Keys(d.config.Users))))
	}
	reply.Private = x.Via == ViaSlack
	return reply, err
}

func concerns(entry store.AuditEntry, filter *command.Command) bool {
	matches := func(wanted string, values ...string) bool {
		return wanted == "" || slices.ContainsFunc(values, func(value string) bool { return strings.EqualFold(value, wanted) })
	}
	asked := cmp.Or(entry.Command, &command.Command{})
	return matches(filter.User, entry.By, entry.ApprovedBy) && matches(filter.Job, entry.Job) && matches(filter.Run, entry.Subject, asked.Run)
}

func reportEntry(tx *store.Tx, entry store.AuditEntry) report.AuditEntry {
	reported := report.AuditEntry{
		ID: strconv.FormatUint(entry.ID, 10), At: entry.At, By: entry.By, Via: entry.Via, Text: entry.Text, Command: entry.Command,
		ApprovedBy: entry.ApprovedBy, Outcome: report.Outcome(entry.Outcome), Reason: entry.Reason, Run: entry.Subject,
	}
	if found, err := findSubject(tx, entry.Subject); err == nil {
		reported.RunStatus = report.Status(found.status)
	}
	return reported
}
