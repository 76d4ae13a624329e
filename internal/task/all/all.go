// Package all registers every type of task. Import it wherever job files are read.
package all

import (
	_ "medallion-bot/internal/pattern"
)
