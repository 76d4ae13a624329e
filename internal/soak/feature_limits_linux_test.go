package soak_test

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"medallion-bot/internal/editor"
	"medallion-bot/internal/testrig/botproc"
)

func TestAnEditPastALimitIsRefusedUnderAMemoryCap(t *testing.T) {
	r := cappedRig(t)
	save := func(spec string) botproc.Call {
		return saveOf("new", editor.Source{File: editor.File{Source: fmt.Sprintf(jobHead, "new") + spec}})
	}
	r.refuses(t, save("# "+strings.Repeat("a", 1<<20)), http.StatusRequestEntityTooLarge, "limit of 1 MiB")
	r.refuses(t, save(aliases), http.StatusUnprocessableEntity, "aliases written out")
	r.refuses(t, save("  tasks: "+strings.Repeat("[", 400_000)), http.StatusUnprocessableEntity, "limit of 32 levels")
	r.refuses(t, saveOf("new", editor.Source{Files: make([]editor.File, 1001)}), http.StatusUnprocessableEntity, "at most 1000 SQL files")

	draft := func(method, path, spec string) botproc.Call {
		source, _ := json.Marshal(fmt.Sprintf(jobHead, "new") + spec)
		return botproc.Call{Method: method, Path: path, Body: `{"files": [{"source": ` + string(source) + `}]}`}
	}
	for method, path := range map[string]string{"PUT": "/editor/draft", "POST": "/editor/save"} {
		r.refuses(t, draft(method, path, "# "+strings.Repeat("a", 1<<20)), http.StatusRequestEntityTooLarge, "limit of 1 MiB")
	}
	for saying, spec := range map[string]string{
		"aliases written out":  aliases,
		"limit of 32 levels":   "  tasks: " + strings.Repeat("[", 400_000),
		"limit of 10000 tasks": "  tasks:\n" + numbered(20, "    - {name: t%[1]d, type: approval, for_each: ["+numbered(1000, "i%d_%d,")+"]}\n"),
		"the limit is 10000":   "  tasks:\n" + numbered(10_001, "    - {name: t%[1]d, type: approval}\n"),
	} {
		r.says(t, draft("PUT", "/editor/draft", spec), saying)
	}
	r.refuses(t, draft("POST", "/editor/save", aliases), http.StatusUnprocessableEntity, "Nothing was saved")
	if _, err := os.Stat(filepath.Join(r.dir, "jobs", "new.yaml")); err == nil {
		t.Error("a refused save left a file")
	}
	r.write("jobs/long.yaml", fmt.Sprintf(jobHead, "long")+editedJob(0)+"# "+strings.Repeat("a", 1<<20), 0)
	r.write("jobs/vast.yaml", fmt.Sprintf(jobHead, "vast"), 4<<30)
	for _, job := range []string{"long", "vast"} {
		r.refuses(t, get(sourcePath(job)), http.StatusUnprocessableEntity, "limit of 1 MiB")
		r.refuses(t, get("/jobs/"+job+"/edit"), http.StatusUnprocessableEntity, "limit of 1 MiB")
	}
	r.completes("daily")
}

