package dispatch

import (
	"slices"
	"strconv"
	"strings"

	"medallion-bot/internal/command"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
)

// Flag is a clause of a command given as --NAME VALUE. Its value is taken as it is, where the grammar would read it as English.
type Flag struct {
	Field command.Field `json:"field"`
	Name  string        `json:"name"`
	Value string        `json:"value"`
}

func (f Flag) fault(format string, args ...any) *fault.Error {
	return fault.New(fault.Invalid, "--"+f.Name+" "+format, args...)
}

// readArgs reads `bot VERB ARG… --FLAG VALUE…`.
func readArgs(args []string, flags []Flag, within command.Context) command.Reading {
	args = slices.Clone(args)
	for _, flag := range flags {
		if strings.TrimSpace(flag.Value) == "" { // in a script, an unset variable
			return command.Reject(flag.fault("needs a value."))
		}
		if flag.Field != command.RangeField {
			continue
		}
		// Days do go through the grammar, which knows "yesterday".
		if _, err := job.ParseDate(flag.Value); err != nil &&
			command.FromArgs([]string{string(command.Audit), flag.Name, flag.Value}, within).Kind != command.Understood {
			return command.Reject(fault.New(fault.From(err).Code, "--%s: %v", flag.Name, err))
		}
		args = append(args, flag.Name, flag.Value)
	}
	reading := command.FromArgs(args, within)
	cmd := &reading.Command
	if reading.Question != nil { // the answer completes this command
		cmd = &reading.Question.Command
	} else if reading.Kind != command.Understood {
		return reading
	}
	for _, flag := range flags {
		if err := flag.set(cmd); err != nil {
			return command.Reject(err)
		}
	}
	return reading
}

func (f Flag) set(cmd *command.Command) *fault.Error {
	var target *string
	switch f.Name {
	case "status":
		target, f.Value = &cmd.Status, strings.ToLower(f.Value)
	case "anyway":
		cmd.Anyway = true
		return nil
	case "by":
		target = &cmd.User
	case "cursor":
		target = &cmd.Cursor
	case "limit":
		limit, err := strconv.Atoi(f.Value)
		if err != nil || limit < 1 {
			return f.fault("takes a number from 1 to %d.", largestPage)
		}
		cmd.Limit = limit
		return nil
	default:
		if f.Field != command.TaskField {
			return nil
		}
		target, cmd.Downstream = &cmd.Task, f.Name == "from"
	}
	if *target != "" {
		return f.fault("conflicts with another part of the command. Give one of them.")
	}
	*target = f.Value
	return nil
}
