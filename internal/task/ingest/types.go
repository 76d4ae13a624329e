package ingest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"medallion-bot/internal/lazy"
)

// textKind is a type that text can be told to have. An engine's own cast is too willing: it makes 2 of 1.5, and 42 of 0042.
type textKind struct {
	sql     string
	shape   string // of the text that shows a new column to have this type
	accepts string // of the text that an existing column takes unaltered; "" for whatever the engine can cast
	matches func(string) bool
	bit     int64 // what a survey reports for it
}

const (
	whole = "-?(0|[1-9][0-9]*)"
	// fixedPoint is a number as people write it, of any length.
	fixedPoint = whole + "([.][0-9]*)?|-?[.][0-9]+"
	day        = "[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}"
	clock      = "[ T][0-9]{1,2}:[0-9]{2}(:[0-9]{2}([.][0-9]{1,6}0*)?)?"
	zone       = " ?(Z|UTC|[-+][0-9]{2}(:?[0-9]{2})?)"
)

// fraction is a number that a DOUBLE holds. Past 15 digits it alters whole numbers, and programs print fractions with up to 17.
var fraction = func() string {
	shape := "-?(0|[1-9][0-9]{0,14}|0?[.]0*[0-9]{1,17}0*|[0-9][.][0-9]{1,16}[eE][-+]?[0-9]{1,3}|[0-9][eE][-+][0-9]{1,3}"
	for before := range 15 {
		shape += fmt.Sprintf("|[1-9][0-9]{%d}[.][0-9]{0,%d}0*", before, 16-before)
	}
	return shape + ")"
}()

// placeholder is text that stands for a missing value, such as n/a or a spreadsheet's #DIV/0!. It says nothing of a column's type.
const placeholder = "(?i:n[/.]?[ad][.]?|null|none|nil|nan|nat|unknown|missing|undefined|not " +
	"(available|applicable)|tb[acd]|[(](null|none|blank|empty)[)]|" +
	"<(na|null)>|[^0-9a-z ]n|#n/a|#[a-z/0]+[!?]|#+|[-–—?.]+)"

// These see each cell of each file's first lines, so they spare most cells the pattern.

var hasPlaceholderShape = matcher(placeholder)

func isPlaceholder(text string) bool {
	return (text == "" || !isDigit(text[0])) && hasPlaceholderShape(text)
}

func isWord(text string) bool { return text != "" && !strings.ContainsAny(text, "0123456789") }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// numberMatcher is matcher for a shape that every whole number has, and with points every one such as 12.5.
func numberMatcher(shape string, points bool) func(string) bool {
	matches := matcher(shape)
	return func(text string) bool {
		i := 0
		for i < len(text) && isDigit(text[i]) {
			i++
		}
		if i == 0 || i > 1 && text[0] == '0' {
			return matches(text)
		}
		decimals, pointed := strings.CutPrefix(text[i:], ".")
		return i == len(text) || points && pointed && decimals != "" && strings.TrimLeft(decimals, "0123456789") == "" || matches(text)
	}
}

var (
	integer   = newKind("BIGINT", whole, "[+]?"+whole+"([.]0*)?", sawInteger)
	number    = newKind("DOUBLE", fixedPoint+"|"+fraction, "[+]?"+fraction, sawFixed)
	boolean   = newKind("BOOLEAN", "(?i:true|false)", "", sawBoolean)
	date      = newKind("DATE", day, day+"([ T]0?0:00(:00([.]0+)?)?Z?)?", sawDate)
	timestamp = newKind("TIMESTAMP", day+"("+clock+"("+zone+")?)?", day+"("+clock+"("+zone+")?)?", sawTimestamp)
	// kinds has the narrower of two types first.
	kinds = []*textKind{integer, number, boolean, date, timestamp}

	decimalType = regexp.MustCompile(`^(?i:decimal)\((\d+), ?(\d+)\)$`)
	// untypedPart finds the type of the items of an empty list, as in NULL[] or array<void>.
	untypedPart = regexp.MustCompile(`(^|[ (<,:])(?:NULL|void)\b`)
	integerType = regexp.MustCompile(`^(?i:u?(tiny|small|big|huge)?int(eger)?)$`)
)

// matcher tests the whole of a text, as FileReader.Matches does in SQL. It compiles on first use, since most commands read no file.
func matcher(shape string) func(string) bool {
	compiled := lazy.Regexp("^(?:" + shape + ")$")
	return func(text string) bool { return compiled().MatchString(text) }
}

func newKind(sql, shape, accepts string, bit int64) *textKind {
	if bit&sawNumber != 0 {
		return &textKind{sql, shape, accepts, numberMatcher(shape, bit == sawFixed), bit}
	}
	return &textKind{sql, shape, accepts, matcher(shape), bit}
}

