package fault

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestName bounds the cost of comparing text that cannot be a name.
const longestName = 200

// Nearest returns the candidate that name is most likely a misspelling or a part of, or "".
func Nearest(name string, candidates []string) string {
	if name == "" || len(name) > longestName {
		return ""
	}
	name = strings.ToLower(name)
	best, bestDistance := "", max(2, len(name)/3)+1
	for _, candidate := range candidates {
		if d := levenshtein.ComputeDistance(name, strings.ToLower(candidate)); d < bestDistance && d < len(candidate) {
			best, bestDistance = candidate, d
		}
	}
	if best != "" || len(name) < 3 {
		return best
	}
	for _, candidate := range candidates {
		if strings.Contains(strings.ToLower(candidate), name) {
			return candidate
		}
	}
	return ""
}

// Suggest returns ` Did you mean "x"?` for the nearest candidate, or "" when none is near.
func Suggest(name string, candidates []string) string {
	if nearest := Nearest(name, candidates); nearest != "" {
		return ` Did you mean "` + nearest + `"?`
	}
	return ""
}
