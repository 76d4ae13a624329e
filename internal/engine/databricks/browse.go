package databricks

import (
	"strings"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/words"
)

// Under uses SHOW, which also works where there is no information_schema. It does not tell a view from a table.
func (f flavour) Under(path []string, keep int, ask engine.Ask) (objects []catalog.Object, _ error) {
	name := strings.Join(words.Each(path, f.Name), ".")
	show := func(sql string, kind catalog.Kind, column int) ([]catalog.Object, error) {
		result, err := ask(sql, keep)
		for _, row := range result.Texts() {
			objects = append(objects, catalog.Object{Name: row[column], Kind: kind})
		}
		return objects, err
	}
	switch len(path) {
	case 0:
		return show("SHOW CATALOGS", catalog.KindCatalog, 0)
	case 1:
		return show("SHOW SCHEMAS IN "+name, catalog.KindSchema, 0)
	case 2:
		return show("SHOW TABLES IN "+name, catalog.KindTable, 1)
	case 3:
		columns, err := engine.Described(ask("DESCRIBE QUERY SELECT * FROM "+name, keep))
		for _, column := range columns {
			objects = append(objects, catalog.Object{Name: column.Name, Kind: catalog.KindColumn, Type: column.Type})
		}
		return objects, err
	}
	return nil, nil
}
