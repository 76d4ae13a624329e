package ingest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/task/script"
	"medallion-bot/internal/words"
)

// hint is something about a new column that its author may want to know. Of two, the later is told.
type hint int

const (
	noHint hint = iota
	hintSerialDates
	hintFigures
	hintMark
	hintShortYears
)

var hints = map[hint]string{
	hintSerialDates: "Loaded as numbers, but they may be Excel's serial dates: %s. To read them as dates, name them in columns, as in {day: date}.",
	hintFigures:     "Loaded as text, since some values are not plain numbers or dates: %s.",
	hintMark:        "Loaded as text, since a comma or point in them could mean more than one thing: %s. To read them as numbers, set decimal_mark.",
	hintShortYears:  "Loaded as text, since their years have two digits: %s. To read them as 1969 to 2068, name them in columns, as in {day: date}.",
}

// declared returns the type that the task's `columns` give a column, by its name or its header, or "".
func (in *ingestion) declared(name string) string {
	for _, written := range slices.Sorted(maps.Keys(in.spec.Columns)) {
		if in.declaredName(written) == strings.ToLower(name) {
			return strings.Replace(in.spec.Columns[written], "TEXT", in.Flavour.TextType(), 1)
		}
	}
	return ""
}

func (in *ingestion) declaredName(written string) string {
	if filled := in.registry.byKey[headerKey(written)]; len(filled) > 0 && written != cleanName(written) {
		return filled[0]
	}
	return columnName(written, 0)
}

// typeOf is the type that a column has or is declared to have, or "" while that is open.
func (in *ingestion) typeOf(name string) string {
	held, _ := in.has.Find(name)
	if plainType(held.Type) == "TEXT" && in.registry.guessed(name, noType) && !in.registry.guessed(name, held.Type) {
		held.Type = ""
	}
	return cmp.Or(in.declared(name), held.Type)
}

// mayWiden reports whether a column's type is ingest's guess. One that the user chose never changes.
func (in *ingestion) mayWiden(name string) bool {
	held, exists := in.has.Find(name)
	return exists && in.declared(name) == "" && in.registry.guessed(name, held.Type)
}

// shapeTarget creates the target, or adds and widens its columns, so that it takes the batches. It never replaces an existing table.
func (in *ingestion) shapeTarget(batches []batch) {
	found, names := in.gatherEvidence(batches)
	if in.Planning {
		return
	}
	var added script.Columns
	wider := map[string][]string{}
	for _, name := range names {
		held, exists := in.has.Find(name)
		switch sqlType := in.typeOf(name); {
		case sqlType == "":
			if sqlType = in.guessType(name, found[name]); !exists {
				added = append(added, in.Column(name, sqlType))
			} else if plainType(sqlType) != "TEXT" {
				wider[name] = []string{sqlType}
			}
		case !exists:
			added = append(added, in.Column(name, sqlType))
		case in.mayWiden(name):
			wider[name] = in.widerTypes(held.Type, found[name])
			for _, sqlType := range wider[name] {
				in.registry.add(columnFact{name: name, guessed: plainType(sqlType)})
			}
		}
	}
	in.saveRegistry(found)
	for _, name := range names {
		if len(wider[name]) > 0 {
			in.widenColumn(name, wider[name])
		}
	}
	in.addColumns(added)
	in.applyDeclared()
}

// guessType picks the type of a column that has none yet. Until it has a value, it stands in the target as text.
func (in *ingestion) guessType(name string, e *evidence) string {
	text := in.Flavour.TextType()
	sqlType := cmp.Or(untypedPart.ReplaceAllString(in.narrowestType(e), "${1}"+text), text)
	in.registry.add(columnFact{name: name, guessed: plainType(sqlType)})
	if e.hint == hintSerialDates && sqlType != text || e.hint > hintSerialDates && sqlType == text {
		in.note(hints[e.hint], name)
	}
	if sqlType == noType {
		return text
	}
	return sqlType
}

