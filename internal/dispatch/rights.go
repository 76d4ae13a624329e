package dispatch

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"maps"
	"sync"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
)

const (
	loginLifetime = 5 * time.Minute
	// askSlackWithin is how long a page waits to learn its reader's role.
	askSlackWithin = 10 * time.Second
)

// admit keeps out whoever has no role, telling them only how to get one.
func admit(c Caller) error {
	if c.Role != config.Admin && c.Role != config.Viewer {
		return fault.New(fault.Forbidden, "You do not have access to this bot. Ask one of its admins to add you under `users` in bot.yaml.")
	}
	return nil
}

// screen checks the caller's right to the verb, and that the command has the verb's shape.
func (d *Dispatcher) screen(x *exchange) error {
	cmd := x.command
	spec, known := cmd.Verb.Spec()
	if !known {
		return fault.New(fault.Invalid, "That is not a command. `help` lists them.").At("verb")
	}
	mayAsk := spec.Right == command.Change && x.Via == ViaSlack // and wait for an admin's approval
	if spec.Right != command.Read && x.Role != config.Admin && !mayAsk {
		return fault.New(fault.Forbidden, "Only an admin may use `%s`, and %s is a viewer.", cmd.Verb, x.Name)
	}
	if given := cmd.Given(); given&^spec.Takes != 0 || spec.Needs != 0 && !given.Has(spec.Needs) {
		return fault.New(fault.Invalid, "The form is: %s", spec.Usage)
	}
	if d.withhold(&x.command) {
		return fault.New(fault.Invalid, "That request holds one of the bot's own secrets, which are never stored or shown.")
	}
	return nil
}

// withhold takes the bot's own secrets out of a command, before it is audited or shown, and reports whether there were any.
func (d *Dispatcher) withhold(cmd *command.Command) (found bool) {
	for _, field := range []*string{&cmd.Job, &cmd.Task, &cmd.Run, &cmd.From, &cmd.To, &cmd.DateParameter, &cmd.Status, &cmd.User, &cmd.Cursor, &cmd.Table, &cmd.Version} {
		if d.config.HoldsSecret(*field) {
			*field, found = d.config.Redact(*field), true
		}
	}
	for name, value := range cmd.Parameters {
		if d.config.HoldsSecret(name) || d.config.HoldsSecret(value.Raw) {
			cmd.Parameters, found = maps.Clone(cmd.Parameters), true
			delete(cmd.Parameters, name)
		}
	}
	return found
}

// Authenticate finds the owner of an API token, in constant time.
func (d *Dispatcher) Authenticate(token string, via Via) (caller Caller, found bool) {
	offered := sha256.Sum256([]byte(token))
	for name, user := range d.config.Users {
		expected := sha256.Sum256([]byte(user.APIToken))
		if subtle.ConstantTimeCompare(offered[:], expected[:]) == 1 && user.APIToken != "" {
			caller, found = Caller{Name: name, Role: d.config.RoleOf(name), Via: via}, true
		}
	}
	return caller, found
}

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

func (d *Dispatcher) login(x *exchange) (report.Reply, error) {
	if d.runner.OnDemand {
		return report.Reply{}, fault.New(fault.Conflict, "The web pages need `bot serve`. Start it, then ask again.")
	}
	reply := report.Reply{Text: "This link signs you in once, within 5 minutes. Do not pass it on.", Private: true}
	if x.DryRun {
		return reply, nil
	}
	d.logins.mu.Lock()
	defer d.logins.mu.Unlock()
	if d.logins.tokens == nil {
		d.logins.tokens = map[string]login{}
	}
	now, token := time.Now(), rand.Text()
	// A person has one link at a time, which also bounds the map.
	maps.DeleteFunc(d.logins.tokens, func(_ string, l login) bool { return l.caller.Name == x.Name || now.After(l.expires) })
	d.logins.tokens[token] = login{Caller{Name: x.Name, Role: x.Role, Via: ViaWeb, Zone: x.Zone, SlackID: x.SlackID}, now.Add(loginLifetime)}
	reply.Link = cmp.Or(d.config.PublicURL, "http://"+d.config.Listen) + "/login?token=" + token
	return reply, nil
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

func operatorOnly(c Caller) error {
	if c.Name != config.Operator || c.Via != ViaCLI {
		return fault.New(fault.Forbidden, "Only the operator may do that, from the command line.")
	}
	return nil
}
