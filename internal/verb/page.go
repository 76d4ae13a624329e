package verb

import (
	"cmp"
	"math"
	"strconv"

	"medallion-bot/internal/command"
	"medallion-bot/internal/fault"
)

// defaultPageSize is how many entries a list gives when no limit is asked for.
const defaultPageSize = 20

// page reads a command's limit, and the id that its entries must be older than.
func page(cmd command.Command) (limit int, before uint64, err error) {
	if cmd.Limit < 0 || cmd.Limit > command.MaxLimit {
		return 0, 0, fault.New(fault.Invalid, "The limit must be from 1 to %d.", command.MaxLimit).At("limit")
	}
	before = math.MaxUint64
	if cmd.Cursor != "" {
		if before, err = strconv.ParseUint(cmd.Cursor, 10, 64); err != nil || before == 0 {
			return 0, 0, fault.New(fault.Invalid, "That cursor is not one that a list gave.").At("cursor")
		}
	}
	return cmp.Or(cmd.Limit, defaultPageSize), before, nil
}

func listEnding(entries int, cursor string) string {
	switch {
	case cursor != "":
		return ", newest first. There are older ones."
	case entries > 1:
		return ", newest first."
	default:
		return "."
	}
}
