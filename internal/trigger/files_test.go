package trigger_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/core"
	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig"
)

func (w *world) write(name, content string) {
	w.t.Helper()
	path := filepath.Join(w.Config.BaseDir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		w.t.Fatal(err)
	}
}

// after moves the watchers' clock on, and has them look once.
func (w *world) after(d time.Duration) {
	w.t.Helper()
	w.now = w.now.Add(d)
	w.tick()
	w.drain()
}

// polled has the files listed twice, far enough apart for them to settle.
func (w *world) polled(job string, runs int) {
	w.t.Helper()
	w.after(time.Hour)
	w.after(time.Hour)
	w.count(job, runs)
}

func TestFilesFireOnceTheyHaveStoppedChanging(t *testing.T) {
	w := newWorld(t, "variables: {zone: landing}\n", map[string]string{
		"load": spec(`triggers: [{type: files, files: "{{ vars.zone }}/**/*.csv"}]`, "SELECT 1"),
	})
	w.write("landing/a.csv", "1")
	w.polled("load", 0)
	w.do("resume load")
	w.polled("load", 1)

	for i := range 4 {
		w.write("landing/2026/01/B.CSV", strings.Repeat("1", i+1))
		w.after(time.Hour)
	}
	w.count("load", 1)
	w.polled("load", 2)

	w.write("landing/notes.txt", "1")
	w.write("landing/empty.csv", "")
	w.crash()
	w.polled("load", 2)

	w.Stop()
	w.write("landing/c.csv", "1")
	w.write("landing/d.csv", "1")
	w.Open(core.Serving)
	w.watch()
	w.polled("load", 3)
	w.audited("files", "started", "started", "started")
}

func TestANewFileIsNoticedWithoutPollingEvenInANewFolder(t *testing.T) {
	w := newWorld(t, "", map[string]string{"load": spec(`triggers: [{type: files, files: "in/*/*.csv", poll_seconds: 86400}]`, "SELECT 1")})
	w.do("resume load")
	w.tick()
	for i, name := range []string{"in/x/a.csv", "in/x/a.csv", "in/y/b.csv"} {
		w.write(name, strings.Repeat("1", i+1))
		for w.after(time.Minute); len(w.runs("load")) == i; w.after(time.Minute) {
			if w.after(time.Minute); len(w.runs("load")) > i {
				break
			}
			<-w.watchers.Woken
			w.after(time.Minute)
		}
	}
	w.polled("load", 3)
}

func TestAFileThatIsOpenForWritingStartsNothing(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can tell")
	}
	w := newWorld(t, "", map[string]string{"load": spec(`triggers: [{type: files, files: "*.csv"}]`, "SELECT 1")})
	w.do("resume load")
	file, err := os.Create(filepath.Join(w.Config.BaseDir, "slow.csv"))
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(file, "half")
	w.polled("load", 0)
	file.Close()
	w.polled("load", 1)
}

func TestFilesOnS3(t *testing.T) {
	s3 := testrig.S3(t)
	config := fmt.Sprintf("storage: {lake: {type: s3, bucket: %s, region: %s, endpoint: %q, access_key: %s, secret_key: %s}}\n",
		s3.Bucket, s3.Region, s3.Endpoint, s3.AccessKey, s3.SecretKey)
	w := newWorld(t, config, map[string]string{"load": spec(`triggers: [{type: files, files: "s3://landing/in/*.csv"}]`, "SELECT 1")})
	w.do("resume load")
	s3.Put(t, "other/a.csv", strings.NewReader("1"))
	w.polled("load", 0)
	s3.Put(t, "in/a.csv", strings.NewReader("1"))
	w.polled("load", 1)
	w.crash()
	w.polled("load", 1)
	s3.Put(t, "in/a.csv", strings.NewReader("2"))
	w.polled("load", 2)
}

func TestFilesThatCannotBeListedAreReportedOnce(t *testing.T) {
	w := newWorld(t, "", map[string]string{"load": spec(`triggers: [{type: files, files: "s3://unknown/*.csv"}]`, "SELECT 1")})
	w.do("resume load")
	w.polled("load", 0)
	w.audited("files", `No entry under "storage"`)
}

func TestAFileThatIsMendedAfterAFailedIngestLoadsOnce(t *testing.T) {
	w := newWorld(t, "", map[string]string{"load": `  triggers: [{type: files, files: "in/*.json"}]
  tasks: [{name: ingest, type: ingest, datasource: warehouse, files: "in/*.json", target: landed}]
`})
	w.do("resume load")
	w.write("in/a.json", `{"n": 1}`)
	w.write("in/b.json", "\x00\x01{{{")
	w.polled("load", 1)
	w.crash()
	w.polled("load", 1)
	w.write("in/b.json", `{"n": 2}`)
	w.polled("load", 2)
	if text := w.send("rerun all failed").Text; !strings.Contains(text, "No failure is waiting") {
		t.Error(text)
	}
	w.sql("SELECT assert_true(count(n) = 2, 'not once') FROM landed")
	if first := w.runs("load")[0]; first.Status != report.Failed {
		t.Errorf("the first run is %s", first.Status)
	}
}
