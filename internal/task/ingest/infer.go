package ingest

import (
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/task/script"
)

// What a survey found among a column's values. Each value sets one bit.
const (
	sawInteger  int64 = 1 << iota
	sawFixed          // digits with a point, which a DOUBLE also holds
	sawLong           // more digits than a BIGINT or a DOUBLE holds
	sawExponent       // or a file's own floating-point type
	sawBoolean
	sawDate
	sawTimestamp
	sawPlaceholder
	sawOther

	sawNumber = sawInteger | sawFixed | sawLong | sawExponent
)

const (
	mostDigits = 38
	// doubleDigits is the longest whole number that a DOUBLE holds.
	doubleDigits = 15
	// fixedPointScale is the most decimals that people write. A longer fraction is what a program prints for a floating-point number.
	fixedPointScale = 9
)

// evidence is what this run's files say about a column's type.
type evidence struct {
	could         []*textKind // the types that the files' first lines leave open
	saw           int64
	digits, scale int64  // the most before and after the point
	typed         string // the first type that a file itself gives it
	hint          hint
}

// gatherEvidence reads the values of the columns whose type is open or may widen. It also returns all columns' names, in order of appearance.
func (in *ingestion) gatherEvidence(batches []batch) (found map[string]*evidence, names []string) {
	found = map[string]*evidence{}
	for _, b := range batches {
		fields := slices.DeleteFunc(slices.Clone(b.fields), func(f field) bool { return f.kind != "" || len(in.kindsToTest(f)) == 0 })
		var surveys [][]int64
		if len(fields) > 0 {
			in.isolate(b.files, func(files []*inputFile) { surveys = append(surveys, in.survey(b.from(files), fields)) })
		}
		if len(unrefused(b.files)) == 0 {
			continue
		}
		for _, f := range b.fields {
			if found[f.name] == nil {
				found[f.name], names = &evidence{could: kinds}, append(names, f.name)
			}
			e := found[f.name]
			if e.could, e.hint = common(e.could, f.could), max(e.hint, f.hint); f.kind != "" {
				e.addType(f.kind)
			}
		}
		for _, counts := range surveys {
			for i, f := range fields {
				e := found[f.name]
				e.saw, e.digits, e.scale = e.saw|counts[3*i], max(e.digits, counts[3*i+1]), max(e.scale, counts[3*i+2])
			}
		}
	}
	return found, names
}

// kindsToTest is empty for a field whose values cannot alter its column's type.
func (in *ingestion) kindsToTest(f field) []*textKind {
	held := in.typeOf(f.name)
	switch {
	case in.Planning:
	case held == "":
		return f.could
	case !in.mayWiden(f.name):
	case kindOfType(held) == date:
		return []*textKind{date, timestamp}
	case kindOfType(held) == integer || decimalType.MatchString(held):
		return []*textKind{integer, number}
	}
	return nil
}

// survey reads whole files. For each field it returns the bits of its values, and the most digits before and after a point.
func (in *ingestion) survey(from string, fields []field) []int64 {
	var texts, bits, totals []string
	for i, f := range fields {
		kinds, held := in.kindsToTest(f), kindOfType(in.typeOf(f.name))
		cell, figure, bit := fmt.Sprint("_c", i), fmt.Sprint("_n", i), fmt.Sprint("_b", i)
		texts = append(texts, f.value+" AS "+cell, in.respell(f, number)+" AS "+figure)
		f.value = cell
		tests := ""
		for _, kind := range kinds {
			shape := kind.shape
			if kind == held { // 3.0 does not widen an integer
				shape = kind.accepts
			}
			switch kind {
			case integer:
				tests += fmt.Sprintf(" WHEN %s IS NOT NULL THEN %d", in.cast(field{value: figure}, kind, shape, kind.sql), sawInteger)
			case number:
				isDouble := in.reader.Matches(figure, " *("+fraction+") *")
				tests += fmt.Sprintf(" WHEN %s THEN CASE WHEN length(%s) <= %d THEN %d WHEN %s THEN %[4]d ELSE %[6]d END WHEN %[5]s THEN %[7]d",
					in.reader.Matches(figure, " *("+fixedPoint+") *"), figure, doubleDigits, sawFixed, isDouble, sawLong, sawExponent)
			default:
				tests += fmt.Sprintf(" WHEN %s IS NOT NULL THEN %d", in.cast(f, kind, shape, kind.sql), kind.bit)
			}
		}
		bits = append(bits, fmt.Sprintf("CASE WHEN %[1]s IS NULL THEN NULL%[2]s WHEN %[3]s THEN %[4]d WHEN trim(%[1]s) <> '' THEN %[5]d END AS %[6]s",
			cell, tests, in.reader.Matches("trim("+cell+")", placeholder), sawPlaceholder, sawOther, bit))
		digits, scale := "0", "0"
		if slices.Contains(kinds, number) || slices.Contains(kinds, integer) {
			bits = append(bits, figure, fmt.Sprintf("instr(%s, '.') AS _p%d", figure, i))
			digits = fmt.Sprintf("max(CASE WHEN %s < %d THEN CASE WHEN _p%[3]d = 0 THEN length(%[4]s) ELSE _p%[3]d - 1 END END)", bit, sawExponent,
				i, figure)
			scale = fmt.Sprintf("max(CASE WHEN %s IN (%d, %d) AND _p%[4]d > 0 THEN length(rtrim(%[5]s)) - _p%[4]d END)", bit, sawFixed, sawLong, i, figure)
		}
		totals = append(totals, "bit_or("+bit+")", digits, scale)
	}
	return in.Counts(fmt.Sprintf("(SELECT %s\nFROM (SELECT %s FROM %s) AS texts) AS surveyed", strings.Join(bits, ",\n  "), script.List(texts), from),
		totals...)
}

