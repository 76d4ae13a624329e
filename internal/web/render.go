package web

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"medallion-bot/internal/api/httpkit"
	"medallion-bot/internal/command"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

//go:embed templates assets
var files embed.FS

// assetVersion changes with any asset, so browsers may keep them for good.
var assetVersion = sync.OnceValue(func() string {
	digest := sha256.New()
	names, _ := fs.Glob(files, "assets/*")
	for _, name := range names {
		content, _ := files.ReadFile(name)
		digest.Write(content)
	}
	return fmt.Sprintf("%.6x", digest.Sum(nil))
})

func serveAsset(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	http.ServeFileFS(w, r, files, "assets/"+r.PathValue("name"))
}

// renderer parses the templates when the first page is asked for.
type renderer struct {
	templates func() *template.Template
}

func newRenderer(base string) *renderer {
	r := &renderer{}
	r.templates = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(template.FuncMap{
			"link":         func(path string) string { return base + path },
			"asset":        func(name string) string { return base + "/assets/" + name + "?v=" + assetVersion() },
			"runLink":      func(id string) string { return base + report.RunLink(id).Page },
			"moment":       words.Moment,
			"count":        words.Count[int],
			"more":         words.More,
			"prose":        prose,
			"statuses":     command.States,
			"blocks":       r.blocks,
			"view":         func(blocks ...view.Block) view.View { return blocks },
			"arrange":      arrange,
			"blanksBefore": blanksBefore,
		}).ParseFS(files, "templates/*.html"))
	})
	return r
}

// prose escapes one of the bot's sentences, and sets what it puts in backticks as code.
func prose(text string) template.HTML {
	parts := strings.Split(template.HTMLEscapeString(text), "`")
	if len(parts)%2 == 0 {
		return template.HTML(strings.Join(parts, "`"))
	}
	for i := 1; i < len(parts); i += 2 {
		parts[i] = "<code>" + parts[i] + "</code>"
	}
	return template.HTML(strings.Join(parts, ""))
}

func (r *renderer) html(name string, data any) (string, error) {
	var out strings.Builder
	err := r.templates().ExecuteTemplate(&out, name, data)
	return out.String(), err
}

// frame is what surrounds every page.
type frame struct {
	Title   string
	Section string
	Caller  dispatch.Caller
	Admin   bool
	Problem *httpkit.Problem
	Content template.HTML
}

// render sends a whole page. A problem, if there is one, heads it and sets its status.
func (s *site) render(v *visit, name, title string, data any, problem *httpkit.Problem) {
	content, err := s.html(name, data)
	var page bytes.Buffer
	if err == nil {
		err = s.templates().ExecuteTemplate(&page, "frame", frame{title, name, v.caller, v.admin(), problem, template.HTML(content)})
	}
	if err != nil {
		s.log.Error("a page could not be drawn", "page", name, "error", err)
		httpkit.ProblemOf(err).Write(v.w)
		return
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if problem != nil {
		problem.WriteHeader(v.w)
	}
	_, _ = page.WriteTo(v.w) // only a client that has gone can fail it
}

// refuse gives a browser a page, and anything else a problem document.
func (s *site) refuse(v *visit, problem *httpkit.Problem) {
	if !strings.Contains(v.r.Header.Get("Accept"), "text/html") {
		problem.Write(v.w)
		return
	}
	s.render(v, "refusal", problem.Title, localPage(v.r.PostFormValue("back")), problem)
}

// controls is what a page's forms share.
type controls struct {
	Admin bool
	Key   string // new with each page, so that a form sent twice from it acts once
	Back  string // the page's own path
	Query url.Values
}

func newControls(v *visit, path string) controls {
	return controls{Admin: v.admin(), Key: rand.Text(), Back: path, Query: v.r.URL.Query()}
}
