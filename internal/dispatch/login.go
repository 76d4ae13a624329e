package dispatch

import (
	"crypto/rand"
	"maps"
	"sync"
	"time"
)

const loginLifetime = 5 * time.Minute

// logins holds the tokens of sign-in links, in memory alone since each is a credential.
type logins struct {
	mu     sync.Mutex
	tokens map[string]login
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
	ls.tokens[token] = login{c, now.Add(loginLifetime)}
	return token
}

// Redeem uses up the token of a link made by the login verb.
func (d *Dispatcher) Redeem(token string, via Via) (Caller, bool) {
	d.logins.mu.Lock()
	defer d.logins.mu.Unlock()
	l, found := d.logins.tokens[token]
	delete(d.logins.tokens, token)
	if !found || time.Now().After(l.expires) {
		return Caller{}, false
	}
	l.caller.Via = via
	return l.caller, true
}
