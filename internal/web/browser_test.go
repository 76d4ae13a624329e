package web

import (
	"context"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"medallion-bot/jobs"
)

var (
	screenshots = flag.String("screenshots", "", "a folder in which to save a picture of each page")
	swapSchemes = flag.Bool("swap-schemes", false, "try the desktop in dark and the phone in light")
)

type browser struct {
	*rig
	ctx context.Context
}

func findChromium(t *testing.T) string {
	for _, name := range []string{os.Getenv("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	const missing = "NOT TESTED IN A BROWSER: install Chromium, or name it in CHROMIUM"
	if os.Getenv("CI") == "true" {
		t.Fatal(missing)
	}
	t.Skip(missing)
	return ""
}

func (r *rig) browse(path string) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(findChromium(r.t)), chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("disable-gpu", true), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, giveUp := context.WithTimeout(context.Background(), 4*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	r.t.Cleanup(func() { closeTab(); stopBrowser(); giveUp() })
	b := browser{r, ctx}
	b.do(chromedp.Navigate(r.url+path), chromedp.SendKeys(chromedp.CSS("[name=token]"), leadToken))
	b.follow("main button")
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// arrive takes a step, and waits for the page that this leads to.
func (b browser) arrive(step chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if _, err := chromedp.RunResponse(b.ctx, step); err != nil {
		b.t.Fatal(err)
	}
}

func (b browser) follow(selector chromedp.CSS) { b.t.Helper(); b.arrive(chromedp.Click(selector)) }

func (b browser) useScreen(width, height int64, scheme string) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, height))
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		b.t.Fatal(err)
	}
}

func (b browser) see(selector chromedp.CSS) { b.t.Helper(); b.do(chromedp.WaitVisible(selector)) }

func get[T any](b browser, action chromedp.Action[T]) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

func (b browser) want(condition string) {
	b.t.Helper()
	if !get(b, chromedp.Evaluate[bool](condition)) {
		b.t.Errorf("%s: not so: %s", get(b, chromedp.Location()), condition)
	}
}

func (b browser) photograph(name string) {
	b.t.Helper()
	if *screenshots == "" {
		return
	}
	if err := os.WriteFile(filepath.Join(*screenshots, name+".png"), get(b, chromedp.FullScreenshot(100)), 0o600); err != nil {
		b.t.Fatal(err)
	}
}

func TestARunIsStartedFollowedAndCancelledInABrowser(t *testing.T) {
	b := start(t, "").browse("/jobs/sales")
	_, release := b.Hold("'loading'")
	b.do(chromedp.SetValue(chromedp.CSS(`#run-form [name="p.day"]`), "1995-03-13"))
	b.follow("#run-form .lead")
	b.see("#task-silver-sales .mark.s-running")
	b.do(chromedp.Click(chromedp.CSS("#task-silver-sales summary")))
	release()
	b.see(".headline")
	b.want(`document.querySelector(".headline").textContent == "an <b>unlucky</b> day" && document.title.includes("run 1 failed")`)
	b.want(`document.querySelector("#task-silver-sales").open && document.querySelector("#task-check").open`)
	b.want(`document.querySelector("#task-check rect").getBoundingClientRect().width > 0 && document.querySelector("#offline").hidden`)

	reached, _ := b.Hold("'loading'")
	b.follow(".heading .lead")
	<-reached
	b.want(`(sessionStorage.clear(), true)`) // the next click is no part of a double click
	b.follow(".heading button")
	b.see("h1 .s-cancelled")
	b.wantRuns(2)
}

func TestATaskThatWaitsToRetryOpensOnItsError(t *testing.T) {
	r := start(t, "")
	r.WriteJob("flaky", strings.Replace(wideJob("flaky", 1), "statements: [SELECT 0 AS n]",
		"retry_count: 1, retry_delay_seconds: 3600, statements: [FROM absent]", 1))
	b := r.browse("/jobs/flaky")
	b.follow("#run-form .lead")
	b.see("#task-t0[open] .error")
	b.want(`document.querySelector(".error").textContent.includes("absent") && document.title.includes("running")`)
}

func TestEveryPageFitsAndIsLegibleInLightAndDark(t *testing.T) {
	r := start(t, sampleWarehouse)
	b := r.browse("/")
	names, _ := fs.Glob(jobs.Files, "*.yaml")
	for _, name := range names {
		source, _ := fs.ReadFile(jobs.Files, name)
		r.WriteJob(strings.TrimSuffix(name, ".yaml"), strings.ReplaceAll(string(source), "datasource: warehouse", "datasource: lake"))
	}
	for _, text := range []string{
		"run medallion-tpch with day = 1995-03-15", "run break-bronze", "run medallion-tpch with day = 1995-03-15",
		"run sales with day = 1995-02-20", "backfill sales from 1995-03-09 to 1995-03-16", "resume sales",
	} {
		r.say(text)
	}
	for _, screen := range []struct {
		name, scheme, background string
		width, height            int64
	}{{"desktop", "light", "rgb(245, 246, 248)", 1200, 700}, {"phone", "dark", "rgb(15, 18, 23)", 375, 700}} {
		if *swapSchemes {
			screen.scheme, screen.background = map[string]string{"light": "dark", "dark": "light"}[screen.scheme], ""
		}
		b.useScreen(screen.width, screen.height, screen.scheme)
		for name, path := range map[string]string{
			"front": "/", "jobs": "/jobs", "tables": "/tables", "table": "/tables/silver.lineitem", "backfills": "/backfills",
			"job": "/jobs/sales", "sample": "/jobs/medallion-tpch", "run": "/runs/3", "runs": "/runs",
			"backfill": "/backfills/b1", "audit": "/audit", "login": "/login?token=any", "help": "/ask/help",
			"plan": "/ask/plan?job=break-bronze",
		} {
			b.do(chromedp.Navigate(r.url + path))
			b.want(`document.documentElement.scrollWidth <= innerWidth && !document.querySelector("[role=alert]")`)
			b.want(`getComputedStyle(document.body).backgroundColor.includes("` + screen.background + `")`)
			if faint := get(b, chromedp.Evaluate[string](faintText)); faint != "" {
				t.Errorf("too faint on %s in %s:\n%s", path, screen.scheme, faint)
			}
			b.photograph(name + "-" + screen.name)
		}
	}
}

const sampleWarehouse = `  lake: {type: duckdb, dialect: databricks, sample_tpch: 0.01, show_rows: true,
    schemas: [lakehouse.bronze, lakehouse.silver, lakehouse.gold]}
`
