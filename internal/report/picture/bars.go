package picture

import "math"

// barPitch leaves each bar room for its figure.
const barPitch = 30.0

func (c *chart) groupHeight() float64 { return barPitch*float64(len(c.series)) + 10 }

// bars lie on their sides, so that a label has a line to itself. They grow from zero, and their figures stand in a column.
func (c *chart) bars() {
	var figures []string
	for row := range c.labels {
		for _, values := range c.series {
			decimals := 2
			if math.Abs(values[row]) < 1 {
				decimals = 4
			}
			figures = append(figures, figure(values[row], decimals))
		}
	}
	labelWidth := c.widest(c.labels, 0.38*inner)
	left, right := margin+labelWidth+16, width-margin-c.widest(figures, inner)-16
	low, high := min(0, c.low), max(0, c.high)
	if low == high {
		high = 1
	}
	at := func(value float64) float64 { return left + (value-low)/(high-low)*(right-left) }
	top := c.y
	for row, label := range c.labels {
		if row > 0 && len(c.series) > 1 {
			c.box(track, margin, c.y-6, inner, 2, 0)
		}
		c.use(c.small, ink)
		c.DrawString(c.shorten(label, labelWidth), margin, c.y+barPitch*float64(len(c.series)-1)/2+23)
		for k, values := range c.series {
			y := c.y + barPitch*float64(k)
			if value := values[row]; !math.IsNaN(value) {
				c.box(seriesColours[k], min(at(0), at(value)), y+3, math.Abs(at(value)-at(0)), barPitch-6, 0)
			}
			c.use(c.small, ink)
			c.DrawStringAnchored(figures[row*len(c.series)+k], width-margin, y+23, 1, 0)
		}
		c.y += c.groupHeight()
	}
	c.box(muted, at(0)-1, top-4, 2, c.y-top-2, 0)
}
