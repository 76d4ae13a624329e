package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"path"
	"slices"

	"medallion-bot/internal/api/httpkit"
	"medallion-bot/internal/editor"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/jobedit"
	"medallion-bot/internal/report"
	"medallion-bot/internal/textdiff"
	"medallion-bot/internal/words"
)

// The editor's page keeps the texts. It sends them here to be checked, edited, merged or saved, and shows what comes back.

type editorPage struct {
	Job         string // "" for a new one
	Opened      string // an editor.Source, as JSON
	TaskTypes   []string
	Datasources []string
}

func (s *site) openEditor(v *visit) error {
	var opened editor.Source
	err := s.dispatcher.MayEdit(v.caller)
	if name := v.r.PathValue("job"); name != "" {
		opened, err = s.dispatcher.Source(v.caller, name)
	} else {
		_, mayOwn := s.dispatcher.Config().Users[v.caller.Name]
		opened.Source = jobedit.Skeleton("new-job", words.If(mayOwn, v.caller.Name))
	}
	if err != nil {
		return err
	}
	encoded, _ := json.Marshal(opened.Bared()) // it is all text
	page := editorPage{Job: opened.Job, Opened: string(encoded), TaskTypes: job.TaskTypes(), Datasources: s.dispatcher.Datasources()}
	return s.render(v, "editor", cmp.Or(words.Labelled("Edit", opened.Job), "New job"), page, nil)
}

// draft is what the page holds.
type draft struct {
	Job      string        `json:"job"`
	Files    []draftFile   `json:"files"` // the job's own, and then its SQL files
	Selected string        `json:"selected"`
	Edit     *jobedit.Edit `json:"edit"`
	Typing   bool          `json:"typing"` // nothing has happened but that a text changed
}

type draftFile struct {
	editor.File
	Changed bool   `json:"changed"`
	Base    string `json:"base"` // the text that it began as; sent only to merge
}

func readDraft(v *visit) (d draft, _ error) {
	err := json.NewDecoder(v.r.Body).Decode(&d)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return d, httpkit.NewProblem(http.StatusRequestEntityTooLarge, "The job and its SQL files are larger than the editor's limit of 1 MiB.")
	} else if err != nil || len(d.Files) == 0 {
		return d, httpkit.NewProblem(http.StatusBadRequest, "The draft cannot be read.")
	}
	return d, nil
}

func (d draft) source() editor.Source {
	source := editor.Source{File: d.Files[0].File, Bare: true}
	for _, file := range d.Files[1:] {
		if file.Changed {
			source.Files = append(source.Files, file.File)
		}
	}
	return source
}

// apply makes the draft's edit, and returns the new texts by their places in Files.
func (d *draft) apply(datasources []string) (map[int]string, error) {
	written, err := jobedit.Read(d.Files[0].Source, d.Job)
	if err != nil {
		return nil, err
	}
	sql := map[string]string{}
	for _, file := range d.Files[1:] {
		sql[file.Path] = file.Source
	}
	source, task, err := written.Apply(*d.Edit, jobedit.Surroundings{Datasources: datasources, Folder: path.Dir(d.Files[0].Path), SQL: sql})
	if err != nil {
		return nil, err
	}
	d.Files[0].Source, d.Selected = source, cmp.Or(task, d.Selected)
	edited := map[int]string{0: source}
	for i := 1; i < len(d.Files); i++ {
		if file := &d.Files[i]; sql[file.Path] != file.Source {
			file.Source, file.Changed, edited[i] = sql[file.Path], true, sql[file.Path]
		}
	}
	return edited, nil
}

func sendJSON(v *visit, body any) error {
	v.w.Header().Set("Content-Type", "application/json")
	encoder := json.NewEncoder(v.w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body) // only a client that has gone can fail it
	return nil
}

// saving is the answer to a save.
type saving struct {
	Saved  *editor.Source `json:"saved,omitempty"`
	Merged []draftFile    `json:"merged,omitempty"` // after a clash: each file with both people's changes, and as the colleague left it
	Clash  string         `json:"clash,omitempty"`  // HTML
}

// fileDiff is one file's change, as its template needs it.
type fileDiff struct {
	Path         string
	Theirs, Mine string
	Gone         bool
}

func (s *site) saveDraft(v *visit) error {
	d, err := readDraft(v)
	if err != nil {
		return err
	}
	saved, err := s.dispatcher.SaveSource(v.r.Context(), v.caller, d.Job, d.source())
	refusal, refused := errors.AsType[*editor.Refusal](err)
	switch {
	case err == nil:
		return sendJSON(v, saving{Saved: new(saved.Bared())})
	case !refused:
		return err
	case len(refusal.Changed) == 0:
		return fault.New(fault.Invalid, "Nothing was saved: you have %s to mend.", words.Count(len(refusal.Faults), "fault"))
	}
	var answer saving
	var diffs []fileDiff
	for _, theirs := range refusal.Changed {
		mine := d.Files[max(slices.IndexFunc(d.Files, func(file draftFile) bool { return file.Path == theirs.Path }), 0)]
		merged := draftFile{File: editor.File{Path: mine.Path, Source: mine.Source, Version: theirs.Version}, Base: textdiff.Bare(theirs.Source)}
		if theirs.Version != "" {
			merged.Source = textdiff.Merge(mine.Base, mine.Source, merged.Base)
		}
		answer.Merged = append(answer.Merged, merged)
		diffs = append(diffs, fileDiff{Path: mine.Path, Gone: theirs.Version == "",
			Theirs: textdiff.Unified(mine.Base, merged.Base), Mine: textdiff.Unified(mine.Base, mine.Source)})
	}
	if answer.Clash, err = s.rendererFor(v).html("editor-clash", diffs); err != nil {
		return err
	}
	return sendJSON(v, answer)
}

// acted is the answer to a button that runs the job or switches its triggers.
type acted struct {
	Text    string `json:"text"`
	Pending string `json:"pending,omitempty"` // it waits for a yes
}

// actInEditor takes the forms that /do takes, and leaves the reader on the page.
func (s *site) actInEditor(v *visit) error {
	_, reply, err := s.submit(v)
	if err = cmp.Or(err, httpkit.Refusal(reply)); err != nil {
		return err
	}
	answer := acted{Text: reply.Text}
	if reply.Outcome == report.Confirm {
		answer.Pending = reply.Pending.ID
	}
	return sendJSON(v, answer)
}

func (s *site) schemaLevel(v *visit) error {
	level, err := s.dispatcher.Schema(v.r.Context(), v.caller, v.query("datasource"), v.r.URL.Query()["path"])
	if err != nil {
		return err
	}
	html, err := s.rendererFor(v).html("editor-schema", level)
	if err != nil {
		return err
	}
	return sendJSON(v, html)
}
