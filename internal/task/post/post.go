// Package post is the task type post, which publishes a query's first rows, and a chart of them.
package post

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/task"
	"medallion-bot/internal/task/script"
	"medallion-bot/internal/words"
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
	title, query := strings.TrimSpace(r.Plain(k.Title).Value), r.Query(k.Query, `"query" must be a query that only reads.`)
	if utf8.RuneCountInString(title) > longestTitle {
		r.Fault(k.Title.Node, `"title" may have up to %d characters.`, longestTitle)
	}
	for _, key := range []string{"gate", "writes"} { // either would have it run, and so post, again
		if r.Has(key) {
			r.Fault(r.At(key), "A task of type post takes no %q: it checks nothing and writes nothing.", key)
		}
	}
	r.Describe(title, k.Chart)
	r.Task.Publishes = true
	return script.Steps(func(s *script.Script) { s.Publish(read(s, query, title, k.Chart)) })
}

// read sends the query as it is: in brackets under a LIMIT, it could lose its order.
func read(s *script.Script, query *sqltext.Template, title, chart string) *dag.Post {
	s.ReadOnly = true
	result, _ := s.Ask(s.Render(query), mostRows+1)
	if len(result.Columns) > mostColumns {
		s.RefuseTask("The query gives %d columns, and a post takes up to %d.", len(result.Columns), mostColumns)
	}
	if s.Err != nil {
		return nil
	}
	post := &dag.Post{Title: cmp.Or(title, s.Task.Name), Rows: result.Rows[:min(mostRows, len(result.Rows))], More: len(result.Rows) > mostRows}
	post.Columns = words.Each(result.Columns, func(c engine.Column) string { return c.Name })
	if chart == "" || len(post.Rows) == 0 {
		return post
	}
	switch series := numberColumns(post.Rows); {
	case len(series) == 0:
		s.Warn("No chart was drawn: that needs a first column of labels, and then a column of numbers.")
	case len(series) > mostSeries:
		s.Warn("The chart has only the first %d of the %d columns of numbers.", mostSeries, len(series))
		fallthrough
	default:
		post.Chart, post.Series = chart, series[:min(mostSeries, len(series))]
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
