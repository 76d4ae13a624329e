package snowflake

import (
	"strings"

	"medallion-bot/internal/engine"
)

// Snowflake has no assert_true, and RAISE needs a block with a fixed message. So a rule becomes a cast that fails, and quotes the message.
// The cast is outside the CASE, so that it has no constant to try ahead of the condition.
const (
	beforeCondition = "CAST(CASE WHEN ("
	beforeMessage   = ") THEN NULL ELSE '" + engine.RuleOpens + "' || coalesce(CAST(("
	afterMessage    = ") AS VARCHAR), '" + engine.DefaultRuleMessage + "') || '" + engine.RuleCloses + "' END AS NUMBER)"
)

// ruleMessage also takes the error as a block passes it on, and with a long message cut short.
func ruleMessage(text string) (message string, ok bool) {
	before, rest, quoted := strings.Cut(text, "Numeric value '")
	message, opened := strings.CutPrefix(rest, engine.RuleOpens)
	if end := strings.LastIndex(message, engine.RuleCloses); end >= 0 {
		message = message[:end]
	} else {
		message = strings.TrimSuffix(message, "' is not recognized")
	}
	return message, quoted && opened && !strings.Contains(before, "compilation")
}
