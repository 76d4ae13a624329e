package engine

import (
	"slices"
	"strings"
)

// Tagger is the Flavour of an engine that can mark columns as personal, for the people and tools that read its catalogue.
type Tagger interface {
	// TagPersonal marks those of a table's columns whose names, in lower case, are given. It keeps what a user has said of them,
	// changes nothing that is marked already, and does nothing for a table that is not there.
	TagPersonal(table string, columns []string, ask Ask) error
}

// PersonalMark is added to the comment of a personal column.
const PersonalMark = "[pii]"

// mostColumns is more than any engine lets a table have.
const mostColumns = 20_000

// Comments is how an engine reads and sets the comments on one table's columns.
type Comments struct {
	Exists string                  // the Flavour's query, where List would fail for a table that is not there
	List   string                  // gives rows that begin with a column's name, and end with its comment
	Rows   func(Result) [][]string // picks those rows out, where List gives others
	Set    func(column, text string) string
}

// MarkPersonal is TagPersonal by comments.
func (c Comments) MarkPersonal(columns []string, ask Ask) error {
	if c.Exists != "" {
		if found, err := ask(c.Exists, 1); err != nil || len(found.Rows) == 0 {
			return err
		}
	}
	listed, err := ask(c.List, mostColumns)
	if err != nil {
		return err
	}
	if c.Rows == nil {
		c.Rows = Result.Texts
	}
	for _, row := range c.Rows(listed) {
		name, text := row[0], row[len(row)-1]
		if !slices.Contains(columns, strings.ToLower(name)) || strings.Contains(text, PersonalMark) {
			continue
		}
		if _, err := ask(c.Set(name, strings.TrimSpace(text+" "+PersonalMark)), 0); err != nil {
			return err
		}
	}
	return nil
}
