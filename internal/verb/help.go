package verb

import (
	"context"

	"medallion-bot/internal/command"
	"medallion-bot/internal/report"
)

func init() {
	register(Verb{Read: help, Result: report.Help{}, Spec: command.Spec{
		Verb: command.Help, Rank: 200, Usage: "help",
		Summary: "List the commands", Example: "help",
	}})
}

func help(context.Context, *Request) (report.Reply, error) {
	var result report.Help
	for _, spec := range command.Specs() {
		result.Verbs = append(result.Verbs, report.HelpLine{Usage: spec.Usage, Summary: spec.Summary, Example: spec.Example})
	}
	return report.Reply{Text: "Ask in your own words, or use one of these.", Result: result}, nil
}
