package changes

import (
	"testing"

	"medallion-bot/internal/testrig/tasktest"
)

// The tables are as b1dd0d9 left them: a version for each of two equal copies, a placeholder taken for a value, and a batch that was cut off.
func TestTheFirstReleasesTablesGoOnWorking(t *testing.T) {
	const task = "type: apply_changes, source: '@feed', target: '@dim', keys: [id], sequence_by: day, except_columns: [day], scd_type: 2, cursor: day"
	const versions, settings = "SELECT * FROM @dim ORDER BY id, valid_from", "'type 2, keys (id), sequence day, deletes closed'"
	tasktest.OnEveryEngine(t, map[string]func(*tasktest.Warehouse){"type 2": func(w *tasktest.Warehouse) {
		w.SkipIfSlow()
		text := w.Settings.Flavour().TextType()
		w.Do("CREATE TABLE @feed (id INT, city "+text+", day INT, PRIMARY KEY (day, id))",
			"INSERT INTO @feed VALUES (1, 'Rome', 1), (1, 'Rome', 2), (2, 'Oslo', 1), (2, '"+unavailable+"', 2)",
			"CREATE TABLE @dim__changes (id INT, city "+text+", day INT, _deleted BOOLEAN, _batch INT, _mark "+text+", _settings "+text+")",
			"INSERT INTO @dim__changes SELECT *, FALSE, 1, NULL, NULL FROM @feed",
			"INSERT INTO @dim__changes (_batch, _mark, _settings) VALUES (1, 'checked', "+settings+"), (1, 'applied', "+settings+")",
			"INSERT INTO @dim__changes VALUES (9, 'Gent', 1, FALSE, 2, NULL, NULL)",
			"CREATE TABLE @dim AS SELECT id, city, day AS valid_from, nullif(day + 1, 3) AS valid_to, day = 2 AS is_current FROM @feed")
		w.Run(task, "changes=0 deletes=0 rows=0")
		w.Do("INSERT INTO @feed VALUES (1, 'Rome', 3), (1, 'Bern', 4)")
		w.Run(task, "changes=2 deletes=0 rows=2")
		w.Want(versions, "1|Rome|1|2|false; 1|Rome|2|4|false; 1|Bern|4|NULL|true; 2|Oslo|1|2|false; 2|"+unavailable+"|2|NULL|true")

		w.Do("DELETE FROM @dim WHERE id > 0") // the upgrade step
		w.Run(task, "")
		w.Want(versions, "1|Rome|1|4|false; 1|Bern|4|NULL|true; 2|Oslo|1|NULL|true")
	}})
}
