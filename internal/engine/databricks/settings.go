// Package databricks runs statements in a Databricks SQL warehouse.
package databricks

import (
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"medallion-bot/internal/engine"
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
	return errors.Join(faults...)
}

// origin is the workspace's scheme, host and port. What follows them in a URL copied from a browser is dropped.
type origin struct {
	server string // scheme://host
	port   int
}

func (s *Settings) origin() (origin, error) {
	host := strings.TrimSpace(s.Host)
	if !strings.Contains(host, "://") {
		host = "https://" + host
	}
	u, err := url.Parse(host)
	if err != nil || u.Hostname() == "" || u.User != nil || u.Scheme != "https" && u.Scheme != "http" {
		return origin{}, errors.New("host is the workspace's host name, or its URL with no user or password")
	}
	o := origin{u.Scheme + "://" + strings.TrimSuffix(u.Host, ":"+u.Port()), 443}
	if u.Scheme == "http" {
		if address, _ := netip.ParseAddr(u.Hostname()); !address.IsLoopback() && u.Hostname() != "localhost" {
			return origin{}, errors.New("host may be plain http only on loopback, since the token would travel in the clear")
		}
		o.port = 80
	}
	if u.Port() != "" {
		if o.port, err = strconv.Atoi(u.Port()); err != nil || o.port < 1 || o.port > 65535 {
			return origin{}, errors.New("host has a port that is not from 1 to 65535")
		}
	}
	return o, nil
}

func (s *Settings) Secrets() []string {
	return slices.DeleteFunc([]string{strings.TrimSpace(s.Token), strings.TrimSpace(s.ClientSecret)}, func(secret string) bool { return secret == "" })
}

func (s *Settings) Dialect() sqltext.Dialect { return sparksql.Dialect }

func (s *Settings) Open(env engine.Environment) engine.Engine { return newWarehouse(s, env) }
