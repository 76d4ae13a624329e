package pipeline

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/task"
	"medallion-bot/internal/testrig/enginetest"
)

func (p *pair) reads(keys string, read, written int64) {
	p.Helper()
	if got := p.run(keys, written, "…").Output["read"].Raw; got != fmt.Sprint(read) {
		p.Errorf("read %s rows, want %d", got, read)
	}
}

func (p *pair) ids(want string) {
	p.Helper()
	p.to.Want("SELECT id, name FROM @to ORDER BY 1, 2", want)
}

func TestCursor(t *testing.T) {
	const columns, merging, appending = "id INT, name TEXT, changed TIMESTAMP", "mode: merge, keys: [id], cursor: changed", "mode: append, cursor: changed"
	onEveryPair(t, map[string]func(*pair){
		"merge reads what is new": func(p *pair) {
			p.source(columns, "(1, 'a', "+at(1)+"), (2, 'old', "+at(1)+"), (2, 'b', "+at(2)+"), (3, 'c', NULL)")
			p.reads(merging, 4, 3)
			p.reads(merging, 2, 0)
			p.from.Do("UPDATE @from SET name = 'A', changed = "+at(3)+" WHERE id = 1", "INSERT INTO @from VALUES (4, 'tie', "+at(2)+"), (5, 'late', "+at(0)+")")
			p.reads(merging, 4, 2)
			p.ids("1|A; 2|b; 3|c; 4|tie")
			p.reads(merging+", lookback_seconds: 180", 6, 1)
			p.ids("1|A; 2|b; 3|c; 4|tie; 5|late")
		},
		"merge starts again": func(p *pair) {
			p.source(columns, "(1, 'a', "+at(1)+"), (2, 'b', "+at(5)+")")
			p.reads(merging, 2, 2)
			p.from.Do("ALTER TABLE @from ADD COLUMN more INT DEFAULT 7")
			p.reads(merging, 2, 2)
			p.from.Do("UPDATE @from SET name = 'restored', changed = " + at(0))
			p.reads(merging, 2, 2)
			p.ids("1|restored; 2|restored")
			p.to.Do("DELETE FROM @to")
			p.reads(merging, 2, 2)
		},
		"a date in the future hides nothing": func(p *pair) {
			p.source(columns, "(1, 'a', "+at(1)+"), (2, 'b', TIMESTAMP '9999-12-31'), (3, 'c', current_date + 30)")
			p.reads(appending, 3, 3)
			p.from.Do("INSERT INTO @from VALUES (4, 'd', " + at(2) + ")")
			p.reads(appending, 4, 1)
		},
		"a time in the future can be mended": func(p *pair) {
			p.source(columns, "(1, 'a', "+at(1)+"), (2, 'slip', current_date + 30)")
			p.reads(merging, 2, 2)
			p.from.Do("UPDATE @from SET name = 'b', changed = " + at(2) + " WHERE id = 2")
			p.reads(merging, 2, 1)
			p.ids("1|a; 2|b")
		},
		"a restored target gets its rows back": func(p *pair) {
			for _, keys := range []string{merging, appending, "mode: append, cursor: id"} {
				p.to.Do("DROP TABLE IF EXISTS @to")
				p.source(columns, "(1, 'a', "+at(1)+"), (2, 'b', "+at(2)+"), (3, 'c', "+at(3)+")")
				p.reads(keys, 3, 3)
				p.to.Do("DELETE FROM @to WHERE id > 1")
				p.reads(keys, 3, 2)
				p.ids("1|a; 2|b; 3|c")
				p.reads(keys, 1, 0)
			}
		},
		"a renamed key or cursor repeats no row": func(p *pair) {
			p.source(columns, "(1, 'a', "+at(1)+"), (2, 'b', "+at(2)+")")
			p.reads(merging, 2, 2)
			p.from.Do("ALTER TABLE @from RENAME id TO code", "ALTER TABLE @from RENAME changed TO moved")
			for _, keys := range []string{"mode: merge, keys: [code]", "mode: append, cursor: moved"} {
				p.fails(keys, engine.SQLError, "by which to know its rows")
			}
			p.to.Do("ALTER TABLE @to RENAME id TO code")
			p.reads("mode: merge, keys: [code]", 2, 2)
			p.to.Want("SELECT count(*) FROM @to", "2")
		},
		"each value of a parameter is read whole": func(p *pair) {
			p.source(columns, "(1, 'a', "+at(1)+"), (2, 'b', "+at(5)+")")
			for i, name := range []string{"b", "a", "b"} {
				p.scope.Params = sqltext.Values{"name": sqltext.TextValue(name)}
				p.reads(appending+`, source: "SELECT * FROM @from WHERE name = {{ params.name }}"`, 1, int64(1-i/2))
			}
		},
		"append keeps twins, ties and late rows": func(p *pair) {
			const keys = appending + ", lookback_seconds: 90"
			p.source(columns, "(1, 'a', "+at(0)+"), (2, 'b', "+at(5)+"), (2, 'b', "+at(5)+"), (3, NULL, NULL)")
			p.reads(keys, 4, 4)
			p.reads(keys, 3, 0)
			p.from.Do("INSERT INTO @from VALUES (2, 'b', " + at(5) + "), (4, 'late', " + at(4) + "), (5, 'new', " + at(6) + "), (3, NULL, NULL)")
			p.reads(keys, 7, 4)
			p.ids("1|a; 2|b; 2|b; 2|b; 3|NULL; 3|NULL; 4|late; 5|new")
		},
		"append repeats nothing after a new column or an edit": func(p *pair) {
			p.source(columns, "(1, 'a', "+at(0)+"), (2, 'b', "+at(5)+")")
			p.reads(appending, 2, 2)
			p.from.Do("ALTER TABLE @from ADD COLUMN more INT DEFAULT 7", "INSERT INTO @from VALUES (3, 'c', "+at(5)+", 8)")
			p.reads(appending, 2, 1)
			p.from.Do("INSERT INTO @from VALUES (3, 'c', " + at(5) + ", 9)")
			p.reads(appending+`, source: "SELECT *, 1 AS one FROM @from"`, 3, 1)
			p.to.Want("SELECT count(*), count(more) FROM @to", "4|2")
		},
		"append knows an edited row by its keys, or by a number": func(p *pair) {
			for _, keys := range []string{appending + ", keys: [id]", "mode: append, cursor: id"} {
				p.to.Do("DROP TABLE IF EXISTS @to")
				p.source(columns, "(1, 'a', "+at(0)+"), (2, 'b', "+at(5)+")")
				p.reads(keys, 2, 2)
				p.from.Do("UPDATE @from SET name = 'edited'", "INSERT INTO @from VALUES (3, 'c', "+at(5)+")")
				p.reads(keys, 2, 1)
				p.ids("1|a; 2|b; 3|c")
			}
		},
		"append with no keys does not guess at an edit": func(p *pair) {
			const keys = appending + ", lookback_seconds: 600"
			p.source(columns, "(1, 'a', "+at(0)+"), (2, 'b', "+at(3)+"), (3, 'c', "+at(5)+")")
			p.reads(keys, 3, 3)
			p.from.Do("UPDATE @from SET name = 'version', changed = " + at(6) + " WHERE id = 1")
			p.reads(keys, 3, 1)
			p.from.Do("UPDATE @from SET name = 'edited' WHERE id = 2", "INSERT INTO @from VALUES (4, 'late', "+at(3)+")")
			p.fails(keys, engine.SQLError, `with the same changed. Give the task "keys"`)
			p.ids("1|a; 1|version; 2|b; 3|c")
			p.reads(keys+", keys: [id]", 4, 1)
			p.ids("1|a; 1|version; 2|b; 3|c; 4|late")
		},
		"append warns of a source that fell back": func(p *pair) {
			p.source(columns, "(1, 'a', "+at(0)+"), (2, 'b', "+at(5)+")")
			p.reads(appending, 2, 2)
			p.from.Do("DELETE FROM @from WHERE id = 2")
			if warnings := p.run(appending, 0, "…").Warnings; len(warnings) != 1 {
				p.Errorf("got the warnings %q", warnings)
			}
			p.from.Do("DELETE FROM @from")
			if warnings := p.run(appending, 0, "…").Warnings; len(warnings) != 0 {
				p.Errorf("an empty source got the warnings %q", warnings)
			}
		},
		"every type of cursor": func(p *pair) {
			for _, c := range [][3]string{{"DECIMAL(20,2)", "-1.5", "0.25"}, {"NUMERIC", "9", "10"}, {"REAL", "-0.3", "-0.1"}, {"DATE", "'1999-12-31'", "'2000-01-01'"},
				{"TIMESTAMPTZ", "'2026-03-15 10:00:00.000001+02'", "'2026-03-15 09:00:00Z'"}} {
				p.to.Do("DROP TABLE IF EXISTS @to")
				p.source("id INT, changed "+c[0], "(1, "+c[1]+"), (2, "+c[2]+")")
				p.reads(appending, 2, 2)
				p.reads(appending, 1, 0)
			}
			p.source(columns, "(1, 'a', NULL)")
			p.fails("mode: append, cursor: name", engine.SQLError, "must be a number, a date or a timestamp")
			p.fails("mode: append, cursor: id, lookback_seconds: 1", engine.SQLError, "lookback_seconds needs")
		},
		"the place is not public": func(p *pair) {
			p.source(columns, "(1, 'a', "+at(47)+")")
			p.before = func(s *task.Statement) error {
				if strings.Contains(s.Public, ":47") || s.Public == "" && strings.Contains(s.SQL, ":47") {
					p.Errorf("everyone would see %s", s.SQL)
				}
				return nil
			}
			p.reads(merging, 1, 1)
			p.reads(merging, 1, 0)
		},
		"seeded histories with cuts": seededHistory,
	})
}

// seededHistory adds rows, some of them twins and late ones, and cuts runs off at random. The target must end as the source is.
func seededHistory(p *pair) {
	const keys = "mode: append, cursor: changed, lookback_seconds: 120"
	random := rand.New(rand.NewPCG(17, 0))
	p.source("id INT, changed TIMESTAMP", "(0, NULL)")
	for minute := 2; minute < 14; minute++ {
		for range random.IntN(4) {
			p.from.Do(fmt.Sprintf("INSERT INTO @from VALUES (%d, %s)", random.IntN(2), at(minute-random.IntN(3))))
		}
		p.cut(keys, random.IntN(10))
	}
	p.run(keys, -1, "…")
	p.to.Want("SELECT * FROM @to ORDER BY 1, 2 NULLS LAST", enginetest.Table(p.from.Do("SELECT * FROM @from ORDER BY 1, 2 NULLS LAST")))
}
