// Package approval is the task that waits for an admin's yes.
package approval

import (
	"cmp"
	"context"
	"strings"
	"time"
	"unicode/utf8"

	"medallion-bot/internal/job"
	"medallion-bot/internal/task"
	"medallion-bot/internal/yamlfile"
)

func init() { task.Register[keys]("approval", job.NoSession) }

// longestMessage is in characters. All of a question must fit the Slack message that asks it.
const longestMessage = 400

type keys struct {
	Message        yamlfile.Text `yaml:"message" doc:"The question that an admin is asked."`
	TimeoutSeconds float64       `yaml:"timeout_seconds" default:"86400" min:"0.01" max:"7776000" doc:"The task fails if nobody answers by then."`
}

func (k *keys) Read(r *job.TaskReader) task.Body {
	message := cmp.Or(strings.TrimSpace(r.Plain(k.Message).Value), "Shall the run go on?")
	if utf8.RuneCountInString(message) > longestMessage {
		r.Fault(k.Message.Node, `"message" may have up to %d characters.`, longestMessage)
	}
	r.Describe(message)
	r.Task.Waits, r.Task.Timeout = true, time.Duration(k.TimeoutSeconds*float64(time.Second))
	return question(message)
}

type question string

func (question) Plan(task.Work) []string { return nil }

func (q question) Run(context.Context, task.Work, task.Host) (task.Outcome, error) {
	return task.Outcome{Waits: string(q)}, nil
}