// plainType spells a type the same on every engine.
func plainType(sqlType string) string {
	switch plain := strings.ToUpper(strings.ReplaceAll(sqlType, " ", "")); plain {
	case "VARCHAR", "STRING":
		return "TEXT"
	case "INT":
		return "INTEGER"
	default:
		return plain
	}
}

const bigintDigits = 19

// capacity returns how many digits an exact type has before and after the point, or 0 and 0.
func capacity(sqlType string) (digits, scale int64) {
	if parts := decimalType.FindStringSubmatch(sqlType); parts != nil {
		digits, _ = strconv.ParseInt(parts[1], 10, 64)
		scale, _ = strconv.ParseInt(parts[2], 10, 64)
		return max(digits-scale, 1), scale
	}
	return map[string]int64{ // an unsigned type counts for one more, so that it widens the signed one
		"TINYINT": 3, "UTINYINT": 4, "SMALLINT": 5, "USMALLINT": 6, "INTEGER": 10, "UINTEGER": 11, "BIGINT": bigintDigits, "UBIGINT": 20,
		"HUGEINT": mostDigits,
	}[plainType(sqlType)], 0
}

// kindOfType returns the kind that an engine's type is of, or nil.
func kindOfType(sqlType string) *textKind {
	switch upper := strings.ToUpper(sqlType); {
	case integerType.MatchString(upper):
		return integer
	case upper == "DOUBLE" || upper == "FLOAT" || decimalType.MatchString(upper):
		return number
	case upper == "DATE":
		return date
	case strings.HasPrefix(upper, "TIMESTAMP") && !strings.HasSuffix(upper, "]"):
		return timestamp
	}
	return nil
}

func common(a, b []*textKind) []*textKind {
	return slices.DeleteFunc(slices.Clone(a), func(k *textKind) bool { return !slices.Contains(b, k) })
}

// respell gives a field's text as SQL writes values of a kind.
func (in *ingestion) respell(f field, kind *textKind) string {
	text := f.value
	for _, s := range f.spelling {
		text = s.rewrite(in, text, kind)
	}
	return text
}

// cast reads text of a shape as a type, and gives NULL for any other.
func (in *ingestion) cast(f field, kind *textKind, shape, sqlType string) string {
	text := in.respell(f, kind)
	when := func(shape, value string) string {
		return fmt.Sprintf(" WHEN %s THEN TRY_CAST(%s AS %s)", in.reader.Matches(text, " *("+shape+") *"), value, sqlType)
	}
	switch {
	case shape == "":
		return fmt.Sprintf("TRY_CAST(trim(%s) AS %s)", text, sqlType)
	case kind == timestamp: // DuckDB's plain cast drops an offset, and its zoned one is slow
		zoned := fmt.Sprintf("TRY_CAST(trim(%s) AS %s)", text, in.reader.ZonedType())
		return "CASE" + when(day+"("+clock+"Z?)?", text) + when(shape, zoned) + " END"
	case (kind == integer || kind == date) && f.spelling == nil: // text that reads back the same needs no pattern, and is quicker
		read := fmt.Sprintf("TRY_CAST(%s AS %s)", text, sqlType)
		return fmt.Sprintf("CASE WHEN CAST(%[1]s AS %[2]s) = %[3]s THEN %[1]s%[4]s END", read, in.Flavour.TextType(), text, when(shape, text))
	case kind == boolean:
		return "CASE" + when(shape, "trim("+text+")") + " END"
	}
	return "CASE" + when(shape, text) + " END"
}

// convert gives a field's value in its column's type, and says whether some values may not fit.
func (in *ingestion) convert(f field, sqlType string) (value string, mayLose bool) {
	isText := func(sqlType string) bool { return strings.EqualFold(sqlType, in.Flavour.TextType()) }
	switch {
	case in.Planning || strings.EqualFold(f.kind, sqlType) || f.kind == "" && isText(sqlType):
		return f.value, false
	case isText(sqlType):
		return "CAST(" + f.value + " AS " + sqlType + ")", false
	case untypedPart.MatchString(f.kind): // such as a list that is always empty
		return fmt.Sprintf("TRY_CAST(%s AS %s)", f.value, sqlType), true
	case f.kind != "" && !isText(f.kind):
		cast := fmt.Sprintf("TRY_CAST(%s AS %s)", f.value, sqlType)
		return fmt.Sprintf("CASE WHEN TRY_CAST(%[1]s AS %[2]s) = %[3]s THEN %[1]s END", cast, f.kind, f.value), true
	}
	kind, accepts := kindOfType(sqlType), ""
	if scale := decimalType.FindStringSubmatch(sqlType); scale != nil {
		accepts = "[+]?(" + whole + "|-?)([.][0-9]{0," + scale[2] + "}0*)?"
	} else if kind != nil {
		accepts = kind.accepts
	}
	return in.cast(f, kind, accepts, sqlType), true
}
