// Package prompts embeds what the language model is told.
package prompts

import _ "embed"

// Intent is the text/template of the system prompt that turns a message into a proposed command.
//
//go:embed intent.md
var Intent string
