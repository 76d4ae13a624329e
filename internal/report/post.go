package report

import (
	"fmt"
	"net/url"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/view"
	"medallion-bot/internal/words"
)

// Post is the rows that a task published. Every reader sees them.
type Post = dag.Post

// ChartPage is the path of the picture of a task's post.
func (r *Run) ChartPage(task string) string {
	return RunLink(r.ID).Page + "/charts/" + url.PathEscape(task)
}

// ChartText describes a post's picture for those who cannot see it. The table beside it has the figures.
func ChartText(p *Post) string {
	series := words.Each(p.Series, func(column int) string { return p.Columns[column] })
	return fmt.Sprintf("%s: a %s chart of %s by %s.", p.Title, p.Chart, words.Few(series), p.Columns[0])
}

// posts has a section for each post. A chat has them in messages of their own.
func (r *Run) posts(room view.Room) (v view.View) {
	for i := 0; room != view.Small && i < len(r.Tasks); i++ {
		if t := &r.Tasks[i]; t.Post != nil {
			v = append(v, view.Titled(t.Post.Title, r.postBody(t)...))
		}
	}
	return v
}

// Posted is one post by itself.
func (r *Run) Posted(t *Task) Notice {
	heading := r.Heading(view.Small)
	heading.State, heading.Summary = "", t.Post.Title
	return Notice{heading.String(), append(view.View{heading}, r.postBody(t)...)}
}

func (r *Run) postBody(t *Task) (v view.View) {
	p := t.Post
	if p.Chart != "" {
		v = append(v, view.Picture{Page: r.ChartPage(t.Name), Text: ChartText(p)})
	}
	rows := Rows{Columns: p.Columns, Rows: p.Rows}
	note := view.Plain(words.If(len(p.Rows) == 0, "The query gave no rows."),
		words.If(p.More, fmt.Sprintf("The query gave more than these %d rows.", len(p.Rows))))
	return append(append(v, rows.View(view.Large)...), view.Text{Kind: view.SmallPrint, Line: note})
}
