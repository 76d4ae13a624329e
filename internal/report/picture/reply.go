package picture

import "medallion-bot/internal/report"

// Drawing is a picture that is yet to be drawn.
type Drawing struct {
	File, Title string
	Draw        func() (png []byte, altText string, err error)
}

// Of gives the picture of a reply's run or result. It is nil if there is nothing to draw.
func Of(reply report.Reply) *Drawing {
	if run := reply.Run; run != nil {
		return &Drawing{"run-" + run.ID + ".png", "Timeline of run " + run.ID, func() ([]byte, string, error) { return Timeline(run) }}
	}
	if graph := report.ResultOf[report.LineageResult](reply).Lineage; graph != nil {
		return &Drawing{"lineage.png", "Lineage of " + graph.Table, func() ([]byte, string, error) { return Lineage(graph) }}
	}
	return nil
}
