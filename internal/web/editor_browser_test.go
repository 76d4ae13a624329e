package web

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	cdpinput "github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"medallion-bot/jobs"
)

// until waits for a condition, and for the editor to have no request under way.
func (b browser) until(condition string) {
	b.t.Helper()
	condition = `document.querySelector("#editor[aria-busy=false]") && (` + condition + `)`
	poll := chromedp.Poll[bool]("Boolean("+condition+")", chromedp.WithPollingInterval(20*time.Millisecond), chromedp.WithPollingTimeout(time.Minute))
	if _, err := chromedp.Run(b.ctx, poll); err != nil {
		b.photograph("stuck")
		said := get(b, chromedp.Evaluate[string](`byID("notice").textContent + byID("faults").textContent`))
		b.t.Fatalf("never so: %s: %v\n%.2000s\n%s", condition, err, b.text(), said)
	}
}

func (b browser) text() string { return get(b, chromedp.Evaluate[string](`editor.code.area.value`)) }

func (b browser) holds(text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("editor.code.area.value.includes(%q)", text))
}

func (b browser) shows(selector, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("document.querySelector(%q)?.checkVisibility() && document.querySelector(%[1]q).textContent.includes(%q)", selector, text))
}

func (b browser) click(selector string) {
	b.t.Helper()
	b.until(fmt.Sprintf("document.querySelector(%q)", selector))
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b browser) keys(keys string) { b.t.Helper(); b.do(chromedp.KeyEvent(keys)) }

func (b browser) control(key string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(key, chromedp.KeyModifiers(kb.ModifierCtrl)))
}

func (b browser) paste(text string) {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, cdpinput.InsertText, cdpinput.InsertTextParams{Text: text}); err != nil {
		b.t.Fatal(err)
	}
}

// caretAfter puts the caret in the source, after the first place that has this text.
func (b browser) caretAfter(text string) {
	b.t.Helper()
	b.want(fmt.Sprintf("{ const a = editor.code.area, at = a.value.indexOf(%q); a.focus(); a.selectionStart = a.selectionEnd = at + %d; at >= 0 }",
		text, len(text)))
}

