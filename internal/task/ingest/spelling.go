package ingest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"medallion-bot/internal/lazy"
	"medallion-bot/internal/words"
)

// spelling is a way of writing numbers or times that SQL does not read.
type spelling struct {
	mark     string // "point" for 1,234.5 and "comma" for 1.234,5
	layout   string // or a strftime layout
	minus    bool   // or (5), 5- and −5 for -5
	currency string // or a sign before or after a figure
	serial   bool   // or Excel's count of days
}

type numberStyle struct {
	shape, grouping string
	matches         func(string) bool
}

func newNumberStyle(grouping, mark string) numberStyle {
	shape := fmt.Sprintf("-?(0|[1-9][0-9]*|[1-9][0-9]{0,2}([%s][0-9]{3})+)([%s][0-9]+)?", grouping, mark)
	return numberStyle{shape, grouping, numberMatcher(shape, mark == ".")}
}

var numberStyles = map[string]numberStyle{"point": newNumberStyle(", \u00a0\u202f", "."), "comma": newNumberStyle(". \u00a0\u202f", ",")}

const oddNegative = "[(][0-9.,]+[)]|[0-9.,]+-|−[0-9.,]+"

var hasOddNegativeShape = matcher(oddNegative)

func isOddNegative(text string) bool {
	return (strings.HasSuffix(text, ")") || strings.HasSuffix(text, "-") || strings.HasPrefix(text, "−")) && hasOddNegativeShape(text)
}

const (
	// serialDate covers the years 1927 to 2119.
	serialDate = "[1-7][0-9]{4}([.][0-9]+)?"
	// serialOf1970 is Excel's number for the day from which engines count.
	serialOf1970 = 25569
)

var (
	isSerialDate = matcher(serialDate)
	// isLikelySerial covers 1982 to 2036, or so.
	isLikelySerial = matcher("[34][0-9]{4}([.][0-9]+)?")
	namesADate     = matcher(`.*(date|day|datum|fecha|time|birth|expir).*|.*_(at|on)|.*[^e]ed|` +
		`(.*_)?(dt|dob|data|born|due|start|end|from|to|since|until|when|period|month|week)(_.*)?`)
	currencySign = lazy.Regexp(`(?:US|AU|CA|NZ|HK|[ACRS])?\$|\p{Sc}`)
)

// rewrite turns text in this spelling into SQL's.
func (s spelling) rewrite(in *ingestion, text string, kind *textKind) string {
	if s.layout != "" || s.serial {
		if kind != date && kind != timestamp {
			return text
		}
		return s.rewriteTime(in, text)
	}
	if kind != integer && kind != number {
		return text
	}
	if s.currency != "" {
		const spaces = " \u00a0\u202f"
		sign := strings.Replace(s.currency, "$", "[$]", 1)
		return fmt.Sprintf("CASE WHEN %s THEN translate(%[2]s, '%[3]s', '') ELSE %[2]s END",
			in.reader.Matches(text, fmt.Sprintf(" *[-−(]?(%[1]s[%[2]s]*%[3]s|%[3]s[%[2]s]*%[1]s)[-)]? *", sign, spaces, signedFigure)), text,
			s.currency+spaces)
	}
	if s.minus {
		return fmt.Sprintf("CASE WHEN %s THEN '-' || translate(trim(%[2]s), '()−-', '') ELSE %[2]s END",
			in.reader.Matches("trim("+text+")", oddNegative), text)
	}
	style := numberStyles[s.mark]
	return fmt.Sprintf("CASE WHEN %s THEN replace(translate(%s, '%s', ''), ',', '.') END", in.reader.Matches("trim("+text+")", style.shape),
		text, style.grouping)
}

func (s spelling) rewriteTime(in *ingestion, text string) string {
	if s.serial {
		seconds := fmt.Sprintf("CAST(round((TRY_CAST(%s AS DOUBLE) - %d) * 86400) AS BIGINT)", text, serialOf1970)
		return fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", in.reader.Matches("trim("+text+")", serialDate),
			in.AsText(in.reader.FromEpoch(seconds)), text)
	}
	read, hasYear := in.reader.ParseTime("trim("+text+")", s.layout), in.reader.Matches(text, ".*[0-9]{4}.*")
	if !strings.Contains(s.layout, "%M") {
		read = "CAST(" + read + " AS DATE)"
	}
	if strings.Contains(s.layout, "%y") { // an engine would read the year 95 as 0095
		hasYear = "NOT (" + hasYear + ")"
	}
	return fmt.Sprintf("coalesce(CASE WHEN %s THEN %s END, %s)", hasYear, in.AsText(read), text)
}

