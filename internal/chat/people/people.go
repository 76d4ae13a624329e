// Package people works out who a Slack user is to the bot, and with what rights.
package people

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slack-go/slack"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"medallion-bot/internal/chat/slackapi"
	"medallion-bot/internal/config"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
)

// Via is Slack, as the gate knows it.
var Via = dispatch.Via{Name: "slack", Channel: true, MayAsk: true}

// Channel is the reader of anything posted in Slack: it sees no warehouse value.
var Channel = dispatch.Caller{Name: "channel", Role: config.Viewer, Via: Via}

// roleTimeout is how long a page waits to learn its reader's role.
const roleTimeout = 10 * time.Second

// Recent is how old a profile may be when it only has to answer a message. Slack allows 100 lookups a minute.
const Recent = time.Minute

// MaxAge is how old the knowledge of someone's rights may be: a press of a button gets none that is old.
func MaxAge(pressed bool) time.Duration {
	if pressed {
		return 0
	}
	return Recent
}

// Slack lists a group 20 times a minute. Typed requests take half of that, so that clicks need not wait.
const (
	listEvery = 12 * time.Second
	listBurst = 5
)

// ErrBot means that the user is an app, and gets silence.
var ErrBot = errors.New("the user is a bot")

// Directory is safe for concurrent use.
type Directory struct {
	api         *slackapi.Client
	log         *slog.Logger
	listed      map[string]entry // people, by Slack id
	groups      []entry          // admins first
	defaultRole config.Role

	lookups  singleflight.Group
	listings *rate.Limiter
	answers  sync.Map // by method and id
}

// answer is what Slack last said of a user or a group.
type answer struct {
	value any
	at    time.Time
}

type entry struct {
	name, slackID string
	role          config.Role
}

type profile struct {
	user *slack.User
	zone *time.Location
}

// isGroup tells a user group's id from a person's.
func isGroup(slackID string) bool { return strings.HasPrefix(slackID, "S") }

func rank(role config.Role) int {
	return slices.Index([]config.Role{config.Viewer, config.Admin}, role)
}

// New sends nothing.
func New(cfg *config.Config, api *slackapi.Client, log *slog.Logger) *Directory {
	d := &Directory{
		api: api, log: log, listed: map[string]entry{}, defaultRole: cfg.Slack.DefaultRole,
		listings: rate.NewLimiter(rate.Every(listEvery), listBurst),
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Users)) {
		e := entry{name, cfg.Users[name].Slack, cfg.Users[name].Role}
		if isGroup(e.slackID) {
			d.groups = append(d.groups, e)
		} else if e.slackID != "" {
			d.listed[e.slackID] = e
		}
	}
	slices.SortStableFunc(d.groups, func(a, b entry) int { return cmp.Compare(rank(b.role), rank(a.role)) })
	return d
}

// Identify asks Slack, and waits out its failures, so that an outage never costs anyone their rights.
// It takes a profile up to maxAge old, and a group's members too when requests come faster than Slack lists them.
func (d *Directory) Identify(ctx context.Context, id string, maxAge time.Duration) (dispatch.Caller, error) {
	caller := dispatch.Caller{Name: id, Role: config.None, Via: Via}
	caller.CurrentRole = func(ctx context.Context, fresh bool) (config.Role, error) { return d.currentRole(ctx, id, fresh) }
	self, err := d.api.Self(ctx)
	var p profile
	if err == nil {
		p, err = d.profile(ctx, id, maxAge)
	}
	switch {
	case ctx.Err() != nil:
		return caller, ctx.Err()
	case err != nil:
		d.log.Warn("Slack will not say who a user is, so they have no rights", "user", id, "error", err)
		return caller, nil
	case p.user.IsBot, id == "USLACKBOT":
		return caller, ErrBot
	}

	caller.Name, caller.Zone = fmt.Sprintf("%s (%s)", p.user.Name, id), p.zone
	own, isListed := d.listed[id]
	member := isFullMember(p.user, self)
	switch {
	case p.user.Deleted:
		return caller, nil
	case isListed:
		caller.Name, caller.Role = own.name, own.role
	case member:
		caller.Role = cmp.Or(d.defaultRole, config.None)
	}
	// Someone listed with no role is shut out, whatever their groups.
	if member && (!isListed || own.role != config.None) {
		caller.Role = d.bestRole(ctx, id, caller.Role, maxAge)
	}
	return caller, ctx.Err()
}

