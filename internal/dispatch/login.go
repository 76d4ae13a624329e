package dispatch

import (
	"context"
	"crypto/rand"
	"maps"
	"sync"
	"time"

	"medallion-bot/internal/config"
	"medallion-bot/internal/fault"
)

const (
	loginLifetime = 5 * time.Minute
	// askSlackWithin is how long a page waits to learn its reader's role.
	askSlackWithin = 10 * time.Second
)

// logins holds the tokens of sign-in links, in memory alone since each is a credential.
type logins struct {
	mu       sync.Mutex
	tokens   map[string]login
	askSlack SlackDirectory
}

type login struct {
	caller  Caller
	expires time.Time
}

func (ls *logins) add(c Caller) (token string) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	now, token := time.Now(), rand.Text()
	// A person has one link at a time, which also bounds the map.
	maps.DeleteFunc(ls.tokens, func(_ string, l login) bool { return l.caller.Name == c.Name || now.After(l.expires) })
	c.Via = ViaWeb
	ls.tokens[token] = login{c, now.Add(loginLifetime)}
	return token
}

// Redeem uses up the token of a link made by the login verb.
func (d *Dispatcher) Redeem(token string) (Caller, bool) {
	d.logins.mu.Lock()
	defer d.logins.mu.Unlock()
	l, found := d.logins.tokens[token]
	delete(d.logins.tokens, token)
	if !found || time.Now().After(l.expires) {
		return Caller{}, false
	}
	return l.caller, true
}

// SlackDirectory says who a Slack user is now. pressed is set when they pressed a button, and did not only look.
type SlackDirectory func(ctx context.Context, id string, pressed bool) (Caller, error)

// AskSlackWith is how chat lends the other ways in its knowledge of Slack's users.
func (d *Dispatcher) AskSlackWith(directory SlackDirectory) {
	d.logins.mu.Lock()
	defer d.logins.mu.Unlock()
	d.logins.askSlack = directory
}

// Reidentify gives someone who signed in from Slack the role that they have there now. Any other role lasts until a restart.
func (d *Dispatcher) Reidentify(ctx context.Context, c Caller, pressed bool) (Caller, error) {
	if c.SlackID == "" {
		return c, nil
	}
	d.logins.mu.Lock()
	askSlack := d.logins.askSlack
	d.logins.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, askSlackWithin)
	defer cancel()
	if askSlack != nil {
		if now, err := askSlack(ctx, c.SlackID, pressed); err == nil {
			c.Role = now.Role
			return c, nil
		}
	}
	c.Role = config.None
	return c, fault.New(fault.Unavailable, "Slack did not say what your role is, so nothing was done. Try again, or sign in with an API token.")
}
