package picture

import (
	"math"
	"strconv"

	"github.com/dustin/go-humanize"

	"medallion-bot/internal/report"
	"medallion-bot/internal/sqltext"
)

// seriesColours are Okabe and Ito's, which most colour-blind readers can tell apart.
var seriesColours = []string{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"}

// chart is a post's figures on their way to a sheet.
type chart struct {
	*sheet
	labels    []string
	series    [][]float64 // NaN where a row has no number
	low, high float64
}

// Chart draws a post that has one, and describes the picture for those who cannot see it.
func Chart(post *report.Post) (picture []byte, altText string, err error) {
	c := readChart(post)
	draw, height := c.lines, plotHeight
	if post.Chart == "bar" {
		draw, height = c.bars, float64(len(c.labels))*c.groupHeight()
	}
	const around = 560 // room for the title, the legend and the notes
	if c.sheet, err = newSheet(int(height) + around); err != nil {
		return nil, "", err
	}
	c.paragraph(c.title, ink, margin, inner, 2, post.Title)
	c.legend(post)
	if draw(); post.More {
		c.paragraph(c.small, muted, margin, inner, 1, "Only the first "+strconv.Itoa(len(c.labels))+" rows are drawn.")
	}
	picture, err = c.encode()
	return picture, report.ChartText(post), err
}

func readChart(post *report.Post) *chart {
	c := &chart{series: make([][]float64, len(post.Series)), low: math.Inf(1), high: math.Inf(-1)}
	for _, row := range post.Rows {
		c.labels = append(c.labels, row[0].String())
		for k, column := range post.Series {
			value, err := strconv.ParseFloat(row[column].Raw, 64)
			if err != nil || row[column].Kind != sqltext.Number || !(math.Abs(value) < 1e300) { // the span of the axis must be a number too
				value = math.NaN()
			} else {
				c.low, c.high = min(c.low, value), max(c.high, value)
			}
			c.series[k] = append(c.series[k], value)
		}
	}
	if c.low > c.high {
		c.low, c.high = 0, 0
	}
	return c
}

func (c *chart) legend(post *report.Post) {
	const swatch = 18.0
	x := margin
	c.y += 6
	for k, column := range post.Series {
		c.SetFontFace(c.small)
		name := c.shorten(post.Columns[column], inner-2*swatch)
		length, _ := c.MeasureString(name)
		if x > margin && x+swatch+8+length > width-margin {
			x, c.y = margin, c.y+lineHeight(c.small)
		}
		c.box(seriesColours[k], x, c.y+6, swatch, swatch, 3)
		c.use(c.small, muted)
		c.DrawString(name, x+swatch+8, c.y+23)
		x += swatch + 8 + length + 24
	}
	c.y += lineHeight(c.small) + 18
}

// widest measures texts in the small face.
func (c *chart) widest(texts []string, atMost float64) (widest float64) {
	c.SetFontFace(c.small)
	for _, text := range texts {
		length, _ := c.MeasureString(c.shorten(text, atMost))
		widest = max(widest, length)
	}
	return widest
}

// figure writes a number with at most so many decimals.
func figure(value float64, decimals int) string {
	switch size := math.Abs(value); {
	case math.IsNaN(value):
		return "–"
	case size >= 1e15 || size != 0 && (decimals > 9 || size < math.Pow10(-decimals)/2):
		return strconv.FormatFloat(value, 'g', 4, 64)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'f', decimals, 64), 64)
	return humanize.Commaf(rounded + 0) // adding 0 makes 0 of -0
}
