package engine

import (
	"context"
	"regexp"
	"strconv"
)

// Checker judges a statement and runs none of it. A Session may be one.
type Checker interface {
	// Check returns a *Flaw, or nil if it finds none or cannot tell. An *Error means that the engine could not be asked.
	Check(ctx context.Context, sql string) error
	Close()
}

// Parser is the Settings of an engine whose parser is in the binary.
type Parser interface {
	// Parser returns a Checker of syntax alone, which touches no network and no file.
	Parser() (Checker, error)
}

// Flaw is what an engine has against a statement.
type Flaw struct {
	Message string
	Line    int  // of the statement, from 1; 0 if the engine names none
	Syntax  bool // it holds whatever the warehouse holds. Any other flaw is about names or types
}

func (f *Flaw) Error() string { return f.Message }

// LineIn returns the number that a pattern's first group finds in a message, or 0.
func LineIn(message string, pattern *regexp.Regexp) (line int) {
	if place := pattern.FindStringSubmatch(message); place != nil {
		line, _ = strconv.Atoi(place[1])
	}
	return line
}
