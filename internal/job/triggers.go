package job

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"medallion-bot/internal/cadence"
)

var triggerTypes = []string{"schedule", "webhook"}

// readTriggers checks triggers against the job's parameters only when all of those are known.
func (r *reader) readTriggers(nodes []*yaml.Node, parametersKnown bool) {
	if len(nodes) > MaxTriggers {
		r.Fault(nodes[MaxTriggers], "The job has %d triggers, and the limit is %d.", len(nodes), MaxTriggers)
		return
	}
	for _, node := range nodes {
		switch r.Variant(node, "a trigger", triggerTypes) {
		case "schedule":
			r.readSchedule(node)
		case "webhook":
			r.readWebhook(node, parametersKnown)
		}
	}
}

func (r *reader) readSchedule(node *yaml.Node) {
	var keys scheduleKeys
	r.Decode(node, "a schedule", &keys)
	_, missing := r.job.Bind(nil)
	for _, p := range missing {
		r.Fault(node, "A schedule gives no parameters, and %q has no default. Give it one under spec.parameters.", p.Name)
	}
	if keys.Cron.Node == nil {
		return
	}
	slots, err := cadence.Parse(keys.Cron.Value, keys.Timezone)
	switch {
	case errors.Is(err, cadence.ErrZone):
		r.Fault(keys.At("timezone"), "%s", err)
	case err != nil:
		r.Fault(keys.Cron.Node, "%s", err)
		if _, err := cadence.Parse("@daily", keys.Timezone); err != nil { // one fault must not hide the other
			r.Fault(keys.At("timezone"), "%s", err)
		}
	default:
		if slices.ContainsFunc(r.drafts, func(draft *taskReader) bool { return draft.task.Uses.RunDate }) {
			slots = slots.ByDate()
		}
		r.job.Schedules = append(r.job.Schedules, Schedule{slots, keys.CatchUp})
	}
}

func (r *reader) readWebhook(node *yaml.Node, parametersKnown bool) {
	var keys webhookKeys
	r.Decode(node, "a webhook", &keys)
	webhook := Webhook{Secret: keys.Secret.Value}
	// The value is not shown: it may be the secret itself, put here by mistake.
	if keys.Secret.Node != nil && !r.restoring && !slices.Contains(r.env.WebhookSecrets, webhook.Secret) {
		r.Fault(keys.Secret.Node, `"secret" must be a name under webhook_secrets in bot.yaml.%s`, r.Hint(webhook.Secret, r.env.WebhookSecrets))
	}
	mapped := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(keys.Parameters)) {
		source := keys.Parameters[name]
		mapped[strings.ToLower(name)] = true
		if source.Node == nil {
			continue
		}
		if _, unknown := r.job.parameter(name); unknown != nil && parametersKnown {
			r.FaultOnLine(source.Node.Line, "%s", unknown)
		}
		steps, ok := parsePayloadPath(source.Value)
		if !ok {
			r.Fault(source.Node, `%q must be a place in the payload, such as payload.partition.date or payload.files[0]["file name"].`, name)
		}
		webhook.mappings = append(webhook.mappings, mapping{name, source.Value, steps})
	}
	for _, p := range r.job.Parameters {
		if p.Required && !mapped[strings.ToLower(p.Name)] {
			r.Fault(node, `The parameter %q has no default, so this webhook must map it under "parameters".`, p.Name)
		}
	}
	if keys.When.Node != nil {
		var err error
		if webhook.when, err = compileFilter(keys.When.Value); err != nil {
			r.Fault(keys.When.Node, `"when" must be a condition on payload: %s.`, firstLine(err))
		}
	}
	r.job.Webhooks = append(r.job.Webhooks, webhook)
}
