// Package verb holds what the bot can be asked, a file to a verb. Dispatch decides who may ask, and commits.
package verb

import (
	"context"
	"fmt"
	"strings"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/job"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
)

// Verb is one thing that the bot can be asked. It has either a Read or a Change.
type Verb struct {
	command.Spec
	// Read answers. It is given no commit, so it can change nothing.
	Read func(context.Context, *Request) (report.Reply, error)
	// Change does the checks that are slow, such as reading job files, and returns the rest.
	Change func(*Request) (Check, error)
	// Result is the zero value of what its replies carry in Reply.Result, if anything. The API describes its JSON.
	Result report.Result
}

// Check finishes the checking of a change, against the store as it is in the commit that would carry it out.
type Check func(*store.Tx) (*Order, error)

// Order is a change that has passed every check against one state of the store.
type Order struct {
	Reply    report.Reply // its text says what the change means; a result or actions may go with it
	Job      *job.Job     // of the run or back-fill that it starts; nil when it starts none
	NeedsYes bool
	// Warns is set when the text holds a warning. A button's or route's yes in advance is then not enough, since nobody has read it.
	Warns bool
	// State sums up the facts that were shown with the question. A yes is refused if that has changed since it was asked for.
	State string
	// Listed names what an `all` form would touch. Its yes brings that back as Request.Listed.
	Listed []string
	// Perform carries it out, and returns the run or back-fill concerned and what to say. Nil means that there is nothing to do.
	Perform func(s *runner.Step, by dag.Trigger) (subject, text string, err error)
}

var verbs = map[command.Verb]Verb{}

// register is called from init, so a wrong declaration stops the program as it starts.
func register(v Verb) {
	if (v.Read == nil) == (v.Change == nil) || v.Read != nil && (v.Right == command.Change || v.Effect != 0) {
		panic(fmt.Sprintf("the verb %s must be either a read or a change", v.Verb))
	}
	if v.Summary == "" || !strings.HasPrefix(v.Usage, string(v.Verb)) || !strings.HasPrefix(v.Example, string(v.Verb)) {
		panic(fmt.Sprintf("the verb %s needs a Summary, and a Usage and an Example that begin with its name", v.Verb))
	}
	if v.Change != nil && v.Effect != command.Follows {
		v.Right = command.Change
	}
	command.Register(v.Spec)
	v.Spec, _ = v.Verb.Spec()
	verbs[v.Verb] = v
}

// Named looks a verb up.
func Named(name command.Verb) (v Verb, known bool) {
	v, known = verbs[name]
	return v, known
}

// All lists the verbs in the order of help. It panics if a form was registered with nothing to carry it out.
func All() (all []Verb) {
	for _, spec := range command.Specs() {
		v, known := verbs[spec.Verb]
		if !known {
			panic(fmt.Sprintf("the verb %s has neither a read nor a change", spec.Verb))
		}
		all = append(all, v)
	}
	return all
}
