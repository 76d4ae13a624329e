// Package expect is the task type expect, which applies row rules on the way from a source to a target.
package expect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/task/script"
	"medallion-bot/internal/words"
)

const brokenRules = "_broken_rules"

// checked is the source with a flag for each rule.
type checked struct {
	*script.Script
	spec    *Spec
	table   string
	columns script.Columns
	flags   []string
	dropped string // the condition on the flags
	drops   int64  // how many rows meet it
	// feedsItself says that the source reads what the task writes, so a repeat may not see a dropped row again.
	feedsItself bool
}

func breaks(t *script.Script, rule Expectation) string {
	return "NOT coalesce((" + t.Render(rule.Rule) + "), FALSE)"
}

func (spec *Spec) steps(t *script.Script) {
	c := &checked{Script: t, spec: spec}
	var tests, conditions, drops, fails []string
	for i, rule := range spec.Expectations {
		flag := fmt.Sprint("_bot_broke_", i+1)
		conditions = append(conditions, breaks(t, rule))
		c.flags, tests = append(c.flags, flag), append(tests, conditions[i]+" AS "+flag)
		if rule.OnViolation == job.Drop {
			drops = append(drops, flag)
		}
		if rule.OnViolation == job.Fail {
			fails = append(fails, flag)
		}
	}
	// Spark would take the end of FROM t WHERE (flag) for an alias, so one flag has no brackets.
	if c.dropped = cmp.Or(strings.Join(drops, " OR "), "FALSE"); len(drops) > 1 {
		c.dropped = "(" + c.dropped + ")"
	}
	flagged := func(from string) string {
		return "SELECT " + t.SourceAlias + ".*,\n  " + strings.Join(tests, ",\n  ") + "\nFROM " + from
	}
	query := flagged(t.Source(spec.Source))
	reads := sqltext.Analyze(query, t.Dialect).Reads
	c.feedsItself = slices.ContainsFunc(reads, c.writes)
	has := t.ColumnsOf(spec.Target)
	var in *script.Increment
	if len(spec.Keys) > 0 {
		afresh := has == nil || !t.HasRows(spec.Target) || spec.Quarantine != "" && !t.Exists(spec.Quarantine)
		in = t.ReadNew(script.Reading{Source: spec.Source, Cursor: spec.Cursor, Conditions: conditions, Target: spec.Target,
			Afresh: afresh, Held: has, Keys: spec.Keys})
		query = flagged(in.From)
	}
	stage, passes := engine.Stage{Table: "(" + query + ") AS _bot_checked"}, "NOT "+c.dropped
	if len(spec.Keys) > 0 || len(reads) != 1 || c.feedsItself || script.MayVary(query) || t.TableOf(spec.Source) == "" {
		stage = t.Flavour.Stage(t.SideTable(spec.Target, "checked"), query)
	} else if len(fails) > 0 { // the table may gain a row after it is counted
		passes = fmt.Sprintf("CASE WHEN assert_true(NOT (%s), %s) IS NULL THEN %s END", strings.Join(fails, " OR "),
			t.Dialect.Text(t.Shown(spec.Target)+": a row that breaks a rule came while the task ran"), passes)
	}
	t.Do(stage.Create)
	c.table = stage.Table
	c.columns = t.Describe("SELECT * FROM " + c.table).Without(append(c.flags, brokenRules)...)

	switch kept := c.tally(); {
	case t.CheckOnly:
		t.ReportRows(kept) // later tasks may read it
	case in == nil:
		c.rebuild(has, c.table+"\nWHERE "+passes)
		t.ReportRows(kept)
	default:
		t.ReportRows(c.merge(has, in, kept))
	}
	if t.ChecksTarget && has != nil {
		c.checkTarget(conditions)
	}
	if in != nil {
		in.Close()
	}
	t.CleanUp(stage.Drop)
}

// checkTarget looks for rows that have come into the target by another way. It applies the fail rules that held for each row
// when it was written and must still: those that read nothing but their row.
func (c *checked) checkTarget(conditions []string) {
	for i, rule := range c.spec.Expectations {
		lasting := sqltext.Trim(rule.Rule.Source, c.Dialect) == c.Render(rule.Rule) && script.ReadsOnlyItsRow(c.Dialect, conditions[i])
		if rule.OnViolation != job.Fail || !lasting {
			continue
		}
		if bad := c.Count(c.AsSource("SELECT * FROM "+c.spec.Target) + " WHERE " + conditions[i]); bad > 0 {
			c.ReportCount(job.BadInTarget, bad)
			c.RejectData("%s has gained %s that broke %s", c.Shown(c.spec.Target), words.Count(bad, "row"), rule.Name)
		}
	}
}

// into readies a table, which may not exist yet, for some rows. It returns its form of their columns, and a query for them.
func (c *checked) into(table string, has, given script.Columns, from string) (script.Columns, string) {
	if has == nil {
		return given, "SELECT " + c.Storable(given) + " FROM " + from
	}
	if _, ingested := given.Find(script.IngestedAt); ingested { // its types widen as files come
		has = c.WidenTypes(table, has, given, from)
	}
	return c.Conform(table, has, given, from)
}

// overwrite leaves in a table, which may not exist yet, only the rows in from.
func (c *checked) overwrite(table string, has, given script.Columns, from string) {
	if has == nil {
		c.Create(table, "SELECT "+c.Storable(given)+" FROM "+from)
		return
	}
	c.WithTypes(table, has, c.Outgrown(table, has, given, from), func(has script.Columns) {
		cs, query := c.Conform(table, has, given, from)
		c.Overwrite(table, cs, query)
	})
}

