package picture

import (
	"math"

	"medallion-bot/internal/words"
)

const plotHeight = 380.0

// ticks are round values that take in all the figures. decimals is how many they need.
func (c *chart) ticks() (ticks []float64, decimals int) {
	low, high := c.low, c.high
	if high-low <= max(math.Abs(high)*1e-12, 1e-300) { // a flat line is shown against zero
		if low, high = min(0, low), max(0, high); high-low <= 1e-300 {
			high = 1
		}
	}
	rough := (high - low) / 5
	power := int(math.Floor(math.Log10(rough)))
	step := math.Pow10(power)
	for _, times := range []float64{1, 2, 5, 10} {
		if times*step >= rough {
			step *= times
			break
		}
	}
	for n := math.Floor(low / step); n <= math.Ceil(high/step); n++ {
		ticks = append(ticks, n*step)
	}
	return ticks, max(0, -power)
}

// lines spaces the rows evenly, in the query's order. A row with no number leaves a gap.
func (c *chart) lines() {
	ticks, decimals := c.ticks()
	figures := words.Each(ticks, func(tick float64) string { return figure(tick, decimals) })
	left, right, bottom := margin+c.widest(figures, inner)+14, width-margin, c.y+plotHeight
	pitch := (right - left) / float64(len(c.labels))
	x := func(row int) float64 { return left + pitch*(float64(row)+0.5) }
	y := func(value float64) float64 {
		return bottom - (value-ticks[0])/(ticks[len(ticks)-1]-ticks[0])*plotHeight
	}
	for i, tick := range ticks {
		if c.box(track, left, y(tick)-1, right-left, 2, 0); tick == 0 {
			c.box(muted, left, y(tick)-1, right-left, 2, 0)
		}
		c.use(c.small, muted)
		c.DrawStringAnchored(figures[i], left-14, y(tick)+8, 1, 0)
	}
	c.SetLineWidth(4)
	for k, values := range c.series {
		c.SetHexColor(seriesColours[k])
		for row, value := range values {
			if math.IsNaN(value) {
				continue
			}
			if row > 0 && !math.IsNaN(values[row-1]) {
				c.DrawLine(x(row-1), y(values[row-1]), x(row), y(value))
				c.Stroke()
			}
			c.DrawCircle(x(row), y(value), min(6, pitch/3))
			c.Fill()
		}
	}
	c.y = bottom
	c.rowLabels(x)
}

// rowLabels writes as many of the labels, at even steps, as have room.
func (c *chart) rowLabels(x func(row int) float64) {
	const gap = 20
	room := c.widest(c.labels, inner/3)
	every := int(math.Ceil((room + gap) / (x(1) - x(0))))
	free := 0.0 // where the last label ended
	for row := 0; row < len(c.labels); row += every {
		c.SetFontFace(c.small)
		label := c.shorten(c.labels[row], room)
		length, _ := c.MeasureString(label)
		if from := min(max(margin, x(row)-length/2), width-margin-length); from >= free {
			c.box(muted, x(row)-1, c.y+2, 2, 10, 0)
			c.DrawString(label, from, c.y+38)
			free = from + length + gap/2
		}
	}
	c.y += 52
}
