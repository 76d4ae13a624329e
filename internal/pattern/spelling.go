package pattern

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// spelling is a way of writing numbers or times that SQL does not read.
type spelling struct {
	mark   string // "point" for 1,234.5 and "comma" for 1.234,5
	layout string // or a strftime layout
	minus  bool   // or (5), 5- and −5 for -5
}

type numberStyle struct {
	shape, grouping string
	matches         func(string) bool
}

func newNumberStyle(grouping, mark string) numberStyle {
	shape := fmt.Sprintf("-?(0|[1-9][0-9]*|[1-9][0-9]{0,2}([%s][0-9]{3})+)([%s][0-9]+)?", grouping, mark)
	return numberStyle{shape, grouping, matcher(shape)}
}

var numberStyles = map[string]numberStyle{"point": newNumberStyle(", \u00a0\u202f", "."), "comma": newNumberStyle(". \u00a0\u202f", ",")}

const oddNegative = "[(][0-9.,]+[)]|[0-9.,]+-|−[0-9.,]+"

var isOddNegative = matcher(oddNegative)

// rewrite turns text in this spelling into SQL's.
func (s spelling) rewrite(in *ingestion, text string, kind *kindOf) string {
	if s.layout != "" {
		if kind != date && kind != timestamp {
			return text
		}
		read := in.reader.ParseTime("trim("+text+")", s.layout)
		if !strings.Contains(s.layout, "%M") {
			read = "CAST(" + read + " AS DATE)"
		}
		// An engine would read the year 95 as 0095.
		return fmt.Sprintf("coalesce(CASE WHEN %s THEN CAST(%s AS %s) END, %s)", in.reader.Matches(text, ".*[0-9]{4}.*"), read, in.flavour.TextType(), text)
	}
	if kind != integer && kind != number {
		return text
	}
	if s.minus {
		return fmt.Sprintf("CASE WHEN %s THEN '-' || translate(trim(%[2]s), '()−-', '') ELSE %[2]s END", in.reader.Matches("trim("+text+")", oddNegative), text)
	}
	style := numberStyles[s.mark]
	return fmt.Sprintf("CASE WHEN %s THEN replace(translate(%s, '%s', ''), ',', '.') END", in.reader.Matches("trim("+text+")", style.shape), text, style.grouping)
}

// spellings tells from a column's first values how it is written, and which of the types it could still have.
func (in *ingestion) spellings(values []string, could []*kindOf, known bool, separator rune) ([]*kindOf, []spelling, error) {
	var found []spelling
	if slices.Contains(could, number) || slices.Contains(could, integer) {
		if slices.ContainsFunc(values, isOddNegative) {
			found = []spelling{{minus: true}}
		}
		mark, err := in.decimalMark(each(values, func(v string) string {
			if isOddNegative(v) {
				return strings.Trim(v, "()−-")
			}
			return v
		}), known, separator)
		if mark != "" {
			found = append(found, spelling{mark: mark})
		}
		if found != nil || err != nil {
			return common(could, []*kindOf{integer, number}), found, err
		}
	}
	if slices.Contains(could, date) || slices.Contains(could, timestamp) {
		var err error
		if found, err = in.timeLayouts(values, known); found != nil || err != nil {
			return common(could, []*kindOf{date, timestamp}), found, err
		}
	}
	return slices.DeleteFunc(slices.Clone(could), func(kind *kindOf) bool { return howMany(values, kind.matches) < len(values) }), nil, nil
}

var hasCents = regexp.MustCompile(`,[0-9]{2}$`).MatchString

