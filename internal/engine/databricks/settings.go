// Package databricks runs statements in a Databricks SQL warehouse.
package databricks

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/remote"
	"medallion-bot/internal/engine/sparksql"
	"medallion-bot/internal/sqltext"
)

// Driver registers `type: databricks`.
var Driver = engine.Driver{Type: "databricks", NewSettings: func() engine.Settings { return &Settings{} }}

// Settings are the keys of a Databricks datasource.
type Settings struct {
	Host         string `yaml:"host"`
	HTTPPath     string `yaml:"http_path"`
	Token        string `yaml:"token"`
	ClientID     string `yaml:"client_id"`
	ClientSecret string `yaml:"client_secret"`
	Staging      string `yaml:"staging"` // a folder in a volume, through which a pipeline loads
}

func (s *Settings) Check() error {
	_, err := s.origin()
	faults := []error{err}
	if _, err := url.Parse("/" + s.HTTPPath); err != nil || strings.Trim(s.HTTPPath, "/ ") == "" {
		faults = append(faults, errors.New("http_path is required, such as /sql/1.0/warehouses/ID"))
	}
	if hasToken := s.Token != ""; hasToken == (s.ClientID != "") || hasToken == (s.ClientSecret != "") {
		faults = append(faults, errors.New("give either token, or both client_id and client_secret"))
	}
	if s.Staging != "" && !volumePath.MatchString(s.Staging) {
		faults = append(faults, errors.New("staging is a volume's path, such as /Volumes/CATALOG/SCHEMA/VOLUME, in letters, digits, _ and -"))
	}
	return errors.Join(faults...)
}

func (s *Settings) origin() (remote.Origin, error) {
	o, err := remote.ParseOrigin(s.Host)
	if err != nil {
		err = fmt.Errorf("host %w", err)
	}
	return o, err
}

func (s *Settings) Secrets() []string {
	return slices.DeleteFunc([]string{strings.TrimSpace(s.Token), strings.TrimSpace(s.ClientSecret)}, func(secret string) bool { return secret == "" })
}

func (s *Settings) Dialect() sqltext.Dialect { return sparksql.Dialect }
