package pattern

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
)

// fewRows is the most rows that are looked up one by one. More are joined in bulk.
const fewRows = 20_000

var (
	timeKind   = regexp.MustCompile(`(?i)^(date|timestamp)[^\[]*$`)
	floatKind  = regexp.MustCompile(`(?i)^(double|float|real)`)
	numberKind = regexp.MustCompile(`(?i)^(u?(tiny|small|big|huge)?int(eger)?|decimal|numeric|double( precision)?|float|real|pg_lsn)(\(.*\))?$`)
	// mayVary reports whether SQL reads the clock or draws lots, so that a row could pass one reading and not the next.
	mayVary = regexp.MustCompile(
		`(?i)\b(now|today|current_(date|time\w*)|localtime\w*|(\w*(rand|uuid|_timestamp|_current_time)\w*|age|curdate|getdate) *\()`).MatchString
)

// reading is what a task wants of its source.
type reading struct {
	source     *sqltext.Template
	cursor     job.Cursor
	conditions []string // that it applies to each row
	target     string
	afresh     bool // nothing that was read before is in the target
}

// increment is the part of a source that a run reads. It may hold rows that were read before, and never lacks one that was not.
type increment struct {
	*bookmark
	from    string  // for a FROM clause, named source
	columns columns // of the source
	cursor  column  // zero if every run reads the whole source
	partial bool    // earlier rows were left out
	size    int64   // how many rows a partial one has
	next    position
	stage   engine.Stage
}

func (t *task) readNew(r reading) *increment {
	in := &increment{bookmark: t.bookmark(r.target, t.Scope.JobName+"/"+t.Task.Name, r.afresh), from: t.source(r.source)}
	in.columns = t.describe("SELECT * FROM " + in.from)
	arrived, loads := t.arrival(r.source, in.columns)
	if r.cursor.Column != "" {
		in.cursor = t.named(in.columns, "cursor", r.cursor.Column)[0]
	} else if conditions := "SELECT " + list(r.conditions); loads && !mayVary(conditions) && len(sqltext.Analyze(conditions, t.dialect).Reads) == 0 {
		in.cursor = arrived // a condition on anything but its row may judge an old row otherwise today
	}
	// With other parameters, or after an edit, the rows behind the place may not be those that were read.
	in.next.definition = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, t.Task.Fingerprint, in.from, r.conditions, in.columns, in.cursor)))[:32]
	in.keepOnlyFor(in.next.definition)
	switch {
	case in.cursor.name == "":
	case t.planning:
		in.from, in.partial, in.next = in.where(in.cursor.sql+" > …"), true, position{"…", "…", "…"}
	case loads && in.cursor == arrived:
		in.afterLastLoad()
	case !timeKind.MatchString(in.cursor.kind) && !numberKind.MatchString(in.cursor.kind):
		t.refuse("The cursor %[1]s must be a number, a date or a timestamp. Cast it in the source, as in CAST(%[1]s AS BIGINT).", in.cursor.name)
	case !timeKind.MatchString(in.cursor.kind) && r.cursor.Lookback > 0:
		t.refuse("lookback_seconds needs a cursor that is a date or a timestamp, and %s is %s.", in.cursor.name, in.cursor.kind)
	default:
		in.fromPlace(t.beside(r.target, "new"), r.cursor.Lookback)
	}
	return in
}

// arrival finds _ingested_at in a table that ingest wrote, which has its list of files beside it. In a copy, the column need not rise.
func (t *task) arrival(source *sqltext.Template, cs columns) (column, bool) {
	arrived, ok := cs.find(ingestedAt)
	table := t.tableOf(source)
	return arrived, ok && table != "" && t.hasRoomBeside(table) && t.exists(t.beside(table, "files"))
}

// afterLastLoad reads the later loads. Rows are only added to such a table, so a count shows whether any came in behind the place.
func (in *increment) afterLastLoad() {
	newer := "FALSE"
	if in.place != "" {
		newer = in.cursor.sql + " > " + in.value(in.place)
	}
	for _, row := range in.rows(fmt.Sprintf("SELECT %s, count(*), %s FROM %s", in.highest("TRUE"), countIf(newer), in.from), 1) {
		total, size := wholeNumber(row[1]), wholeNumber(row[2])
		in.next.place, in.next.seen = row[0].Raw, row[1].Raw
		if in.place != "" && in.seen == strconv.FormatInt(total-size, 10) {
			in.from, in.partial, in.size = in.where(newer), true, size
		}
	}
}

