package picture

import (
	"sort"
	"sync"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"

	"medallion-bot/internal/words"
)

var (
	regular = sync.OnceValues(func() (*opentype.Font, error) { return opentype.Parse(goregular.TTF) })
	bold    = sync.OnceValues(func() (*opentype.Font, error) { return opentype.Parse(gobold.TTF) })
)

// faces belong to one picture, since a font.Face is not safe for concurrent use.
type faces struct{ title, strong, body, small font.Face }

func newFaces() (f faces, err error) {
	face := func(load func() (*opentype.Font, error), size float64) (made font.Face) {
		var parsed *opentype.Font
		if err == nil {
			parsed, err = load()
		}
		if err == nil {
			made, err = opentype.NewFace(parsed, &opentype.FaceOptions{Size: size, DPI: 72})
		}
		return made
	}
	f = faces{face(bold, 36), face(bold, 27), face(regular, 27), face(regular, 24)}
	return f, err
}

func lineHeight(face font.Face) float64 { return float64(face.Metrics().Height.Ceil()) * 1.2 }

func (s *sheet) use(face font.Face, colour string) {
	s.SetFontFace(face)
	s.SetHexColor(colour)
}

// paragraph writes text in at most so many lines, and moves down.
func (s *sheet) paragraph(face font.Face, colour string, x, room float64, lines int, text string) {
	s.use(face, colour)
	for _, line := range s.wrap(face, room, lines, text) {
		s.DrawString(line, x, s.y+0.75*lineHeight(face))
		s.y += lineHeight(face)
	}
}

// longestLine is more characters than any line has room for. It bounds the cost of measuring.
const longestLine = 130

func (s *sheet) wrap(face font.Face, room float64, limit int, text string) []string {
	s.SetFontFace(face)
	if limit == 1 {
		return []string{s.shorten(text, room)}
	}
	lines := s.WordWrap(words.Clip(text, limit*longestLine), room)
	if len(lines) > limit {
		lines = lines[:limit]
		lines[limit-1] += " …"
	}
	for i, line := range lines {
		lines[i] = s.shorten(line, room)
	}
	return lines
}

// shorten cuts from the middle, since generated names differ most at their ends.
func (s *sheet) shorten(text string, room float64) string {
	runes := []rune(words.Clip(text, 10*longestLine))
	cut := func(kept int) string {
		if kept >= len(runes) {
			return string(runes)
		}
		return string(runes[:kept-kept/3]) + "…" + string(runes[len(runes)-kept/3:])
	}
	longest := min(len(runes), longestLine)
	if w, _ := s.MeasureString(cut(longest)); w <= room {
		return cut(longest)
	}
	return cut(sort.Search(longest, func(kept int) bool {
		w, _ := s.MeasureString(cut(kept + 1))
		return w > room
	}))
}
