package snowflake

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"strings"
	"sync"
	"time"

	sf "github.com/snowflakedb/gosnowflake/v2"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/remote"
	_ "medallion-bot/internal/engine/snowflake/quiet" // before the driver starts
)

// Snowflake answers within a minute, if only to say that the statement still runs.
var patience = remote.Patience{
	FirstPause: 250 * time.Millisecond, Reply: 5 * time.Minute, Contact: 2 * time.Minute, Busy: 15 * time.Minute, Cancel: 30 * time.Second,
	Closing: 5 * time.Second, History: 3 * time.Second,
}

// The driver would log failures, which may quote rows, to standard error. It replaces a logger that it knows for its own
// by what a file sf_client_config.json asks for, which may be every statement, so that logger is wrapped.
var silenceDriver = sync.OnceFunc(func() {
	silent := struct{ sf.SFLogger }{sf.CreateDefaultLogger()}
	_ = silent.SetLogLevel("OFF") // a known level
	_ = sf.SetLogger(silent)      // refuses only the driver's own proxy
})

type warehouse struct {
	*remote.Warehouse
	settings *Settings
}

func (s *Settings) Open(env engine.Environment) engine.Engine {
	return &warehouse{remote.NewWarehouse(env, patience), s}
}

// connection is the driver's own. database/sql would repeat a statement on another one.
type connection interface {
	driver.Conn
	sf.SnowflakeConnection
	QueryArrowStream(ctx context.Context, query string, bindings ...driver.NamedValue) (sf.ArrowStreamLoader, error)
}

// Session never reuses one: Snowflake cannot reset a session.
func (w *warehouse) Session(ctx context.Context, options engine.SessionOptions) (engine.Session, error) {
	config, err := w.config()
	if err != nil {
		return nil, engine.Errorf(engine.SQLError, "%v", err)
	}
	slot, err := w.TakeSlot(ctx)
	if err != nil {
		return nil, err
	}
	silenceDriver()
	conn, err := sf.NewConnector(sf.SnowflakeDriver{}, config).Connect(withCall(context.Background(), &call{task: ctx, contact: ctx}))
	if err != nil {
		slot.CloseAndWait()
		return nil, signInError(ctx, err)
	}
	slot.HangUp = func(context.Context) { _ = conn.Close() }
	return &session{Slot: slot, warehouse: w, conn: conn.(connection), tag: w.tag(options), temporary: map[string]bool{}}, nil
}

func (w *warehouse) config() (sf.Config, error) {
	s := w.settings
	key, err := w.key()
	origin, _ := remote.ParseOrigin(s.Host) // with no host, the driver works it out from the account
	return sf.Config{
		Account: s.account(), User: strings.TrimSpace(s.User), Authenticator: sf.AuthTypeJwt, PrivateKey: key,
		Warehouse: s.Warehouse, Role: s.Role, Database: s.Database, Schema: s.Schema,
		Protocol: origin.Scheme, Host: origin.Host, Port: origin.Port, Application: "medallion_bot",
		// The link repeats calls. The driver would send a statement again after a 503 or a broken reply.
		Transporter: &link{w.Warehouse}, MaxRetryCount: -1,
		// An account may have other defaults.
		Params: map[string]*string{
			"TIMEZONE": new("UTC"), "AUTOCOMMIT": new("true"), "MULTI_STATEMENT_COUNT": new("1"), "ERROR_ON_NONDETERMINISTIC_MERGE": new("true"),
			"ABORT_DETACHED_QUERY": new("true"), "CLIENT_TELEMETRY_ENABLED": new("false"),
		},
	}, err
}

// tag is the QUERY_TAG of a task's statements.
func (w *warehouse) tag(options engine.SessionOptions) string {
	tag, _ := json.Marshal(remote.Tags(w.Env.Instance, options)) // of strings
	return string(tag)
}
