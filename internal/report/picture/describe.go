package picture

import (
	"fmt"
	"strings"

	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

// maxAltText is Slack's limit for an uploaded file's alt text.
const maxAltText = 1000

// describe puts the picture into words.
func (s *sheet) describe(shown []*view.Bar) string {
	text := fmt.Sprintf("Timeline of %s of %s. %s.", s.heading.Name, words.Clip(s.heading.Within.String(), 100), words.Clip(s.heading.Summary, 150))
	if s.failure != "" {
		text += " " + strings.TrimSuffix(words.Clip(s.failure, 300), ".") + "."
	}
	if _, all := s.timeline.Choose(0, s.now); all != "" {
		text += " Tasks: " + all + "."
	}
	for _, bar := range shown {
		text += fmt.Sprintf(" %s: %s.", words.Clip(bar.Name, 60), words.Join(", ", string(bar.State), bar.Took(s.now)))
	}
	return words.Clip(text, maxAltText)
}