// decimalMark is "" when the values are plain numbers, or no numbers.
func (in *ingestion) decimalMark(values []string, known bool, separator rune) (string, error) {
	point, comma, plain := howMany(values, numberStyles["point"].matches), howMany(values, numberStyles["comma"].matches), howMany(values, number.matches)
	marked := slices.ContainsFunc(values, func(v string) bool { return strings.ContainsAny(v, ",.") && numberStyles["comma"].matches(v) })
	switch {
	case !known && max(point, comma) < len(values):
		return "", nil
	case in.spec.DecimalMark == "comma" && (marked || comma >= point && (known || comma > 0)): // a mark may come after the first values
		return "comma", nil
	case in.spec.DecimalMark == "" && comma > point && !known && separator == ',' && !slices.ContainsFunc(values, hasCents):
		return "", errors.New("its values could be numbers with a decimal comma, or lists. Set decimal_mark to comma for numbers, or to point for text.")
	case in.spec.DecimalMark == "" && comma > point:
		return "comma", nil
	case in.spec.DecimalMark == "" && comma == point && marked && (point > plain || separator == ';'):
		return "", errors.New("in its numbers the mark could be for decimals or for thousands. Set decimal_mark to point or comma.")
	case point > plain && (known || slices.ContainsFunc(values, func(v string) bool { return strings.ContainsAny(v, ",.") })):
		return "point", nil // 555 123 alone is more likely a code
	}
	return "", nil
}

type timeLayout struct {
	strftime, golang string
	order            string // "dmy" or "mdy" if the same text can be read the other way
}

var (
	timeLayouts = func() (layouts []timeLayout) {
		toGo := strings.NewReplacer("%Y%m%d", "20060102", "%Y", "2006", "%m", "1", "%d", "2", "%b", "Jan", "%B", "January", "%H", "15", "%I", "3", "%M", "04", "%S", "05", "%p", "PM")
		add := func(order string, days ...string) {
			for _, day := range days {
				for _, clock := range []string{"", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"} {
					layouts = append(layouts, timeLayout{day + clock, toGo.Replace(day + clock), order})
				}
			}
		}
		add("", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y")
		add("dmy", "%d/%m/%Y", "%d-%m-%Y")
		add("mdy", "%m/%d/%Y", "%m-%d-%Y")
		return layouts
	}()
	hasYear   = regexp.MustCompile(`[0-9]{4}`)
	shortYear = regexp.MustCompile(`^([0-3]?[0-9]/[0-3]?[0-9]/|[0-3][0-9][.][01][0-9][.]|[0-3]?[0-9][- ][A-Za-z]{3}[- ])[0-9]{2}( [0-9]{1,2}:.*)?$`)
)

func (l timeLayout) reads(value string) bool {
	_, err := time.Parse(l.golang, value)
	return err == nil
}

// timeLayouts returns the layouts that the values need. For a new column they must cover them all.
func (in *ingestion) timeLayouts(values []string, known bool) (found []spelling, err error) {
	odd := slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(values), timestamp.matches))))
	if n := howMany(odd, shortYear.MatchString); n > 0 && (known || n == len(odd)) {
		return nil, errors.New("its years have two digits, so the century is unknown. Save dates as YYYY-MM-DD.")
	}
	readers := map[string][]timeLayout{}
	only := map[string]int{} // how many values can be read in just this order
	for _, value := range odd {
		if hasYear.MatchString(value) && (known || !integer.matches(value)) {
			readers[value] = slices.DeleteFunc(slices.Clone(timeLayouts), func(l timeLayout) bool { return !l.reads(value) })
		}
		if len(readers[value]) == 0 && !known {
			return nil, nil
		} else if len(readers[value]) == 1 {
			only[readers[value][0].order]++
		}
	}
	order := in.spec.DateOrder
	if order == "" && (only["dmy"] > 0) != (only["mdy"] > 0) {
		if order = "dmy"; only["mdy"] > 0 {
			order = "mdy"
		}
	}
	for _, value := range odd {
		layouts := readers[value]
		if order == "" && len(layouts) > 0 && layouts[0].order != "" {
			return nil, errors.New("its dates could have the day or the month first. Set date_order to dmy or mdy, or save dates as YYYY-MM-DD.")
		}
		if at := slices.IndexFunc(layouts, func(l timeLayout) bool { return l.order == "" || l.order == order }); at >= 0 {
			if s := (spelling{layout: layouts[at].strftime}); !slices.Contains(found, s) {
				found = append(found, s)
			}
		}
	}
	return found, nil
}

func howMany(values []string, match func(string) bool) (n int) {
	for _, value := range values {
		if match(value) {
			n++
		}
	}
	return n
}
