package storage

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

const wildcards = "*?["

// HasWildcard tells a glob from one file's name.
func HasWildcard(glob string) bool { return strings.ContainsAny(glob, wildcards) }

// compileGlob returns the start that all matching keys share, and a test of a key. As in a folder, * stays within one level and ** spans any number.
func compileGlob(glob string) (prefix string, matches func(key string) bool, err error) {
	levels, err := levelsOf(glob)
	if err != nil {
		return "", nil, err
	}
	prefix = glob
	if at := strings.IndexAny(glob, wildcards); at >= 0 {
		prefix = glob[:at]
	}
	return prefix, func(key string) bool {
		return !strings.HasSuffix(key, "/") && matchLevels(levels, strings.Split(key, "/"))
	}, nil
}

func levelsOf(glob string) ([]string, error) {
	levels := strings.Split(strings.NewReplacer(`\`, `\\`, "[!", "[^").Replace(glob), "/")
	levels = slices.CompactFunc(levels, func(a, b string) bool { return a == "**" && b == "**" })
	for _, level := range levels {
		if _, err := path.Match(level, ""); err != nil {
			return nil, fmt.Errorf("%q is not a glob: check its [ and ].", glob)
		}
	}
	return levels, nil
}

func matchLevels(glob, key []string) bool {
	switch {
	case len(glob) == 0 || len(key) == 0:
		return len(glob) == len(key)
	case glob[0] == "**":
		return len(glob) == 1 || matchLevels(glob[1:], key) || matchLevels(glob, key[1:])
	}
	matches, _ := path.Match(glob[0], key[0])
	return matches && matchLevels(glob[1:], key[1:])
}

// AnyCaseExtension makes *.csv match BOOKINGS.CSV, which would otherwise wait unseen for ever.
func AnyCaseExtension(glob string) string {
	at := strings.LastIndex(glob, "*.")
	if at < 0 || strings.ContainsAny(glob[at+2:], "/*?[]{}") {
		return glob
	}
	pattern := glob[:at+2]
	for _, r := range glob[at+2:] {
		if lower, upper := strings.ToLower(string(r)), strings.ToUpper(string(r)); lower != upper {
			pattern += "[" + lower + upper + "]"
		} else {
			pattern += lower
		}
	}
	return pattern
}