func (c *checked) rebuild(has script.Columns, from string) {
	c.ForgetCursors(c.spec.Target)
	c.quarantine()
	c.overwrite(c.spec.Target, has, c.columns, from)
}

// writes takes bookings for silver.bookings, since one table can be named in several ways.
func (c *checked) writes(table sqltext.Table) bool {
	return slices.ContainsFunc([]string{c.spec.Target, c.spec.Quarantine}, func(own string) bool {
		parts, ok := sqltext.NameParts(own, c.Dialect)
		read, written := "."+table, "."+strings.ToLower(strings.Join(parts, "."))
		return ok && (strings.HasSuffix(read, written) || strings.HasSuffix(written, read) || c.Identity(table) == c.Identity(written[1:]))
	})
}

// tally reports the counts, fails the task if a rule says so, and returns how many rows pass.
func (c *checked) tally() (kept int64) {
	counts := c.Counts(c.table, append(words.Each(c.flags, script.CountIf), "count(*)", script.CountIf(c.dropped))...)
	total := counts[len(c.flags)]
	c.drops = counts[len(c.flags)+1]
	c.ReportCount("checked", total)
	c.ReportCount("dropped", c.drops)
	var failed []string
	for i, rule := range c.spec.Expectations {
		c.ReportCount(rule.Name, counts[i])
		broke := fmt.Sprintf("%d of %s broke %s", counts[i], words.Count(total, "row"), rule.Name)
		if counts[i] > 0 && rule.OnViolation == job.Fail {
			failed = append(failed, broke)
		} else if counts[i] > 0 && rule.OnViolation == job.Warn {
			c.Warn("%s.", broke)
		}
	}
	if failed != nil {
		c.RejectData("%s: %s", c.Shown(c.spec.Target), strings.Join(failed, "; "))
	}
	return total - c.drops
}

// quarantine comes before the target is written, so that a cut in between loses no row.
func (c *checked) quarantine() {
	table := c.spec.Quarantine
	if table == "" {
		return
	}
	var names []string
	for i, rule := range c.spec.Expectations {
		names = append(names, fmt.Sprintf("CASE WHEN %s THEN %s ELSE '' END", c.flags[i], c.Dialect.Text(", "+rule.Name)))
	}
	rules := c.Column(brokenRules, c.Flavour.TextType())
	from := fmt.Sprintf("(SELECT %s, substr(%s, 3) AS %s FROM %s WHERE %s) AS _bot_dropped",
		c.columns.List(""), strings.Join(names, " || "), rules.SQL, c.table, c.dropped)
	has, given := c.ColumnsOf(table), append(slices.Clone(c.columns), rules)
	if has == nil || len(c.spec.Keys) == 0 && !c.feedsItself {
		c.overwrite(table, has, given, from)
	} else if cs, query := c.into(table, has, given, from); c.Needs(c.drops) {
		c.Insert(table, cs, fmt.Sprintf("SELECT * FROM (%s) AS s\nWHERE NOT EXISTS (SELECT 1 FROM %s AS q WHERE %s = %s)",
			query, table, c.Row(cs, "q."), c.Row(cs, "s.")))
	}
}

// merge returns how many keys it wrote.
func (c *checked) merge(has script.Columns, in *script.Increment, kept int64) int64 {
	keys := c.FindColumns(c.columns, "keys", c.spec.Keys...)
	byKeys := script.Lookup{Table: c.spec.Target, By: has.AsHeld(keys)}
	c.NeedColumns(c.spec.Target, has, keys)
	in.Begin(byKeys)
	c.Do(c.Flavour.Analyze(c.table))
	age := age(c.Script, c.columns, c.spec.Cursor)
	from, written := c.OneForEachKey(c.spec.Target, c.columns, keys, age, c.table+" WHERE NOT "+c.dropped, kept, "Add a rule that drops them.")
	cs, query := c.into(c.spec.Target, has, c.columns, from)
	if has != nil && in.Whole() {
		c.NeedOneRowEach(c.spec.Target, query, cs.AsHeld(keys))
	}
	in.NoteKept(c.table + " WHERE NOT " + c.dropped)
	c.quarantine()
	if has == nil {
		c.Create(c.spec.Target, query)
	} else {
		merge := func() {
			if c.Needs(kept) {
				in.Merge(c.spec.Target, has, query, cs, cs.AsHeld(keys), script.MergeRules{Replaces: c.NotOlder(cs.AsHeld(age), c.spec.Cursor)})
			}
		}
		// A line that was cut short may have taken the place of an older row, which the second merge brings back.
		if merge(); in.RemoveUnfinished(c.spec.Target) {
			merge()
		}
	}
	in.RemoveUnfinished(c.spec.Quarantine)
	in.Finish(byKeys)
	return written
}

// age is the columns that say which of two rows is newer: the cursor, and then when each was ingested.
func age(t *script.Script, cs script.Columns, cursor job.Cursor) (age script.Columns) {
	if cursor.Column != "" {
		age = t.FindColumns(cs, "cursor", cursor.Column)
	}
	if arrived, ok := cs.Find(script.IngestedAt); ok && !slices.Contains(age, arrived) {
		age = append(age, arrived)
	}
	return age
}
