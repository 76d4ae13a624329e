package store

import (
	"testing"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/tables"
)

func TestTheTablesOfADatabaseThatNothingPointsAtAreNotListed(t *testing.T) {
	must(t, open(t, t.TempDir()).Update(func(tx *Tx) {
		ledger := tx.Ledger()
		for _, database := range []string{"old", "new"} {
			ledger.Put(tables.Entry{ID: tables.ID{Database: database, Name: "orders"}, Datasource: "warehouse"})
		}
		for _, database := range []string{"old", "new", "old"} {
			ledger.Learn("warehouse", catalog.Question{}, catalog.Answer{Database: database})
			if listed := ledger.Shared(); len(listed) != 1 || listed[0].Database != database {
				t.Errorf("pointed at %s, it lists %v", database, listed)
			}
		}
	}))
}
