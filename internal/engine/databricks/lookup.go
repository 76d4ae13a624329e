package databricks

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/sparksql"
	"medallion-bot/internal/sqltext"
)

func (w *warehouse) Lookup(ctx context.Context, options engine.SessionOptions, q catalog.Question) (catalog.Answer, error) {
	s, err := w.Session(ctx, options)
	if err != nil {
		return catalog.Answer{}, err
	}
	defer s.Close()
	result, err := s.Exec(ctx, engine.Statement{SQL: "SELECT current_catalog(), current_schema()", KeepRows: 1})
	if err != nil {
		return catalog.Answer{}, engine.OfQuery(err)
	}
	if len(result.Rows) != 1 || len(result.Rows[0]) != 2 {
		return catalog.Answer{}, engine.Errorf(engine.SQLError, "Databricks did not say which catalog and schema are current")
	}
	home := engine.Schema{Catalog: strings.ToLower(result.Rows[0][0].Raw), Name: strings.ToLower(result.Rows[0][1].Raw)}
	c := &catalogue{session: s, ctx: ctx, home: home, current: home.Catalog, listed: map[string][]string{}}
	answer, err := engine.Resolve(q, func(q catalog.Question, into engine.Entries) error {
		into.Fill(q, c.table, c.function)
		return c.err
	})
	answer.Database = strings.ToLower("databricks:" + w.origin.String())
	return answer, err
}

// catalogue reads the catalogue for one lookup, with the commands that Unity Catalog and a Hive metastore both have.
// Each is slow, so it lists a schema's views and functions once, and describes only those that are asked about. After an error it asks nothing more.
type catalogue struct {
	session engine.Session
	ctx     context.Context
	home    engine.Schema
	current string              // the session's catalog
	listed  map[string][]string // by the command that listed them
	err     error
}

// ask returns no rows for what the warehouse cannot say: a schema that does not exist, or a catalog that has no views.
func (c *catalogue) ask(sql string) (rows [][]string, answered bool) {
	if c.err != nil {
		return nil, false
	}
	result, err := c.session.Exec(c.ctx, engine.Statement{SQL: sql, KeepRows: math.MaxInt})
	if failure, ok := errors.AsType[*engine.Error](err); !ok || failure.Class != engine.SQLError || failure.Code == "28000" {
		c.err = engine.OfQuery(err)
	}
	return result.Texts(), err == nil
}

// has reports whether a SHOW command lists the name, in the given column.
func (c *catalogue) has(show string, column int, in engine.Schema, name string) bool {
	sql := show + " IN " + in.Quoted(sparksql.Dialect)
	names, known := c.listed[sql]
	if !known {
		if in.Catalog != c.current { // Unity Catalog lists only the current catalog's
			if _, answered := c.ask("SET CATALOG " + sparksql.Dialect.Name(in.Catalog)); !answered {
				return false
			}
			c.current = in.Catalog
		}
		rows, _ := c.ask(sql)
		for _, row := range rows {
			if column < len(row) {
				names = append(names, strings.ToLower(catalog.LastPart(row[column])))
			}
		}
		c.listed[sql] = names
	}
	return slices.Contains(names, name)
}

func (c *catalogue) describe(kind string, in engine.Schema, name string) [][]string {
	rows, _ := c.ask("DESCRIBE " + kind + " EXTENDED " + in.Quoted(sparksql.Dialect) + "." + sparksql.Dialect.Name(name))
	return rows
}

func (c *catalogue) table(name string) engine.Relation {
	relation := engine.Relation{Name: c.home.Full(name)}
	if in, last := c.home.Place(name); c.has("SHOW VIEWS", 1, in, last) {
		relation.View, relation.Query = readView(c.describe("TABLE", in, last), in)
	}
	return relation
}

// readView reads DESCRIBE TABLE EXTENDED. The columns come first, so a later row of the same name stands.
func readView(rows [][]string, in engine.Schema) (plain bool, query engine.Uses) {
	facts := map[string]string{}
	for _, row := range rows {
		if len(row) > 1 {
			facts[row[0]] = row[1]
		}
	}
	// A view's names are read in the schema that was current when it was made.
	if parts, ok := sqltext.NameParts(strings.ToLower(facts["View Catalog and Namespace"]), sparksql.Dialect); ok && len(parts) == 2 {
		in = engine.Schema{Catalog: parts[0], Name: parts[1]}
	}
	return facts["Type"] != "MATERIALIZED_VIEW", engine.UsesIn(sqltext.Analyze(facts["View Text"], sparksql.Dialect), in)
}

func (c *catalogue) function(name string) (uses engine.Uses, made bool) {
	in, last := c.home.Place(name)
	if c.has("SHOW USER FUNCTIONS", 0, in, last) {
		return readFunction(c.describe("FUNCTION", in, last), in, c.home), true
	}
	return engine.Uses{MayWrite: true, Dynamic: true}, c.has("SHOW PROCEDURES", 2, in, last)
}

// readFunction reads DESCRIBE FUNCTION EXTENDED. Databricks gives the body of a SQL function last, and Spark in a JSON object.
func readFunction(rows [][]string, homes ...engine.Schema) engine.Uses {
	var text strings.Builder
	for _, row := range rows {
		text.WriteString("\n" + strings.Join(row, " "))
	}
	facts, body, _ := strings.Cut(text.String(), "\nBody:")
	fact := func(name string) string {
		_, rest, _ := strings.Cut(facts, "\n"+name+":")
		line, _, _ := strings.Cut(rest, "\n")
		return strings.TrimSpace(line)
	}
	switch class := fact("Class"); {
	case strings.HasPrefix(class, "sqlFunction"):
		var usage struct {
			Query      string `json:"sqlFunction.query"`
			Expression string `json:"sqlFunction.expression"`
		}
		_ = json.Unmarshal([]byte(fact("Usage")), &usage) // with no body it may read anything
		body = usage.Query + usage.Expression
	case class != "", strings.EqualFold(fact("Language"), "python"): // these can read no table
		return engine.Uses{}
	}
	if body == "" {
		return engine.Uses{Dynamic: true}
	}
	return engine.UsesIn(sqltext.Body(body, sparksql.Dialect), homes...)
}
