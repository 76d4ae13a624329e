package pattern

import (
	"fmt"
	"slices"
)

// evidence is what the values of a new column say about its type.
type evidence struct {
	could []*kindOf
	lead  int64 // how far the values of some type outnumber the words
	// figures says that the column looks like figures to a person.
	figures bool
}

// newColumns gives each column that the target lacks the narrowest type that fits its values in every file, or else text.
// A few words such as "unknown" among numbers or dates are left to be rescued. One code such as 007 or 12A makes it text.
func (in *ingestion) newColumns(batches []batch, has columns) (added columns) {
	found := map[string]*evidence{}
	for _, b := range batches {
		var untold []field
		for _, f := range b.fields {
			if _, known := has.find(f.name); known || in.planning {
				continue
			}
			if found[f.name] == nil {
				added, found[f.name] = append(added, in.column(f.name, f.kind)), &evidence{could: kinds}
			}
			found[f.name].figures = found[f.name].figures || f.figures
			if found[f.name].could = common(found[f.name].could, f.could); len(found[f.name].could) > 0 {
				untold = append(untold, f)
			}
		}
		in.survey(b, untold, found)
	}
	var asText []string
	for i, c := range added {
		if e := found[c.name]; len(e.could) > 0 && e.lead > 0 {
			added[i].kind = e.could[0].sql
		} else if c.kind == "" {
			if added[i].kind = in.flavour.TextType(); e.figures {
				asText = append(asText, c.name)
			}
		}
	}
	if asText != nil {
		in.warn("Loaded as text, since some values are not plain numbers or dates: %s.", some(asText))
	}
	return added
}

// survey reads a whole batch. Each value sets one bit: that of the first type that takes it, of a word, or of neither.
func (in *ingestion) survey(b batch, fields []field, found map[string]*evidence) {
	if len(fields) == 0 {
		return
	}
	bit := func(kind *kindOf) int64 { return 1 << slices.Index(kinds, kind) }
	wordBit, neither := int64(1)<<len(kinds), int64(2)<<len(kinds)
	var bits, totals []string
	for i, f := range fields {
		tests := ""
		for _, kind := range found[f.name].could {
			tests += fmt.Sprintf(" WHEN %s IS NOT NULL THEN %d", in.cast(f, kind, kind.shape, kind.sql), bit(kind))
		}
		bits = append(bits, fmt.Sprintf("CASE%s WHEN %s THEN %d WHEN trim(%s) <> '' THEN %d END AS _b%d",
			tests, in.reader.Matches("trim("+f.value+")", word), wordBit, f.value, neither, i))
		totals = append(totals, fmt.Sprintf("bit_or(_b%d)", i), fmt.Sprintf("sum(CASE WHEN _b%[1]d < %[2]d THEN 1 WHEN _b%[1]d = %[2]d THEN -1 END)", i, wordBit))
	}
	counts := in.counts("(SELECT "+list(bits)+"\nFROM "+b.from()+") AS surveyed", totals...)
	takes := map[*kindOf]int64{integer: wordBit, number: wordBit | bit(integer), date: wordBit, timestamp: wordBit | bit(date)}
	for i, f := range fields {
		e := found[f.name]
		e.lead += counts[2*i+1]
		e.could = slices.DeleteFunc(e.could, func(kind *kindOf) bool { return counts[2*i]&^(bit(kind)|takes[kind]) != 0 })
	}
}