// currentRole is for someone who signed in to the pages from Slack. They have no role while Slack does not answer.
func (d *Directory) currentRole(ctx context.Context, id string, fresh bool) (config.Role, error) {
	ctx, cancel := context.WithTimeout(ctx, roleTimeout)
	defer cancel()
	caller, err := d.Identify(ctx, id, MaxAge(fresh))
	if err != nil {
		return config.None, fault.New(fault.Unavailable, "Slack did not say what your role is, so nothing was done. Try again, or sign in with an API token.")
	}
	return caller.Role, nil
}

// NameOf is the name under which a member's requests are recorded. It is "" for no id.
func (d *Directory) NameOf(ctx context.Context, id string) string {
	if own, isListed := d.listed[id]; isListed || id == "" {
		return own.name
	}
	caller, _ := d.Identify(ctx, id, Recent) // whatever fails, it has a name
	return caller.Name
}

func isFullMember(u *slack.User, self *slack.AuthTestResponse) bool {
	ours := u.TeamID == self.TeamID || self.EnterpriseID != "" && u.Enterprise.EnterpriseID == self.EnterpriseID
	return ours && !u.IsRestricted && !u.IsUltraRestricted && !u.IsStranger
}

func (d *Directory) profile(ctx context.Context, id string, maxAge time.Duration) (profile, error) {
	return lookUp(ctx, d, "users.info", id, maxAge, func() (p profile, err error) {
		if p.user, err = d.api.GetUserInfoContext(ctx, id); err == nil {
			p.zone, _ = time.LoadLocation(p.user.TZ) // an unknown zone is nil, which means UTC
		}
		return p, err
	})
}

// bestRole returns the best role that the user's groups add to the one they have.
func (d *Directory) bestRole(ctx context.Context, id string, role config.Role, maxAge time.Duration) config.Role {
	for _, group := range d.groups {
		if rank(group.role) <= rank(role) {
			break
		}
		members, err := d.members(ctx, group.slackID, maxAge)
		if err != nil && ctx.Err() == nil {
			d.log.Warn("Slack will not list a user group, so it gives no rights", "group", group.name, "error", err)
		}
		if slices.Contains(members, id) {
			return group.role
		}
	}
	return role
}

func (d *Directory) members(ctx context.Context, group string, maxAge time.Duration) ([]string, error) {
	if d.listings.Allow() {
		maxAge = 0
	}
	return lookUp(ctx, d, "usergroups.users.list", group, maxAge, func() ([]string, error) { return d.api.GetUserGroupMembersContext(ctx, group) })
}

// lookUp asks Slack about a user or a group, unless its last answer is younger than maxAge.
func lookUp[T any](ctx context.Context, d *Directory, method, id string, maxAge time.Duration, ask func() (T, error)) (T, error) {
	key := method + " " + id
	if last, known := d.answers.Load(key); known && time.Since(last.(answer).at) < maxAge {
		return last.(answer).value.(T), nil
	}
	return shared(ctx, d, key, func() (value T, err error) {
		if err = d.api.Retry(ctx, slackapi.Call{Method: method}, func() (err error) { value, err = ask(); return err }); err == nil {
			d.answers.Store(key, answer{value, time.Now()})
		}
		return value, err
	})
}

var errAbandoned = errors.New("the lookup was given up")

// shared lets those who ask at the same moment share one lookup. Each waits only as long as its own ctx lasts, and takes over
// a lookup whose asker has gone.
func shared[T any](ctx context.Context, d *Directory, key string, lookup func() (T, error)) (none T, _ error) {
	for {
		answer := d.lookups.DoChan(key, func() (value any, err error) {
			if fault.Contain(d.log, "looking up "+key, func() { value, err = lookup() }) {
				return none, fault.From(nil)
			}
			if err != nil && ctx.Err() != nil {
				return none, errAbandoned
			}
			return value, err
		})
		select {
		case got := <-answer:
			if !errors.Is(got.Err, errAbandoned) || ctx.Err() != nil {
				return got.Val.(T), got.Err
			}
		case <-ctx.Done():
			return none, ctx.Err()
		}
	}
}