func TestAnAgentsCallPastALimitIsRefusedUnderAMemoryCap(t *testing.T) {
	r := cappedRig(t)
	r.writeJob("named", `type: sql, statements: ["SELECT {{ params.name }}"]`)
	call := func(tool, arguments string) botproc.Call {
		return botproc.Call{Method: "POST", Path: "/mcp", Header: http.Header{"Accept": {"application/json, text/event-stream"}},
			Body: fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": %q, "arguments": %s}}`, tool, arguments)}
	}
	named := func(length int) botproc.Call {
		return call("run", `{"job": "named", "parameters": {"name": "`+strings.Repeat("a", length)+`"}}`)
	}
	r.refuses(t, named(1<<20), http.StatusRequestEntityTooLarge, "limit of 1 MiB")
	r.says(t, named(1_000_000), `"isError":true`, "limit of 64 KiB")
	r.says(t, call("backfill", `{"job": "daily", "from": "1000-01-01", "to": "9999-12-31"}`), `"isError":true`, "limit of 10,000 days")
	r.completes("daily")
}

func TestDataPastALimitFailsItsTaskUnderAMemoryCap(t *testing.T) {
	r := cappedRig(t, "secrets: {key: "+strings.Repeat("k", 30_000)+"}")
	r.failsSaying(t, "wide", `type: pipeline, source_datasource: other, target: wide, source: "SELECT `+numbered(2000, "%d AS c%d, ")+`0 AS last"`,
		"from 1 to 2000 columns")
	r.failsSaying(t, "wide-post", `type: post, query: "SELECT `+numbered(50, "%d AS c%d, ")+`0 AS last"`, "50")
	r.failsSaying(t, "long-name", "type: expect, source: SELECT 1 AS n, keys: n, cursor: n, expectations: [{name: e, rule: n > 0}], target: "+
		strings.Repeat("a", 55), "over 54 bytes")
	r.failsSaying(t, "outputs", `type: sql, statements: ["SELECT repeat('a', 60000) AS p"]}, {name: b, datasource: warehouse, depends_on: [a], type: sql, `+
		strings.ReplaceAll(manyReads, "params.p", "tasks.a.p"), "limit of 64 MiB of SQL")
	r.failsSaying(t, "secrets", "type: sql, "+strings.ReplaceAll(manyReads, "params.p", "secrets.key"), "limit of 64 MiB of SQL")
	r.completes("daily")
}

func TestAFilePastALimitFailsItsTaskUnderAMemoryCap(t *testing.T) {
	r := cappedRig(t)
	r.write("wide.csv", numbered(100_000, "c%d_%d,")+"last\n"+numbered(100_000, "%d%d,")+"0\n", 0)
	r.failsSaying(t, "wide-csv", "type: ingest, files: wide.csv, target: wide_csv", "more than 2000 columns")
	r.write("wide.json", "{"+numbered(10_000, `"c%d": %d,`)+`"last": 0}`, 0)
	r.failsSaying(t, "wide-json", "type: ingest, files: wide.json, target: wide_json", "more than 2000 different keys")

	r.write("vast.xlsx", "PK", 4<<30)
	r.failsSaying(t, "vast", "type: ingest, files: vast.xlsx, target: vast", "not an .xlsx workbook")

	// No part is over the limit by itself. Only the sizes in the archive's directory are real, since nothing may be unpacked.
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	for part := range 3 {
		_, err := archive.CreateRaw(&zip.FileHeader{Name: fmt.Sprintf("xl/worksheets/sheet%d.xml", part), Method: zip.Deflate, UncompressedSize64: 500 << 20})
		must(t, err)
	}
	must(t, archive.Close())
	r.write("packed.xlsx", packed.String(), 0)
	r.failsSaying(t, "packed", "type: ingest, files: packed.xlsx, target: packed", "limit of 512 MiB")
	r.completes("daily")
}

func TestALargeResultIsCutUnderAMemoryCap(t *testing.T) {
	r := cappedRig(t)
	r.writeJob("output", `type: sql, statements: ["SELECT repeat('a', 4000000) AS long"]`)
	r.says(t, get("/api/lakeflow/runs/"+r.completes("output").ID), "over 64 kB, and was not kept")
	r.writeJob("post", `type: post, query: "SELECT repeat('a', 1000) AS long FROM range(1000000)"`)
	if post := r.completes("post").Tasks[0].Post; len(post.Rows) != 50 || !post.More || len([]rune(post.Rows[0][0].Raw)) > 501 {
		t.Errorf("posted %.600v", post)
	}
	r.writeJob("many", `type: sql, statements: ["CREATE TABLE many AS FROM range(1000000)", "CREATE VIEW wide AS SELECT `+numbered(10_000, "%d AS c%d, ")+`0"]`)
	r.completes("many")
	r.says(t, asking("preview many limit 1000"), "first 1 to 50 rows")
	r.exits(t, 2, "from 1 to 100000", "query", "--datasource", "warehouse", "--limit", "1000000", "FROM many")
	r.says(t, get("/api/lakeflow/datasources/warehouse/schema?path=local&path=main&path=wide"), `"c10000"`, `"more":true`)
	r.says(t, get("/editor/schema?datasource=warehouse&path=local&path=main&path=wide"), "c10000", "There are more")
}

func TestAModelsEndlessReplyIsRefusedUnderAMemoryCap(t *testing.T) {
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for _, err := io.WriteString(w, `{"choices": [{"message": {"content": "`); err == nil; {
			_, err = io.WriteString(w, strings.Repeat("a", 1<<16))
		}
	}))
	defer model.Close()
	r := cappedRig(t, fmt.Sprintf("llm: {model: endless, api_key: soak-key, base_url: %q}", model.URL))
	r.says(t, asking("whatever was cooked up overnight, have another bash at it"), "limit of 1 MiB")
	r.completes("daily")
}

