package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/report"
	"medallion-bot/internal/words"
)

// A graph's measures, in pixels. Names are set in a fixed-width font, so a box's width follows from its text.
const (
	nodeHeight  = 50
	rowGap      = 18
	columnGap   = 56
	margin      = 12
	nodePadding = 44
	charWidth   = 8
	fewestChars = 14
	mostChars   = 40
)

// graph is a job's tasks laid out from left to right, a column for each level.
type graph struct {
	Width, Height int
	Nodes         []*node
	Edges         string // one SVG path
}

type node struct {
	report.JobTask
	Label, Caption string
	Status         report.Status
	X, Y, Width    int
	pull           float64 // the mean height of its parents
}

func newGraph(tasks []report.JobTask, states map[string]report.Status) graph {
	var g graph
	var columns [][]*node
	byName := make(map[string]*node, len(tasks))
	for _, task := range tasks {
		n := newNode(task, states[task.Name])
		for len(columns) <= task.Level {
			columns = append(columns, nil)
		}
		columns[task.Level] = append(columns[task.Level], n)
		byName[task.Name] = n
	}
	var edges strings.Builder
	x := margin
	for _, column := range columns {
		width := place(column, x, byName)
		for _, n := range column {
			for _, parent := range n.DependsOn {
				drawEdge(&edges, byName[parent], n)
			}
			g.Height = max(g.Height, n.Y+nodeHeight+margin)
		}
		g.Nodes = append(g.Nodes, column...)
		g.Width = x + width + margin
		x += width + columnGap
	}
	g.Edges = edges.String()
	return g
}

func newNode(task report.JobTask, status report.Status) *node {
	caption := words.Dotted(cmp.Or(words.If(task.Gate, "gate"), task.Type), words.If(task.Once, "once"), string(status))
	return &node{JobTask: task, Label: words.Clip(task.Name, mostChars), Caption: caption, Status: status}
}

// place puts a column's tasks in the order of their parents, which keeps most edges from crossing.
func place(column []*node, x int, byName map[string]*node) (width int) {
	chars := fewestChars
	for _, n := range column {
		for _, parent := range n.DependsOn {
			n.pull += float64(byName[parent].Y) / float64(len(n.DependsOn))
		}
		chars = max(chars, len([]rune(n.Label)), len(n.Caption)*3/4)
	}
	slices.SortStableFunc(column, func(a, b *node) int { return cmp.Compare(a.pull, b.pull) })
	width = chars*charWidth + nodePadding
	for row, n := range column {
		n.X, n.Y, n.Width = x, margin+row*(nodeHeight+rowGap), width
	}
	return width
}

// drawEdge takes an edge that passes other columns along the gap between two rows, so it never runs behind a task.
func drawEdge(path *strings.Builder, from, to *node) {
	x, y := from.X+from.Width, from.Y+nodeHeight/2
	bend := func(toY int) {
		fmt.Fprintf(path, "C%[1]d %[2]d %[1]d %[3]d %[4]d %[3]d", x+columnGap/2, y, toY, x+columnGap)
	}
	fmt.Fprintf(path, "M%d %d", x, y)
	if to.Level > from.Level+1 {
		gap := from.Y + nodeHeight + rowGap/2
		bend(gap)
		x, y = to.X-columnGap, gap
		fmt.Fprintf(path, "H%d", x)
	}
	bend(to.Y + nodeHeight/2)
	path.WriteString("m-6 -4l6 4l-6 4")
}
