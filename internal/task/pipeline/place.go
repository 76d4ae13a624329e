package pipeline

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"

	"medallion-bot/internal/engine/bulk"
	"medallion-bot/internal/task/script"
)

// place is how far the cursor has read, and what the rows of this run show of it. It moves by the rows that were copied,
// so it needs no second look at the source, which would be another snapshot.
type place struct {
	*script.Increment
	from     *script.Script
	source   bulk.Column
	name     string // of the cursor, in the source
	index    int    // of the cursor among the columns
	lookback time.Duration
	fresh    bool // the target has no rows
	seen     seen

	old, next *mark // nil if there is none
	reached   bool  // a row is at or past the old mark
	// A cursor past now is not taken for the place, where it would hide every row until then. Its row is read again instead.
	now, farOff bulk.Int128
}

// mark is a value of the cursor, and how many of this run's rows have it.
type mark struct {
	text  string
	order bulk.Int128
	rows  int64
}

// seen is kept in the bookmark, for append to tell the rows that it reads again.
type seen struct {
	Rows     int64    `json:"rows"`               // at the place
	Compared []string `json:"compared,omitempty"` // the columns that every appended row has had
}

func (m *move) findPlace() *place {
	cursor := m.find("cursor", m.cursor.Column)[0]
	p := &place{from: m.from, index: max(slices.Index(m.columns(), cursor), 0), lookback: m.cursor.Lookback}
	if m.Err != nil {
		return nil
	}
	p.source, p.fresh = m.given[p.index], !m.Planning && (m.has == nil || !m.HasRows(m.target))
	p.name = p.source.Name
	switch kind := p.source.Type.Kind; {
	case m.Planning:
		p.name = cursor.Name
	case !kind.HasDate() && !kind.IsExactNumber() && !kind.IsFloat():
		m.RefuseTask("The cursor %[1]s must be a number, a date or a timestamp. Cast it in the source, as in CAST(%[1]s AS BIGINT).", p.source.Name)
	case !kind.HasDate() && p.lookback > 0:
		m.RefuseTask("lookback_seconds needs a cursor that is a date or a timestamp, and %s is %s.", p.source.Name, p.source.Declared)
	case kind.HasDate():
		p.now, p.farOff = p.moment(time.Now()), p.moment(time.Now().AddDate(10, 0, 0))
	default:
		p.now, p.farOff = bulk.Int128{Hi: math.MaxInt64}, bulk.Int128{Hi: math.MaxInt64}
	}
	p.Increment = &script.Increment{Bookmark: m.Bookmark(m.target, m.Scope.JobName+"/"+m.Task.Name, p.fresh), Cursor: m.has.Held(cursor)}
	p.Next.Definition = m.definition()
	_ = json.Unmarshal([]byte(p.Seen), &p.seen) // nothing, on a first run
	if v := (bulk.Vector{Type: p.source.Type}); m.Planning {
		p.old = &mark{text: "…"}
	} else if m.Err == nil && p.Definition == p.Next.Definition && v.Parse([]byte(p.Place)) {
		order, _ := orderOf(&v, 0)
		p.old = &mark{text: p.Place, order: order}
	}
	return p
}

// targetWentBack reports that the target has no row at or past the place. stage and keys may be empty.
func (m *move) targetWentBack(stage string, keys script.Columns) bool {
	p := m.place
	return p.old != nil && m.WentBack(script.Target{Table: m.target, Has: m.has, Keys: keys}, m.columns()[p.index], p.old.text, stage)
}

// definition sums up what the place is a place in. With other tables or parameters, the rows behind it may not be those that were read.
// A merge also starts again after an edit or with a new column, to fill that in. An append cannot, since it would repeat rows.
func (m *move) definition() string {
	uses := m.source.Uses
	parts := fmt.Append(nil, m.Task.Source.Datasource, m.source.Effects.Reads, m.mode, m.cursor.Column)
	for _, use := range uses.Params {
		parts = fmt.Appendf(parts, " %q", m.Scope.Params[use.Name].Raw)
	}
	for _, use := range uses.Tasks {
		if !m.Planning {
			value, _ := m.Scope.Task(use.Task, use.Field)
			parts = fmt.Appendf(parts, " %q", value.Raw)
		}
	}
	if uses.RunDate {
		parts = append(parts, m.Scope.RunDate...)
	}
	if m.mode == mergeRows {
		parts = fmt.Append(parts, m.source.Source, m.keys, m.given)
	}
	return fmt.Sprintf("%x", sha256.Sum256(parts))[:32]
}

