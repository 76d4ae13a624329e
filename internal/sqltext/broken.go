package sqltext

import (
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/words"
)

var (
	aggregates = []string{"count", "count_if", "countif", "sum", "avg", "mean", "min", "max", "median", "mode", "stddev",
		"stddev_pop", "stddev_samp", "variance", "bool_and", "bool_or", "every", "any_value", "first", "last", "min_by",
		"max_by", "approx_count_distinct", "percentile", "percentile_cont", "quantile_cont", "array_agg", "string_agg", "over"}
	// laterClauses change which rows a rule sees in ways that its FROM and WHERE do not tell.
	laterClauses = []string{"having", "qualify", "window", "order", "limit", "offset", "fetch", "union", "except", "intersect"}
	zeroTests    = []string{"=0", "==0", "<1", "<=0"}
)

// BrokenRows turns a failed rule into a query for at most limit of the rows that broke it,
// where the rule's shape allows: a count that must be zero, NOT EXISTS, or a test of each row or group.
func BrokenRows(rule string, d Dialect, limit int) (query string, ok bool) {
	c, err := lexCode(rule, d)
	c = c.statement()
	if err != nil || !effectsOf(c, d).Query || c.find(0, ";") < len(c) {
		return "", false
	}
	start := c.find(0, "select")
	if !c.at(start+1).Is("assert_true") || !c.at(start+2).Is("(") {
		return "", false
	}
	closing := c.find(start+3, ")")
	from := c.find(closing+1, "from")
	if closing == len(c) || c.find(closing+1, ",") < from || c.find(closing+1, laterClauses...) < len(c) {
		return "", false
	}
	shape := ruleShape{sql: rule, test: c[start+3 : c.find(start+3, ",", ")")]}
	if from < len(c) {
		group := c.find(from, "group")
		where := min(c.find(from, "where"), group)
		shape.from, shape.where, shape.groups = c[from:where], c[min(where+1, group):group], c[min(group+2, len(c)):]
	}
	if query, ok = shape.query(); !ok {
		return "", false
	}
	return strings.TrimSpace(fmt.Sprintf("%s %s LIMIT %d", c[:start].text(rule), query, limit)), true
}

// ruleShape is SELECT assert_true(test, …) FROM … WHERE where GROUP BY groups.
type ruleShape struct {
	sql                       string
	test, from, where, groups code
}

func (r ruleShape) query() (string, bool) {
	failed := "(" + r.test.text(r.sql) + ") IS NOT TRUE"
	switch {
	case len(r.test) == 0:
		return "", false
	case len(r.from) == 0:
		return r.subquery()
	case len(r.groups) > 0:
		groups := r.groups.text(r.sql)
		named := !r.groups[0].Is("all") && r.groups[0].Kind != Numeral
		return r.rows(groups+", count(*) AS row_count") + " GROUP BY " + groups + " HAVING " + failed, named
	case !r.test.aggregates():
		return r.rows("*", failed), true
	}
	call, ok := r.test.comparedWithZero()
	switch {
	case ok && call.countsRows():
		return r.rows("*"), true
	case ok && call.at(0).IsAny("count_if", "countif") && call.isCall(1):
		return r.rows("*", call[1:].text(r.sql)), true
	}
	return "", false
}

// subquery handles NOT EXISTS (…) and (SELECT count(*) FROM …) = 0.
func (r ruleShape) subquery() (string, bool) {
	inner, ok := r.test.comparedWithZero()
	if r.test.at(0).Is("not") && r.test.at(1).Is("exists") {
		inner, ok = r.test[2:], true
	}
	from := inner.find(1, "from")
	if !ok || !inner.isCall(0) || !inner.at(1).Is("select") || from == len(inner) {
		return "", false
	}
	rows := inner[from : len(inner)-1]
	plain := rows.find(0, "group") == len(rows) && rows.find(0, laterClauses...) == len(rows)
	if r.test[0].Is("not") && !plain {
		return "SELECT * FROM " + inner.text(r.sql) + " AS broken", true
	}
	return "SELECT * " + rows.text(r.sql), plain && (r.test[0].Is("not") || inner[2:from].countsRows())
}

func (r ruleShape) rows(columns string, filters ...string) string {
	if len(r.where) > 0 {
		filters = append([]string{"(" + r.where.text(r.sql) + ")"}, filters...)
	}
	query := "SELECT " + columns + " " + r.from.text(r.sql)
	if len(filters) > 0 {
		query += " WHERE " + strings.Join(filters, " AND ")
	}
	return query
}

// aggregates reports whether the expression calls an aggregate or window function outside its subqueries.
func (c code) aggregates() bool {
	for i := 0; i < len(c); i++ {
		if c[i].Is("(") && c.at(i+1).IsAny("select", "with") {
			i = c.find(i+1, ")")
		} else if c[i].IsAny(aggregates...) && c.at(i+1).Is("(") {
			return true
		}
	}
	return false
}

// comparedWithZero returns x of x = 0, x < 1 or 0 = x.
func (c code) comparedWithZero() (code, bool) {
	if c.at(0).Text == "0" && c.at(1).Is("=") {
		return c[2:], true
	}
	operator := c.find(0, "=", "<")
	return c[:operator], slices.Contains(zeroTests, c[operator:].joined())
}

// isCall reports whether the bracket at index i is closed by the last token.
func (c code) isCall(i int) bool { return c.at(i).Is("(") && c.find(i+1, ")") == len(c)-1 }

func (c code) countsRows() bool {
	joined := strings.ToLower(c.joined())
	return joined == "count(*)" || joined == "count(1)"
}

func (c code) joined() string {
	return strings.Join(words.Each(c, func(t Token) string { return t.Text }), "")
}
