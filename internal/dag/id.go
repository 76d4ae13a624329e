package dag

import (
	"strconv"
	"strings"
)

// RunID writes a run's id as people type it; 0, which is no run, gives "".
func RunID(id uint64) string {
	if id == 0 {
		return ""
	}
	return strconv.FormatUint(id, 10)
}

// BackfillID is RunID for a back-fill: "b7".
func BackfillID(id uint64) string {
	if id == 0 {
		return ""
	}
	return "b" + RunID(id)
}

// ParseID reads either kind of id. It gives 0 for text that is neither.
func ParseID(text string) (id uint64, backfill bool) {
	digits, backfill := strings.CutPrefix(strings.ToLower(text), "b")
	id, err := strconv.ParseUint(digits, 10, 63)
	if err != nil {
		return 0, false
	}
	return id, backfill
}
