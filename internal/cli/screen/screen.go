// Package screen lays out views for a terminal, or as plain lines for anything else.
package screen

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode"

	"golang.org/x/term"

	"medallion-bot/internal/command"
)

// Screen writes to one stream. All text is stripped of control characters on its way out.
type Screen struct {
	Out    io.Writer
	Size   func() (width, height int) // nil when Out is no terminal
	Colour bool
	Zone   *time.Location
	Now    func() time.Time
	// Program is what a shell command begins with ("bot"). It is empty in a conversation, where commands are typed bare.
	Program string
}

// New returns a Screen that suits what out is connected to.
func New(out *os.File, program string) *Screen {
	s := &Screen{Out: out, Zone: time.Local, Now: time.Now, Program: program}
	if fd := int(out.Fd()); term.IsTerminal(fd) && os.Getenv("TERM") != "dumb" {
		s.Colour = os.Getenv("NO_COLOR") == ""
		s.Size = func() (int, int) {
			width, height, err := term.GetSize(fd)
			if err != nil || width == 0 || height == 0 {
				return 80, 24
			}
			return width, height
		}
	}
	return s
}

// Say prints a message, which may have several lines.
func (s *Screen) Say(format string, args ...any) {
	s.print(paragraph("", plain, fmt.Sprintf(format, args...)))
}

// Verdict is how a check came out.
type Verdict uint8

const (
	Passed Verdict = iota
	Warning
	Fault
)

// Check prints one line of a check list, with any further lines of text under it.
func (s *Screen) Check(v Verdict, text string) {
	label := [...]span{Passed: {"ok    ", green}, Warning: {"warn  ", yellow}, Fault: {"FAULT ", red}}[v]
	s.print(hanging(label, plain, text))
}

func (s *Screen) print(lines []line) { s.write("", lines) }

// write sends everything at once, so that a redraw does not flicker.
func (s *Screen) write(control string, lines []line) {
	var b strings.Builder
	b.WriteString(control)
	for _, l := range s.fitted(lines) {
		for _, part := range l.trimmed() {
			if text := clean(part.text); s.Colour && part.style != plain && text != "" {
				b.WriteString("\x1b[" + string(part.style) + "m" + text + "\x1b[0m")
			} else {
				b.WriteString(text)
			}
		}
		b.WriteByte('\n')
	}
	// A reader that has gone away is no reason to stop a run.
	_, _ = io.WriteString(s.Out, b.String())
}

// fitted wraps lines for a terminal, which would break them in the middle of a word.
func (s *Screen) fitted(lines []line) []line {
	if s.Size == nil {
		return lines
	}
	columns, _ := s.Size()
	var rows []line
	for _, l := range lines {
		rows = append(rows, l.wrapped(columns)...)
	}
	return rows
}

// clean keeps text from moving the cursor, changing the terminal or reordering what is around it.
func clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t' || r == '\n':
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, text)
}

// typed is a command as the reader would enter it.
func (s *Screen) typed(c command.Command) string {
	text := c.String()
	switch {
	case s.Program == "":
		return text
	case strings.ContainsFunc(text, func(r rune) bool { return r != ' ' && specialToShell(r) }) || strings.Contains(text, " -"):
		return s.Program + " ask " + Quote(text)
	}
	return s.Program + " " + text
}

// Quote makes text one word for a POSIX shell.
func Quote(text string) string {
	if text != "" && !strings.ContainsFunc(text, specialToShell) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func specialToShell(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_=,./:@+", r)
}
