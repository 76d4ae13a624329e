package web

import (
	"errors"
	"html/template"
	"maps"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/view"
)

const (
	// mostBarsInFull keeps a large run's page light: past it, a task that is not in trouble or running opens by a link.
	mostBarsInFull = 200
	// thinnestBar keeps the quickest task visible, as a part of the axis.
	thinnestBar = 0.006
)

// drawing turns blocks into HTML with the templates of blocks.html, and is a view.Renderer.
type drawing struct {
	controls
	*renderer
	out strings.Builder
	err error
}

// blocks lays out a view in its own order.
func (r *renderer) blocks(forms controls, blocks view.View) (template.HTML, error) {
	d := drawing{controls: forms, renderer: r}
	blocks.Draw(&d)
	return template.HTML(d.out.String()), d.err
}

// shown is what a block's template gets.
type shown struct {
	Forms controls
	Block any
}

func (d *drawing) show(name string, block any) {
	d.err = errors.Join(d.err, d.templates().ExecuteTemplate(&d.out, name, shown{d.controls, block}))
}

func (d *drawing) Heading(b view.Heading)   { d.show("heading", b) }
func (d *drawing) Section(b view.Section)   { d.show("section", b) }
func (d *drawing) Facts(b view.Facts)       { d.show("facts", b) }
func (d *drawing) Tree(b view.Tree)         { d.show("tree", b) }
func (d *drawing) Code(b view.Code)         { d.show("code", b) }
func (d *drawing) Actions(b view.Actions)   { d.show("actions", b) }
func (d *drawing) Calendar(b view.Calendar) { d.show("calendar", b) }
func (d *drawing) Picture(b view.Picture)   { d.show("picture", b) }

func (d *drawing) Table(b view.Table) {
	b.Rows = slices.Clone(b.Rows)
	for i, row := range b.Rows {
		if !row.Day.IsZero() {
			b.Rows[i].Group = row.Day.In(d.zone).Format("Monday 2 January 2006")
		}
	}
	d.show("table", b)
}

func (d *drawing) Text(b view.Text) {
	switch b.Kind {
	case view.Body:
		d.show("text", b)
	case view.Headline:
		d.show("headline", b)
	case view.Note:
		d.show("note", b)
	case view.SmallPrint:
		d.show("small-print", b)
	}
}

// With is this page's own address with one value of its query changed. Only a new cursor leads past a list's first page.
func (c controls) With(name, value string) string {
	query := maps.Clone(c.Query)
	query.Del("cursor")
	query.Set(name, value)
	return c.Path + "?" + query.Encode()
}

// bar is a task as the timeline's template needs it.
type bar struct {
	*view.Bar
	Took, Left, Width string // empty if it never started
	Open, Full        bool
}

func (d *drawing) Timeline(t view.Timeline) {
	now, named := time.Now(), d.Query.Get("task")
	bars := make([]bar, len(t.Bars))
	for i := range t.Bars {
		task := &t.Bars[i]
		b := bar{Bar: task, Took: task.Took(now), Open: task.Open || task.Name == named}
		b.Full = b.Open || b.State == view.Running || len(bars) <= mostBarsInFull
		if from, to, ok := t.Place(b.Bar, now); ok {
			width := max(to-from, thinnestBar)
			b.Left, b.Width = percent(min(from, 1-width)), percent(width)
		}
		bars[i] = b
	}
	d.show("timeline", struct {
		Took string
		Bars []bar
	}{t.Took(now), bars})
}

// arranged is a view as a whole page has it: the actions move up beside the heading, and what can be very long goes last.
type arranged struct{ Top, Middle, Bottom view.View }

func arrange(v view.View) (page arranged) {
	for i, block := range v {
		place := &page.Middle
		switch block.(type) {
		case view.Heading:
			if i == 0 {
				place = &page.Top
			}
		case view.Actions:
			place = &page.Top
		case view.Timeline, view.Calendar:
			place = &page.Bottom
		}
		*place = append(*place, block)
	}
	return page
}

// blanksBefore counts the cells before a month's first day, in weeks that begin on Monday.
func blanksBefore(first time.Time) int { return (int(first.Weekday()) + 6) % 7 }
