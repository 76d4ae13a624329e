package api

import (
	"encoding/json"
	"errors"
	"net/http"

	"medallion-bot/internal/api/httpkit"
)

type health struct {
	Status string `json:"status" enum:"ok,degraded,down"`
	Store  string `json:"store" enum:"ok,down"`
	Slack  string `json:"slack" enum:"ok,down,off"`
	Detail string `json:"detail,omitempty" doc:"What is wrong; only for a request with an API token"`
}

// health answers 200 while Slack is down, since a restart would not mend that and would cut runs off.
func (s *server) health(w http.ResponseWriter, r *http.Request) {
	state, status := health{Status: "ok", Store: "ok", Slack: "off"}, http.StatusOK
	var slackErr error
	if s.SlackLink != nil {
		state.Slack = "ok"
		if slackErr = s.SlackLink(); slackErr != nil {
			state.Status, state.Slack = "degraded", "down"
		}
	}
	storeErr := s.Dispatcher.Health()
	if storeErr != nil {
		state.Status, state.Store, status = "down", "down", http.StatusServiceUnavailable
	}
	if err := errors.Join(storeErr, slackErr); err != nil && httpkit.BearerToken(r) != "" {
		if _, refused := s.admit(r); refused == nil {
			state.Detail = err.Error()
		}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(state) // only a client that has gone can fail it
}
