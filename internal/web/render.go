package web

import (
	"bytes"
	"cmp"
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
	"time"

	"medallion-bot/internal/api/httpkit"
	"medallion-bot/internal/config"
	"medallion-bot/internal/dispatch"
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
	base      string
	zone      *time.Location
}

func newRenderer(base string, zone *time.Location) *renderer {
	r := &renderer{base: base, zone: zone}
	r.templates = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(template.FuncMap{
			"link":         func(path string) string { return base + path },
			"asset":        func(name string) string { return base + "/assets/" + name + "?v=" + assetVersion() },
			"moment":       r.moment,
			"line":         r.line,
			"count":        words.Count[int],
			"more":         words.More,
			"prose":        prose,
			"blocks":       r.blocks,
			"view":         func(blocks ...view.Block) view.View { return blocks },
			"arrange":      arrange,
			"blanksBefore": blanksBefore,
			"diffLines":    diffLines,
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
	Problem *httpkit.Problem
	Notice  string // what the last press did
	Path    string
	Content template.HTML
}

// tab is one entry of the top bar.
type tab struct {
	Name, Path string
	Current    bool
}

// Tabs lists the parts of the site that the reader may see.
func (f frame) Tabs() []tab {
	tabs := []tab{{Name: "Overview", Path: "/"}, {Name: "Jobs", Path: "/jobs"}, {Name: "Tables", Path: "/tables"}, {Name: "Runs", Path: "/runs"},
		{Name: "Back-fills", Path: "/backfills"}}
	if f.Caller.Role == config.Admin {
		tabs = append(tabs, tab{Name: "Audit", Path: "/audit"})
	}
	for i, t := range tabs {
		tabs[i].Current = f.Path == t.Path || strings.HasPrefix(f.Path, t.Path+"/")
	}
	return tabs
}

// render sends a whole page. A refusal, if there is one, heads it and sets its status.
func (s *site) render(v *visit, name, title string, data any, refusal error) error {
	around := frame{Title: title, Section: name, Caller: v.caller, Path: v.r.URL.Path}
	if refusal != nil {
		around.Problem = httpkit.ProblemOf(refusal)
	}
	s.sessions.use(v.token(), func(own *session) { around.Notice, own.notice = own.notice, "" })
	r := s.rendererFor(v)
	content, err := r.html(name, data)
	around.Content = template.HTML(content)
	var page bytes.Buffer
	if err = cmp.Or(err, r.templates().ExecuteTemplate(&page, "frame", around)); err != nil {
		s.log.Error("a page could not be drawn", "page", name, "error", err)
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if around.Problem != nil {
		around.Problem.WriteHeader(v.w)
	}
	_, _ = page.WriteTo(v.w) // only a client that has gone can fail it
	return nil
}

// refuse gives a browser a page that links back, and anything else a problem document.
func (s *site) refuse(v *visit, refusal error, back string) {
	problem := httpkit.ProblemOf(refusal)
	if !v.wantsPage() || s.render(v, "refusal", problem.Title, back, problem) != nil {
		problem.Write(v.w)
	}
}

// controls is what a page's forms share.
type controls struct {
	Admin bool
	Edits bool
	Key   string // new with each page, so that a form sent twice from it acts once
	Path  string // the page's own
	Back  string // with its query, to come back to after a press
	Query url.Values
}

func newControls(v *visit, path string) controls {
	c := controls{Admin: v.admin(), Edits: v.edits, Key: rand.Text(), Path: path, Back: path, Query: v.r.URL.Query()}
	if c.Query.Del(keptForm); len(c.Query) > 0 && v.r.URL.Path == path {
		c.Back += "?" + c.Query.Encode()
	}
	return c
}
