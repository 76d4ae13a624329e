package web

import (
	"encoding/json"
	"slices"
	"strings"

	"medallion-bot/internal/api/httpkit"
	"medallion-bot/internal/command"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

const pageSize = 50

// listPage is a reply's view, under whatever its template has to narrow it with.
type listPage struct {
	Forms controls
	Text  string
	View  view.View
}

func newListPage(v *visit, path string, reply report.Reply) listPage {
	return listPage{newControls(v, path), reply.Text, reply.View(view.Large)}
}

// command reads the address's query as a command. Its names are those of a command's JSON.
func (v *visit) command(verb command.Verb) (cmd command.Command, problem *httpkit.Problem) {
	fields := map[string]string{}
	for name := range v.r.URL.Query() {
		fields[name] = v.query(name)
	}
	encoded, _ := json.Marshal(fields) // it holds only text
	if err := json.Unmarshal(encoded, &cmd); err != nil {
		return cmd, httpkit.ProblemOf(fault.New(fault.Invalid, "An address can give only text, such as job, run, status, from and to."))
	}
	cmd.Verb = verb
	return cmd, nil
}

// list serves a verb that has a page of its own, whose template is named for it.
func (s *site) list(verb command.Verb, title string) func(*visit) *httpkit.Problem {
	return func(v *visit) *httpkit.Problem {
		cmd, problem := v.command(verb)
		if problem != nil {
			return problem
		}
		cmd.Limit = pageSize
		reply, problem := s.ask(v, cmd)
		if reply.Code == fault.Forbidden {
			return problem
		}
		reply.Text = words.If(problem == nil, reply.Text)
		s.render(v, string(verb), title, newListPage(v, v.r.URL.Path, reply), problem)
		return nil
	}
}

// read shows the view of any verb that changes nothing. It asks as a dry run, so following a link reads no rows and makes no sign-in link.
func (s *site) read(v *visit) *httpkit.Problem {
	cmd, problem := v.command(command.Verb(v.r.PathValue("verb")))
	if problem != nil {
		return problem
	}
	if cmd.Verb.Changes() {
		return httpkit.ProblemOf(fault.New(fault.Invalid, "That would change something, so it needs a button and not an address."))
	}
	reply := s.dispatcher.Handle(v.r.Context(), dispatch.Request{Caller: v.caller, Command: &cmd, DryRun: true})
	if problem = httpkit.Refusal(reply); problem == nil {
		s.render(v, "answer", cmd.String(), answerPage{Reply: reply, Heading: cmd.String(), Forms: newControls(v, v.r.URL.Path), Back: "/"}, nil)
	}
	return problem
}

func (s *site) jobs(v *visit) *httpkit.Problem {
	reply, problem := s.ask(v, command.Command{Verb: command.Jobs})
	if problem != nil {
		return problem
	}
	page := newListPage(v, "/", reply)
	if wanted := strings.ToLower(v.query("q")); wanted != "" {
		found := view.First[view.Table](page.View)
		found.Rows = slices.DeleteFunc(found.Rows, func(row view.Row) bool {
			return !strings.Contains(strings.ToLower(slices.Concat(slices.Concat(row.Cells, row.Notes)...).String()), wanted)
		})
		page.Text, page.View = "Found "+words.Count(len(found.Rows), "job")+".", view.View{found}
	}
	s.render(v, "jobs", "Jobs", page, nil)
	return nil
}
