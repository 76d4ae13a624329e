package web

import (
	"cmp"
	"fmt"
	"slices"

	"medallion-bot/internal/view"
)

const (
	// fewestSlots keeps the bars of a short history from filling the width.
	fewestSlots = 20
	// lowestBar keeps a figure of nothing visible, as a part of the height.
	lowestBar = 0.015
)

// plot is a view.Plot as its template needs it.
type plot struct {
	Text                 string
	First, Last, Highest view.Point
	Bars                 []plotBar
}

type plotBar struct {
	view.Point
	Left, Top, Width, Height string
}

func percent(part float64) string { return fmt.Sprintf("%.2f%%", 100*part) }

func (d *drawing) Plot(p view.Plot) {
	highest := slices.MaxFunc(p.Points, func(a, b view.Point) int { return cmp.Compare(a.Value, b.Value) })
	drawn := plot{Text: p.Text, First: p.Points[0], Last: p.Points[len(p.Points)-1], Highest: highest}
	slot := 1 / float64(max(fewestSlots, len(p.Points)))
	for i, point := range p.Points {
		height := lowestBar
		if highest.Value > 0 {
			height = max(height, point.Value/highest.Value)
		}
		drawn.Bars = append(drawn.Bars, plotBar{point, percent(slot * (float64(i) + 0.1)), percent(1 - height), percent(slot * 0.8), percent(height)})
	}
	d.show("plot", drawn)
}
