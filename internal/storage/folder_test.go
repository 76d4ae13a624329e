package storage

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestALocalGlobListsWhatItMatches(t *testing.T) {
	base := filepath.Join(t.TempDir(), "odd [name]")
	files := []string{"a.csv", "in/b.csv", "in/b.txt", "in/x/c.csv", "in/x/y/d.csv", "in/z.csv/e.txt"}
	for _, name := range files {
		path := filepath.Join(base, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("..", filepath.Join(base, "in/x/up")); err != nil {
		t.Fatal(err)
	}
	for pattern, want := range map[string]string{
		"*.csv": "a.csv", "./in/b.csv": "in/b.csv", "in/*.csv": "in/b.csv", "in/*/*.csv": "in/x/c.csv", "missing/*.csv": "", "a.csv/*": "",
		"in/**/*.csv": "in/b.csv in/x/c.csv in/x/y/d.csv", "in/x/**": "in/x/c.csv in/x/y/d.csv", "**/y/[!a].csv": "in/x/y/d.csv",
	} {
		glob, err := Local(pattern, base)
		if err != nil {
			t.Fatal(err)
		}
		listed, err := glob.List(len(files), func(string) {})
		var got []string
		for _, file := range listed {
			got = append(got, strings.TrimPrefix(file.URL, base+"/"))
		}
		slices.Sort(got)
		matched := slices.DeleteFunc(slices.Clone(files), func(name string) bool { return !glob.Matches(filepath.Join(base, name)) })
		if err != nil || strings.Join(got, " ") != want || strings.Join(matched, " ") != want {
			t.Errorf("%s lists %q and matches %q, want %q: %v", pattern, got, matched, want, err)
		}
	}
}