// addType takes a file's own type for a column as evidence of the values that it may hold.
func (e *evidence) addType(sqlType string) {
	if e.typed == "" || untypedPart.MatchString(e.typed) {
		e.typed = sqlType
	}
	digits, scale := capacity(sqlType)
	e.digits, e.scale = max(e.digits, digits), max(e.scale, scale)
	switch kind := kindOfType(sqlType); {
	case kind == integer && digits <= bigintDigits:
		e.saw |= sawInteger
	case digits > 0:
		e.saw |= sawFixed
	case plainType(sqlType) == "FLOAT":
		e.saw |= sawExponent
	case kind == number:
		e.saw |= sawExponent | sawFixed
	case kind != nil:
		e.saw |= kind.bit
	}
}

// narrowestType fits all of a new column's values but placeholders. It is "" for text, and noType if there is no value.
func (in *ingestion) narrowestType(e *evidence) string {
	saw := e.saw &^ sawPlaceholder
	could := func(kind *textKind) bool { return slices.Contains(e.could, kind) }
	switch {
	case e.typed != "":
		return append(in.widerTypes(e.typed, e), e.typed)[0]
	case len(e.could) == 0:
	case saw == 0:
		return noType
	case saw == sawInteger && could(integer):
		return integer.sql
	case saw&^sawNumber == 0 && could(number) && (e.scale > 0 || saw&sawLong == 0): // a whole number of 20 digits is more likely a code
		return append(in.numberTypes(e, false), "")[0]
	case saw == sawBoolean && could(boolean):
		return boolean.sql
	case saw == sawDate && could(date):
		return date.sql
	case saw&^(sawDate|sawTimestamp) == 0 && could(timestamp):
		return timestamp.sql
	}
	return ""
}

// widerTypes returns the types that a column could widen to for this run's values, best first. There are none if it holds them already.
func (in *ingestion) widerTypes(held string, e *evidence) []string {
	digits, scale := capacity(held)
	saw := e.saw & sawNumber
	switch kind := kindOfType(held); {
	case kind == date && e.saw&sawTimestamp != 0:
		return []string{timestamp.sql}
	case kind != integer && kind != number || saw == 0:
	case digits == 0: // it is floating-point
		if plainType(held) == "FLOAT" && saw != sawExponent {
			return []string{number.sql}
		}
	case kind == integer && saw == sawInteger:
		if digits < bigintDigits && e.digits > digits {
			return []string{integer.sql}
		}
	case saw&sawExponent != 0 || e.scale > scale || e.digits > digits || kind == integer && saw&sawLong != 0:
		both := *e
		both.scale = max(scale, e.scale)
		return in.numberTypes(&both, true)
	}
	return nil
}

// numberTypes returns the types that hold the numbers unaltered, best first.
func (in *ingestion) numberTypes(e *evidence, widening bool) (types []string) {
	const quickDigits, quickScale, headroom = 18, 4, 3 // up to 18 digits, a decimal is a machine's own integer
	precision, scale := int64(mostDigits), e.scale
	switch {
	case !in.reader.Embedded(): // it may never be able to widen
		scale = max(scale, min(fixedPointScale, mostDigits-e.digits))
	case !widening && scale <= quickScale && e.digits+headroom+scale <= quickDigits:
		precision = quickDigits
	}
	if e.saw&sawExponent == 0 && e.digits+scale <= mostDigits {
		types = append(types, fmt.Sprintf("DECIMAL(%d,%d)", precision, scale))
	}
	if e.saw&sawLong == 0 && (e.digits <= doubleDigits+1 || e.typed != "") { // the digits include a sign
		if types = append(types, number.sql); e.scale > fixedPointScale && e.typed == "" {
			slices.Reverse(types)
		}
	}
	return types
}
