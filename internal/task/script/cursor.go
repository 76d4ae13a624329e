package script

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
	timeType   = regexp.MustCompile(`(?i)^(date|timestamp)[^\[]*$`)
	floatType  = regexp.MustCompile(`(?i)^(double|float|real)`)
	numberType = regexp.MustCompile(
		`(?i)^(u?(tiny|small|big|huge)?int(eger|64)?|decimal|(big)?numeric|number|double( precision)?|float(64)?|real|pg_lsn)(\(.*\))?$`)
	// MayVary reports whether SQL reads the clock or draws lots, so that a row could pass one reading and not the next.
	MayVary = regexp.MustCompile(
		`(?i)\b(now|today|current_(date|time\w*)|localtime\w*|(\w*(rand|uuid|_timestamp|_current_time)\w*|age|curdate|getdate) *\()`).MatchString
)

// ReadsOnlyItsRow is false for conditions that may judge an old row otherwise today.
func ReadsOnlyItsRow(dialect sqltext.Dialect, conditions ...string) bool {
	query := "SELECT " + List(conditions)
	return !MayVary(query) && len(sqltext.Analyze(query, dialect).Reads) == 0
}

// Reading is what a task wants of its source.
type Reading struct {
	Source     *sqltext.Template
	Cursor     job.Cursor
	Conditions []string // that it applies to each row
	Target     string
	Afresh     bool     // nothing that was read before is in the target
	Held       Columns  // the target's, if it keeps the cursor of each row
	Keys       []string // by which such a target is merged
}

// Increment is the part of a source that a run reads. It may hold rows that were read before, and never lacks one that was not.
type Increment struct {
	*Bookmark
	From    string  // for a FROM clause, under the source's alias
	Columns Columns // of the source
	Cursor  Column  // zero if every run reads the whole source
	partial bool    // earlier rows were left out
	size    int64   // how many rows a partial one has
	Next    Position
	stage   engine.Stage

	// A bookmark's Seen holds both: what the source had, and the highest cursor among the rows that the target was given.
	seen, kept string
	target     Target

	replaced replacements
}

func (t *Script) ReadNew(r Reading) *Increment {
	in := &Increment{Bookmark: t.Bookmark(r.Target, t.Scope.JobName+"/"+t.Task.Name, r.Afresh), From: t.Source(r.Source)}
	in.Columns = t.Describe("SELECT * FROM " + in.From)
	arrived, loads := t.ingestCursor(r.Source, in.Columns)
	if r.Cursor.Column != "" {
		in.Cursor = t.FindColumns(in.Columns, "cursor", r.Cursor.Column)[0]
	} else if loads && ReadsOnlyItsRow(t.Dialect, r.Conditions...) {
		in.Cursor = arrived
	}
	// With other parameters, after an edit, or once ingest has replaced rows, those behind the place may not be those that were read.
	in.replaced = t.replacementsIn(r.Source)
	definition := fmt.Append(nil, t.Task.Fingerprint, in.From, r.Conditions, in.Columns, in.Cursor, in.replaced.latest)
	in.Next.Definition = fmt.Sprintf("%x", sha256.Sum256(definition))[:32]
	in.keepOnlyFor(in.Next.Definition)
	in.seen, in.kept, _ = strings.Cut(in.Seen, keptAfter)
	in.target = Target{Table: r.Target, Has: r.Held, Keys: t.FindColumns(in.Columns, "keys", r.Keys...)}
	switch {
	case in.Cursor.Name == "":
	case t.Planning:
		in.From, in.partial, in.Next = in.where(in.Cursor.SQL+" > …"), true, Position{"…", "…", "…"}
	case loads && in.Cursor == arrived:
		in.afterLastLoad()
	case !timeType.MatchString(in.Cursor.Type) && !numberType.MatchString(in.Cursor.Type):
		t.RefuseTask("The cursor %[1]s must be a number, a date or a timestamp. Cast it in the source, as in CAST(%[1]s AS BIGINT).", in.Cursor.Name)
	case !timeType.MatchString(in.Cursor.Type) && r.Cursor.Lookback > 0:
		t.RefuseTask("lookback_seconds needs a cursor that is a date or a timestamp, and %s is %s.", in.Cursor.Name, in.Cursor.Type)
	default:
		in.fromPlace(t.SideTable(r.Target, "new"), r.Cursor.Lookback)
		in.suggestIndex(r.Source)
	}
	return in
}

