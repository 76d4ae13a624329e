package job_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
)

func named(name string) string { return strings.Replace(file(oneTask), "demo", name, 1) }

type folder struct {
	*job.Library
	t   testing.TB
	dir string
}

func newFolder(t testing.TB) folder {
	dir := t.TempDir()
	return folder{job.NewLibrary(os.DirFS(dir), "jobs", env), t, dir}
}

func (f folder) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f folder) write(name, source string) {
	path := filepath.Join(f.dir, name)
	f.must(os.MkdirAll(filepath.Dir(path), 0o755))
	f.must(os.WriteFile(path, []byte(source), 0o644))
}

func (f folder) link(name, target string) { f.must(os.Symlink(target, filepath.Join(f.dir, name))) }

func (f folder) find(name string) *job.Job {
	f.t.Helper()
	j, err := f.Find(name)
	f.must(err)
	return j
}

func TestTheLibraryFindsJobFilesAndNothingElse(t *testing.T) {
	f := newFolder(t)
	f.write("b.YML", named("B"))
	f.write("team/deep/a.yaml", named("a")+"---\n"+named("c"))
	for _, dropping := range []string{".#b.yaml", "#b.yaml#", "b.yaml~", "b.yaml.bak", "~$b.yaml", ".git/b.yaml", "notes.txt"} {
		f.write(dropping, named("B"))
	}
	f.write("..2027_01_01/d.yaml", named("d")) // as Kubernetes mounts a ConfigMap
	f.link("..data", "..2027_01_01")
	f.link("d.yaml", "..data/d.yaml")
	f.link("team/loop", "..")
	f.link("again.yaml", "b.YML")
	if jobs, broken := f.All(); len(jobs) != 4 || len(broken) != 0 || !slices.Equal(f.Names(), []string{"a", "B", "c", "d"}) {
		t.Fatalf("got %v and %v", f.Names(), broken)
	}
	if path := f.find("C").Path; path != filepath.Join("jobs", "team", "deep", "a.yaml") {
		t.Errorf("the path is %s", path)
	}
}

func TestTheLibraryNoticesEdits(t *testing.T) {
	f := newFolder(t)
	f.write("x.yaml", named("daily"))
	first := f.find("daily")
	if f.find("daily") != first {
		t.Error("an unchanged file was parsed again")
	}
	f.write("x.yaml", strings.Replace(named("daily"), "SELECT 1", "SELECT 2", 1))
	if f.find("daily").Version == first.Version {
		t.Error("an edit of the same size was missed")
	}
	f.write("x.yaml", named("dally"))
	f.find("dally")
	_, err := f.Find("daily")
	wantRefusal(t, err, fault.NotFound, `Did you mean "dally"?`)
	f.must(os.Remove(filepath.Join(f.dir, "x.yaml")))
	_, err = f.Find("dally")
	wantRefusal(t, err, fault.NotFound, "no job")
}

func TestABrokenFileTakesOutOnlyItsOwnJob(t *testing.T) {
	f := newFolder(t)
	f.write("good.yaml", named("good"))
	f.write("old/good.yaml", "{{{")
	f.write("x.yaml", "metadata:\n  # who\n  name: nightly\nspec:\n\ttasks: []\n")
	f.write("empty.yaml", "")
	f.link("dangling.yaml", "nowhere")
	f.find("good")
	for name, want := range map[string]string{"nightly": "x.yaml:5: This line is indented with a tab", "empty": "holds no job", "dangling": "cannot be read"} {
		_, err := f.Find(name)
		wantRefusal(t, err, fault.Invalid, want)
	}
	f.write("x.yaml", named("nightly"))
	f.find("nightly")
}

func TestTwoJobsOfOneNameAreBothBroken(t *testing.T) {
	f := newFolder(t)
	f.write("a.yaml", named("daily"))
	f.find("daily")
	f.write("b.yaml", named("Daily"))
	_, err := f.Find("daily")
	wantRefusal(t, err, fault.Invalid, "also defined in "+filepath.Join("jobs", "a.yaml:3"))
	wantRefusal(t, err, fault.Invalid, "also defined in "+filepath.Join("jobs", "b.yaml:3"))
	f.write("b.yaml", named("other"))
	f.find("daily")
}

func TestAMissingFolderSaysSo(t *testing.T) {
	library := job.NewLibrary(os.DirFS(filepath.Join(t.TempDir(), "gone")), "jobs", env)
	_, err := library.Find("jobs")
	wantRefusal(t, err, fault.NotFound, "jobs: The folder cannot be read")
	if _, broken := library.All(); len(broken) != 1 || len(library.Names()) != 0 {
		t.Errorf("got %v and %v", broken, library.Names())
	}
}

