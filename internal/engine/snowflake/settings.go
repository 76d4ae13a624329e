// Package snowflake runs statements in a Snowflake warehouse.
package snowflake

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/remote"
	"medallion-bot/internal/engine/snowsql"
	"medallion-bot/internal/sqltext"
)

// Driver registers `type: snowflake`.
var Driver = engine.Driver{Type: "snowflake", NewSettings: func() engine.Settings { return &Settings{} }}

// Settings are the keys of a Snowflake datasource.
type Settings struct {
	Account    string `yaml:"account"`
	User       string `yaml:"user"`
	PrivateKey string `yaml:"private_key"`
	Warehouse  string `yaml:"warehouse"`
	Role       string `yaml:"role"`
	Database   string `yaml:"database"`
	Schema     string `yaml:"schema"`
	Host       string `yaml:"host"`
}

var (
	dialect     = snowsql.Dialect
	accountName = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)
)

// account takes the account's URL too.
func (s *Settings) account() string {
	account, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(s.Account), "https://"), ".snowflakecomputing.")
	return account
}

func (s *Settings) Check() error {
	var faults []error
	if !accountName.MatchString(s.account()) {
		faults = append(faults, errors.New("account is required, as ORGANISATION-ACCOUNT, or a locator such as xy12345.eu-west-1"))
	}
	if strings.TrimSpace(s.User) == "" {
		faults = append(faults, errors.New("user is required"))
	}
	if strings.TrimSpace(s.PrivateKey) == "" {
		faults = append(faults, errors.New("private_key is required: the text of the user's RSA key, or the path of its file"))
	} else if isKeyText(s.PrivateKey) {
		_, err := parseKey(s.PrivateKey)
		faults = append(faults, err)
	}
	if s.Schema != "" && s.Database == "" {
		faults = append(faults, errors.New("schema needs database"))
	}
	if _, err := remote.ParseOrigin(s.Host); s.Host != "" && err != nil {
		faults = append(faults, fmt.Errorf("host %w", err))
	}
	return errors.Join(faults...)
}

// Secrets has each line of the key, since a message may hold a part of it, or wrap it anew.
func (s *Settings) Secrets() (secrets []string) {
	if isKeyText(s.PrivateKey) {
		secrets = append(keyLines(s.PrivateKey), strings.TrimSpace(s.PrivateKey))
	}
	return secrets
}

func (s *Settings) Dialect() sqltext.Dialect { return dialect }

// Home is where a name is that is not written in full.
func (s *Settings) Home() engine.Schema {
	return engine.Schema{Catalog: strings.Trim(s.Database, `"`), Name: cmp.Or(strings.Trim(s.Schema, `"`), dialect.DefaultSchema)}
}
