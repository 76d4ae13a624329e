package web

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/api/httpkit"
	"medallion-bot/internal/command"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

const pageSize = 50

// What each list can be narrowed by.
var (
	jobInput       = input{Name: "job", Label: "Job"}
	runFilter      = []input{jobInput, dateInput("day", "Day loaded"), dateInput("from", "Started from"), dateInput("to", "Started to")}
	backfillFilter = []input{jobInput}
	tableFilter    = []input{{Name: "word", Label: "Table, datasource or job"}}
	auditFilter    = []input{{Name: "user", Label: "User"}, jobInput, {Name: "run", Label: "Run or back-fill"}, dateInput("from", "From"), dateInput("to", "To")}
)

// listPage is a reply's view, under what it can be narrowed by.
type listPage struct {
	Forms       controls
	Title, Text string
	View        view.View
	Filter      form
	Offers      view.Actions
	States      []string
}

func newListPage(v *visit, path string, reply report.Reply) listPage {
	page := listPage{Forms: newControls(v, path), Text: words.If(reply.Code == "", reply.Text), View: reply.View(view.Large)}
	if reply.Command != nil {
		spec, _ := reply.Command.Verb.Spec()
		page.States = spec.States
	}
	return page
}

// Lead is the first sentence of the text. The rest tells what a page's list shows anyway.
func (p listPage) Lead() string { return strings.TrimSpace(strings.SplitAfter(p.Text, ". ")[0]) }

// command reads the address's query as a command. Its names are those of a command's JSON.
func (v *visit) command(verb command.Verb) (cmd command.Command, _ error) {
	fields := map[string]string{}
	for name := range v.r.URL.Query() {
		fields[name] = v.query(name)
	}
	encoded, _ := json.Marshal(fields) // it holds only text
	if err := json.Unmarshal(encoded, &cmd); err != nil {
		return cmd, fault.New(fault.Invalid, "An address can give only text, such as job, run, status, from and to.")
	}
	cmd.Verb = verb
	return cmd, nil
}

// list serves a verb that has a page of its own.
func (s *site) list(verb command.Verb, title string, filter []input) handler {
	return func(v *visit) error {
		cmd, err := v.command(verb)
		if err != nil {
			return err
		}
		if verb.Takes(command.PageField) {
			cmd.Limit = pageSize
		}
		reply, err := s.ask(v, cmd)
		if reply.Code == fault.Forbidden {
			return err
		}
		page := newListPage(v, v.r.URL.Path, reply)
		page.Title, page.Filter = title, newForm("filter", filter, v.r.URL.Query(), reply)
		return s.render(v, "list", title, page, shownInForm(err))
	}
}

// read shows the view of any verb that changes nothing. It asks as a dry run, so following a link reads no rows and makes no sign-in link.
func (s *site) read(v *visit) error {
	cmd, err := v.command(command.Verb(v.r.PathValue("verb")))
	if err != nil {
		return err
	}
	if cmd.Verb.Changes() {
		return fault.New(fault.Invalid, "That would change something, so it needs a button and not an address.")
	}
	reply := s.dispatcher.Handle(v.r.Context(), dispatch.Request{Caller: v.caller, Command: &cmd, DryRun: true})
	if err := httpkit.Refusal(reply); err != nil {
		return err
	}
	page := newAnswerPage(v, reply, "/")
	return s.render(v, "answer", page.Heading, page, nil)
}

func (s *site) jobs(v *visit) error {
	reply, err := s.ask(v, command.Command{Verb: command.Jobs})
	if err != nil {
		return err
	}
	page := newListPage(v, "/jobs", reply)
	if wanted := strings.ToLower(v.query("q")); wanted != "" {
		found := view.First[view.Table](page.View)
		found.Rows = slices.DeleteFunc(found.Rows, func(row view.Row) bool {
			return !strings.Contains(strings.ToLower(slices.Concat(slices.Concat(row.Cells, row.Notes)...).String()), wanted)
		})
		page.Text, page.View = "Found "+words.Count(len(found.Rows), "job")+".", view.View{found}
	} else {
		page.Offers = new(report.Summary).AllForms(true)
	}
	return s.render(v, "jobs", "Jobs", page, nil)
}

// front is the summary, and under it the jobs.
func (s *site) front(v *visit) error {
	if v.query("q") != "" {
		return s.jobs(v)
	}
	reply, err := s.ask(v, command.Command{Verb: command.Summary})
	jobs, jobsErr := s.ask(v, command.Command{Verb: command.Jobs})
	if err = cmp.Or(err, jobsErr); err != nil {
		return err
	}
	return s.render(v, "front", "Overview", struct {
		listPage
		Summary *report.Summary
		Jobs    listPage
		Now     time.Time
	}{newListPage(v, "/", reply), report.ResultOf[report.SummaryResult](reply).Summary, newListPage(v, "/", jobs), time.Now()}, nil)
}

// table shows one table or, for the name of a layer or schema, lists its tables.
func (s *site) table(v *visit) error {
	reply, err := s.ask(v, command.Command{Verb: command.Table, Table: v.r.PathValue("name")})
	switch {
	case err != nil:
		return err
	case reply.Command.Verb == command.Tables:
		return s.redirect(v, "/tables?word="+url.QueryEscape(reply.Command.Word))
	}
	return s.render(v, "table-page", reply.Command.Table, newListPage(v, report.TableLink(v.r.PathValue("name")).Page, reply), nil)
}