func (in *ingestion) addColumns(added script.Columns) {
	switch {
	case in.has == nil && len(added) == 0 && len(in.refusals) > 0: // the corrected file will make it, with its own columns first
	case in.has == nil:
		in.has = append(added, in.arrivalColumns()...)
		in.Create(in.spec.Target, noRows(in.has))
	case len(added) > 0:
		if len(in.has.Without(script.ArrivalColumns...)) > 0 {
			for _, c := range added {
				in.note("New columns in "+strings.ReplaceAll(in.Shown(in.spec.Target), "%", "%%")+": %s.", c.Name)
			}
		}
		in.has = append(in.has, in.AddMissing(in.spec.Target, in.has, added)...)
	}
}

// widenColumn gives a column the first of some types that alters none of its values. If it cannot, what does not fit is rescued.
func (in *ingestion) widenColumn(name string, types []string) {
	held, _ := in.has.Find(name)
	wasText := plainType(held.Type) == "TEXT"
	mayGo := "FALSE"
	if wasText && in.reader.Embedded() {
		mayGo = in.rescuePlaceholders(held)
	}
	for _, sqlType := range types {
		if in.retype(held, sqlType, mayGo) == "" {
			if !wasText {
				in.note("Widened to hold the new values: %s.", name+" to "+sqlType)
			}
			return
		}
	}
	if wasText {
		in.note("Left as text, although the new values have a type, since the column could not be changed: %s.", name)
	} else {
		in.note("Too narrow for the new values, and could not be changed: %s. An index or key on a column prevents that, and so "+
			"does Delta by default.", name)
	}
}

// rescuePlaceholders copies a text column's placeholders to where they would be, had it had a type when they came.
// It is safe to repeat, and returns the condition that picks them.
func (in *ingestion) rescuePlaceholders(c script.Column) (picked string) {
	picked = in.reader.Matches("trim("+c.SQL+")", placeholder)
	pair := "rtrim(" + in.reader.Object([]string{in.Dialect.Text(c.Name), c.SQL}) + ", '}')"
	in.Do(fmt.Sprintf("UPDATE %s SET %[2]s = %[3]s || coalesce(',' || substr(%[2]s, 2), '}')\nWHERE %[4]s AND coalesce(instr(%[2]s, %[5]s), 0) = 0",
		in.spec.Target, script.RescuedData, pair, picked, "substr("+pair+", 2)"))
	return picked
}

// applyDeclared brings the target's columns to the types that the task gives them.
func (in *ingestion) applyDeclared() {
	for _, written := range slices.Sorted(maps.Keys(in.spec.Columns)) {
		held, exists := in.has.Find(in.declaredName(written))
		if !exists {
			if len(in.has.Without(script.ArrivalColumns...)) > 0 {
				in.note("Named in columns, but in no file so far: %s.", written)
			}
			continue
		}
		if sqlType := in.declared(held.Name); plainType(sqlType) != plainType(held.Type) {
			if obstacle := in.retype(held, sqlType, "FALSE"); obstacle != "" {
				in.RefuseTask("columns makes %s %s, but in %s it is %s, and %s. Change the column, or drop the table to load every file again.",
					held.Name, sqlType, in.spec.Target, held.Type, obstacle)
			}
		}
	}
}

// retype changes a column's type in place, in one commit. It returns what prevented that, or "".
// Only values that meet the condition mayGo may become NULL.
func (in *ingestion) retype(c script.Column, sqlType, mayGo string) (obstacle string) {
	if in.Err != nil {
		return ""
	}
	altered := fmt.Sprintf("trim(%s) <> '' AND TRY_CAST(TRY_CAST(%[2]s AS %[3]s) AS %[4]s) IS DISTINCT FROM %[2]s", in.AsText(c.SQL), c.SQL,
		sqlType, c.Type)
	if n := in.Counts(in.spec.Target, script.CountIf(altered+" AND NOT "+mayGo))[0]; n > 0 {
		return words.Count(n, "value") + " would be altered"
	}
	statements, err := in.reader.Retype(in.spec.Target, c.SQL, sqlType, in.Ask)
	in.Fail(err)
	in.atomically(func() {
		for _, statement := range statements {
			in.Do(statement)
		}
	})
	// SQLSTATEs from 5 are the engine's own troubles, such as a full disk.
	if failure := in.Failure(engine.SQLError); failure != nil && !strings.HasPrefix(failure.Code, "5") {
		in.Err = nil
		return "the engine refused to change it"
	}
	in.has[slices.Index(in.has, c)].Type = sqlType
	return ""
}
