package trust_test

import (
	"slices"
	"strings"
	"testing"
)

// ledger lists the tables of the ledger with that last part.
func (b bot) ledger(last string) string {
	b.T.Helper()
	var names []string
	for _, e := range b.Ledger() {
		if strings.HasSuffix(e.Name, "."+last) {
			names = append(names, e.Name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

// paths gives the ways to put the empty schema work before the default one.
func (b bot) paths() []string {
	b.SQL("CREATE SCHEMA work")
	if b.postgres {
		return []string{"SET search_path = work, public", `SET search_path = "$user", work, public`}
	}
	home := b.SQL("SELECT current_database() AS v")
	return []string{"USE work", "USE " + home + ".work", "SET search_path = 'work,main'", "SET schema = 'work'"}
}

func TestANameFoundAlongAPathIsHeldUpLikeAnyOther(t *testing.T) {
	onBoth(t, func(b bot) {
		paths := b.paths()
		b.spoil()
		for _, path := range paths {
			b.Job("report", "", task("sum", "", path, sumUp))
			b.blocked("run report", ".s is unchecked")
			b.is("1", len(strings.Fields(b.ledger("gold"))))
		}
		// A sound table earlier on the path hides the bad one, for as long as it is there.
		b.SQL("CREATE TABLE work.s AS SELECT 3 AS amount")
		b.runs("run report", "completed: sum=completed")
		b.SQL("DROP TABLE work.s")
		b.blocked("run report", ".s is unchecked")
		b.has("3", "total", "gold")
	})
}

func TestAStagingTableFoundAlongAPathIsStagedAgain(t *testing.T) {
	onBoth(t, func(b bot) {
		for _, path := range b.paths() {
			b.SQL("DELETE FROM gold", "INSERT INTO broken VALUES (1)")
			b.Job("daily", "", task("stage", "", path, "TRUNCATE s", loadDay), task("sum", "depends_on: [stage]", path, tripwire, sumUp))
			failed := b.runs("run daily"+firstDay, "failed: stage=completed sum=failed")
			b.SQL("DELETE FROM broken")
			b.runs("run daily with day = 2020-03-02", "completed: stage=completed sum=completed")
			b.runs("rerun "+failed.ID, "completed: stage=completed sum=completed")
			b.has("7 100", "total", "gold")
			b.is("1", len(strings.Fields(b.ledger("s"))))
		}
	})
}

func TestUseOfACatalogOrASchemaNamesOneTable(t *testing.T) {
	b := onDuckDB(t)
	home := b.SQL("ATTACH ':memory:' AS lake", "CREATE SCHEMA lake.silver", "CREATE SCHEMA silver", "CREATE SCHEMA work", "SELECT current_database() AS v")
	for table, c := range map[string]struct{ use, name, want string }{
		"a": {"USE lake", "silver.a", "lake.silver.a"},
		"b": {"USE work", "silver.b", home + ".silver.b"},
		"c": {"USE lake", "c", "lake.main.c"},
		"d": {"USE lake.silver", "lake.d", "lake.silver.d"},
		"e": {"USE lake.silver", home + ".e", home + ".main.e"},
	} {
		b.SQL(c.use, "DROP TABLE IF EXISTS "+c.name, "CREATE TABLE "+c.name+" AS SELECT 1 AS n")
		b.is(c.want, b.ledger(table))
		b.has("1", "n", c.want)
	}
}