// suggestIndex names the index without which every run scans the source. It says so when the cursor starts, and not on each run.
// The source is not the task's to alter.
func (in *Increment) suggestIndex(source *sqltext.Template) {
	indexer, ok := in.Flavour.(engine.Indexer)
	if !ok || in.Place != "" || in.Next.Place == "" {
		return
	}
	if table, by := in.TableOf(source), []string{in.Cursor.Name}; table != "" && len(in.Rows(indexer.LacksIndex(table, by), 1)) > 0 {
		in.ReportFigure("suggested_index", sqltext.TextValue(indexer.CreateIndex(table, by)))
	}
}

// ingestCursor finds _ingested_at in a table that ingest wrote, which has its list of files beside it. In a copy, the column need not rise.
func (t *Script) ingestCursor(source *sqltext.Template, cs Columns) (Column, bool) {
	arrived, ok := cs.Find(IngestedAt)
	if !ok {
		return arrived, false
	}
	table := t.TableOf(source)
	return arrived, table != "" && t.HasRoomForSuffix(table) && t.Exists(t.SideTable(table, "files"))
}

// afterLastLoad reads the later loads. Rows are only added to such a table, so a count shows whether any came in behind the place.
func (in *Increment) afterLastLoad() {
	newer := "FALSE"
	if in.Place != "" {
		newer = in.Cursor.SQL + " > " + in.value(in.Place)
	}
	for _, row := range in.Rows(fmt.Sprintf("SELECT %s, count(*), %s FROM %s", in.highest("TRUE"), CountIf(newer), in.From), 1) {
		total, size := WholeNumber(row[1]), WholeNumber(row[2])
		in.Next.Place, in.Next.Seen = row[0].Raw, row[1].Raw
		if in.Place != "" && in.seen == strconv.FormatInt(total-size, 10) && !in.WentBack(in.target, in.Cursor, in.kept, "") {
			in.From, in.partial, in.size = in.where(newer), true, size
		}
	}
}

// fromPlace reads what is past the place. It reads the margin again only if that has changed:
// the rows at the place or within the lookback of it, and those with no cursor.
func (in *Increment) fromPlace(spare string, lookback time.Duration) {
	cursor := in.Cursor.SQL
	start := func(place string) string {
		if lookback == 0 {
			return in.value(place)
		}
		moment, seconds := engine.Column{Name: in.value(place), Type: in.Cursor.Type}, int64((lookback+time.Second-1)/time.Second)
		return in.Flavour.Cast(in.Flavour.SecondsBefore(moment, seconds), in.Cursor.Type)
	}
	margin := func(place string) (sum string) {
		checksum := in.Flavour.Checksum(Map(in.Columns, func(c Column) engine.Column { return c.Qualified("") }))
		for _, row := range in.Rows(fmt.Sprintf("SELECT count(*), %s FROM %s\nWHERE %[3]s IS NULL OR %[3]s BETWEEN %s AND %s",
			checksum, in.From, cursor, start(place), in.value(place)), 1) {
			sum = row[0].Raw + " " + row[1].Raw
		}
		return sum
	}
	plausible := "TRUE"
	if timeType.MatchString(in.Cursor.Type) { // a time in the future would hide every row until then
		plausible = cursor + " <= " + in.moment(time.Now(), in.Cursor.Type)
	} else if floatType.MatchString(in.Cursor.Type) { // and so would NaN
		plausible = cursor + " < " + in.Flavour.Cast("'inf'", in.Cursor.Type)
	}
	var newer int64
	if in.Place != "" {
		in.stage = in.Flavour.Stage(spare, fmt.Sprintf("SELECT * FROM %s\nWHERE %[2]s IS NULL OR %[2]s >= %s", in.From, cursor, start(in.Place)))
		in.Do(in.stage.Create)
		in.Do(in.Flavour.Analyze(in.stage.Table))
		// A source with nothing at or past the place may have been made again, and is read whole.
		staged, reached := in.stage.Table+" AS "+in.SourceAlias, plausible+" AND "+cursor+" >= "+in.value(in.Place)
		selected := []string{in.highest(reached), "count(*)", CountIf(cursor + " > " + in.value(in.Place))}
		for _, row := range in.Rows("SELECT "+List(selected)+" FROM "+staged, 1) {
			if in.partial = row[0].Kind != sqltext.Null && !in.WentBack(in.target, in.Cursor, in.kept, in.stage.Table); in.partial {
				in.From, in.Next.Place, in.size, newer = staged, row[0].Raw, WholeNumber(row[1]), WholeNumber(row[2])
			}
		}
	}
	if !in.partial {
		for _, row := range in.Rows("SELECT "+in.highest(plausible)+" FROM "+in.From, 1) {
			in.Next.Place = row[0].Raw
		}
	}
	if in.Next.Place != "" { // before the rows are read, so that one which comes meanwhile shows as a change
		in.Next.Seen = margin(in.Next.Place)
	}
	if in.partial && margin(in.Place) == in.seen {
		in.From, in.size = in.where(cursor+" > "+in.value(in.Place)), newer
	}
}

