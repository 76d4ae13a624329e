// Package post is the task type post, which publishes a query's first rows, and a chart of them.
package post

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/task"
	"medallion-bot/internal/task/script"
	"medallion-bot/internal/yamlfile"
)

func init() { task.Register[keys]("post", job.OneSession) }

const (
	mostRows     = 50
	mostColumns  = 50
	mostSeries   = 6 // more colours cannot be told apart
	longestTitle = 150
)

type keys struct {
	Title yamlfile.Text `yaml:"title" doc:"The task's name when left out."`
	Query yamlfile.Text `yaml:"query" required:"true" doc:"Its first 50 rows are shown to everyone."`
	Chart string        `yaml:"chart" enum:"bar line" doc:"Draws the columns of numbers against the first column."`
}

func (k *keys) Read(r *job.TaskReader) task.Body {
	spec := &Spec{Title: strings.TrimSpace(r.Plain(k.Title).Value), Query: r.Query(k.Query, `"query" must be a query that only reads.`), Chart: k.Chart}
	if utf8.RuneCountInString(spec.Title) > longestTitle {
		r.Fault(k.Title.Node, `"title" may have up to %d characters.`, longestTitle)
	}
	for _, key := range []string{"gate", "writes"} { // either would have it run, and so post, again
		if r.Has(key) {
			r.Fault(r.At(key), "A task of type post takes no %q: it checks nothing and writes nothing.", key)
		}
	}
	r.Describe(spec.Title, spec.Chart)
	r.Task.Publishes = true
	return spec
}

// Spec is a loaded task.
type Spec struct {
	Title, Chart string
	Query        *sqltext.Template
}

func (spec *Spec) Plan(work task.Work) []string {
	return script.Plan(work, func(s *script.Script) { spec.read(s) })
}

func (spec *Spec) Run(ctx context.Context, work task.Work, host task.Host) (task.Outcome, error) {
	var post *task.Post
	outcome, err := script.Run(ctx, work, host, func(s *script.Script) { post = spec.read(s) })
	outcome.Post = post
	return outcome, err
}

// read sends the query as it is: in brackets under a LIMIT, it could lose its order.
func (spec *Spec) read(s *script.Script) *task.Post {
	s.ReadOnly = true
	result, _ := s.Ask(s.Render(spec.Query), mostRows+1)
	if len(result.Columns) > mostColumns {
		s.RefuseTask("The query gives %d columns, and a post takes up to %d.", len(result.Columns), mostColumns)
	}
	if s.Err != nil {
		return nil
	}
	post := &task.Post{Title: cmp.Or(spec.Title, s.Task.Name), Rows: result.Rows[:min(mostRows, len(result.Rows))], More: len(result.Rows) > mostRows}
	for _, column := range result.Columns {
		post.Columns = append(post.Columns, column.Name)
	}
	if spec.Chart == "" || len(post.Rows) == 0 {
		return post
	}
	switch series := numberColumns(post.Rows); {
	case len(series) == 0:
		s.Warn("No chart was drawn: that needs a first column of labels, and then a column of numbers.")
	case len(series) > mostSeries:
		s.Warn("The chart has only the first %d of the %d columns of numbers.", mostSeries, len(series))
		fallthrough
	default:
		post.Chart, post.Series = spec.Chart, series[:min(mostSeries, len(series))]
	}
	return post
}

// numberColumns lists the columns after the first that hold a number.
func numberColumns(rows [][]sqltext.Value) (columns []int) {
	for i := 1; i < len(rows[0]); i++ {
		if slices.ContainsFunc(rows, func(row []sqltext.Value) bool { return row[i].Kind == sqltext.Number }) {
			columns = append(columns, i)
		}
	}
	return columns
}
