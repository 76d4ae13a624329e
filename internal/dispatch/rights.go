package dispatch

import (
	"crypto/sha256"
	"crypto/subtle"
	"maps"
	"reflect"

	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/fault"
)

// requireRole keeps out whoever has no role, telling them only how to get one.
func requireRole(c Caller) error {
	if c.Role != config.Admin && c.Role != config.Viewer {
		return fault.New(fault.Forbidden, "You do not have access to this bot. Ask one of its admins to add you under `users` in bot.yaml.")
	}
	return nil
}

// checkCommand checks the caller's right to the verb, and that the command has the verb's shape.
func (d *Dispatcher) checkCommand(x *exchange, spec command.Spec) error {
	cmd := x.command
	mayAsk := spec.Right == command.Change && x.Via.MayAsk // and wait for an admin's approval
	if spec.Right != command.Read && x.Role != config.Admin && !mayAsk {
		return fault.New(fault.Forbidden, "Only an admin may use `%s`, and %s is a viewer.", cmd.Verb, x.Name)
	}
	if x.Via.Agent && !isTool(spec) {
		return notATool(cmd.Verb)
	}
	if given := cmd.Given(); given&^spec.Takes != 0 || spec.Needs != 0 && !given.Has(spec.Needs) {
		return fault.New(fault.Invalid, "The form is: %s", spec.Usage)
	}
	if d.removeSecrets(&x.command) {
		return fault.New(fault.Invalid, "That request holds one of the bot's own secrets, which are never stored or shown.")
	}
	return nil
}

// removeSecrets takes the bot's own secrets out of a command, before it is audited or shown, and reports whether there were any.
func (d *Dispatcher) removeSecrets(cmd *command.Command) (found bool) {
	for _, field := range reflect.ValueOf(cmd).Elem().Fields() { // so that no new field is missed
		if field.Type() == reflect.TypeFor[string]() && d.config.HoldsSecret(field.String()) {
			field.SetString(d.config.Redact(field.String()))
			found = true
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

func operatorOnly(c Caller) error {
	if c.Name != config.Operator || !c.Via.Local {
		return fault.New(fault.Forbidden, "Only the operator may do that, from the command line.")
	}
	return nil
}
