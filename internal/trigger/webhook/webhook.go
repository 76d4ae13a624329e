// Package webhook starts a job when another system calls it.
package webhook

import (
	"context"
	"maps"
	"slices"
	"strings"

	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/report"
	"medallion-bot/internal/trigger/watch"
	"medallion-bot/internal/yamlfile"
)

// Kind is the type `webhook`.
var Kind = watch.Kind{Name: "webhook", Called: true, Keys: func() job.TriggerKeys { return &webhookKeys{} }}

type webhookKeys struct {
	yamlfile.Keys
	Type       string                   `yaml:"type" required:"true"`
	Secret     yamlfile.Text            `yaml:"secret" required:"true" doc:"A name under webhook_secrets in bot.yaml."`
	Parameters map[string]yamlfile.Text `yaml:"parameters" doc:"Where each parameter is in the payload, such as payload.partition.date."`
	When       yamlfile.Text            `yaml:"when" doc:"A condition on payload. Other deliveries start nothing."`
}

func (keys *webhookKeys) Read(r job.TriggerReader) job.Trigger {
	hook := webhook{secret: keys.Secret.Value}
	// The value is not shown: it may be the secret itself, put here by mistake.
	if keys.Secret.Node != nil && !r.Restoring && !slices.Contains(r.Env.WebhookSecrets, hook.secret) {
		r.Fault(keys.Secret.Node, `"secret" must be a name under webhook_secrets in bot.yaml.%s`, r.Hint(hook.secret, r.Env.WebhookSecrets))
	}
	mapped := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(keys.Parameters)) {
		source := keys.Parameters[name]
		mapped[strings.ToLower(name)] = true
		if source.Node == nil {
			continue
		}
		if unknown := r.CheckParameter(name); unknown != nil {
			r.FaultOnLine(source.Node.Line, "%s", unknown)
		}
		steps, ok := parsePayloadPath(source.Value)
		if !ok {
			r.Fault(source.Node, `%q must be a place in the payload, such as payload.partition.date or payload.files[0]["file name"].`, name)
		}
		hook.mappings = append(hook.mappings, mapping{name, source.Value, steps})
	}
	for _, p := range r.Job.Parameters {
		if p.Required && !mapped[strings.ToLower(p.Name)] {
			r.Fault(keys.Node, `The parameter %q has no default, so this webhook must map it under "parameters".`, p.Name)
		}
	}
	if keys.When.Node != nil {
		var err error
		if hook.when, err = compileFilter(keys.When.Value); err != nil {
			cause, _, _ := strings.Cut(err.Error(), "\n")
			r.Fault(keys.When.Node, `"when" must be a condition on payload: %s.`, cause)
		}
	}
	return append(watch.Of[webhooks](r.Job), hook)
}

type webhooks []webhook

func (webhooks) Words() string { return "When its webhook is called" }

// Secrets returns, by name, the secrets that a job's webhook triggers accept. Its error is fit for a stranger.
func Secrets(d *dispatch.Dispatcher, jobName string) (map[string]string, error) {
	j, err := d.Jobs().Find(jobName)
	if err != nil && fault.From(err).Code != fault.NotFound { // senders retry this, so a bad edit need not lose a delivery
		return nil, fault.New(fault.Unavailable, "The job's file does not load. Send the delivery again once it is fixed.")
	}
	if err != nil || len(watch.Of[webhooks](j)) == 0 {
		return nil, fault.New(fault.NotFound, "No job of that name has a webhook trigger.")
	}
	secrets := map[string]string{}
	for _, hook := range watch.Of[webhooks](j) {
		secrets[hook.secret] = d.Config().WebhookSecrets[hook.secret]
	}
	return secrets, nil
}

// Deliver starts a job for a webhook delivery that is already authenticated by the named secret.
// A delivery that `when` filters out is answered. A repeated key gives the first run, with FirstBy set.
func Deliver(ctx context.Context, d *dispatch.Dispatcher, jobName, secretName, key string, payload []byte) report.Reply {
	sender := dispatch.Caller{Name: secretName, Role: config.Admin, Via: dispatch.Via{Name: "webhook", Redelivers: true}}
	return d.Submit(ctx, dispatch.Request{Caller: sender, Key: key}, func(cmd *command.Command) (string, error) {
		*cmd = command.Command{Verb: command.Run, Job: jobName}
		j, err := d.Jobs().Find(jobName)
		if err != nil {
			return "", err
		}
		cmd.Job = j.Name
		for _, hook := range watch.Of[webhooks](j) {
			if hook.secret != secretName {
				continue
			}
			if parameters, wanted, err := hook.read(payload); wanted || err != nil {
				cmd.Parameters = parameters
				return "", err
			}
		}
		return "The trigger's `when` does not hold for this delivery, so nothing was started.", nil
	})
}
