package changes

import (
	"fmt"
	"strings"

	"medallion-bot/internal/task/script"
	"medallion-bot/internal/words"
)

func (c *changes) over(more string) string {
	return fmt.Sprintf("OVER (PARTITION BY %s%s)", c.keys.List(""), more)
}

// inOrder is a window over a key's changes, oldest first. alsoBy divides them further, and starts with a comma.
func (c *changes) inOrder(alsoBy string) string {
	return c.over(alsoBy + " ORDER BY " + c.sequence.List(""))
}

func (c *changes) newestFirst(before string) string {
	return c.over(" ORDER BY " + before + script.List(c.sequence.Format("@ DESC")))
}

const monthNames = "(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?)"

// neverInOrder finds lower-case text that sorts wrongly even among values of its own shape.
var neverInOrder = strings.Join([]string{
	"-[0-9.]+", // a negative number
	"[0-9][0-9]?[-/. ][0-9][0-9]?[-/. ][0-9][0-9]([0-9][0-9])?([ t,].*)?", // a date that starts with the day or the month
	"[a-z]*[0-9][0-9]?[-/. ](19|20)[0-9][0-9]",                            // 12/2025, q4 2025
	"(.*[-/., ])?" + monthNames + "[-/., ].*",
	"[0-9][0-9]?" + monthNames + "(19|20)[0-9][0-9]([: ].*)?",
	".*:[0-9.]+ ?[ap]m",
}, "|")

// checkTextOrder fails the task unless text in a sequence sorts as what it stands for.
// It does when one key's values all have one shape, as ISO times in one zone and padded numbers do.
func (c *changes) checkTextOrder(from string, targetExists bool) {
	const symbols = "0123456789abcdefghijklmnopqrstuvwxyz"
	for i, part := range c.sequence {
		if !part.IsText() {
			continue
		}
		text, zone := "lower("+part.SQL+")", "CASE"
		for _, offset := range []string{"00:00", "0000", "00"} {
			pattern := ".*:[0-9.]+ ?[-+]" + strings.ReplaceAll(offset, "0", "[0-9]")
			zone += fmt.Sprintf(" WHEN %s THEN right(%s, %d)", c.Flavour.Matches(text, pattern), text, len(offset)+1)
		}
		shape := fmt.Sprintf("concat(translate(%s, '%s', '%s'), %s ELSE '' END)", text, symbols, strings.Repeat("x", len(symbols)), zone)
		keys := c.Count(fmt.Sprintf("(SELECT 1 AS one FROM %s GROUP BY %s\nHAVING min(%[3]s) <> max(%[3]s) OR %s > 0) AS unordered",
			from, script.List(append(c.keys.Format("@"), c.sequence[:i].Format("@")...)), shape, script.CountIf(c.Flavour.Matches(text, neverInOrder))))
		if keys == 0 {
			continue
		}
		then := words.If(targetExists, " Then drop "+c.Shown(c.spec.Target)+", which was built on the text.")
		c.RejectData("%s: the sequence %[2]s is text that may sort out of order for %s, as 10 sorts before 9, and 01/01/2026 before 31/12/2025. "+
			"Cast it in the source: CAST(%[2]s AS BIGINT) for a number, and strptime or to_timestamp for a time.%[4]s",
			c.spec.Target, part.Name, words.Count(keys, "key"), then)
	}
}
