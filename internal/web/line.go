package web

import (
	"html/template"
	"strings"

	"medallion-bot/internal/view"
)

// line writes a line's spans. It is no template, since a long table has thousands, and those took most of its page's time.
func (r *renderer) line(l view.Line) template.HTML {
	var out strings.Builder
	for i, span := range l.Parts() {
		if i > 0 {
			out.WriteString(" · ")
		}
		if to := r.target(span); to != "" {
			out.WriteString(`<a href="` + template.HTMLEscapeString(to) + `">` + r.span(span) + "</a>")
		} else {
			out.WriteString(r.span(span))
		}
	}
	return template.HTML(out.String())
}

// target is where a span leads. That is never a script.
func (r *renderer) target(span view.Span) string {
	switch scheme, _, _ := strings.Cut(strings.ToLower(span.URL), "://"); {
	case strings.HasPrefix(span.Page, "/"):
		return r.base + span.Page
	case scheme == "http" || scheme == "https":
		return span.URL
	}
	return ""
}

func (r *renderer) span(span view.Span) string {
	text, class, title := r.spell(span), string(span.Style), ""
	switch {
	case span.State != "":
		class = "badge s-" + string(span.State)
	case span.Style == view.Sentence:
		return string(prose(text))
	case span.Style == view.Age:
		title = ` title="` + template.HTMLEscapeString(r.moment(span.At)) + `"`
	case class == "" && span.At.IsZero():
		return template.HTMLEscapeString(text)
	case class == "":
		class = "moment"
	}
	return `<span class="` + template.HTMLEscapeString(class) + `"` + title + ">" + template.HTMLEscapeString(text) + "</span>"
}
