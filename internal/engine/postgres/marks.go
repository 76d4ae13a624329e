package postgres

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"medallion-bot/internal/engine"
)

// noTask is in the mark of what a connection runs between tasks.
const noTask = "-"

// markedConn puts /* bot=OWNER:CONNECTION:TASK */ in all that it sends. pg_stat_activity shows a backend's
// last statement, so Settle can tell whose it is in any state, even before a statement on its way has arrived.
type markedConn struct {
	*pgconn.PgConn
	pool  *pool
	id    string
	shown int // how many bytes of a statement pg_stat_activity holds
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:6])
}

func (p *pool) connect(ctx context.Context) (*markedConn, error) {
	conn, err := connect(ctx, p.dsn)
	if err != nil {
		return nil, err
	}
	c := &markedConn{PgConn: conn, pool: p, id: digest(rand.Text())}
	p.held.Store(c.id, true)
	greeting, release := context.WithTimeout(ctx, connectTimeout)
	defer release()
	const sql = "SELECT pg_catalog.pg_size_bytes(pg_catalog.current_setting('track_activity_query_size'))"
	results, err := c.Exec(greeting, c.marked(sql, noTask, "")).ReadAll()
	if err != nil {
		if c.hangUp(); ctx.Err() != nil {
			return nil, engine.StoppedError()
		}
		return nil, connectError(err)
	}
	c.shown, _ = strconv.Atoi(string(results[0].Rows[0][0]))
	return c, nil
}

// marked returns sql with its mark, which goes first only if it would otherwise be cut off.
func (c *markedConn) marked(sql, task, label string) string {
	mark := "/* bot=" + c.pool.owner + ":" + c.id + ":" + task + " */"
	if len(sql)+len(mark)+1 < c.shown {
		return sql + " " + mark + label
	}
	return mark + " " + sql + label
}

func (c *markedConn) ping() error {
	return c.Exec(context.Background(), c.marked("", noTask, "")).Close()
}

// hangUp ends the connection, and any transaction on it. It writes a few bytes and reads nothing.
func (c *markedConn) hangUp() {
	c.pool.held.Delete(c.id)
	_ = c.Close(context.Background())
}
