// Package deploy holds the files that put the bot into service.
package deploy

import _ "embed"

// ExampleConfig is the bot.yaml that `bot init` writes.
//
//go:embed bot.yaml
var ExampleConfig []byte