func (in *Increment) highest(filter string) string {
	return in.Flavour.Spell(engine.Column{Name: fmt.Sprintf("max(CASE WHEN %s THEN %s END)", filter, in.Cursor.SQL), Type: in.Cursor.Type})
}

func (in *Increment) value(place string) string {
	return in.Flavour.Cast(in.PrivateText(place), in.Cursor.Type)
}

// moment writes a time as a value of a date or timestamp type.
func (t *Script) moment(at time.Time, sqlType string) string {
	return t.Flavour.Cast("TIMESTAMP '"+at.UTC().Format("2006-01-02 15:04:05.000000")+"'", sqlType)
}

func (in *Increment) where(condition string) string {
	return in.AsSource("SELECT * FROM " + in.From + " WHERE " + condition)
}

// Lookup is a table in which a task finds rows by some columns.
type Lookup struct {
	Table string
	By    Columns
}

// index readies tables for small increments, where the engine needs that, and reports whether each has its index.
func (in *Increment) index(lookups ...Lookup) (all bool) {
	indexer, ok := in.Flavour.(engine.Indexer)
	if !ok || in.Cursor.Name == "" || in.Planning {
		return false
	}
	all = true
	for _, l := range lookups {
		for _, row := range in.Rows(indexer.LacksIndex(l.Table, l.By.Names()), 1) {
			if allowed := row[0].Raw == "true"; allowed {
				in.Do(indexer.CreateIndex(l.Table, l.By.Names()))
				in.Do(in.Flavour.Analyze(l.Table))
			} else {
				all = false
			}
		}
	}
	return all
}

// Holds says that an increment which was read elsewhere has so many rows, and leaves out earlier ones.
func (in *Increment) Holds(rows int64) { in.partial, in.size = true, rows }

func (in *Increment) Small() bool { return in.partial && in.size <= fewRows && !in.Planning }

// Begin has a small increment joined through the indexes.
func (in *Increment) Begin(lookups ...Lookup) {
	if in.Small() && in.index(lookups...) {
		in.Do(in.Flavour.(engine.Indexer).JoinByIndex())
	}
}

// Finish moves the bookmark, once the increment is in the target.
func (in *Increment) Finish(lookups ...Lookup) {
	if !in.partial {
		in.index(lookups...)
	}
	if in.kept != "" {
		in.Next.Seen += keptAfter + in.kept
	}
	in.Save(in.Next)
	in.Close()
}

// Close drops what the increment was copied to, if it has not yet.
func (in *Increment) Close() {
	in.CleanUp(in.stage.Drop)
	in.stage.Drop = ""
}

// TableOf is the name of a source that is a plain table, or "".
func (t *Script) TableOf(source *sqltext.Template) string {
	name := strings.TrimPrefix(source.Source, "SELECT * FROM ")
	if _, isName := sqltext.NameParts(name, t.Dialect); !isName || !t.Exists(name) {
		return ""
	}
	return name
}
