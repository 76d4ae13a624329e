package script

import (
	"cmp"
	"fmt"
	"time"

	"medallion-bot/internal/job"
	"medallion-bot/internal/words"
)

// NotOlder keeps the row s from replacing a newer row t, as when an old day is loaded again.
// A cursor that is further ahead than any time zone is a slip, and must not keep out the row that mends it.
func (t *Script) NotOlder(age Columns, cursor job.Cursor) string {
	if len(age) == 0 {
		return ""
	}
	older := Precedes(age.Format("s.@"), age.Format("t.@"))
	if cursor.Column != "" {
		older += fmt.Sprintf(" OR s.%[1]s IS NULL AND t.%[1]s IS NOT NULL", age[0].SQL)
		if timeType.MatchString(age[0].Type) {
			older = fmt.Sprintf("(%s) AND t.%s <= %s", older, age[0].SQL, t.moment(time.Now().AddDate(0, 0, 1), age[0].Type))
		}
	}
	return "NOT coalesce(" + older + ", FALSE)"
}

// OneForEachKey gives the newest row of each key, as if each batch had been merged when it came, and how many keys there are.
// from has so many rows. A key that is NULL fails the task, with the advice.
func (t *Script) OneForEachKey(target string, cs, keys, age Columns, from string, rows int64, advice string) (newest string, distinct int64) {
	counts := t.Counts(fmt.Sprintf("(SELECT DISTINCT %s FROM %s) AS _bot_keyed", keys.List(""), from), "count(*)", CountIf(keys.AnyNull()))
	if counts[1] > 0 {
		t.RejectData("%s: the key (%s) is NULL in %s. %s", t.Shown(target), List(keys.Names()),
			words.Count(t.Counts(from, CountIf(keys.AnyNull()))[0], "row"), advice)
	}
	if counts[0] >= rows {
		return from, counts[0]
	}
	order := cmp.Or(List(age.Format("@ DESC NULLS LAST")), "1")
	window := fmt.Sprintf("OVER (PARTITION BY %s ORDER BY %s)", keys.List(""), order)
	ranked := fmt.Sprintf("(SELECT *, rank() %[1]s AS _bot_rank, row_number() %[1]s AS _bot_number FROM %[2]s) AS _bot_ranked", window, from)
	unclear := t.Count(fmt.Sprintf("(SELECT 1 AS one FROM %s WHERE _bot_rank = 1 GROUP BY %s HAVING count(DISTINCT %s) > 1) AS unclear",
		ranked, keys.List(""), t.Row(append(cs.Without(ArrivalColumns...), keys[0]), "")))
	if unclear > 0 {
		t.RejectData("%s: the source has different rows for %s (%s), and nothing says which is newer. Pick one in the source, or use apply_changes.",
			target, words.Count(unclear, "key"), List(keys.Names()))
	}
	return ranked + " WHERE _bot_number = 1", counts[0]
}
