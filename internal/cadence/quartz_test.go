package cadence

import (
	"strings"
	"testing"
)

func TestQuartzIsRefusedWithItsTranslation(t *testing.T) {
	for quartz, want := range map[string]string{
		"0 0 12 * * ?":          `Write it as "0 12 * * *".`,
		"37 15 10 ? * 2-6 *":    `Write it as "15 10 * * 1-5".`,
		"0 0/5 14 ? * 1,7":      `Write it as "0/5 14 * * 0,6".`,
		"0 0 8 ? * MON-FRI":     `Write it as "0 8 * * MON-FRI".`,
		"0 0 8 ? * 6#3":         `Write it as "0 8 * * 5#3".`,
		"0 0 8 ? * 6L":          `Write it as "0 8 * * 5#L".`,
		"0 0 8 ? * 2-6/2":       `Write it as "0 8 * * 1-5/2".`,
		"0 0 8 L * ?":           `Write it as "0 8 L * *".`,
		"0/30 * * * * ?":        "at most once a minute",
		"0 0 12 * * ? 2030":     "has no year",
		"0 0 25 * * ?":          "Write five fields",
		"0 12 * * * /bin/thing": "has five fields",
	} {
		if _, err := Parse(quartz, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", quartz, err, want)
		}
	}
}