// Some doubts leave a new column as text, which keeps every value. They fail a file only where its column has a type.
var (
	errListOrNumber = errors.New("its values could be numbers with a decimal comma, or lists. Set decimal_mark to comma for " +
		"numbers, or to point for text.")
	errWhichMark  = errors.New("in its numbers the mark could be for decimals or for thousands. Set decimal_mark to point or comma.")
	errShortYears = errors.New("its years have two digits, so the century is unknown. To read them as 1969 to 2068, name it " +
		"in columns, as in {day: date}.")
)

// readSpellings tells from a column's first values how it is written, and which of the types it could still have.
func (in *ingestion) readSpellings(f *field, values []string, separator rune) (err error) {
	held := in.typeOf(f.name)
	known := held != ""
	if known {
		f.could = slices.DeleteFunc([]*textKind{kindOfType(held)}, func(k *textKind) bool { return k == nil })
		values = slices.DeleteFunc(values, isWord) // they are rescued
	} else if 2*howMany(values, beginsAsFigure) > len(values) {
		f.hint = hintFigures
	}
	sign := ""
	if slices.Contains(f.could, number) || slices.Contains(f.could, integer) {
		sign, values = in.takeCurrency(f.name, values)
	}
	f.could, f.spelling, err = in.spellings(f.name, values, f.could, known, separator)
	switch {
	case !known && errors.Is(err, errShortYears):
		f.could, f.hint, err = nil, hintShortYears, nil
	case !known && (errors.Is(err, errListOrNumber) || sign != "" && errors.Is(err, errWhichMark)):
		f.could, f.hint, err = nil, hintMark, nil
	case errors.Is(err, errListOrNumber):
		err = nil
	case sign != "":
		f.could, f.spelling = common(f.could, []*textKind{integer, number}), append([]spelling{{currency: sign}}, f.spelling...)
	case !known && len(values) > 0 && namesADate(f.name) && howMany(values, isLikelySerial) == len(values):
		f.hint = hintSerialDates
	}
	return err
}

// signedFigure is what stands beside a currency sign.
const signedFigure = "[-−(]?([0-9]{1,3}([ \u00a0\u202f][0-9]{3})+|[0-9.,]+)([.,][0-9]+)?"

// takeCurrency returns a column's currency sign, and its values without it. A column has one sign for good, so euros never join its dollars.
func (in *ingestion) takeCurrency(name string, values []string) (sign string, bare []string) {
	if sign = in.registry.currency[name]; sign == "" {
		for _, value := range values {
			if !strings.ContainsFunc(value, func(r rune) bool { return r == '$' || r > unicode.MaxASCII }) {
				continue
			}
			if found := currencySign().FindString(value); found != "" && beginsAsFigure(strings.Replace(value, found, "", 1)) {
				sign = found
				in.registry.add(columnFact{name: name, currency: sign})
				break
			}
		}
	}
	if sign == "" {
		return "", values
	}
	return sign, words.Each(values, func(value string) string {
		if currencySign().FindString(value) != sign {
			return value
		}
		return strings.Join(strings.Fields(strings.Replace(value, sign, "", 1)), "")
	})
}

func (in *ingestion) spellings(name string, values []string, could []*textKind, known bool, separator rune) ([]*textKind, []spelling, error) {
	var found []spelling
	if slices.Contains(could, number) || slices.Contains(could, integer) {
		if slices.ContainsFunc(values, isOddNegative) {
			found = []spelling{{minus: true}}
		}
		mark, err := in.decimalMark(words.Each(values, func(v string) string {
			if isOddNegative(v) {
				return strings.Trim(v, "()−-")
			}
			return v
		}), known, slices.Equal(could, []*textKind{number}), separator)
		if mark != "" {
			found = append(found, spelling{mark: mark})
		}
		if found != nil || err != nil {
			return common(could, []*textKind{integer, number}), found, err
		}
	}
	if slices.Contains(could, date) || slices.Contains(could, timestamp) {
		var err error
		if found, err = in.timeLayouts(name, values, known); found != nil || err != nil {
			return common(could, []*textKind{date, timestamp}), found, err
		}
	}
	return slices.DeleteFunc(slices.Clone(could), func(kind *textKind) bool { return !every(values, kind.matches) }), nil, nil
}