// countingFS counts opens, which stand for stats too, since it offers nothing else.
type countingFS struct {
	files fs.FS
	opens atomic.Int64
}

func (c *countingFS) Open(name string) (fs.File, error) {
	c.opens.Add(1)
	return c.files.Open(name)
}

func TestWhatFindCosts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old := time.Now().Add(-time.Hour)
		files := fstest.MapFS{".": {Mode: fs.ModeDir, ModTime: old}}
		for i := range 100 {
			files[fmt.Sprintf("%d.yaml", i)] = &fstest.MapFile{Data: []byte(named(fmt.Sprint("job", i))), ModTime: old}
		}
		counted := &countingFS{files: files}
		library := job.NewLibrary(counted, "jobs", env)
		cost := func(name string) int64 {
			counted.opens.Store(0)
			_, _ = library.Find(name)
			return counted.opens.Load()
		}
		for range 50 {
			cost("nope")
		}
		if hit, miss := cost("job7"), cost("nope"); hit != 2 || miss != 1 {
			t.Errorf("a hit took %d stats and a repeated miss %d", hit, miss)
		}

		files["7.yaml"] = &fstest.MapFile{Data: []byte(named("jobA")), ModTime: time.Now()}
		cost("job7")
		files["7.yaml"].Data = []byte(named("jobB"))
		if _, err := library.Find("jobA"); err == nil {
			t.Error("an edit within one tick of the clock was missed")
		}

		files["8.yaml"] = &fstest.MapFile{Data: []byte(named("job9")), ModTime: time.Now()}
		time.Sleep(3 * time.Second)
		_, err := library.Find("job9")
		wantRefusal(t, err, fault.Invalid, "also defined")
	})
}

func BenchmarkLibrary(b *testing.B) {
	f := newFolder(b)
	for i := range 1000 {
		f.write(fmt.Sprintf("%d.yaml", i), strings.Replace(everyKey(b), "every-key", fmt.Sprint("job", i), 1))
	}
	for name, step := range map[string]func(){
		"first use": func() { job.NewLibrary(os.DirFS(f.dir), "jobs", env).All() },
		"all":       func() { f.All() },
		"find":      func() { f.find("job7") },
		"miss":      func() { _, _ = f.Find("nope") },
	} {
		b.Run(name, func(b *testing.B) {
			f.All()
			for b.Loop() {
				step()
			}
		})
	}
}

func TestAListingHasTheEditsMadeBeforeItAndListsTheFolderOnce(t *testing.T) {
	f := newFolder(t)
	f.Names()
	f.write("a.yaml", named("a"))
	listing := f.AsOf(time.Now().Add(-time.Nanosecond))
	first := listing.Names()
	f.write("b.yaml", named("b"))
	if jobs, _ := listing.All(); len(first) != 1 || len(jobs) != 1 || len(f.Names()) != 2 {
		t.Errorf("it lists %v, then %d jobs, and the library %v", first, len(jobs), f.Names())
	}
}

// The first Find parses only the files that may define its job.
func TestTheFirstFindAnswersAsLaterOnesDo(t *testing.T) {
	follows := func(name, other string) string {
		return strings.Replace(named(name), "spec:\n", "spec:\n  triggers: [{type: after, jobs: ["+other+"]}]\n", 1)
	}
	f := newFolder(t)
	for name, source := range map[string]string{
		"a.yaml": named("sales"), "b.yaml": named("sales-eu"), "c.yaml": named("twice"), "d.yaml": named(`"\x54wice"`), "e.yaml": named("Größe"),
		"f.yaml": follows("gold", "sales"), "g.yaml": follows("hen", "egg"), "h.yaml": follows("egg", "hen"), "torn.yaml": "[",
	} {
		f.write(name, source)
	}
	answer := func(l *job.Library, name string) string {
		j, err := l.Find(name)
		if err != nil {
			return err.Error()
		}
		return "found " + j.Name
	}
	for name, want := range map[string]string{
		"SALES": "found sales", "sales-eu": "found", "twice": "also defined", "größe": "found", "gold": "found", "hen": "for ever",
		"torn": "cannot run", "sale": "Did you mean", "": "no job",
	} {
		fresh := job.NewLibrary(os.DirFS(f.dir), "jobs", f.Environment())
		first := answer(fresh, name)
		if names := fresh.AsOf(time.Time{}).Names(); len(names) != 8 {
			t.Errorf("after %q it lists %v", name, names)
		}
		if later := answer(fresh, name); first != later || !strings.Contains(first, want) {
			t.Errorf("%q: first %q, then %q; want %q", name, first, later, want)
		}
	}
}
