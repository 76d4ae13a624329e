package api

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"medallion-bot/internal/api/httpkit"
	"medallion-bot/internal/command"
	"medallion-bot/internal/report"
)

const (
	jsonLines      = "application/jsonl"
	exportPageSize = 500
)

func (s *server) addAuditRoutes(api huma.API) {
	add(api, route{pattern: "GET /api/lakeflow/audit", id: "list-audit", summary: "Who asked for what, newest first"}, s.listAudit)
	addOutput(api, route{pattern: "GET /api/lakeflow/audit.jsonl", id: "export-audit", summary: "Every matching entry, one to a line", produces: jsonLines},
		s.exportAudit)
}

// AuditFilter chooses audit entries.
type AuditFilter struct {
	User string `query:"user"`
	Job  string `query:"job"`
	Run  string `query:"run"`
	DayRange
}

func (s *server) readAudit(ctx context.Context, filter AuditFilter, page Paging) (report.AuditList, error) {
	return read[report.AuditList](ctx, s, command.Command{
		Verb: command.Audit, User: filter.User, Job: filter.Job, Run: filter.Run, From: filter.From, To: filter.To,
		Limit: page.Limit, Cursor: page.Cursor,
	})
}

func (s *server) listAudit(ctx context.Context, in *struct {
	AuditFilter
	Paging
}) (report.AuditList, error) {
	list, err := s.readAudit(ctx, in.AuditFilter, in.Paging)
	list.Audit = orEmpty(list.Audit)
	return list, err
}

// exportAudit holds one page in memory at a time, and no lock while the client reads.
func (s *server) exportAudit(ctx context.Context, in *AuditFilter) (*huma.StreamResponse, error) {
	page, err := s.readAudit(ctx, *in, Paging{Limit: exportPageSize})
	if err != nil {
		return nil, err
	}
	return &huma.StreamResponse{Body: func(huma.Context) {
		w := visitOf(ctx).writer
		w.Header().Set("Content-Type", jsonLines)
		lines := json.NewEncoder(w)
		for {
			httpkit.RenewWriteDeadline(w)
			for _, entry := range page.Audit {
				if lines.Encode(entry) != nil {
					return
				}
			}
			if page.NextCursor == "" {
				return
			}
			if page, err = s.readAudit(ctx, *in, Paging{Limit: exportPageSize, Cursor: page.NextCursor}); err != nil {
				panic(http.ErrAbortHandler) // a broken connection, so that half an export never looks whole
			}
		}
	}}, nil
}
