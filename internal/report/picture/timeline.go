// Package picture draws a run's timeline as a PNG.
package picture

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/png"
	"time"

	"github.com/fogleman/gg"

	"medallion-bot/internal/report"
)

// Sizes are in pixels. A phone shows the picture at about half its width, where the smallest text is 12 points.
const (
	width     = 780
	margin    = 28.0
	inner     = width - 2*margin
	rowHeight = 72.0
	barHeight = 16.0
	iconSize  = 28.0
	barLeft   = margin + iconSize + 14
	barWidth  = width - margin - barLeft
	// canvasHeight leaves room for the header and footer. The picture is cut to what is drawn.
	canvasHeight = maxRows*rowHeight + 560
)

const (
	paper = "#ffffff"
	ink   = "#1d1c1d"
	muted = "#5c5f66"
	track = "#eceef1"
	blush = "#fdecea"
)

var colours = map[report.Status]string{
	report.Completed: "#1a7f4b",
	report.Failed:    "#c4281c",
	report.Running:   "#1264a3",
	report.Cancelled: "#9a6700",
}

func colour(s report.Status) string { return cmp.Or(colours[s], muted) }

// Timeline draws the run, and describes the picture for those who cannot see it.
func Timeline(run *report.Run) (picture []byte, altText string, err error) {
	faces, err := newFaces()
	if err != nil {
		return nil, "", err
	}
	s := sheet{Context: gg.NewContext(width, canvasHeight), faces: faces, run: run, now: time.Now(), y: margin}
	s.SetHexColor(paper)
	s.Clear()
	shown, rest := choose(run, s.now)
	s.header()
	for _, task := range shown {
		s.row(task)
	}
	s.axis()
	if len(rest) > 0 {
		s.paragraph(s.small, muted, margin, inner, 2, fmt.Sprintf("Not drawn: %s.", tally(rest)))
	}
	var encoded bytes.Buffer
	err = png.Encode(&encoded, s.Image().(*image.RGBA).SubImage(image.Rect(0, 0, width, int(s.y+margin))))
	return encoded.Bytes(), describe(run, shown, rest, s.now), err
}

// sheet is a picture being drawn from the top down.
type sheet struct {
	*gg.Context
	faces
	run *report.Run
	now time.Time
	y   float64
}

func (s *sheet) header() {
	s.paragraph(s.title, ink, margin, inner, 1, s.run.Job)
	s.paragraph(s.strong, colour(s.run.Status), margin, inner, 1, "Run "+s.run.ID+" · "+s.run.Summary)
	if len(s.run.Parameters) > 0 {
		s.paragraph(s.small, muted, margin, inner, 1, report.Assignments(s.run.Parameters))
	}
	s.y += 14
	if s.run.Failure == nil {
		return
	}
	const padding, lines = 18.0, 4
	height := float64(len(s.wrap(s.strong, inner-2*padding, lines, s.run.Failure.Message)))*lineHeight(s.strong) + padding*1.5
	s.box(blush, margin, s.y, inner, height, 8)
	s.y += padding * 0.75
	s.paragraph(s.strong, colour(report.Failed), margin+padding, inner-2*padding, lines, s.run.Failure.Message)
	s.y += padding * 1.75
}

// row has the name and state on one line and the bar under them, so that both get the full width.
func (s *sheet) row(task *report.Task) {
	face := s.body
	if task.Status == report.Failed {
		face = s.strong
	}
	baseline := s.y + 28
	s.icon(task.Status, margin+iconSize/2, baseline-9)
	label := state(task, s.now)
	s.use(s.small, colour(task.Status))
	labelWidth, _ := s.MeasureString(label)
	s.DrawString(label, width-margin-labelWidth, baseline)
	s.use(face, ink)
	s.DrawString(s.shorten(task.Name, barWidth-labelWidth-20), barLeft, baseline)

	s.box(track, barLeft, baseline+12, barWidth, barHeight, 4)
	if from, to, ok := s.run.Span(task, s.now); ok {
		length := max(8, (to-from)*barWidth)
		s.box(colour(task.Status), barLeft+min(from*barWidth, barWidth-length), baseline+12, length, barHeight, 4)
	}
	s.y += rowHeight
}

func (s *sheet) axis() {
	if s.run.StartedAt.IsZero() || len(s.run.Tasks) == 0 {
		return
	}
	total := s.run.Elapsed(s.now)
	s.use(s.small, muted)
	for n, label := range []string{"0", report.Duration(total / 2), report.Duration(total)} {
		at := float64(n) / 2
		s.DrawRectangle(barLeft+at*(barWidth-2), s.y-10, 2, 10)
		s.Fill()
		s.DrawStringAnchored(label, barLeft+at*barWidth, s.y+26, at, 0)
	}
	s.y += 40
}

// strokes are the marks that tell the states apart without colour, as lines in a square from -1 to 1.
var strokes = map[report.Status][][4]float64{
	report.Completed: {{-1, 0.1, -0.3, 0.8}, {-0.3, 0.8, 1, -0.7}},
	report.Failed:    {{-0.8, -0.8, 0.8, 0.8}, {-0.8, 0.8, 0.8, -0.8}},
	report.Running:   {{-0.4, -0.9, 0.6, 0}, {0.6, 0, -0.4, 0.9}},
	report.Cancelled: {{-0.9, 0.9, 0.9, -0.9}},
	report.Skipped:   {{-1, 0, 1, 0}},
}

func (s *sheet) icon(status report.Status, x, y float64) {
	const scale = iconSize / 4.4
	s.SetLineWidth(3)
	s.SetHexColor(colour(status))
	if _, ran := colours[status]; ran {
		s.DrawCircle(x, y, iconSize/2)
		s.Fill()
		s.SetHexColor(paper)
	} else {
		s.DrawCircle(x, y, iconSize/2-1.5)
		s.Stroke()
	}
	for _, line := range strokes[status] {
		s.DrawLine(x+line[0]*scale, y+line[1]*scale, x+line[2]*scale, y+line[3]*scale)
	}
	s.Stroke()
}

func (s *sheet) box(colour string, x, y, w, h, radius float64) {
	s.SetHexColor(colour)
	s.DrawRoundedRectangle(x, y, w, h, radius)
	s.Fill()
}
