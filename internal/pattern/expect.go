package pattern

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
)

const brokenRules = "_broken_rules"

// mayVary reports whether SQL reads the clock or draws lots, so that a row could pass one reading and not the next.
var mayVary = regexp.MustCompile(`(?i)\b(now|today|current_(date|time\w*)|localtime\w*|(\w*(rand|uuid|_timestamp|_current_time)\w*|age|curdate|getdate) *\()`).MatchString

// checked is the source with a flag for each rule.
type checked struct {
	*task
	spec    *job.Expect
	table   string
	columns columns
	flags   []string
	dropped string // the condition on the flags
	// feedsItself says that the source reads what the task writes, so a repeat may not see a dropped row again.
	feedsItself bool
}

func (t *task) breaks(rule job.Expectation) string {
	return "NOT coalesce((" + t.render(rule.Rule) + "), FALSE)"
}

func (t *task) expect(spec *job.Expect) {
	c := checked{task: t, spec: spec}
	tests := []string{"source.*"}
	var drops, fails []string
	for i, rule := range spec.Expectations {
		flag := fmt.Sprint("_bot_broke_", i+1)
		c.flags, tests = append(c.flags, flag), append(tests, t.breaks(rule)+" AS "+flag)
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
	query := "SELECT " + strings.Join(tests, ",\n  ") + "\nFROM " + t.source(spec.Source)
	reads := sqltext.Analyze(query, t.dialect).Reads
	c.feedsItself = slices.ContainsFunc(reads, c.writes)
	stage, passes := engine.Stage{Table: "(" + query + ") AS checked"}, "NOT "+c.dropped
	if len(spec.Keys) > 0 || len(reads) != 1 || c.feedsItself || mayVary(query) || !c.sourceIsTable() {
		stage = t.flavour.Stage(t.beside(spec.Target, "checked"), query)
	} else if len(fails) > 0 { // the table may gain a row after it is counted
		passes = fmt.Sprintf("CASE WHEN assert_true(NOT (%s), %s) IS NULL THEN %s END", strings.Join(fails, " OR "),
			t.dialect.Text(spec.Target+": a row that breaks a rule came while the task ran"), passes)
	}
	t.do(stage.Create)
	c.table = stage.Table
	c.columns = t.describe("SELECT * FROM " + c.table).without(append(c.flags, brokenRules)...)

	kept := c.tally()
	if len(spec.Keys) == 0 {
		c.quarantine()
		t.rebuild(spec.Target, c.columns, "SELECT "+c.storable(c.columns)+" FROM "+c.table+"\nWHERE "+passes)
	} else {
		kept = c.merge(kept)
	}
	t.wrote(kept)
	t.tidy(stage.Drop)
}

// sourceIsTable reports whether the source is cheaper to read again than to copy, and will give the same rows.
func (c checked) sourceIsTable() bool {
	name := strings.TrimPrefix(c.spec.Source.Source, "SELECT * FROM ")
	_, isName := sqltext.NameParts(name, c.dialect)
	return isName && c.exists(name)
}

// writes takes bookings for silver.bookings, since one table can be named in several ways.
func (c checked) writes(table sqltext.Table) bool {
	return slices.ContainsFunc([]string{c.spec.Target, c.spec.Quarantine}, func(own string) bool {
		parts, ok := sqltext.NameParts(own, c.dialect)
		read, written := "."+table, "."+strings.ToLower(strings.Join(parts, "."))
		return ok && (strings.HasSuffix(read, written) || strings.HasSuffix(written, read))
	})
}

// tally reports the counts, fails the task if a rule says so, and returns how many rows pass.
func (c checked) tally() (kept int64) {
	counts := c.counts(c.table, append(each(c.flags, countIf), "count(*)", countIf(c.dropped))...)
	total, dropped := counts[len(c.flags)], counts[len(c.flags)+1]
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
func (c checked) quarantine() {
	table := c.spec.Quarantine
	if table == "" {
		return
	}
	var names []string
	for i, rule := range c.spec.Expectations {
		names = append(names, fmt.Sprintf("CASE WHEN %s THEN %s END", c.flags[i], c.dialect.Text(rule.Name)))
	}
	rules := c.column(brokenRules, c.flavour.TextType())
	cs := append(slices.Clone(c.columns), rules)
	query := fmt.Sprintf("SELECT %s, concat_ws(', ', %s) AS %s FROM %s WHERE %s", c.storable(c.columns), list(names), rules.sql, c.table, c.dropped)
	var has columns
	if len(c.spec.Keys) > 0 || c.feedsItself {
		has = c.look(table)
	}
	if has == nil {
		c.rebuild(table, cs, query)
		return
	}
	cs, query = c.fit(table, has, cs, "("+query+") AS dropped")
	c.do(fmt.Sprintf("INSERT INTO %[1]s (%[2]s)\nSELECT * FROM (%[3]s) AS s\nWHERE NOT EXISTS (SELECT 1 FROM %[1]s AS q WHERE %[4]s = %[5]s)",
		table, cs.list(""), query, c.row(cs, "q."), c.row(cs, "s.")))
}

// merge returns how many keys it wrote.
func (c checked) merge(kept int64) int64 {
	keys := c.named(c.columns, "keys", c.spec.Keys...)
	from := c.table + " WHERE NOT " + c.dropped
	c.do(c.flavour.Analyze(c.table))
	counts := c.counts(fmt.Sprintf("(SELECT DISTINCT %s FROM %s) AS keyed", keys.list(""), from), "count(*)", countIf(keys.anyNull()))
	if counts[1] > 0 {
		c.reject("%s: the key (%s) is NULL in %s. Add a rule that drops them.", c.spec.Target, list(keys.names()),
			plural(c.counts(from+" AND ("+keys.anyNull()+")", "count(*)")[0], "row"))
	}
	if counts[0] < kept {
		from = c.newestOfEachKey(keys, from)
	}
	has := c.look(c.spec.Target)
	cs, query := c.columns, "SELECT "+c.storable(c.columns)+" FROM "+from
	if has != nil {
		cs, query = c.fit(c.spec.Target, has, cs, from)
	}
	c.quarantine()
	if has == nil {
		c.do(c.flavour.Replace(c.spec.Target, query, false))
	} else {
		var rules mergeRules
		if arrived, ok := cs.find(ingestedAt); ok { // as when an old day is loaded again
			rules.replaces = fmt.Sprintf("NOT coalesce(t.%[1]s > s.%[1]s, FALSE)", arrived.sql)
		}
		c.upsert(c.spec.Target, query, cs, c.named(cs, "keys", c.spec.Keys...), rules)
	}
	return counts[0]
}

// newestOfEachKey takes the row that was ingested last, as if each batch had been merged when it came.
func (c checked) newestOfEachKey(keys columns, from string) string {
	order := "1"
	if arrived, ok := c.columns.find(ingestedAt); ok {
		order = arrived.sql + " DESC NULLS LAST"
	}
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

func (t *task) rowsFailing(spec *job.Expect) string {
	var conditions []string
	for _, rule := range spec.Expectations {
		if rule.OnViolation == job.Fail {
			conditions = append(conditions, t.breaks(rule))
		}
	}
	if conditions == nil {
		return t.rowsWithUnclearKeys(spec.Source, spec.Keys)
	}
	failing := "SELECT * FROM " + t.source(spec.Source) + " WHERE " + strings.Join(conditions, " OR ")
	if len(spec.Keys) == 0 {
		return failing
	}
	return fmt.Sprintf("%[1]s\nUNION ALL SELECT * FROM (%[2]s) AS keyed WHERE NOT EXISTS (%[1]s)", failing, t.rowsWithUnclearKeys(spec.Source, spec.Keys))
}
