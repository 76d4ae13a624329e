// Package bigquery runs statements in BigQuery, as jobs of its REST API.
package bigquery

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/googlesql"
	"medallion-bot/internal/engine/remote"
	"medallion-bot/internal/sqltext"
)

// Driver registers `type: bigquery`.
var Driver = engine.Driver{Type: "bigquery", NewSettings: func() engine.Settings { return &Settings{} }}

var dialect = googlesql.Dialect

// Settings are the keys of a BigQuery datasource.
type Settings struct {
	Project     string `yaml:"project"`
	Credentials string `yaml:"credentials"` // a service account's JSON key, or the path of its file
	Location    string `yaml:"location"`
	Dataset     string `yaml:"dataset"`
	Endpoint    string `yaml:"endpoint"`
}

func (s *Settings) Check() error {
	var faults []error
	want := func(value, pattern, otherwise string) {
		if !regexp.MustCompile(pattern).MatchString(value) {
			faults = append(faults, errors.New(otherwise))
		}
	}
	want(s.Project, `^([a-z0-9.-]+:)?[a-z][a-z0-9-]*$`, "project is required: the id of the project that runs the jobs, such as my-shop-123")
	want(s.Location, `^[A-Za-z0-9-]*$`, "location is one such as US, EU or europe-west1")
	want(s.Dataset, `^\w*$`, "dataset is the name of one in the project, in letters, digits and _")
	switch {
	case s.holdsKey():
		_, err := readKey([]byte(s.Credentials))
		faults = append(faults, err)
	case strings.TrimSpace(s.Credentials) == "":
		faults = append(faults, errors.New("credentials is required: a service account's JSON key, or the path of its file"))
	}
	if _, err := s.origin(); err != nil {
		faults = append(faults, fmt.Errorf("endpoint %w", err))
	}
	return errors.Join(faults...)
}

func (s *Settings) holdsKey() bool { return strings.HasPrefix(strings.TrimSpace(s.Credentials), "{") }

func (s *Settings) origin() (remote.Origin, error) {
	return remote.ParseOrigin(cmp.Or(s.Endpoint, "bigquery.googleapis.com"))
}

// location is sent with every job, since one cannot be found again without it.
func (s *Settings) location() string { return cmp.Or(s.Location, "US") }

// Secrets leaves out the rest of a key, whose project and address belong in an error.
func (s *Settings) Secrets() []string {
	if !s.holdsKey() {
		return nil
	}
	key, err := readKey([]byte(s.Credentials))
	if err != nil {
		return []string{s.Credentials}
	}
	var lines []string
	for line := range strings.Lines(string(key.PrivateKey)) {
		if line = strings.TrimSpace(line); len(line) > 16 && !strings.HasPrefix(line, "-----") {
			lines = append(lines, line)
		}
	}
	return lines
}

// Home is where a name is that is not written in full.
func (s *Settings) Home() engine.Schema { return engine.Schema{Catalog: s.Project, Name: s.Dataset} }

func (s *Settings) Dialect() sqltext.Dialect {
	own := dialect
	own.HomeSchema = s.Dataset
	return own
}