func TestAFolderOfTooManyFilesIsReportedUnderAMemoryCap(t *testing.T) {
	r := cappedRig(t)
	// 1,000 files in each of 10,000 folders, by way of links.
	for i := range 1000 {
		r.write(fmt.Sprintf("files/%d.csv", i), "", 0)
	}
	for _, level := range []struct{ folder, target string }{{"hours", "../files"}, {"days", "../hours"}} {
		must(t, os.Mkdir(filepath.Join(r.dir, level.folder), 0o700))
		for i := range 100 {
			must(t, os.Symlink(level.target, filepath.Join(r.dir, level.folder, strconv.Itoa(i))))
		}
	}
	r.write("jobs/landing.yaml", fmt.Sprintf(jobHead, "landing")+"  triggers: [{type: files, files: days/*/*/*.csv}]\n"+editedJob(0), 0)
	r.resume("landing")
	must(t, eventually(t.Context(), func() error {
		audit, err := r.server.Do(t.Context(), get("/api/lakeflow/audit?user=files"))
		if must(t, err); !strings.Contains(string(audit), "limit of 1000000 files") {
			return fmt.Errorf("the audit has only %s", audit)
		}
		return nil
	}))
	r.completes("daily")
}

func TestAFileForACommandPastALimitIsRefusedUnderAMemoryCap(t *testing.T) {
	r := cappedRig(t)
	r.write("vast.yaml", "jobs_dir: jobs\n", 4<<30)
	r.exits(t, 2, "limit of 4 MiB", "jobs", "--config", "vast.yaml")
	r.write("aliases.yaml", aliases, 0)
	r.exits(t, 2, "aliases written out", "jobs", "--config", "aliases.yaml")
	r.write("vast.jsonl", `{"text": "`, 4<<30)
	r.exits(t, 2, "longer than 65536 bytes", "eval", "vast.jsonl")
	r.write("long.jsonl", strings.Repeat(`{"text": "no", "never_starts": true}`+"\n", 100_001), 0)
	r.exits(t, 2, "may hold 100000 requests", "eval", "long.jsonl")
}

func TestATestPastALimitIsRefusedUnderAMemoryCap(t *testing.T) {
	r := cappedRig(t, "variables: {long: "+strings.Repeat("a", 3000)+"}")
	r.writeJob("bronze", `type: ingest, files: "landing/*.csv", target: t`)
	r.write("landing/vast.csv", "id\n", 4<<30)
	r.write("tests/vast.csv", "id\n", 4<<30)
	r.write("tests/long.csv", "id\n"+strings.Repeat("1\n", 2_000_000), 0)
	r.write("tests/wide.csv", numbered(200_000, "c%d_%d,")+"last\n", 0)
	for _, c := range []struct {
		name, spec, saying string
		size               int64
	}{
		{name: "size", size: 4 << 30, saying: "limit of 4 MiB"},
		{name: "named-file", spec: "job: daily, given: {t: vast.csv}", saying: "limit of 4 MiB"},
		{name: "rows", spec: "job: daily, given: {t: long.csv}", saying: "limit of 100000 rows or 1000 columns"},
		{name: "columns", spec: "job: daily, given: {t: wide.csv}", saying: "limit of 100000 rows or 1000 columns"},
		{name: "variables", spec: "job: daily, given: {? '" + strings.Repeat("{{ vars.long }}", 200_000) + "': []}", saying: "at most 1000 bytes"},
		{name: "copies", spec: "job: bronze", saying: "more than 1024 MiB of files"},
	} {
		t.Run(c.name, func(t *testing.T) {
			name := "tests/" + c.name + ".yaml"
			r.write(name, "apiVersion: qry.dev/v1\nkind: Test\nmetadata: {name: t}\nspec: {"+c.spec+", expect: {t: []}}\n", c.size)
			r.exits(t, 1, c.saying, "test", name)
			must(t, os.Remove(filepath.Join(r.dir, name)))
		})
	}
}
