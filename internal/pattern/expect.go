package pattern

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
)

const brokenRules = "_broken_rules"

// checked is the source with a flag for each rule.
type checked struct {
	*task
	spec    *Expect
	table   string
	columns columns
	flags   []string
	dropped string // the condition on the flags
	drops   int64  // how many rows meet it
	// feedsItself says that the source reads what the task writes, so a repeat may not see a dropped row again.
	feedsItself bool
}

func (t *task) breaks(rule Expectation) string {
	return "NOT coalesce((" + t.render(rule.Rule) + "), FALSE)"
}

func (t *task) expect(spec *Expect) {
	c := &checked{task: t, spec: spec}
	var tests, conditions, drops, fails []string
	for i, rule := range spec.Expectations {
		flag := fmt.Sprint("_bot_broke_", i+1)
		conditions = append(conditions, t.breaks(rule))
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
		return "SELECT source.*,\n  " + strings.Join(tests, ",\n  ") + "\nFROM " + from
	}
	query := flagged(t.source(spec.Source))
	reads := sqltext.Analyze(query, t.dialect).Reads
	c.feedsItself = slices.ContainsFunc(reads, c.writes)
	has := t.look(spec.Target)
	var in *increment
	if len(spec.Keys) > 0 {
		afresh := has == nil || !t.hasRows(spec.Target) || spec.Quarantine != "" && !t.exists(spec.Quarantine)
		in = t.readNew(reading{source: spec.Source, cursor: spec.Cursor, conditions: conditions, target: spec.Target, afresh: afresh})
		query = flagged(in.from)
	}
	stage, passes := engine.Stage{Table: "(" + query + ") AS checked"}, "NOT "+c.dropped
	if len(spec.Keys) > 0 || len(reads) != 1 || c.feedsItself || mayVary(query) || t.tableOf(spec.Source) == "" {
		stage = t.flavour.Stage(t.beside(spec.Target, "checked"), query)
	} else if len(fails) > 0 { // the table may gain a row after it is counted
		passes = fmt.Sprintf("CASE WHEN assert_true(NOT (%s), %s) IS NULL THEN %s END", strings.Join(fails, " OR "),
			t.dialect.Text(spec.Target+": a row that breaks a rule came while the task ran"), passes)
	}
	t.do(stage.Create)
	c.table = stage.Table
	c.columns = t.describe("SELECT * FROM " + c.table).without(append(c.flags, brokenRules)...)

	kept := c.tally()
	if in == nil {
		c.rebuild(has, c.table+"\nWHERE "+passes)
	} else {
		kept = c.merge(has, in, kept)
	}
	t.wrote(kept)
	t.tidy(stage.Drop)
}

// into readies a table, which may not exist yet, for some rows. It returns its form of their columns, and a query for them.
func (c *checked) into(table string, has, given columns, from string) (columns, string) {
	if has == nil {
		return given, "SELECT " + c.storable(given) + " FROM " + from
	}
	if _, ingested := given.find(ingestedAt); ingested { // its types widen as files come
		has = c.follow(table, has, given, from)
	}
	return c.fit(table, has, given, from)
}

// overwrite leaves in a table, which may not exist yet, only the rows in from.
func (c *checked) overwrite(table string, has, given columns, from string) {
	if has == nil {
		c.create(table, "SELECT "+c.storable(given)+" FROM "+from)
		return
	}
	c.withTypes(table, has, c.outgrown(table, has, given, from), func(has columns) {
		cs, query := c.fit(table, has, given, from)
		c.do(c.flavour.Overwrite(table, cs.list(""), query))
	})
}

func (c *checked) rebuild(has columns, from string) {
	if c.hasRoomBeside(c.spec.Target) { // the task may have had a cursor, and may have it again
		c.bookmark(c.spec.Target, "", true)
	}
	c.quarantine()
	c.overwrite(c.spec.Target, has, c.columns, from)
}

// writes takes bookings for silver.bookings, since one table can be named in several ways.
func (c *checked) writes(table sqltext.Table) bool {
	return slices.ContainsFunc([]string{c.spec.Target, c.spec.Quarantine}, func(own string) bool {
		parts, ok := sqltext.NameParts(own, c.dialect)
		read, written := "."+table, "."+strings.ToLower(strings.Join(parts, "."))
		return ok && (strings.HasSuffix(read, written) || strings.HasSuffix(written, read) || c.Identity(table) == c.Identity(written[1:]))
	})
}

// tally reports the counts, fails the task if a rule says so, and returns how many rows pass.
func (c *checked) tally() (kept int64) {
	counts := c.counts(c.table, append(each(c.flags, countIf), "count(*)", countIf(c.dropped))...)
	total, dropped := counts[len(c.flags)], counts[len(c.flags)+1]
	c.drops = dropped
	c.count("checked", total)
	c.count("dropped", dropped)
	var failed []string
	for i, rule := range c.spec.Expectations {
		c.count(rule.Name, counts[i])
		broke := fmt.Sprintf("%d of %s broke %s", counts[i], plural(total, "row"), rule.Name)
		if counts[i] > 0 && rule.OnViolation == job.Fail {
			failed = append(failed, broke)
		} else if counts[i] > 0 && rule.OnViolation == job.Warn {
			c.warn("%s.", broke)
		}
	}
	if failed != nil {
		c.reject("%s: %s", c.spec.Target, strings.Join(failed, "; "))
	}
	return total - dropped
}

