package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"medallion-bot/internal/api/httpkit"
	"medallion-bot/internal/catalog"
	"medallion-bot/internal/core"
	"medallion-bot/internal/editor"
	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig/coretest"
)

const salesPath = "/api/lakeflow/jobs/sales"

func salesWith(keys string) string {
	return "apiVersion: qry.dev/v1\nkind: Job\nmetadata: {name: sales}\nspec:\n  tasks:\n" +
		"    - name: load\n      type: sql\n      datasource: warehouse\n      " + keys + "\n"
}

func startEditing(t *testing.T) *rig {
	t.Parallel()
	r := &rig{Bot: coretest.Start(t, settings+"editor: true\n", map[string]string{"nightly": nightlyJob}), t: t, token: leadToken}
	r.listen()
	return r
}

func (r *rig) put(job, source, version string, files ...editor.File) response {
	r.t.Helper()
	body, _ := json.Marshal(editor.Source{File: editor.File{Source: source, Version: version}, Files: files})
	return r.call("PUT "+job+"/source", string(body))
}

func (r *rig) source(job string) editor.Source {
	r.t.Helper()
	return decode[editor.Source](r.call("GET "+job+"/source", "").is(200))
}

// save writes over whatever the job has.
func (r *rig) save(source string) editor.Source {
	r.t.Helper()
	return decode[editor.Source](r.put(salesPath, source, decode[editor.Source](r.call("GET "+salesPath+"/source", "")).Version).is(200))
}

// onDisk is every file beside bot.yaml but the bot's own data.
func (r *rig) onDisk() (all string) {
	_ = fs.WalkDir(os.DirFS(r.Config.BaseDir), ".", func(name string, _ fs.DirEntry, _ error) error {
		if name == ".bot" {
			return fs.SkipDir
		}
		content, _ := os.ReadFile(filepath.Join(r.Config.BaseDir, name))
		all += name + "\n" + string(content)
		return nil
	})
	return all
}

func (r *rig) write(name, content string) {
	r.t.Helper()
	name = filepath.Join(r.Config.BaseDir, name)
	equal(r.t, os.MkdirAll(filepath.Dir(name), 0o700), nil)
	equal(r.t, os.WriteFile(name, []byte(content), 0o700), nil)
}

