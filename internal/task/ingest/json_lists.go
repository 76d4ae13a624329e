package ingest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/task/script"
	"medallion-bot/internal/words"
)

// Some programs write a table as JSON lists: first the names, then one list for each row. They stand one to a line, or all inside one more list.
var (
	listsInAList = regexp.MustCompile(`^\s*\[\s*\[\s*"`)
	listToALine  = regexp.MustCompile(`^\s*\[\s*[^\s{\[\]][^\n]*\][ \t\r]*\n\s*\[`)
)

// listsToObjects replaces such a file by a copy that has an object for each row.
func (in *ingestion) listsToObjects(f *inputFile) error {
	start, err := in.firstBytes(f, tailBytes)
	if err != nil {
		return err
	}
	bare := bytes.TrimPrefix(start, []byte("\uFEFF"))
	nested := listsInAList.Match(bare)
	if !nested && !listToALine.Match(bare) {
		return nil
	}
	return in.rewrite(f, func(to io.Writer, from io.Reader) error {
		if _, err := io.CopyN(io.Discard, from, int64(len(start)-len(bare))); err != nil {
			return err
		}
		out := bufio.NewWriter(to)
		err := writeObjects(out, json.NewDecoder(from), nested)
		_, isFault := errors.AsType[*engine.FileFault](err)
		if _, isStop := errors.AsType[*engine.Error](err); err != nil && !isFault && !isStop {
			return fileFault("it starts as a table of JSON lists, but a later row is no list, or was cut short.")
		}
		return errors.Join(err, out.Flush())
	})
}

// writeObjects copies each value exactly as it is written. It leaves an error in writing for out.Flush to report.
func writeObjects(out *bufio.Writer, lists *json.Decoder, nested bool) error {
	if nested {
		if _, err := lists.Token(); err != nil {
			return err
		}
	}
	var names []string
	if err := lists.Decode(&names); err != nil {
		return fileFault("its rows are lists, and the first does not name the columns. Add a list of names, or write each row as an object.")
	}
	for i, name := range names {
		names[i] = headerOrPosition(name, i)
	}
	keys := words.Each(script.DistinctNames(names), func(name string) string {
		key, _ := json.Marshal(name) // text always encodes
		return string(key)
	})
	for n := 1; lists.More(); n++ {
		var values []json.RawMessage
		if err := lists.Decode(&values); err != nil {
			return err
		}
		if len(values) > len(keys) {
			return fileFault("row %d has more values than the first list has names.", n)
		}
		members := make([]string, len(values))
		for i, value := range values {
			members[i] = keys[i] + ": " + strings.ReplaceAll(toLineFeeds.Replace(string(value)), "\n", "")
		}
		_, _ = out.WriteString("{" + script.List(members) + "}\n")
	}
	if nested {
		if _, err := lists.Token(); err != nil {
			return err
		}
	}
	if _, err := lists.Token(); !errors.Is(err, io.EOF) {
		return errors.Join(err, io.ErrUnexpectedEOF)
	}
	return nil
}
