package api

import (
	"context"
	"errors"

	"github.com/danielgtaylor/huma/v2"

	"medallion-bot/internal/api/httpkit"
	"medallion-bot/internal/catalog"
	"medallion-bot/internal/editor"
)

func (s *server) addEditingRoutes(api huma.API) {
	const job = " /api/lakeflow/jobs/{job}"
	add(api, route{pattern: "GET" + job + "/source", id: "get-source", summary: "A job's file and SQL files, byte for byte"}, s.getSource)
	add(api, route{pattern: "PUT" + job + "/source", id: "save-source", summary: "Create or save a job's files"}, s.saveSource)
	add(api, route{pattern: "GET" + job + "/history", id: "get-history", summary: "The commits that changed a job's files"}, s.getHistory)
	add(api, route{pattern: "GET" + job + "/history/{commit}", id: "get-revision", summary: "What a commit did to a job's files"}, s.getRevision)
	add(api, route{pattern: "GET /api/lakeflow/datasources/{name}/schema", id: "get-schema", summary: "One level of what a datasource holds"}, s.getSchema)
}

func (s *server) getSource(ctx context.Context, in *OfJob) (editor.Source, error) {
	return s.Dispatcher.Source(visitOf(ctx).caller, in.Job)
}

func (s *server) saveSource(ctx context.Context, in *struct {
	OfJob
	Body editor.Source
}) (editor.Source, error) {
	saved, err := s.Dispatcher.SaveSource(ctx, visitOf(ctx).caller, in.Job, in.Body)
	if refusal, ok := errors.AsType[*editor.Refusal](err); ok {
		problem := httpkit.ProblemOf(err)
		for _, found := range refusal.Faults {
			problem.Faults = append(problem.Faults, httpkit.FileFault(found))
		}
		return saved, problem
	}
	return saved, err
}

func (s *server) getHistory(ctx context.Context, in *struct {
	OfJob
	Cursor string `query:"cursor" doc:"The next_cursor of the page before"`
}) (editor.History, error) {
	return s.Dispatcher.History(ctx, visitOf(ctx).caller, in.Job, in.Cursor)
}

func (s *server) getRevision(ctx context.Context, in *struct {
	OfJob
	Commit string `path:"commit"`
}) (editor.Revision, error) {
	return s.Dispatcher.Revision(ctx, visitOf(ctx).caller, in.Job, in.Commit)
}

func (s *server) getSchema(ctx context.Context, in *struct {
	Name string   `path:"name"`
	Path []string `query:"path,explode" doc:"The names down to the level, unquoted: ?path=lakehouse&path=silver. None for the top"`
}) (catalog.Level, error) {
	return s.Dispatcher.Schema(ctx, visitOf(ctx).caller, in.Name, in.Path)
}