func (r *rig) git(args ...string) string {
	r.t.Helper()
	out, err := exec.Command("git", append([]string{"-C", r.Config.BaseDir}, args...)...).CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %v: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestAJobIsCreatedAndSavedByteForByte(t *testing.T) {
	r := startEditing(t)
	text := "\uFEFF# é <b>\r\n" + strings.ReplaceAll(salesWith("statements: [SELECT 1]   # one"), "\n", "\r\n") + "\n\n  "
	created := decode[editor.Source](r.put(salesPath, text, "").is(200))
	written, _ := os.ReadFile(filepath.Join(r.Config.JobsDir, "sales.yaml"))
	equal(t, string(written), text)
	equal(t, r.source(salesPath).File, editor.File{Path: "sales.yaml", Source: text, Version: created.Version})
	r.call("POST "+salesPath+"/run"+untilDone, "").is(202, `"status":"completed"`).lacks(`"commit"`)

	r.call("PUT "+salesPath+"/source", strings.Replace(r.call("GET "+salesPath+"/source", "").body, "SELECT 1", "SELECT 2", 1)).is(200, "SELECT 2")
	before := r.onDisk()
	r.put(salesPath, text, "").problem(409, "version", "exists already")
	r.as(secondToken).put(salesPath, text, created.Version).problem(409, "version", "changed after you opened it")
	r.put("/api/lakeflow/jobs/gone", strings.Replace(text, "sales", "gone", 1), created.Version).problem(409, "version")
	equal(t, r.onDisk(), before)
	r.call("GET /api/lakeflow/audit?job=sales", "").is(200, `"text":"save sales.yaml","outcome":"saved"`, `"by":"second"`, `"outcome":"refused"`)
}

func TestOfSavesFromOneVersionOneWins(t *testing.T) {
	r := startEditing(t)
	version := r.save(salesWith("statements: [SELECT 0]")).Version
	statuses := make([]int, 6)
	var saves sync.WaitGroup
	for i := range statuses {
		saves.Go(func() {
			statuses[i] = r.put(salesPath, salesWith("statements: [SELECT 1"+strings.Repeat("0", i)+"]"), version).status
		})
	}
	saves.Wait()
	var sum int
	for _, status := range statuses {
		sum += status
	}
	equal(t, sum, 200+5*409)
}

func TestADraftWithFaultsWritesNothing(t *testing.T) {
	r := startEditing(t)
	r.WriteJob("follower", strings.NewReplacer("nightly", "follower", `schedule, cron: "0 3 * * *"`, "after, jobs: [sales]").Replace(nightlyJob))
	version := r.save(salesWith("statements: [SELECT 1]")).Version
	before := r.onDisk()
	for _, c := range []struct {
		source string
		line   int
		says   string
	}{
		{salesWith("statements: [SELECT 1]\n      depends_on: [lod]"), 10, `no task "lod"`},
		{salesWith("statements:\n        - |\n          SELECT 1\n          FROM FROM"), 12, "syntax error"},
		{salesWith("statements: [SELECT 1]\n\tx: 1"), 10, "tab"},
		{salesWith("file: absent.sql"), 9, "cannot be read"},
		{strings.Replace(salesWith("statements: [SELECT 1]"), "sales", "other", 1), 3, `must be "sales"`},
		{salesWith("statements: [SELECT 1]") + "---\n" + nightlyJob, 13, "also defined"},
		{salesWith("statements: [SELECT 1]") + "  triggers: [{type: after, jobs: [follower]}]\n", 10, "for ever"},
		{"", 0, "no job"},
	} {
		var found bool
		for _, f := range decode[httpkit.Problem](r.put(salesPath, c.source, version).problem(422, "source")).Faults {
			found = found || f.File == filepath.Join("jobs", "sales.yaml") && f.Line == c.line && strings.Contains(f.Message, c.says)
		}
		if !found {
			t.Errorf("no %q on line %d in %s", c.says, c.line, r.put(salesPath, c.source, version).body)
		}
	}
	r.put(salesPath, strings.Repeat("#", 1<<20), version).is(413)
	equal(t, r.onDisk(), before)
}

func TestOnlyAnAdminEditsAndOnlyWithTheEditorOn(t *testing.T) {
	r := startEditing(t)
	viewer := r.as(analystToken)
	viewer.call("GET "+nightly+"/source", "").is(403)
	viewer.put(salesPath, salesWith("statements: [SELECT 1]"), "").is(403)
	viewer.call("GET /api/lakeflow/datasources/warehouse/schema", "").is(403)
	r.call("GET /api/lakeflow/audit?user=analyst", "").is(200, "save sales")
	off := serve(t)
	off.call("GET "+nightly+"/source", "").is(403, "editor: true")
	off.put(salesPath, salesWith("statements: [SELECT 1]"), "").is(403, "editor: true")
}

func TestABrokenJobIsOpenedAndMended(t *testing.T) {
	r := startEditing(t)
	for _, broken := range []string{salesWith("statements: [SELECT 1"), "{{{", "# caf\xe9\n" + salesWith("statements: [SELECT 1]")} {
		r.WriteJob("sales", broken)
		opened := r.source(salesPath)
		equal(t, opened.Source, strings.ToValidUTF8(broken, "\uFFFD"))
		equal(t, len(opened.Notes) > 0, opened.Source != broken)
		r.put(salesPath, salesWith("statements: [SELECT 1]"), opened.Version).is(200)
		r.call("POST "+salesPath+"/plan", "").is(200)
	}
}

func TestSQLFilesAreSavedWithTheirJob(t *testing.T) {
	r := startEditing(t)
	source, sql := salesWith("file: sql/new/load.sql"), editor.File{Path: "sql/new/load.sql", Source: "SELECT 1;\r\nSELECT 2"}
	version := decode[editor.Source](r.put(salesPath, source, "", sql).is(200)).Version
	opened := r.source(salesPath).Files[0]
	equal(t, opened.Source, sql.Source)
	r.put(salesPath, source, version, editor.File{Path: sql.Path, Source: "SELECT 1;\nSELEC 2", Version: opened.Version}).is(422, `load.sql","line":2`)
	r.write("jobs/"+sql.Path, "SELECT 3")
	r.put(salesPath, source, version, editor.File{Path: sql.Path, Source: "SELECT 4", Version: opened.Version}).is(409, sql.Path)
	r.put(salesPath, source+"# more\n", version, opened).is(200, "SELECT 3") // a file that comes back untouched is left as it stands

	r.WriteJob("other", strings.NewReplacer("sales", "other", "name: load", "name: first").Replace(source))
	opened = r.source(salesPath).Files[0]
	opened.Source = "SELECT {{ tasks.earlier.status }}"
	source += "      depends_on: earlier\n    - {name: earlier, type: sql, datasource: warehouse, statements: [SELECT 1]}\n"
	r.put(salesPath, source, r.source(salesPath).Version, opened).is(422, "earlier")
}

func TestNoJobRunsOnHalfOfASave(t *testing.T) {
	r := startEditing(t)
	source := salesWith("file: sql/a.sql") + "    - {name: second, type: sql, datasource: warehouse, file: sql/b.sql}\n"
	r.put(salesPath, source, "", editor.File{Path: "sql/a.sql", Source: "SELECT 'old a'"}, editor.File{Path: "sql/b.sql", Source: "SELECT 'old b'"}).is(200)
	r.WriteJob("other", strings.Replace(source, "sales", "other", 1))
	const otherPath = "/api/lakeflow/jobs/other"

	// cutOff leaves what a crash would: it stops a save at one file, by putting a folder in that file's place for the while.
	cutOff := func(at string) {
		draft, name := r.source(salesPath), filepath.Join(r.Config.JobsDir, at)
		draft.Source += "# more\n"
		for i := range draft.Files {
			draft.Files[i].Source += ", 'new'"
		}
		_, err := editor.New(r.Config, core.Library(r.Config), nil).Save(t.Context(), "lead", "sales", draft, func(string, string) error {
			return errors.Join(os.Rename(name, name+"~"), os.Mkdir(name, 0o700))
		})
		equal(t, err != nil, true)
		equal(t, errors.Join(os.Remove(name), os.Rename(name+"~", name)), nil)
	}
	for _, at := range []string{"sql/a.sql", "sales.yaml"} {
		cutOff(at)
		_, err := core.Library(r.Config).Find("sales") // as after a restart
		equal(t, strings.Contains(fmt.Sprint(err), "a save was cut off"), true)
		for _, job := range []string{salesPath, otherPath} {
			r.call("POST "+job+"/run", "").is(422, "a save was cut off", "remove sql/.a.sql.saving")
		}
		r.call("POST "+nightly+"/plan", "").is(200)

		opened := r.source(salesPath)
		equal(t, len(opened.Files) == 2 && strings.Contains(opened.Notes[0], "a save was cut off"), true)
		r.put(salesPath, opened.Source, opened.Version).is(200)
		r.call("POST "+otherPath+"/plan", "").is(200, "'new'")
		equal(t, strings.Contains(r.onDisk(), "/sql/."), false)
	}

	cutOff("sales.yaml")
	equal(t, os.Remove(filepath.Join(r.Config.JobsDir, "sql/.a.sql.saving")), nil)
	r.call("POST "+salesPath+"/plan", "").is(422, ".b.sql.saving")
	equal(t, os.Remove(filepath.Join(r.Config.JobsDir, "sql/.b.sql.saving")), nil)
	r.call("POST "+salesPath+"/plan", "").is(200)
}

func TestNothingOutsideTheJobsIsReadOrWritten(t *testing.T) {
	r := startEditing(t)
	r.write("outside/far.yaml", strings.Replace(nightlyJob, "nightly", "far", 1))
	r.write("outside/far.sql", "SELECT 'far'")
	r.write("jobs/.git/hooks/pre-commit", "SELECT 'far'")
	links := map[string]string{"out": "../outside", "far.sql": "../outside/far.sql", "hook.sql": ".git/hooks/pre-commit", "sales.yaml": "../new.yaml"}
	for link, target := range links {
		equal(t, os.Symlink(target, filepath.Join(r.Config.JobsDir, link)), nil)
	}
	equal(t, os.Link(r.Config.Path, filepath.Join(r.Config.JobsDir, "bot.yaml")), nil)
	before, fresh := r.onDisk(), "/api/lakeflow/jobs/fresh"
	for _, name := range []string{"../new.sql", r.Config.BaseDir + "/new.sql", "out/new.sql", "far.sql", "hook.sql", ".git/new.sql", "bot.yaml", "run.sh", ""} {
		r.put(fresh, strings.Replace(salesWith("file: "+name), "sales", "fresh", 1), "", editor.File{Path: name, Source: "SELECT 1"}).is(422)
	}
	r.put(fresh, strings.Replace(nightlyJob, "nightly", "fresh", 1), "", editor.File{Path: "stray.sql", Source: "SELECT 1"}).is(422, "names this file")
	for _, name := range []string{"far", "bot", "sales"} {
		r.call("GET /api/lakeflow/jobs/"+name+"/source", "").is(422, "cannot open")
		r.put("/api/lakeflow/jobs/"+name, strings.Replace(nightlyJob, "nightly", name, 1), "").is(422, "cannot open")
	}
	for _, name := range []string{".git", "..%5Cnew", "%2E%2E"} {
		r.put("/api/lakeflow/jobs/"+name, strings.Replace(nightlyJob, "nightly", name, 1), "").is(422)
	}
	equal(t, r.onDisk(), before)
}

func TestASaveChangesNothingInARunThatIsGoing(t *testing.T) {
	r := startEditing(t)
	r.save(salesWith("statements: [SELECT 'held', SELECT 'old' AS said]"))
	reached, release := r.Hold("'held'")
	id := r.call("POST "+salesPath+"/run", "").is(202).run().ID
	<-reached
	r.save(salesWith("statements: [SELECT 'new' AS said]"))
	release()
	r.call("GET "+runsPath+"/"+id+untilDone, "").is(200, `"said":"old"`).lacks("'new'")
	r.call("POST "+salesPath+"/run"+untilDone, "").is(202, `"said":"new"`)
}

func TestASaveIsACommitOfThatFileAlone(t *testing.T) {
	r := startEditing(t)
	r.git("init", "--quiet")
	r.call("GET "+nightly+"/history", "").is(200, `"commits":[]`)
	r.write("staged.txt", "staged")
	r.git("add", "staged.txt")
	r.write(".git/hooks/post-commit", "#!/bin/sh\ntouch hook-ran\n")
	first := r.save(salesWith("statements: [SELECT 1]")).Commit
	second := r.as(secondToken).save(salesWith("statements: [SELECT 2]")).Commit
	equal(t, r.git("log", "--format=%H %an: %s", "--name-only"), second+" second: Edit sales\n\njobs/sales.yaml\n"+first+" lead: Add sales\n\njobs/sales.yaml")
	equal(t, r.git("status", "--porcelain", "--", "staged.txt", "jobs/sales.yaml", "hook-ran"), "A  staged.txt")
	equal(t, r.save(salesWith("statements: [SELECT 2]")).Commit, "")

	for _, then := range [][]string{{"pack-refs", "--all"}, {"checkout", "--quiet", "--detach"}, {"status"}} {
		equal(t, r.call("POST "+salesPath+"/run"+untilDone, "").run().Commit, second)
		r.git(then...)
	}
	history := decode[editor.History](r.as(analystToken).call("GET "+salesPath+"/history", "").is(200))
	equal(t, len(history.Commits), 2)
	r.call("GET "+salesPath+"/history/"+second[:8], "").is(200, `"author":"second"`, `-      statements: [SELECT 1]\n+      statements: [SELECT 2]`)
	r.call("GET "+salesPath+"/history/"+first, "").is(200, "+kind: Job")
	for _, absent := range []string{"0123456789abcdef", "--output=x"} {
		r.call("GET "+salesPath+"/history/"+absent, "").is(404)
	}

	r.write(".git/index.lock", "")
	saved := r.save(salesWith("statements: [SELECT 3]"))
	equal(t, saved.Commit == "" && strings.Contains(saved.Notes[0], "saved, but not committed"), true)
	equal(t, os.Remove(filepath.Join(r.Config.BaseDir, ".git/index.lock")), nil)
	equal(t, r.save(saved.Source).Commit, r.git("rev-parse", "HEAD"))
}

func TestSavingAgainCommitsWhatGitRefused(t *testing.T) {
	r := startEditing(t)
	r.git("init", "--quiet")
	r.write(".gitignore", "*.sql\n")
	source := salesWith("file: load.sql")
	r.put(salesPath, source, "", editor.File{Path: "load.sql", Source: "SELECT 1"}).is(200, "not committed", ".gitignore files: jobs/load.sql")
	r.write(".gitignore", "")
	r.save(source)
	equal(t, r.git("show", "--format=", "--name-only"), "jobs/load.sql\njobs/sales.yaml")

	// A file that Git tracks is committed even in an ignored folder, and on no branch.
	r.write(".gitignore", "jobs/\n")
	r.git("checkout", "--quiet", "--detach")
	saved := r.save(source + "# more\n")
	equal(t, saved.Commit, r.git("rev-parse", "HEAD"))
	equal(t, len(saved.Notes) == 1 && strings.Contains(saved.Notes[0], "on no branch"), true)
}

func TestANewJobDoesNotTakeOverTheSwitchOfARemovedOne(t *testing.T) {
	r := startEditing(t)
	r.call("PUT "+nightly+"/schedule", `{"enabled": true}`).is(200)
	r.put(nightly, nightlyJob+"# more\n", r.source(nightly).Version).is(200).lacks("switched on")
	r.call("GET "+nightly, "").is(200, `"enabled":true`)
	equal(t, os.Remove(filepath.Join(r.Config.JobsDir, "nightly.yaml")), nil)
	r.put(nightly, nightlyJob, "").is(200, "off until you resume it")
	r.call("GET "+nightly, "").is(200, `"enabled":false`)
}

func TestExplainAndTheHistoryShowChangedSQLButNoCredential(t *testing.T) {
	r := startEditing(t)
	r.git("init", "--quiet")
	// The word that announces the credential is further above it than a hunk reaches.
	sql := func(password, table string) string {
		return salesWith("statements:\n        - |\n          SELECT 1 AS n /* PASSWORD\n\n\n\n\n          '" + password + "' */\n          FROM " + table)
	}
	r.save(sql("first-hunter2", "range(1)"))
	r.call("POST "+salesPath+"/run"+untilDone, "").is(202, `"status":"completed"`)
	commit := r.save(sql("second-hunter2", "absent")).Commit
	failed := r.call("POST "+salesPath+"/run"+untilDone, "").is(202, `"status":"failed"`).run()
	for _, route := range []string{runsPath + "/" + failed.ID + "/explain", salesPath + "/history/" + commit} {
		r.call("GET "+route, "").is(200, "first-hunter2")
		r.as(analystToken).call("GET "+route, "").is(200, `FROM range(1)\n+`).lacks("hunter2")
	}
	explained := decode[report.Run](r.call("GET "+runsPath+"/"+failed.ID+"/explain", ""))
	equal(t, len(explained.SQLChanges) == 1 && explained.SQLChanges[0].Task == "load" && strings.HasSuffix(explained.SQLChanges[0].Diff, "+FROM absent"), true)
}

func TestTheSchemaComesALevelAtATime(t *testing.T) {
	r := startEditing(t)
	r.save(salesWith(`statements: ['CREATE TABLE "a, b.c" ("order" INT)']`))
	r.call("POST "+salesPath+"/run"+untilDone, "").is(202, `"status":"completed"`)
	const route = "GET /api/lakeflow/datasources/warehouse/schema"
	database := decode[catalog.Level](r.call(route, "").is(200)).Objects[0].Name
	r.call(route+"?path="+database+"&path=main", "").is(200, `"name":"a, b.c","kind":"table"`)
	r.call(route+"?path="+database+"&path=main&path=a,+b.c", "").is(200, `"kind":"column","type":"INTEGER"`)
	r.call(route+"?path=it's", "").is(200, `"objects":[]`)
	r.call("GET /api/lakeflow/datasources/warehose/schema", "").is(404, "warehouse")
}
