// Package jobs holds the sample jobs, which the demo runs and `bot init` writes out.
package jobs

import "embed"

// Files is this folder without its Go files.
//
//go:embed *[^o]
var Files embed.FS
