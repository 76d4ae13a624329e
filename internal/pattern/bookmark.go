package pattern

import "fmt"

// bookmark is how far one reader has read a source into a target: a row of TARGET__cursor.
// It is saved after the rows are written, and writing them again changes nothing, so a crash in between does no harm.
type bookmark struct {
	*task
	table, reader string
	tableExists   bool
	position
}

type position struct {
	definition string // what was being read; the place means nothing under another
	place      string // "" if nothing has been read
	seen       string // sums up the rows at the place, to tell whether any has come since
}

// bookmark finds a reader's position. afresh says that the target is being built from nothing, so every reader starts again.
func (t *task) bookmark(target, reader string, afresh bool) *bookmark {
	b := &bookmark{task: t, table: t.beside(target, "cursor"), reader: t.dialect.Text(reader)}
	if b.tableExists = t.exists(b.table); !b.tableExists || t.planning {
		return b
	}
	if afresh {
		t.do("DELETE FROM " + b.table + " WHERE reader IS NOT NULL")
	}
	for _, row := range t.rows(fmt.Sprintf("SELECT definition, place, seen FROM %s WHERE reader = %s", b.table, b.reader), 1) {
		b.position = position{row[0].Raw, row[1].Raw, row[2].Raw}
	}
	return b
}

// keepOnlyFor forgets a position that was reached under another definition.
func (b *bookmark) keepOnlyFor(definition string) {
	if b.place != "" && b.definition != definition {
		b.do(fmt.Sprintf("DELETE FROM %s WHERE reader = %s", b.table, b.reader))
		b.position = position{}
	}
}

func (b *bookmark) save(to position) {
	if to == b.position || to.place == "" {
		return
	}
	text := b.flavour.TextType()
	cs := columns{b.column("reader", text), b.column("definition", text), b.column("place", text), b.column("seen", text)}
	var selected []string
	for i, value := range []string{b.reader, b.private(to.definition), b.private(to.place), b.private(to.seen)} {
		selected = append(selected, fmt.Sprintf("CAST(%s AS %s) AS %s", value, text, cs[i].sql))
	}
	if query := "SELECT " + list(selected); b.tableExists {
		b.upsert(b.table, query, cs, cs[:1], mergeRules{})
	} else {
		b.create(b.table, query)
	}
	b.position, b.tableExists = to, true
}
