package soak_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"sync"

	"medallion-bot/internal/editor"
	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig/botproc"
)

// editedJob writes which revision of its text a run had.
func editedJob(revision int) string {
	return fmt.Sprintf("  notify: {events: [recovery]}\n"+
		`  tasks: [{name: a, type: sql, datasource: warehouse, %s, statements: ["INSERT INTO edits VALUES (CAST({{ run_id }} AS INT), %d)"]}]`+"\n",
		retries, revision)
}

// edits has the run that was started after each save: that of revision 1 first.
type edits struct {
	sync.Mutex
	runs []string
}

func sourcePath(job string) string { return "/api/lakeflow/jobs/" + job + "/source" }

func saveOf(job string, source editor.Source) botproc.Call {
	body, _ := json.Marshal(source) // it is all text
	return botproc.Call{Method: "PUT", Path: sourcePath(job), Body: string(body)}
}

// edit saves the next revision and runs it. Whatever cuts a save off, the file is the old text or the new, and a save that was acknowledged stays.
func (l *load) edit(ctx context.Context) error {
	l.edits.Lock()
	defer l.edits.Unlock()
	head, revision := fmt.Sprintf(jobHead, "edited"), len(l.edits.runs)+1
	before, after := head+editedJob(revision-1), head+editedJob(revision)
	for acknowledged := false; ; {
		file, err := insist[editor.Source](ctx, l.rig, get(sourcePath("edited")))
		if err != nil {
			return err
		} else if file.Source == after {
			break
		} else if file.Source != before || acknowledged {
			return fmt.Errorf("after the save of revision %d (acknowledged: %v) the file is %q", revision, acknowledged, file.Source)
		}
		server := l.current()
		_, err = server.Do(ctx, saveOf("edited", editor.Source{File: editor.File{Source: after, Version: file.Version}}))
		if acknowledged = err == nil; statusOf(err) != 0 && !l.diskFilled(server) {
			return fmt.Errorf("saving revision %d: %w", revision, err)
		}
	}
	id, err := l.start(ctx, "edited")
	l.edits.runs = append(l.edits.runs, id)
	return err
}

// verifyEdits checks that each run had the text that was saved last before it was asked for, though it may have begun after the next save.
func (l *load) verifyEdits(history []report.Run) {
	l.allCompleted(history, "edited", len(l.edits.runs))
	ran := l.pairs("warehouse", "SELECT DISTINCT run AS k, revision AS n FROM edits")
	for i, id := range l.edits.runs {
		if ran[id] != i+1 {
			l.t.Errorf("run %s followed the save of revision %d, and ran revision %d", id, i+1, ran[id])
		}
	}
	if rows := l.query("warehouse", "SELECT count(*) FROM (SELECT DISTINCT * FROM edits) d"); rows != strconv.Itoa(len(l.edits.runs)) {
		l.t.Errorf("%d runs wrote %s pairs of run and revision", len(l.edits.runs), rows)
	}
}

// query returns the one value of a query. It goes through a job, since only the bot can open its DuckDB files.
func (r *rig) query(datasource, sql string) string {
	r.t.Helper()
	file, err := insist[editor.Source](r.t.Context(), r, get(sourcePath("query")))
	if statusOf(err) != http.StatusNotFound {
		must(r.t, err)
	}
	source := fmt.Sprintf(jobHead+"  notify: {events: [recovery]}\n  tasks: [{name: a, type: sql, datasource: %s, %s, statements: [%q]}]\n",
		"query", datasource, retries, "SELECT ("+sql+") AS answer")
	_, err = insist[editor.Source](r.t.Context(), r, saveOf("query", editor.Source{File: editor.File{Source: source, Version: file.Version}}))
	must(r.t, err)
	return r.completes("query").Tasks[0].Output["answer"].Raw
}
