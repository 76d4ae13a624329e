package slackfake

import (
	"encoding/json"
	"time"
)

// trigger is a trigger_id: one use, within three seconds.
type trigger struct {
	user   string
	issued time.Time
	used   bool
}

func (s *Server) newTrigger(user string) string {
	id := s.newID("trigger.")
	s.triggers[id] = &trigger{user: user, issued: time.Now()}
	return id
}

type viewCall struct {
	Trigger string          `json:"trigger_id"`
	User    string          `json:"user_id"`
	View    json.RawMessage `json:"view"`
}

func readView(c call) (v viewCall, err error) {
	if err := json.Unmarshal(c.body, &v); err != nil {
		return v, malformed("invalid_json", err)
	}
	return v, CheckView(v.View)
}

func (s *Server) openView(c call) (object, error) {
	v, err := readView(c)
	t := s.triggers[v.Trigger]
	switch {
	case err != nil:
		return nil, err
	case t == nil:
		return nil, refuse("invalid_trigger_id")
	case t.used:
		return nil, refuse("exchanged_trigger_id")
	case time.Since(t.issued) > 3*time.Second:
		return nil, refuse("expired_trigger_id")
	}
	t.used = true
	s.modals[t.user] = View{ID: s.newID("V"), Hash: s.newID("hash"), JSON: v.View}
	return object{"view": object{"id": s.modals[t.user].ID}}, nil
}

func (s *Server) publishView(c call) (object, error) {
	v, err := readView(c)
	if err != nil {
		return nil, err
	}
	s.homes[v.User] = View{ID: "V" + v.User, Hash: s.newID("hash"), JSON: v.View}
	return object{"view": object{"id": s.homes[v.User].ID}}, nil
}
