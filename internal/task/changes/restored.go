package changes

import (
	"fmt"
	"slices"

	"medallion-bot/internal/task/script"
)

// witnesses is how many changes of the last batch are looked for in the target.
const witnesses = 100

// wentBack reports, with a warning, that the target shows nothing of the last batch that was merged, as when it is restored and its log is not.
// There is no telling if the target lacks the sequence, or has it or the keys in other types than the log.
func (c *changes) wentBack(target script.Columns) bool {
	if c.Planning || c.applied == 0 || c.rewriting {
		return false
	}
	keys, sequence := c.logged.AsHeld(c.keys), c.logged.AsHeld(c.sequence)
	identity := slices.Concat(keys, sequence)
	if len(c.sequence.Without(c.shown.Names()...)) > 0 || slices.ContainsFunc(identity, func(k script.Column) bool { return !slices.Contains(target, k) }) {
		return false
	}
	counts := c.Counts(fmt.Sprintf("(SELECT %[1]s FROM %[2]s WHERE _mark IS NULL AND _batch = %[3]d AND NOT _deleted LIMIT %[4]d) AS l\n"+
		"LEFT JOIN %[2]s AS later ON %[5]s AND %[6]s\nLEFT JOIN %[7]s AS t ON %[8]s\nWHERE later._batch IS NULL",
		identity.List(""), c.log, c.applied, witnesses, keys.Equal("later", "l"), script.Precedes(sequence.Format("l.@"), sequence.Format("later.@")),
		c.spec.Target, identity.Equal("t", "l")), "count(*)", "count(t."+keys[0].SQL+")")
	if counts[0] == 0 || counts[1] > 0 {
		return false
	}
	c.Warn("%s has lost its newest changes, as after a restore, so it was worked out again from %s.", c.Shown(c.spec.Target), c.Shown(c.log))
	return true
}

// removeErased takes out of a restored target the versions that a hard delete has erased from the log, which so cannot name them.
func (c *changes) removeErased() {
	if !c.hard || c.spec.SCDType != 2 {
		return
	}
	keys, sequence := c.logged.AsHeld(c.keys), c.logged.AsHeld(c.sequence)
	c.DeleteMatching(c.spec.Target, fmt.Sprintf("(SELECT DISTINCT %s FROM %s WHERE _deleted) AS s", slices.Concat(keys, sequence).List(""), c.log),
		keys.Equal("t", "s")+" AND "+script.Precedes(sequence.Format("t.@"), sequence.Format("s.@")))
}
