package snowflake

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
)

func (w *warehouse) Lookup(ctx context.Context, options engine.SessionOptions, q catalog.Question) (catalog.Answer, error) {
	s, err := w.Session(ctx, options)
	if err != nil {
		return catalog.Answer{}, err
	}
	defer s.Close()
	rows, err := records(ctx, s, "SELECT CURRENT_REGION() AS place, CURRENT_ACCOUNT() AS locator, CURRENT_DATABASE() AS db, CURRENT_SCHEMA() AS home")
	if err == nil && len(rows) != 1 {
		err = engine.Errorf(engine.SQLError, "Snowflake did not say which database and schema are current")
	}
	if err != nil {
		return catalog.Answer{}, err
	}
	c := &catalogue{session: s, ctx: ctx, home: engine.Schema{Catalog: strings.ToLower(rows[0]["db"]), Name: strings.ToLower(rows[0]["home"])},
		answers: map[string][]map[string]string{}}
	answer, err := engine.Resolve(q, func(q catalog.Question, into engine.Entries) error {
		into.Fill(q, c.table, c.function)
		return c.err
	})
	answer.Database = strings.ToLower("snowflake:" + rows[0]["place"] + "." + rows[0]["locator"]) // these outlast a renaming of the account
	return answer, err
}

// catalogue reads the catalogue for one lookup, with SHOW, which needs no running warehouse. After an error it asks nothing more.
type catalogue struct {
	session engine.Session
	ctx     context.Context
	home    engine.Schema
	answers map[string][]map[string]string
	err     error
}

// ask sends each statement once. It returns no rows for what the role may not see.
func (c *catalogue) ask(sql string) []map[string]string {
	if _, asked := c.answers[sql]; !asked && c.err == nil {
		c.answers[sql], c.err = records(c.ctx, c.session, sql)
		if failure, ok := errors.AsType[*engine.Error](c.err); ok && slices.Contains(compileKinds, failure.Kind) {
			c.err = nil
		}
	}
	return c.answers[sql]
}

// find lists a schema's objects of one kind that have a name, in any case. Each row gains the column full, its exact name.
func (c *catalogue) find(kind string, in engine.Schema, name string) (found []map[string]string) {
	for _, schema := range c.ask("SHOW TERSE SCHEMAS LIKE " + dialect.Text(strings.ReplaceAll(in.Name, `\`, "_")) + " IN ACCOUNT") {
		if !strings.EqualFold(schema["database_name"], in.Catalog) || !strings.EqualFold(schema["name"], in.Name) {
			continue
		}
		exact := dialect.ExactName(schema["database_name"]) + "." + dialect.ExactName(schema["name"])
		for _, object := range c.ask("SHOW " + kind + " IN SCHEMA " + exact) {
			if strings.EqualFold(object["name"], name) && object["is_builtin"] != "Y" {
				object["full"], found = exact+"."+dialect.ExactName(object["name"]), append(found, object)
			}
		}
	}
	return found
}

// place finds the schema of a name. One with no schema that is not in the current one is looked for in PUBLIC.
func (c *catalogue) place(kind, name string) (engine.Schema, string) {
	in, last := c.home.Place(name)
	public := engine.Schema{Catalog: in.Catalog, Name: "public"}
	if last == name && in != public && c.find(kind, in, last) == nil && c.find(kind, public, last) != nil {
		return public, last
	}
	return in, last
}

func (c *catalogue) table(name string) engine.Relation {
	in, last := c.place("TERSE OBJECTS", name)
	relation := engine.Relation{Name: in.Full(last), Transaction: "snowflake"} // one transaction can write any database
	for _, view := range c.find("VIEWS", in, last) {
		// The text is the whole CREATE statement. It is empty for another role's secure view, which then may read anything.
		relation.View = view["is_materialized"] != "true"
		relation.Query = relation.Query.And(engine.UsesIn(sqltext.Analyze(view["text"], dialect), in))
	}
	return relation
}

var (
	signature = regexp.MustCompile(`(\([\w ,()\[\]]*?\)) RETURN `)
	optional  = strings.NewReplacer("DEFAULT ", "", "[", "", "]", "")
)

func (c *catalogue) function(name string) (uses engine.Uses, made bool) {
	in, last := c.place("USER FUNCTIONS", name)
	overloads := c.find("USER FUNCTIONS", in, last)
	for _, overload := range overloads {
		facts := map[string]string{}
		if types := signature.FindStringSubmatch(overload["arguments"]); types != nil {
			for _, row := range c.ask("DESCRIBE FUNCTION " + overload["full"] + optional.Replace(types[1])) {
				facts[row["property"]] = row["value"]
			}
		}
		switch {
		case !strings.EqualFold(overload["language"], "sql"): // it can read no table
		case facts["body"] == "":
			uses.Dynamic = true
		default:
			uses = uses.And(engine.UsesIn(sqltext.Body(facts["body"], dialect), in))
		}
	}
	if overloads == nil && c.find("PROCEDURES", in, last) != nil {
		return engine.Uses{MayWrite: true, Dynamic: true}, true
	}
	return uses, overloads != nil
}
