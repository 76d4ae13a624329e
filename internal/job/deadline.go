package job

import (
	"errors"

	"gopkg.in/yaml.v3"

	"medallion-bot/internal/cadence"
	"medallion-bot/internal/yamlfile"
)

type deadlineKeys struct {
	yamlfile.Keys
	Cron     text   `yaml:"cron" required:"true" doc:"When a whole run must have completed by."`
	Timezone string `yaml:"timezone" default:"UTC" doc:"An IANA name, such as Europe/Madrid."`
}

func (r *reader) readDeadline(node *yaml.Node) {
	if !yamlfile.IsNull(node) {
		var keys deadlineKeys
		r.Decode(node, "deadline", &keys)
		r.job.Deadline = ReadCadence(r.Document, keys.Keys, keys.Cron, keys.Timezone)
	}
}

// ReadCadence checks the keys `cron` and `timezone`. It gives nil if the first is absent, or either has a fault.
func ReadCadence(d *yamlfile.Document, keys yamlfile.Keys, cron text, zone string) *cadence.Cadence {
	if cron.Node == nil {
		return nil
	}
	slots, err := cadence.Parse(cron.Value, zone)
	if err != nil && !errors.Is(err, cadence.ErrZone) {
		d.Fault(cron.Node, "%s", err)
		_, err = cadence.Parse("@daily", zone) // one fault must not hide the other
	}
	if err != nil {
		d.Fault(keys.At("timezone"), "%s", err)
	}
	return slots
}
