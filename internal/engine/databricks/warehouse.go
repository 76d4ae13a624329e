package databricks

import (
	"context"
	"database/sql/driver"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	dbsql "github.com/databricks/databricks-sql-go"
	"github.com/databricks/databricks-sql-go/logger"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/remote"
)

// pageRows bounds how much of a result is in memory at once.
const pageRows = 20_000

var patience = remote.Patience{
	FirstPause: 250 * time.Millisecond, Reply: 15 * time.Minute, Contact: 2 * time.Minute, Busy: 15 * time.Minute, Cancel: 30 * time.Second,
	Closing: 5 * time.Second, History: 5 * time.Second,
}

// sessionSettings override a workspace's own. Without them 1/0 may be NULL, and a date that does not exist may be read as another, or fail a load.
func sessionSettings() map[string]string {
	return map[string]string{"ansi_mode": "true", "timezone": "UTC", "legacy_time_parser_policy": "CORRECTED"}
}

// The driver would log failed SQL to standard error.
var silenceDriver = sync.OnceFunc(func() { _ = logger.SetLogLevel("disabled") })

type warehouse struct {
	*remote.Warehouse
	settings    *Settings
	origin      remote.Origin
	credentials *credentials
	untagged    atomic.Bool // the workspace has refused query tags
}

func (s *Settings) Open(env engine.Environment) engine.Engine {
	o, _ := s.origin() // Check has passed
	shared := remote.NewWarehouse(env, patience)
	return &warehouse{Warehouse: shared, settings: s, origin: o, credentials: newCredentials(s, o, shared.Transport)}
}

// Session never reuses one: the driver cannot reset a session.
func (w *warehouse) Session(ctx context.Context, options engine.SessionOptions) (engine.Session, error) {
	slot, err := w.TakeSlot(ctx)
	if err != nil {
		return nil, err
	}
	s := &session{Slot: slot, link: link{warehouse: w, waiting: engine.Notice{Tell: options.Waiting}}, tags: remote.Tags(w.Env.Instance, options)}
	s.begin(ctx, ctx)
	defer s.waiting.Set("")
	defer setIfSlow(&s.waiting, warehouseStarting)()
	if s.conn, err = w.connect(ctx, s); err == nil {
		s.HangUp = s.hangUp
		return s, nil
	}
	s.CloseAndWait()
	switch {
	case ctx.Err() != nil:
		return nil, engine.StoppedError()
	case s.failure != nil:
		return nil, s.failure
	default:
		return nil, w.credentials.scrub(engine.Errorf(engine.Transient, "Databricks did not open a session: %s", rootCause(err)))
	}
}

func (w *warehouse) connect(ctx context.Context, s *session) (driver.Conn, error) {
	silenceDriver()
	connector, err := dbsql.NewConnector(
		dbsql.WithServerHostname(w.origin.Server()),
		dbsql.WithPort(w.origin.Port),
		dbsql.WithHTTPPath(strings.TrimSpace(w.settings.HTTPPath)),
		dbsql.WithUserAgentEntry("medallion-bot"),
		dbsql.WithSessionParams(sessionSettings()),
		dbsql.WithMaxRows(pageRows),
		dbsql.WithCloudFetch(false),
		// The link signs in and repeats calls. The driver would send a statement again after a 503.
		dbsql.WithTransport(&s.link),
		dbsql.WithRetries(-1, 0, 0),
	)
	if err != nil {
		return nil, err
	}
	return connector.Connect(ctx)
}

func rootCause(err error) string {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err.Error()
}
