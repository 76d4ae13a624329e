package dispatch

import (
	"context"

	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
)

// WebhookSecrets returns, by name, the secrets that a job's webhook triggers accept. Its error is fit for a stranger.
func (d *Dispatcher) WebhookSecrets(jobName string) (map[string]string, error) {
	j, err := d.jobs.Find(jobName)
	if err != nil && fault.From(err).Code != fault.NotFound { // senders retry this, so a bad edit need not lose a delivery
		return nil, fault.New(fault.Unavailable, "The job's file does not load. Send the delivery again once it is fixed.")
	}
	if err != nil || len(j.Webhooks) == 0 {
		return nil, fault.New(fault.NotFound, "No job of that name has a webhook trigger.")
	}
	secrets := map[string]string{}
	for _, hook := range j.Webhooks {
		secrets[hook.Secret] = d.config.WebhookSecrets[hook.Secret]
	}
	return secrets, nil
}

// Deliver starts a job for a webhook delivery that is already authenticated by the named secret.
// A delivery that `when` filters out is answered. A repeated key gives the first run, with FirstBy set.
func (d *Dispatcher) Deliver(ctx context.Context, jobName, secretName, key string, payload []byte) report.Reply {
	request := Request{Caller: Caller{Name: secretName, Role: config.Admin, Via: ViaWebhook}, Key: key}
	return d.exchange(ctx, request, func(ctx context.Context, x *exchange) (report.Reply, error) {
		x.command = command.Command{Verb: command.Run, Job: jobName}
		first, err := d.recall(x)
		if err != nil {
			return report.Reply{}, err
		}
		if first != nil {
			return d.repeat(ctx, x, first)
		}
		j, err := d.findJob(x)
		if err != nil {
			return report.Reply{}, err
		}
		for _, hook := range j.Webhooks {
			if hook.Secret != secretName {
				continue
			}
			parameters, wanted, err := hook.Read(payload)
			if err != nil {
				return report.Reply{}, err
			}
			if wanted {
				x.command.Parameters = parameters
				if err := d.screen(x); err != nil {
					return report.Reply{}, err
				}
				return d.change(ctx, x)
			}
		}
		return report.Reply{Outcome: report.Answered, Text: "The trigger's `when` does not hold for this delivery, so nothing was started."}, nil
	})
}