// fromPlace reads what is past the place. It reads the margin again only if that has changed:
// the rows at the place or within the lookback of it, and those with no cursor.
func (in *increment) fromPlace(spare string, lookback time.Duration) {
	cursor := in.cursor.sql
	start := func(place string) string {
		if lookback == 0 {
			return in.value(place)
		}
		return fmt.Sprintf("CAST(%s - INTERVAL '%d' SECOND AS %s)", in.value(place), (lookback+time.Second-1)/time.Second, in.cursor.kind)
	}
	margin := func(place string) (sum string) {
		checksum := in.flavour.Checksum(each(in.columns, func(c column) engine.Column { return c.in("") }))
		for _, row := range in.rows(fmt.Sprintf("SELECT count(*), %s FROM %s\nWHERE %[3]s IS NULL OR %[3]s BETWEEN %s AND %s",
			checksum, in.from, cursor, start(place), in.value(place)), 1) {
			sum = row[0].Raw + " " + row[1].Raw
		}
		return sum
	}
	plausible := "TRUE"
	if timeKind.MatchString(in.cursor.kind) { // a stand-in such as 9999-12-31 would hide every later row
		plausible = fmt.Sprintf("%s < DATE '%d-01-01'", cursor, time.Now().Year()+10)
	} else if floatKind.MatchString(in.cursor.kind) { // and so would NaN
		plausible = fmt.Sprintf("%s < CAST('Infinity' AS %s)", cursor, in.cursor.kind)
	}
	var newer int64
	if in.place != "" {
		in.stage = in.flavour.Stage(spare, fmt.Sprintf("SELECT * FROM %s\nWHERE %[2]s IS NULL OR %[2]s >= %s", in.from, cursor, start(in.place)))
		in.do(in.stage.Create)
		in.do(in.flavour.Analyze(in.stage.Table))
		// A source with nothing at or past the place may have been made again, and is read whole.
		staged, reached := in.stage.Table+" AS source", plausible+" AND "+cursor+" >= "+in.value(in.place)
		selected := []string{in.highest(reached), "count(*)", countIf(cursor + " > " + in.value(in.place))}
		for _, row := range in.rows("SELECT "+list(selected)+" FROM "+staged, 1) {
			if in.partial = row[0].Kind != sqltext.Null; in.partial {
				in.from, in.next.place, in.size, newer = staged, row[0].Raw, wholeNumber(row[1]), wholeNumber(row[2])
			}
		}
	}
	if !in.partial {
		for _, row := range in.rows("SELECT "+in.highest(plausible)+" FROM "+in.from, 1) {
			in.next.place = row[0].Raw
		}
	}
	if in.next.place != "" { // before the rows are read, so that one which comes meanwhile shows as a change
		in.next.seen = margin(in.next.place)
	}
	if in.partial && margin(in.place) == in.seen {
		in.from, in.size = in.where(cursor+" > "+in.value(in.place)), newer
	}
}

func (in *increment) highest(filter string) string {
	return fmt.Sprintf("CAST(max(CASE WHEN %s THEN %s END) AS %s)", filter, in.cursor.sql, in.flavour.TextType())
}

func (in *increment) value(place string) string {
	return "CAST(" + in.private(place) + " AS " + in.cursor.kind + ")"
}

func (in *increment) where(condition string) string {
	return "(SELECT * FROM " + in.from + " WHERE " + condition + ") AS source"
}

// lookup is a table in which a task finds rows by some columns.
type lookup struct {
	table string
	by    columns
}

// index readies tables for small increments, where the engine needs that, and reports whether each has its index.
func (in *increment) index(lookups ...lookup) (all bool) {
	indexer, ok := in.flavour.(engine.Indexer)
	if !ok || in.cursor.name == "" || in.planning {
		return false
	}
	all = true
	for _, l := range lookups {
		for _, row := range in.rows(indexer.LacksIndex(l.table, l.by.names()), 1) {
			if allowed := row[0].Raw == "true"; allowed {
				in.do(indexer.CreateIndex(l.table, l.by.names()))
				in.do(in.flavour.Analyze(l.table))
			} else {
				all = false
			}
		}
	}
	return all
}

func (in *increment) small() bool { return in.partial && in.size <= fewRows && !in.planning }

// begin has a small increment joined through the indexes.
func (in *increment) begin(lookups ...lookup) {
	if in.small() && in.index(lookups...) {
		in.do(in.flavour.(engine.Indexer).JoinByIndex())
	}
}

// finish moves the bookmark, once the increment is in the target.
func (in *increment) finish(lookups ...lookup) {
	if !in.partial {
		in.index(lookups...)
	}
	in.save(in.next)
	in.tidy(in.stage.Drop)
}

// tableOf is the name of a source that is a plain table, or "".
func (t *task) tableOf(source *sqltext.Template) string {
	name := strings.TrimPrefix(source.Source, "SELECT * FROM ")
	if _, isName := sqltext.NameParts(name, t.dialect); !isName || !t.exists(name) {
		return ""
	}
	return name
}