var hasCents = regexp.MustCompile(`,[0-9]{2}$`).MatchString

// decimalMark is "" when the values are plain numbers, or no numbers.
func (in *ingestion) decimalMark(values []string, known, hasDecimals bool, separator rune) (string, error) {
	if !known && !every(values, numberStyles["point"].matches) && !every(values, numberStyles["comma"].matches) {
		return "", nil
	}
	point, comma, plain := howMany(values, numberStyles["point"].matches), howMany(values, numberStyles["comma"].matches), howMany(values,
		number.matches)
	marked := slices.ContainsFunc(values, func(v string) bool { return strings.ContainsAny(v, ",.") && numberStyles["comma"].matches(v) })
	switch {
	case in.spec.DecimalMark == "comma" && (marked || comma >= point && (known || comma > 0)): // a mark may come after the first values
		return "comma", nil
	case in.spec.DecimalMark == "" && comma > point && !hasDecimals && separator == ',' && !slices.ContainsFunc(values, hasCents):
		return "", errListOrNumber
	case in.spec.DecimalMark == "" && comma > point:
		return "comma", nil
	case in.spec.DecimalMark == "" && comma == point && marked && (point > plain || separator == ';'):
		return "", errWhichMark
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
	timeLayouts = sync.OnceValue(func() (layouts []timeLayout) {
		toGo := strings.NewReplacer("%Y%m%d", "20060102", "%Y", "2006", "%y", "06", "%m", "1", "%d", "2", "%b", "Jan", "%B", "January", "%H", "15",
			"%I", "3", "%M", "04", "%S", "05", "%p", "PM")
		add := func(order string, days ...string) {
			for _, day := range days {
				for _, clock := range []string{"", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"} {
					layouts = append(layouts, timeLayout{day + clock, toGo.Replace(day + clock), order})
				}
			}
		}
		add("", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y")
		add("", "%d.%m.%y", "%d %b %y", "%d-%b-%y")
		add("dmy", "%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y", "%d-%m-%y")
		add("mdy", "%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%m-%d-%y")
		return layouts
	})
	hasYear   = regexp.MustCompile(`[0-9]{4}`)
	shortYear = regexp.MustCompile(`^([0-3]?[0-9]/[0-3]?[0-9]/|[0-3][0-9]-[0-3][0-9]-|[0-3][0-9][.][01][0-9][.]|` +
		`[0-3]?[0-9][- ][A-Za-z]{3}[- ])[0-9]{2}( [0-9]{1,2}:.*)?$`)
)

func (l timeLayout) reads(value string) bool {
	_, err := time.Parse(l.golang, value)
	return err == nil
}

// timeLayouts returns the layouts that the values need. For a new column they must cover them all.
func (in *ingestion) timeLayouts(name string, values []string, known bool) (found []spelling, err error) {
	odd := slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(values), timestamp.matches))))
	shortYears := howMany(odd, shortYear.MatchString)
	if in.declared(name) == "" && shortYears > 0 && (known || shortYears == len(odd)) {
		return nil, errShortYears
	}
	if known && slices.ContainsFunc(odd, isSerialDate) {
		if found = []spelling{{serial: true}}; in.declared(name) == "" {
			in.note("Numbers were read as Excel's serial dates in %s.", name)
		}
	}
	readers := map[string][]timeLayout{}
	only := map[string]int{} // how many values can be read in just this order
	for _, value := range odd {
		if long := hasYear.MatchString(value); long && (known || !integer.matches(value)) || known && shortYear.MatchString(value) {
			readers[value] = slices.DeleteFunc(slices.Clone(timeLayouts()), func(l timeLayout) bool {
				return long == strings.Contains(l.strftime, "%y") || !l.reads(value)
			})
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

func every(values []string, match func(string) bool) bool {
	return !slices.ContainsFunc(values, func(value string) bool { return !match(value) })
}

func howMany[T any](values []T, match func(T) bool) (n int) {
	for _, value := range values {
		if match(value) {
			n++
		}
	}
	return n
}
