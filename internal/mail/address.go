package mail

import (
	"medallion-bot/internal/config"
	"medallion-bot/internal/job"
)

// ChannelOf is where a job reports when nobody asked in Slack, or "". j is nil when its file does not load.
func ChannelOf(cfg *config.Config, j *job.Job) string {
	switch {
	case cfg.Slack == nil:
		return ""
	case j != nil && j.Notify.Channel != "":
		return j.Notify.Channel
	default:
		return cfg.Slack.Channel
	}
}

// ForJob addresses the notice as the job's `notify` says. It gives nil when there is no channel.
func (n Notice) ForJob(cfg *config.Config, j *job.Job) *Notice {
	if n.Place.Channel = ChannelOf(cfg, j); n.Place.Channel == "" {
		return nil
	}
	n.Unattended = &Unattended{Failure: j.Notify.Failure, Recovery: j.Notify.Recovery, Success: j.Notify.Success, Warning: j.Notify.Warning}
	for _, name := range j.Notify.Mention {
		if id := cfg.Users[name].Slack; id != "" {
			n.Unattended.Mention = append(n.Unattended.Mention, id)
		}
	}
	return &n
}
