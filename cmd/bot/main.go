// Command bot runs YAML SQL jobs from Slack, a terminal, an API, webhooks and schedules.
package main

import (
	"os"

	"medallion-bot/internal/cli"
)

// version is set by deploy/release.sh.
var version string

func main() { os.Exit(cli.Main(os.Args[1:], version)) }
