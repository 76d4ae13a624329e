// Package jobs holds the sample jobs, which the demo runs and `bot init` writes out.
package jobs

import "embed"

// Files is this folder and those under it. The pattern leaves out names that end in o: the Go files.
//
//go:embed *[^o]
var Files embed.FS
