package cadence

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A number after / is a step, and one after # a week of the month. Any other is a day.
var quartzWeekday = regexp.MustCompile(`[/#]?[0-9]+`)

// isQuartz recognises the form that Databricks schedules have: seconds first, and perhaps a year last.
func isQuartz(fields []string) bool {
	return (len(fields) == 6 || len(fields) == 7) && (fields[3] == "?" || fields[5] == "?")
}

// quartzError refuses a Quartz expression, with its translation if it has one.
// It is not accepted as it stands, since Quartz numbers the weekdays from 1.
func quartzError(fields []string) error {
	refuse := func(advice string, args ...any) error {
		return fmt.Errorf("%q is a Quartz expression, as Databricks uses. %s", strings.Join(fields, " "), fmt.Sprintf(advice, args...))
	}
	const fiveFields = "Write five fields (minute, hour, day of month, month, day of week)"
	if _, err := strconv.Atoi(fields[0]); err != nil {
		return refuse("%s: a schedule fires at most once a minute.", fiveFields)
	}
	if len(fields) == 7 && fields[6] != "*" {
		return refuse("%s: a schedule has no year.", fiveFields)
	}
	weekdays := quartzWeekday.ReplaceAllStringFunc(strings.ToUpper(fields[5]), func(number string) string {
		if day, err := strconv.Atoi(number); err == nil {
			return strconv.Itoa(day - 1)
		}
		return number
	})
	if weekdays == "L" { // alone, it is the last day of the week
		weekdays = "6"
	} else if day, isLast := strings.CutSuffix(weekdays, "L"); isLast {
		weekdays = day + "#L"
	}
	classic := strings.ReplaceAll(strings.Join(fields[1:5], " ")+" "+weekdays, "?", "*")
	if _, err := Parse(classic, ""); err != nil {
		return refuse("%s, in which Sunday is 0.", fiveFields)
	}
	return refuse("Write it as %q.", classic)
}
