package web

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/url"
	"time"

	"medallion-bot/internal/api/httpkit"
	"medallion-bot/internal/command"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

// barGrowth is how often a running task's bar is drawn again when nothing else changes.
const barGrowth = time.Second

// livePage is a run or a back-fill.
type livePage struct {
	Forms     controls
	View      view.View
	ID, Title string
	parked    bool // nothing moves until a person answers
	Watch     view.Actions
	Live      string // where its updates come from; empty once it has ended
}

// readLive asks for the status, and for an explanation if something went wrong. key is that of the page's forms.
func (s *site) readLive(v *visit, key string) (page livePage, _ error) {
	var heading view.Heading
	for _, verb := range []command.Verb{command.Status, command.Explain} {
		reply, err := s.ask(v, command.Command{Verb: verb, Run: v.r.PathValue("id")})
		if err != nil {
			return page, err
		}
		_, status := reply.Subject()
		page.View, page.parked = reply.View(view.Large), reply.Parked()
		heading = view.First[view.Heading](page.View)
		page.Title = fmt.Sprintf("%s %s", words.Join(": ", heading.Within[:min(1, len(heading.Within))].String(), heading.Name.Text), status)
		if heading.State != view.Failed && heading.State != view.Warning {
			break
		}
	}
	page.Forms = newControls(v, heading.Name.Page)
	page.Forms.Key, page.Forms.Back, page.ID = key, heading.Name.Page, v.r.PathValue("id")
	if heading.State.Live() {
		page.Watch = s.watchOffer(v)
		page.Live = heading.Name.Page + "/live?" + url.Values{"key": {key}, "task": {v.query("task")}}.Encode()
	}
	return page, nil
}

// watchOffer is for a reader whom Slack can reach.
func (s *site) watchOffer(v *visit) view.Actions {
	if cfg := s.dispatcher.Config(); cfg.Slack == nil || cfg.Users[v.caller.Name].Slack == "" {
		return view.Actions{}
	}
	watch := view.Action{Label: "Tell me in Slack when it ends", Command: command.Command{Verb: command.Watch, Run: v.r.PathValue("id")}}
	return view.Actions{Buttons: []view.Button{{Action: watch}}}
}

func (s *site) showLive(v *visit) error {
	page, err := s.readLive(v, rand.Text())
	if err != nil {
		return err
	}
	return s.render(v, "live", page.Title, page, nil)
}

// follow sends the page's content afresh after each change, for its script to merge in.
// It keeps the key of the page that opened the stream, so an update never makes a second press count.
func (s *site) follow(v *visit) error {
	key := cmp.Or(v.query("key"), rand.Text())
	own := httpkit.Topic{ID: v.r.PathValue("id"), Audience: rand.Text()} // its forms are this reader's alone
	return s.streams.Serve(v.w, v.r, own, func() (httpkit.Event, error) {
		if now, ok := s.identify(v.r); !ok || now.Role != v.caller.Role {
			return httpkit.Event{}, fault.New(fault.Forbidden, "You were signed out.")
		}
		page, err := s.readLive(v, key)
		if err != nil {
			return httpkit.Event{}, err
		}
		content, err := s.rendererFor(v).html("live", page)
		event := httpkit.Event{Name: "page", Last: page.Live == "", Data: struct {
			Title string `json:"title"`
			HTML  string `json:"html"`
		}{page.Title, content}}
		if !view.First[view.Timeline](page.View).Start.IsZero() && !event.Last && !page.parked {
			event.Stale = barGrowth
		}
		return event, err
	})
}
