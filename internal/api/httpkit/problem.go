// Package httpkit is what the API and the pages share: statuses, problem documents, rate limits and event streams.
package httpkit

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"strings"

	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
)

const problemType = "application/problem+json"

var statuses = map[fault.Code]int{
	fault.Invalid:     http.StatusUnprocessableEntity,
	fault.Unclear:     http.StatusUnprocessableEntity,
	fault.NotFound:    http.StatusNotFound,
	fault.Forbidden:   http.StatusForbidden,
	fault.Conflict:    http.StatusConflict,
	fault.Limit:       http.StatusTooManyRequests,
	fault.Unavailable: http.StatusServiceUnavailable,
	fault.Internal:    http.StatusInternalServerError,
}

// Problem is an RFC 9457 problem document.
type Problem struct {
	Type   string      `json:"type"`
	Title  string      `json:"title"`
	Status int         `json:"status"`
	Detail string      `json:"detail" doc:"What is wrong, in a sentence"`
	Code   fault.Code  `json:"code,omitempty"`
	Field  string      `json:"field,omitempty" doc:"The parameter or field at fault"`
	Faults []FileFault `json:"faults,omitempty" doc:"Of a job file that was not saved"`
}

// FileFault is one fault in a file.
type FileFault struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
}

// NewProblem is for what goes wrong in HTTP itself. Any other refusal is a *fault.Error.
func NewProblem(status int, detail string) *Problem {
	return &Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: detail}
}

// ProblemOf gives any error its status.
func ProblemOf(err error) *Problem {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem
	}
	refusal := fault.From(err)
	p := NewProblem(statuses[refusal.Code], refusal.Message)
	p.Code, p.Field = refusal.Code, refusal.Field
	return p
}

// Refusal is nil unless the reply refuses the request or asks for more.
func Refusal(reply report.Reply) error {
	if reply.Outcome != report.Refused && reply.Outcome != report.Clarify {
		return nil
	}
	refusal := &fault.Error{Code: cmp.Or(reply.Code, fault.Invalid), Message: reply.Text, Field: reply.Field}
	if refusal.Field == "" && len(reply.Missing) > 0 {
		refusal.Field = reply.Missing[0].Name
	}
	return refusal
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus, GetHeaders and ContentType let huma write a Problem as Write does.
func (p *Problem) GetStatus() int { return p.Status }

// GetHeaders returns the headers that the status calls for.
func (p *Problem) GetHeaders() http.Header {
	switch p.Status {
	case http.StatusUnauthorized:
		return http.Header{"Www-Authenticate": {"Bearer"}}
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return http.Header{"Retry-After": {"5"}}
	}
	return nil
}

// ContentType is the same whatever was asked for.
func (p *Problem) ContentType(string) string { return problemType }

// WriteHeader sends the status and its headers, for a body of any type.
func (p *Problem) WriteHeader(w http.ResponseWriter) {
	maps.Copy(w.Header(), p.GetHeaders())
	w.WriteHeader(p.Status)
}

// Write sends the whole document.
func (p *Problem) Write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", problemType)
	p.WriteHeader(w)
	_ = json.NewEncoder(w).Encode(p) // only a client that has gone can fail it
}

// BearerToken returns the token of the Authorization header, or "".
func BearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}