// narrow leaves in a query the rows from the lookback on, and those with no cursor.
func (p *place) narrow(query string) string {
	if p.old == nil {
		return query
	}
	start := p.old.text
	if p.lookback > 0 && !p.Planning {
		back := p.lookback.Microseconds()
		if p.source.Type.Kind == bulk.Date {
			back = (back + bulk.MicrosPerDay - 1) / bulk.MicrosPerDay
		}
		start = (&bulk.Vector{Type: p.source.Type, Ints: []int64{int64(p.old.order.Lo) - back}}).String(0)
	}
	name := p.from.Dialect.Name(p.name)
	if p.source.Exact {
		name = p.from.Dialect.ExactName(p.name)
	}
	return fmt.Sprintf("SELECT * FROM (%s) AS _bot_source\nWHERE %[2]s >= %[3]s OR %[2]s IS NULL",
		query, name, p.from.Flavour.Cast(p.from.PrivateText(start), p.source.Declared))
}

func (p *place) watch(b *bulk.Batch) {
	v, highest := &b.Vectors[p.index], -1
	for row := range v.Len() {
		order, ok := orderOf(v, row)
		if !ok || !order.Less(p.farOff) || p.old != nil && order.Less(p.old.order) {
			continue
		}
		if p.reached = true; p.old != nil && order == p.old.order {
			p.old.rows++
		}
		switch {
		case p.now.Less(order):
		case p.next == nil:
			p.next, highest = &mark{order: order, rows: 1}, row
		case p.next.order.Less(order):
			*p.next, highest = mark{order: order, rows: 1}, row
		case p.next.order == order:
			p.next.rows++
		}
	}
	if highest >= 0 {
		p.next.text = v.String(highest)
	}
}

// fellBack reports that the source has nothing at or past the place, as when it has been made again.
func (p *place) fellBack() bool { return p.old != nil && !p.reached && !p.Planning }

// save moves the place, once the rows are in the target.
func (p *place) save(lookups ...script.Lookup) {
	if p.old == nil && p.next == nil { // what has been seen is kept all the same
		p.next = &mark{text: "none"}
	}
	switch {
	case p.Planning:
		p.Next.Place, p.Next.Seen = "…", "…"
	case p.next != nil:
		p.seen.Rows = p.next.rows
		encoded, _ := json.Marshal(p.seen)
		p.Next.Place, p.Next.Seen = p.next.text, string(encoded)
	}
	p.Finish(lookups...)
}

func (p *place) moment(t time.Time) bulk.Int128 {
	if p.source.Type.Kind == bulk.Date {
		return bulk.Int128Of(t.Unix() / 86400)
	}
	return bulk.Int128Of(t.UnixMicro())
}

// earliest is the start of the year 2, in days. A place before it, less a lookback, could not be written for every engine.
const earliest = -718_797

// orderOf gives a number that orders a cursor's values. It is false for one that cannot be a place, such as NULL or NaN.
func orderOf(v *bulk.Vector, row int) (bulk.Int128, bool) {
	switch kind := v.Type.Kind; {
	case v.IsNull(row):
		return bulk.Int128{}, false
	case kind == bulk.Decimal:
		return v.Decimals[row], true
	case kind == bulk.Numeric:
		bounded := bulk.Vector{Type: v.Type.Bounded()}
		if !bounded.Parse(v.Bytes(row)) {
			return bulk.Int128{}, false
		}
		return bounded.Decimals[0], true
	case kind.IsFloat():
		f := v.Floats[row]
		order := bulk.Int128{Lo: math.Float64bits(math.Abs(f))}
		if f < 0 {
			order = order.Neg()
		}
		return order, !math.IsNaN(f) && !math.IsInf(f, 0)
	default:
		n := v.Ints[row]
		return bulk.Int128Of(n), kind.IsInteger() || kind == bulk.Date && n >= earliest || kind != bulk.Date && n >= earliest*bulk.MicrosPerDay
	}
}
