package job

import (
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"medallion-bot/internal/fault"
	"medallion-bot/internal/sqltext"
)

// Files, items, variables and parameters can each multiply a job's SQL. Its size is worked out before any is written in,
// since to write SQL out up to the limit, only to refuse it, would take several times that much memory.

const tooMuchSQL = "With %s written in, the job has more than the limit of %d MiB of SQL."

// textSize is how long some text is with its variables written in, and how often it names the item.
type textSize struct{ bytes, items int }

func (s textSize) plus(other textSize) textSize {
	return textSize{s.bytes + other.bytes, s.items + other.items}
}

func (s textSize) with(item text) int { return s.bytes + s.items*len(item.Value) }

// sizeOf counts `item` and `vars.NAME` wherever they stand, since a condition has no {{ }} around them.
func (r *reader) sizeOf(source string) textSize {
	size, before := textSize{bytes: len(source)}, ""
	if !strings.Contains(source, "item") && !strings.Contains(source, "vars.") {
		return size
	}
	for word := range strings.FieldsFuncSeq(source, func(c rune) bool { return c != '_' && !unicode.IsLetter(c) && !unicode.IsNumber(c) }) {
		if before == "vars" {
			size.bytes += len(r.env.Variables[word].Raw)
		}
		if before = word; word == "item" {
			size.items++
		}
	}
	return size
}

// sizeOfFile goes through a file once, however many items name it.
func (r *reader) sizeOfFile(source string) textSize {
	if _, known := r.fileSizes[source]; !known {
		r.fileSizes[source] = r.sizeOf(source)
	}
	return r.fileSizes[source]
}

// sizeUnder adds up the values under a node that may be SQL, or take {{ }}.
func (r *reader) sizeUnder(node *yaml.Node) textSize {
	size := r.sizeOf(node.Value)
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode || i%2 == 1 && node.Content[i-1].Value != "for_each" && node.Content[i-1].Value != "description" {
			size = size.plus(r.sizeUnder(child))
		}
	}
	return size
}

// spend counts bytes toward the job's limit, and reports whether there was room. A stored job had room when it was stored.
func (r *reader) spend(node *yaml.Node, bytes int) bool {
	hadRoom := r.job.sqlBytes <= MaxSQLBytes
	if r.job.sqlBytes += bytes; r.restoring || r.job.sqlBytes <= MaxSQLBytes {
		return true
	}
	if hadRoom {
		r.Fault(node, tooMuchSQL, "its files, items and variables", MaxSQLBytes>>20)
	}
	return false
}

// checkSize refuses values that, with the defaults of the other parameters, would take the SQL past its limit.
func (j *Job) checkSize(checked sqltext.Values) error {
	bound, _ := j.Bind(checked)
	size := j.sqlBytes
	for _, p := range j.Parameters {
		if size += p.reads * len(bound[p.Name].Raw); size > MaxSQLBytes {
			return fault.New(fault.Invalid, tooMuchSQL, "the value of "+p.Name, MaxSQLBytes>>20).AtParameter(p.Name)
		}
	}
	return nil
}