// quarantine comes before the target is written, so that a cut in between loses no row.
func (c *checked) quarantine() {
	table := c.spec.Quarantine
	if table == "" {
		return
	}
	var names []string
	for i, rule := range c.spec.Expectations {
		names = append(names, fmt.Sprintf("CASE WHEN %s THEN %s END", c.flags[i], c.dialect.Text(rule.Name)))
	}
	rules := c.column(brokenRules, c.flavour.TextType())
	from := fmt.Sprintf("(SELECT %s, concat_ws(', ', %s) AS %s FROM %s WHERE %s) AS dropped",
		c.columns.list(""), list(names), rules.sql, c.table, c.dropped)
	has, given := c.look(table), append(slices.Clone(c.columns), rules)
	if has == nil || len(c.spec.Keys) == 0 && !c.feedsItself {
		c.overwrite(table, has, given, from)
	} else if cs, query := c.into(table, has, given, from); c.may(c.drops) {
		c.do(fmt.Sprintf("INSERT INTO %[1]s (%[2]s)\nSELECT * FROM (%[3]s) AS s\nWHERE NOT EXISTS (SELECT 1 FROM %[1]s AS q WHERE %[4]s = %[5]s)",
			table, cs.list(""), query, c.row(cs, "q."), c.row(cs, "s.")))
	}
}

// merge returns how many keys it wrote.
func (c *checked) merge(has columns, in *increment, kept int64) int64 {
	keys := c.named(c.columns, "keys", c.spec.Keys...)
	byKeys := lookup{c.spec.Target, has.spell(keys)}
	in.begin(byKeys)
	from := c.table + " WHERE NOT " + c.dropped
	c.do(c.flavour.Analyze(c.table))
	counts := c.counts(fmt.Sprintf("(SELECT DISTINCT %s FROM %s) AS keyed", keys.list(""), from), "count(*)", countIf(keys.anyNull()))
	if counts[1] > 0 {
		c.reject("%s: the key (%s) is NULL in %s. Add a rule that drops them.", c.spec.Target, list(keys.names()),
			plural(c.counts(from+" AND ("+keys.anyNull()+")", "count(*)")[0], "row"))
	}
	age := c.age(c.columns, c.spec.Cursor)
	if counts[0] < kept {
		from = c.newestOfEachKey(keys, age, from)
	}
	cs, query := c.into(c.spec.Target, has, c.columns, from)
	c.quarantine()
	if has == nil {
		c.create(c.spec.Target, query)
	} else if c.may(kept) {
		in.merge(c.spec.Target, has, query, cs, cs.spell(keys), mergeRules{replaces: c.notOlder(cs.spell(age))})
	}
	in.finish(byKeys)
	return counts[0]
}

// age is the columns that say which of two rows is newer: the cursor, and then when each was ingested.
func (t *task) age(cs columns, cursor job.Cursor) (age columns) {
	if cursor.Column != "" {
		age = t.named(cs, "cursor", cursor.Column)
	}
	if arrived, ok := cs.find(ingestedAt); ok && !slices.Contains(age, arrived) {
		age = append(age, arrived)
	}
	return age
}

// notOlder keeps the row s from replacing a newer row t, as when an old day is loaded again.
func (c *checked) notOlder(age columns) string {
	if len(age) == 0 {
		return ""
	}
	older := precedes(age.format("s.@"), age.format("t.@"))
	if c.spec.Cursor.Column != "" {
		older += fmt.Sprintf(" OR s.%[1]s IS NULL AND t.%[1]s IS NOT NULL", age[0].sql)
	}
	return "NOT coalesce(" + older + ", FALSE)"
}

// newestOfEachKey takes the newest row, as if each batch had been merged when it came.
func (c *checked) newestOfEachKey(keys, age columns, from string) string {
	order := cmp.Or(list(age.format("@ DESC NULLS LAST")), "1")
	window := fmt.Sprintf("OVER (PARTITION BY %s ORDER BY %s)", keys.list(""), order)
	ranked := fmt.Sprintf("(SELECT *, rank() %[1]s AS _bot_rank, row_number() %[1]s AS _bot_number FROM %[2]s) AS ranked", window, from)
	unclear := c.counts(fmt.Sprintf("(SELECT 1 AS one FROM %s WHERE _bot_rank = 1 GROUP BY %s HAVING count(DISTINCT %s) > 1) AS unclear",
		ranked, keys.list(""), c.row(append(c.columns.without(arrivalColumns...), keys[0]), "")), "count(*)")
	if unclear[0] > 0 {
		c.reject("%s: the source has different rows for %s (%s), and nothing says which is newer. Pick one in the source, or use apply_changes.",
			c.spec.Target, plural(unclear[0], "key"), list(keys.names()))
	}
	return ranked + " WHERE _bot_number = 1"
}
