package ingest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"medallion-bot/internal/engine"
)

const (
	mostHeadBytes = 4 << 20
	tailBytes     = 64 << 10
)

// decode replaces a file that is not UTF-8 by a copy that is. A byte order mark outranks the task's encoding.
func (in *ingestion) decode(f *inputFile) error {
	mark, err := in.firstBytes(f, 3)
	if err != nil {
		return err
	}
	isUTF16 := bytes.HasPrefix(mark, []byte("\xff\xfe")) || bytes.HasPrefix(mark, []byte("\xfe\xff"))
	if !isUTF16 && (in.spec.Encoding == nil || string(mark) == "\uFEFF") {
		return nil
	}
	declared := in.spec.Encoding
	if isUTF16 {
		declared = encoding.Nop
	}
	return in.rewrite(f, func(to io.Writer, from io.Reader) error {
		return eachBlock(transform.NewReader(from, unicode.BOMOverride(declared.NewDecoder())), func(block []byte) error {
			if !isUTF16 && bytes.ContainsRune(block, utf8.RuneError) { // a decoder's stand-in for bytes that it has no character for
				return fileFault("it has bytes that mean nothing in the task's encoding. Check the key encoding.")
			}
			_, err := to.Write(block)
			return err
		})
	})
}

// eachBlock reads text in blocks that split neither a character nor a CRLF.
func eachBlock(text io.Reader, use func([]byte) error) error {
	blocks := bufio.NewScanner(text)
	blocks.Buffer(make([]byte, tailBytes), tailBytes)
	blocks.Split(func(data []byte, atEnd bool) (int, []byte, error) {
		end := len(data)
		if !atEnd && end > 0 { // hold the last character back
			for end--; end > 0 && end > len(data)-utf8.UTFMax && !utf8.RuneStart(data[end]); {
				end--
			}
			if end > 0 && data[end-1] == '\r' && data[end] == '\n' {
				end--
			}
		}
		if end == 0 {
			return 0, nil, nil
		}
		return end, data[:end], nil
	})
	for blocks.Scan() {
		if err := use(blocks.Bytes()); err != nil {
			return errors.Join(blocks.Err(), err)
		}
	}
	return blocks.Err()
}

// csvText is what is known of a CSV file before an engine parses it.
type csvText struct {
	head, tail []string // its first and last lines; tail is nil if unknown
	unquoted   bool     // it is known to hold no quote
	mixedEnds  bool     // it has more than one kind of line ending
}

// scanCSV reads a whole file, at the speed of a search for a byte.
func scanCSV(content io.Reader) (text csvText, err error) {
	var head, tail []byte
	var returns, feeds, pairs, length int
	text.unquoted = true
	err = eachBlock(content, func(block []byte) error {
		if !utf8.Valid(block) {
			valid := block[:bytes.IndexByte(bytes.ToValidUTF8(bytes.ReplaceAll(block, []byte{0}, []byte{' '}), []byte{0}), 0)]
			line := 1 + max(feeds+bytes.Count(valid, []byte{'\n'}), returns+bytes.Count(valid, []byte{'\r'}))
			return &engine.FileFault{Place: fmt.Sprint("line ", line), Cause: engine.NotUTF8}
		}
		if max(returns, feeds) < headLines && len(head) < mostHeadBytes {
			head = append(head, block...)
		}
		if len(block) >= tailBytes/2 {
			tail = tail[:0]
		} else if len(tail) > tailBytes {
			tail = append(tail[:0], tail[len(tail)-tailBytes/2:]...)
		}
		tail, length = append(tail, block...), length+len(block)
		if n := bytes.Count(block, []byte{'\r'}); n > 0 {
			returns, pairs = returns+n, pairs+bytes.Count(block, []byte("\r\n"))
		}
		feeds += bytes.Count(block, []byte{'\n'})
		text.unquoted = text.unquoted && bytes.IndexByte(block, '"') < 0
		return nil
	})
	text.mixedEnds = returns > 0 && feeds > 0 && (pairs != returns || pairs != feeds)
	text.head, text.tail = splitLines(head), splitLines(tail)
	if len(head) < length && len(text.head) > 1 { // the block's edge cut a line
		text.head = text.head[:len(text.head)-1]
	}
	if len(tail) < length {
		text.tail = text.tail[min(1, len(text.tail)):]
	}
	text.head = text.head[:min(len(text.head), headLines)]
	return text, err
}

var toLineFeeds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func splitLines(text []byte) []string { return strings.Split(toLineFeeds.Replace(string(text)), "\n") }

// evenLineEnds ends every row with a line feed. Line breaks inside quoted cells stay as they are.
func evenLineEnds(to io.Writer, from io.Reader, separator byte) error {
	const (
		cellStart = iota
		plain
		quoted
		closed // a second quote here stands for a quote
	)
	state, out := cellStart, []byte(nil)
	first := true
	return eachBlock(from, func(block []byte) error {
		if first {
			block, first = bytes.TrimPrefix(block, []byte("\uFEFF")), false
		}
		out = out[:0]
		for i, c := range block {
			switch {
			case state == quoted:
				if c == '"' {
					state = closed
				}
			case c == '\r' && i+1 < len(block) && block[i+1] == '\n':
				continue
			case c == '\r' || c == '\n':
				c, state = '\n', cellStart
			case c == separator:
				state = cellStart
			case c == '"' && state != plain:
				state = quoted
			case c != ' ' || state != cellStart:
				state = plain
			}
			out = append(out, c)
		}
		_, err := to.Write(out)
		return err
	})
}
