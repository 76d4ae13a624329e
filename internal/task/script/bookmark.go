package script

import "fmt"

// Bookmark is how far one reader has read a source into a target: a row of TARGET__cursor.
// It is saved after the rows are written, and writing them again changes nothing, so a crash in between does no harm.
type Bookmark struct {
	*Script
	table, reader string
	tableExists   bool
	Position
}

type Position struct {
	Definition string // what was being read; the place means nothing under another
	Place      string // "" if nothing has been read
	Seen       string // sums up the rows at the place, to tell whether any has come since
}

// Bookmark finds a reader's position. afresh says that the target is being built from nothing, so every reader starts again.
func (t *Script) Bookmark(target, reader string, afresh bool) *Bookmark {
	b := &Bookmark{Script: t, table: t.SideTable(target, "cursor"), reader: t.Dialect.Text(reader)}
	if b.tableExists = t.Exists(b.table); !b.tableExists || t.Planning {
		return b
	}
	if afresh {
		t.Do("DELETE FROM " + b.table + " WHERE reader IS NOT NULL")
	}
	for _, row := range t.Rows(fmt.Sprintf("SELECT definition, place, seen FROM %s WHERE reader = %s", b.table, b.reader), 1) {
		b.Position = Position{row[0].Raw, row[1].Raw, row[2].Raw}
	}
	return b
}

// ForgetCursors is for a target that is being rebuilt. Its task may have had a cursor, and may have it again.
func (t *Script) ForgetCursors(target string) {
	if t.HasRoomForSuffix(target) && !t.Planning {
		t.Bookmark(target, "", true)
	}
}

// keepOnlyFor forgets a position that was reached under another definition.
func (b *Bookmark) keepOnlyFor(definition string) {
	if b.Place != "" && b.Definition != definition {
		b.Do(fmt.Sprintf("DELETE FROM %s WHERE reader = %s", b.table, b.reader))
		b.Position = Position{}
	}
}

// ForgetBefore deletes every reader's position under a definition whose place sorts before the given one.
func (b *Bookmark) ForgetBefore(definition, place string) {
	if b.tableExists {
		b.Do(fmt.Sprintf("DELETE FROM %s WHERE definition = %s AND place < %s", b.table, b.Dialect.Text(definition), b.Dialect.Text(place)))
	}
}

func (b *Bookmark) Save(to Position) {
	if to == b.Position || to.Place == "" {
		return
	}
	text := b.Flavour.TextType()
	cs := Columns{b.Column("reader", text), b.Column("definition", text), b.Column("place", text), b.Column("seen", text)}
	var selected []string
	for i, value := range []string{b.reader, b.PrivateText(to.Definition), b.PrivateText(to.Place), b.PrivateText(to.Seen)} {
		selected = append(selected, b.AsText(value)+" AS "+cs[i].SQL)
	}
	if query := "SELECT " + List(selected); b.tableExists {
		b.upsert(b.table, query, cs, cs[:1], MergeRules{Sets: cs[1:]})
	} else {
		b.Create(b.table, query)
	}
	b.Position, b.tableExists = to, true
}
