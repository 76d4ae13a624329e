package bigquery

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	bq "google.golang.org/api/bigquery/v2"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
)

// show answers the statements by which the flavour reads the catalogue. BigQuery has no SHOW, and its INFORMATION_SCHEMA is billed
// and slow, so they go to the API. Each row has a name, a kind, a type and a description, and what does not exist has no rows.
//
//	SHOW SCHEMAS IN project
//	SHOW TABLES IN project.dataset
//	SHOW COLUMNS IN table
//	SHOW TABLE table
func (s *session) show(ctx context.Context, code engine.Code, keep int) (engine.Result, error) {
	at := 2
	if code.Is(at, "IN") {
		at++
	}
	parts, isName := sqltext.NameParts(code[min(at, len(code)):].String(), dialect)
	var objects []catalog.Object
	var t *trouble
	descriptions := map[string]string{}
	switch {
	case isName && code.Is(1, "SCHEMAS") && len(parts) == 1:
		objects, t = s.datasets(ctx, parts[0])
	case isName && code.Is(1, "TABLES") && len(parts) == 2:
		objects, t = s.tables(ctx, engine.Schema{Catalog: parts[0], Name: parts[1]})
	case isName && code.Is(1, "COLUMNS", "TABLE") && len(parts) <= 3:
		reference := s.settings.reference(parts)
		if reference.DatasetId == "" {
			return engine.Result{}, &engine.Error{Class: engine.SQLError, Code: "3F000",
				Message: parts[0] + " is in no dataset: write DATASET." + parts[0] + ", or give the datasource a dataset"}
		}
		var table *bq.Table
		if table, t = s.table(ctx, reference); t == nil {
			if code.Is(1, "COLUMNS") {
				for _, field := range orEmpty(table.Schema).Fields {
					objects = append(objects, catalog.Object{Name: field.Name, Kind: catalog.KindColumn, Type: typeOf(field)})
					descriptions[field.Name] = field.Description
				}
			} else if kindOf(table.Type) == catalog.KindTable {
				objects = []catalog.Object{{Name: orEmpty(table.TableReference).TableId, Kind: catalog.KindTable}}
			}
		}
	default:
		return engine.Result{}, &engine.Error{Class: engine.SQLError, Code: syntaxError, Message: "BigQuery has no SHOW: select from INFORMATION_SCHEMA"}
	}
	if t != nil && t.Status != http.StatusNotFound {
		return engine.Result{}, t.failure(ctx)
	}
	var result engine.Result
	for _, name := range []string{"name", "kind", "type", "description"} {
		result.Columns = append(result.Columns, engine.Column{Name: name, Type: "STRING"})
	}
	for _, o := range objects[:min(keep, len(objects))] {
		result.Rows = append(result.Rows, []sqltext.Value{engine.Text(o.Name), engine.Text(string(o.Kind)), engine.Text(o.Type), engine.Text(descriptions[o.Name])})
	}
	return result, nil
}

// reference fills in the parts that a table's name leaves out.
func (s *Settings) reference(parts []string) *bq.TableReference {
	full := append([]string{s.Project, s.Dataset}[:3-len(parts)], parts...)
	return &bq.TableReference{ProjectId: full[0], DatasetId: full[1], TableId: full[2]}
}

func kindOf(tableType string) catalog.Kind {
	if strings.HasSuffix(tableType, "VIEW") {
		return catalog.KindView
	}
	return catalog.KindTable
}

const listedAtOnce = 1000

func (s *session) table(ctx context.Context, r *bq.TableReference) (*bq.Table, *trouble) {
	return ask(ctx, s, s.api.Tables.Get(r.ProjectId, r.DatasetId, r.TableId))
}

func (s *session) datasets(ctx context.Context, project string) (objects []catalog.Object, t *trouble) {
	t = eachPage(ctx, s, s.api.Datasets.List(project).MaxResults(listedAtOnce), func(page *bq.DatasetList) string {
		for _, dataset := range page.Datasets {
			objects = append(objects, catalog.Object{Name: orEmpty(dataset.DatasetReference).DatasetId, Kind: catalog.KindSchema})
		}
		return page.NextPageToken
	})
	return inOrder(objects, t)
}

func (s *session) tables(ctx context.Context, in engine.Schema) (objects []catalog.Object, t *trouble) {
	t = eachPage(ctx, s, s.api.Tables.List(in.Catalog, in.Name).MaxResults(listedAtOnce), func(page *bq.TableList) string {
		for _, table := range page.Tables {
			objects = append(objects, catalog.Object{Name: orEmpty(table.TableReference).TableId, Kind: kindOf(table.Type)})
		}
		return page.NextPageToken
	})
	return inOrder(objects, t)
}

func (s *session) routines(ctx context.Context, in engine.Schema) (objects []catalog.Object, t *trouble) {
	t = eachPage(ctx, s, s.api.Routines.List(in.Catalog, in.Name).MaxResults(listedAtOnce), func(page *bq.ListRoutinesResponse) string {
		for _, routine := range page.Routines {
			objects = append(objects, catalog.Object{Name: orEmpty(routine.RoutineReference).RoutineId})
		}
		return page.NextPageToken
	})
	return inOrder(objects, t)
}

// inOrder sorts a whole list by name, and drops one that was cut short.
func inOrder(objects []catalog.Object, t *trouble) ([]catalog.Object, *trouble) {
	if t != nil {
		return nil, t
	}
	slices.SortFunc(objects, func(a, b catalog.Object) int { return cmp.Compare(a.Name, b.Name) })
	return objects, nil
}