func (b browser) drag(from, to string) {
	b.t.Helper()
	x, y := b.middleOf(from)
	toX, toY := b.middleOf(to)
	b.do(chromedp.MouseEvent(cdpinput.DispatchMouseEventTypeMousePressed, x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent(cdpinput.DispatchMouseEventTypeMouseMoved, toX, toY, chromedp.ButtonLeft),
		chromedp.MouseEvent(cdpinput.DispatchMouseEventTypeMouseReleased, toX, toY, chromedp.ButtonLeft, chromedp.ClickCount(1)))
}

const warnsOnLeaving = `!dispatchEvent(new Event("beforeunload", {cancelable: true}))`

func (r *rig) file(name string) string {
	content, _ := os.ReadFile(filepath.Join(r.Config.JobsDir, name))
	return string(content)
}

func TestAJobIsMadeScheduledAndRunWithoutLeavingTheBrowser(t *testing.T) {
	r := start(t, "editor: true\n")
	r.say("run sales with day = 1995-03-15")
	if out, err := exec.Command("git", "init", r.Config.JobsDir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	b := r.browse("/jobs")
	b.do(chromedp.EmulateViewport(1440, 900))
	b.follow(`a[href="/editor"]`)
	b.shows("#faults", `"tasks" is empty`)
	b.want("!" + warnsOnLeaving)
	b.photograph("editor-new")
	b.caretAfter("new-job")
	b.keys(strings.Repeat(kb.Backspace, 7) + "shop")
	b.shows("#files", "shop.yaml")
	b.want(warnsOnLeaving)

	// A task from the forms, with a name from the schema.
	b.click(`[data-value="sql"]`)
	b.until(`document.activeElement.id == "task-name"`)
	b.keys("silver" + kb.Enter)
	b.click(`[id="spec/tasks/#0/statements/#0"]`)
	b.keys("CREATE OR REPLACE TABLE silver AS" + kb.Enter + "SELECT amount, DATE {{ params.day }} AS day FROM ")
	b.click(`#schema .opens`)
	b.click(`#schema li li .opens`)
	b.click(`#schema [data-name="main"] .opens`)
	b.click(`#schema [data-name="silver_sales"] .opens`)
	b.shows(`#schema [data-name="amount"]`, "BIGINT")
	b.click(`#schema [data-name="silver_sales"] > [data-insert]`)
	b.holds(".main.silver_sales\n")
	b.shows("#faults", "No faults")

	// A task typed as YAML, with a slip in it.
	b.caretAfter(".main.silver_sales\n")
	b.keys(strings.Join([]string{"    - name: gate  # stops bad rows", "type: sql", "datasource: warehouse", "statements:", "- |", ""}, kb.Enter) +
		"SELECT assert_true(count(*) = 0, 'a bad day') FRM silver WHERE day < DATE '1995-01-01'")
	b.shows("#faults", "shop.yaml:24 syntax error")
	b.want(`document.querySelector(".lines .fault").textContent.includes("FRM") && document.querySelectorAll(".node").length == 2`)
	b.photograph("editor-fault")
	b.control("s")
	b.shows("#notice", "Nothing was saved")
	b.caretAfter(") FR")
	b.keys("O")
	b.shows("#faults", "gate runs after silver")

	// Connecting, renaming and undoing keep the comments.
	b.drag(".node[data-name=silver]", ".node[data-name=gate]")
	b.holds("depends_on: [silver]")
	b.shows("#faults", "No faults")
	b.click(`.node[data-name="silver"]`)
	b.until(`byID("task-name")?.value == "silver"`)
	b.click("#task-name")
	b.keys(kb.End + "-days" + kb.Tab)
	b.holds("gate  # stops bad rows\n      type: sql\n      datasource: warehouse\n      depends_on: [silver-days]\n")
	b.click(`[data-select="gate"]`)
	b.click(`[data-op="disconnect"]`)
	b.until(`!editor.code.area.value.includes("depends_on")`)
	b.control("z")
	b.holds("depends_on: [silver-days]")

	b.click(`[data-show="triggers"]`)
	b.click(`[data-value="schedule"]`)
	b.click(`[id="spec/triggers/#0/cron"]`)
	b.keys("0 3 * * *" + kb.Tab + "Europe/Madrid" + kb.Enter)
	b.shows("#faults", `"day" has no default`)
	b.photograph("editor-triggers")
	b.caretAfter("params.day")
	b.keys(" | default(run_date)")
	b.click(`[data-show="settings"]`)
	b.click(`[id="spec/settings/concurrency"]`)
	b.keys(kb.End + "0")
	b.control("s")
	b.shows("#notice", "Saved as commit")
	b.holds("concurrency: 40   # tasks")
	b.want(`location.pathname == "/jobs/shop/edit" && !` + warnsOnLeaving)
	b.photograph("editor-settings")
	if r.file("shop.yaml") != b.text() {
		t.Errorf("the file is\n%s", r.file("shop.yaml"))
	}
	b.click("#switch button")
	b.shows("#switch", "Next run at")

	// Running asks for the day, and shows each statement's result.
	b.click(`.node[data-name="gate"]`)
	b.click(`[data-run="upstream"]`)
	b.shows("#asking", "Run through gate")
	b.keys("03/04/95" + kb.Enter)
	b.shows("#asking .note", "day")
	b.photograph("editor-run")
	b.keys(strings.Repeat(kb.Backspace, 8) + "1994-03-15" + kb.Enter)
	b.shows("#last-run", "Failed at gate")
	b.shows("#task .results .error", "a bad day")
	b.want(`document.querySelector('.node.s-failed').dataset.name == "gate" && Boolean(document.querySelector('.node.s-completed'))`)
	b.photograph("editor-failed")
	r.wantRuns(2)

	b.follow("#history-link")
	b.photograph("history")
	b.follow("table a")
	b.want(`document.querySelector("h1").textContent == "Add shop" && document.querySelector(".diff .added").textContent.includes("apiVersion")`)
	b.photograph("revision")
}

func TestAClashLosesNeitherSaveAndFilesKeepTheirLineEnds(t *testing.T) {
	r := start(t, "editor: true\n")
	windows := func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }
	r.WriteJob("sales", windows(salesJob))
	b := r.browse("/jobs/sales")
	b.do(chromedp.EmulateViewport(1280, 800))
	b.follow(`a[href$="/edit"]`)
	b.caretAfter("note: none")
	b.keys(" of mine")
	b.caretAfter("The day to load")
	b.keys(" now")
	theirs := strings.NewReplacer("note: none", "note: theirs", "0 3 * * *", "0 4 * * *", "amount = 13", "amount = 14").Replace(salesJob)
	r.WriteJob("sales", windows(theirs))
	b.control("s")
	b.shows("#clash", "+    note: theirs")
	b.photograph("editor-clash")
	b.keys(kb.Enter)
	b.shows("#faults", "changed the same lines")
	b.holds("note: none of mine\n")
	b.holds("note: theirs\n")

	// Undoing the merge must not let the next save pass over their changes.
	b.click("#undo")
	b.click("#save")
	b.click("#clashing[open] #merge")
	b.holds("<<<<<<<")
	mended := strings.Replace(theirs, "The day to load", "The day to load now", 1)
	mended = strings.Replace(mended, "statements: [CREATE OR REPLACE TABLE gold_sales AS SELECT sum(amount) AS total FROM silver_sales]", "file: sql/gold.sql", 1)
	b.want(`editor.code.area.focus(), editor.code.area.select(), true`)
	b.paste(mended)
	b.click(`#files [data-file="sql/gold.sql"]`)
	b.click("#code textarea")
	b.keys("SELECT {{ tasks.check.status }}")
	b.shows("#faults", "No faults")
	b.click(`[data-select="check"]`)
	b.click("#task-name")
	b.keys(kb.End + "s")
	b.control("s")
	b.shows("#state", "Saved")
	if got, want := r.file("sales.yaml"), windows(strings.NewReplacer("name: check", "name: checks", "[check,", "[checks,").Replace(mended)); got != want {
		t.Errorf("got %q\nwant %q", got, want)
	}
	if got := r.file("sql/gold.sql"); got != "SELECT {{ tasks.checks.status }}" {
		t.Errorf("the SQL file is %q", got)
	}

	// A name that was refused goes back to what the file has, and Escape lets Tab leave the source.
	b.keys(" x" + kb.Enter)
	b.shows("#notice", "letters, digits")
	b.until(`byID("task-name").value == "checks"`)
	b.caretAfter("spec:")
	b.keys(kb.Escape + kb.Tab)
	b.want(`document.activeElement != editor.code.area && !` + warnsOnLeaving)
}

func TestAFormLosesNothingThatWasTyped(t *testing.T) {
	r := start(t, "editor: true\n")
	r.WriteJob("three", "apiVersion: qry.dev/v1\nkind: Job\nmetadata: {name: three}\nspec:\n  parameters: {a: x, b: y}\n  tasks:\n"+
		"    - {name: load, type: sql, datasource: warehouse, statements: [SELECT 1, SELECT 2, SELECT 3]}\n")
	b := r.browse("/jobs/three/edit")
	b.do(chromedp.EmulateViewport(1440, 1200))
	// The field's own edit is drawn between the press and the release.
	emptyAndRemove := func(path string) {
		b.click(fmt.Sprintf("[id=%q]", path))
		b.want(`document.activeElement.select(), true`)
		b.keys(kb.Delete)
		x, y := b.middleOf("button[data-path='" + path + "']")
		b.do(chromedp.MouseEvent(cdpinput.DispatchMouseEventTypeMousePressed, x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
		b.until("true")
		b.do(chromedp.MouseEvent(cdpinput.DispatchMouseEventTypeMouseReleased, x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	}
	b.click(`[data-show="settings"]`)
	emptyAndRemove("spec/parameters/a")
	b.holds("parameters: {b: y}")
	b.click(`[data-select="load"]`)
	emptyAndRemove("spec/tasks/#0/statements/#0")
	b.holds("[SELECT 2, SELECT 3]")

	b.want(`window.reach = fetch, window.fetch = () => Promise.reject(), true`)
	b.click(`[id="spec/tasks/#0/statements/#0"]`)
	b.keys(kb.End + "0")
	b.shows("#notice", "cannot be reached")
	b.want(`window.fetch = reach, document.activeElement.value == "SELECT 20"`)
	b.holds("[SELECT 20, SELECT 3]")
	b.until(`!editor.code.area.readOnly`)
}

func TestTheEditorFitsADesktopAndAPhone(t *testing.T) {
	r := start(t, sampleWarehouse+"editor: true\n")
	source, _ := fs.ReadFile(jobs.Files, "bookings.yaml")
	r.WriteJob("bookings", strings.ReplaceAll(string(source), "datasource: warehouse", "datasource: lake"))
	b := r.browse("/jobs/bookings/edit")
	for _, screen := range []struct {
		name, scheme  string
		width, height int64
	}{{"desktop", "light", 1440, 900}, {"laptop", "dark", 1180, 720}, {"phone", "dark", 375, 700}} {
		b.useScreen(screen.width, screen.height, screen.scheme)
		b.click(`[data-select="` + map[string]string{"light": "gold-star", "dark": "silver-bookings"}[screen.scheme] + `"]`)
		b.shows("#task", "From it")
		b.want(`document.documentElement.scrollWidth <= innerWidth && (innerWidth < 400 || document.documentElement.scrollHeight <= innerHeight)`)
		b.want(`editor.code.area.scrollHeight <= editor.code.area.clientHeight && editor.code.area.scrollWidth <= editor.code.area.clientWidth`)
		b.photograph("editor-" + screen.name)
	}
}

func TestALargeJobIsEditedByKeyboard(t *testing.T) {
	r := start(t, "editor: true\n")
	r.WriteJob("long", longJob())
	b := r.browse("/jobs/long/edit")
	b.do(chromedp.EmulateViewport(1440, 900))
	b.shows("#graph", "t99")
	b.want(`document.querySelector("#graph input").focus(), true`)
	b.keys("t99" + kb.Enter + kb.ArrowLeft)
	b.until(`byID("task-name")?.value == "t49"`)
	b.photograph("editor-large")
	b.keys(kb.Delete)
	b.until(`!editor.code.area.value.includes("t49") && document.activeElement.matches(".node")`)
	b.shows("#faults", "No faults")
	b.control("z")
	b.shows("#state", "Saved")
	b.shows("#outline", "t49")

	b.caretAfter("name: t70\n")
	b.keys(kb.Tab)
	b.shows("#faults", "long.yaml:707 This is not valid YAML")
	b.want(`byID("graph").inert && document.querySelectorAll(".node").length == 100`)
	b.do(chromedp.KeyEvent(kb.Tab, chromedp.KeyModifiers(kb.ModifierShift)))
	b.shows("#faults", "No faults")
	if b.text() != longJob() {
		t.Error("outdenting did not undo indenting")
	}
}
