package storage

import (
	"slices"
	"strings"
	"testing"
)

func TestGlobsMatchAsInAFolder(t *testing.T) {
	keys := []string{"a.csv", "in/", "in/a.csv", "in/b.CSV", "in/x=1/a.csv", "in/x=1/y/a.csv", "inner/a.csv"}
	for glob, want := range map[string]string{
		"*.csv":              "a.csv",
		"in/a.csv":           "in/a.csv",
		"in/*":               "in/a.csv in/b.CSV",
		"in/[!a].*":          "in/b.CSV",
		"in/*/?.csv":         "in/x=1/a.csv",
		"in/**/**/*.csv":     "in/a.csv in/x=1/a.csv in/x=1/y/a.csv",
		"in/**":              "in/a.csv in/b.CSV in/x=1/a.csv in/x=1/y/a.csv",
		"in*/*.[cC][sS][vV]": "in/a.csv in/b.CSV inner/a.csv",
	} {
		prefix, matches, err := compileGlob(glob)
		if err != nil {
			t.Fatal(err)
		}
		found := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !strings.HasPrefix(key, prefix) || !matches(key) })
		if got := strings.Join(found, " "); got != want {
			t.Errorf("%s matches %s, want %s", glob, got, want)
		}
	}
	if _, _, err := compileGlob("in/[a.csv"); err == nil {
		t.Error("an open [ was accepted")
	}
}
