package slackfake

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"
)

var eventType = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// writable resolves the channel of a post; a user's id stands for the direct messages with them.
func (s *Server) writable(id string) (string, error) {
	if _, isUser := s.users[id]; isUser {
		id = DM(id)
	}
	switch c := s.channels[id]; {
	case c == nil:
		return "", refuse("channel_not_found")
	case c.membership == Absent:
		return "", refuse("not_in_channel")
	case c.membership == Archived:
		return "", refuse("is_archived")
	}
	return id, nil
}

// draft reads the message that a call carries.
func (s *Server) draft(c call, textLimit int) (Message, error) {
	m := Message{User: BotUser, Thread: c.form.Get("thread_ts"), Text: c.form.Get("text")}
	if blocks := c.form.Get("blocks"); blocks != "" {
		m.Blocks = json.RawMessage(blocks)
	}
	var metadata struct {
		EventType string `json:"event_type"`
	}
	if raw := []byte(c.form.Get("metadata")); json.Unmarshal(raw, &metadata) == nil && eventType.MatchString(metadata.EventType) {
		m.Metadata = raw
	}
	var err error
	if m.Channel, err = s.writable(c.form.Get("channel")); err != nil {
		return m, err
	}
	return m, checkContent(m, textLimit)
}

func checkContent(m Message, textLimit int) error {
	if m.Text == "" && len(parseBlocks(m.Blocks)) == 0 {
		return malformed("no_text", errors.New("neither text nor blocks"))
	}
	if err := malformed("msg_too_long", within("text", m.Text, 0, textLimit)); err != nil || m.Blocks == nil {
		return err
	}
	return CheckMessage(m.Blocks)
}

func (s *Server) postMessage(c call) (object, error) {
	m, err := s.draft(c, 40000)
	if err != nil {
		return nil, err
	}
	posted := s.add(m)
	return object{"channel": posted.Channel, "ts": posted.TS, "message": posted.wire(false)}, nil
}

func (s *Server) postEphemeral(c call) (object, error) {
	m, err := s.draft(c, 40000)
	if err != nil {
		return nil, err
	}
	if m.Thread != "" && len(s.channels[m.Channel].threads[m.Thread]) == 0 {
		return nil, malformed("thread_not_found", errors.New("nobody sees an ephemeral message in a thread with no replies"))
	}
	m.User, m.TS, m.Private = c.form.Get("user"), s.newTS(), true
	if _, known := s.users[m.User]; !known {
		return nil, refuse("user_not_in_channel")
	}
	s.private = append(s.private, m)
	return object{"message_ts": m.TS}, nil
}

func (s *Server) update(c call) (object, error) {
	edit, err := s.draft(c, 4000)
	if err != nil {
		return nil, err
	}
	m := s.channels[edit.Channel].byTS[c.form.Get("ts")]
	switch {
	case edit.Channel != c.form.Get("channel"):
		return nil, malformed("channel_not_found", errors.New("an update needs a channel's id, not a user's"))
	case m == nil:
		return nil, refuse("message_not_found")
	case m.User != BotUser:
		return nil, malformed("cant_update_message", errors.New("it is somebody else's"))
	}
	m.Text, m.Blocks = edit.Text, edit.Blocks
	if edit.Metadata != nil {
		m.Metadata = edit.Metadata
	}
	m.Edits++
	return object{"channel": m.Channel, "ts": m.TS, "text": m.Text}, nil
}

func (m *Message) wire(withMetadata bool) object {
	o := object{"type": "message", "ts": m.TS, "user": m.User, "text": m.Text}
	if m.User == BotUser {
		o["bot_id"] = botID
	}
	if m.Thread != "" {
		o["thread_ts"] = m.Thread
	}
	if m.Blocks != nil {
		o["blocks"] = m.Blocks
	}
	if withMetadata && m.Metadata != nil {
		o["metadata"] = m.Metadata
	}
	return o
}

func (s *Server) readable(id string) (*channel, error) {
	switch c := s.channels[id]; {
	case c == nil:
		return nil, refuse("channel_not_found")
	case c.membership == Absent:
		return nil, refuse("not_in_channel")
	default:
		return c, nil
	}
}

func (s *Server) replies(c call) (object, error) {
	ch, err := s.readable(c.form.Get("channel"))
	if err != nil {
		return nil, err
	}
	root := ch.byTS[c.form.Get("ts")]
	if root == nil {
		return nil, refuse("thread_not_found")
	}
	return page(c, append([]*Message{root}, ch.threads[root.TS]...)), nil
}

func (s *Server) history(c call) (object, error) {
	ch, err := s.readable(c.form.Get("channel"))
	if err != nil {
		return nil, err
	}
	roots := slices.DeleteFunc(slices.Clone(ch.all), func(m *Message) bool { return m.Thread != "" })
	slices.Reverse(roots)
	return page(c, roots), nil
}

func page(c call, messages []*Message) object {
	messages = slices.DeleteFunc(messages, func(m *Message) bool { return m.deleted || m.TS <= c.form.Get("oldest") })
	from, _ := strconv.Atoi(c.form.Get("cursor"))
	limit, _ := strconv.Atoi(c.form.Get("limit"))
	to := min(len(messages), from+cmp.Or(limit, 100))
	listed, next := []object{}, ""
	for _, m := range messages[min(from, to):to] {
		listed = append(listed, m.wire(c.form.Get("include_all_metadata") == "1"))
	}
	if to < len(messages) {
		next = strconv.Itoa(to)
	}
	return object{"messages": listed, "has_more": next != "", "response_metadata": object{"next_cursor": next}}
}

// responder is a response_url: five uses in half an hour.
type responder struct {
	channel, user string
	issued        time.Time
	uses          int
}

func (s *Server) newResponseURL(channel, user string) string {
	id := s.newID("secret-hook-")
	s.responders[id] = &responder{channel: channel, user: user, issued: time.Now()}
	return "http://" + s.base + "/respond/" + id
}

func (s *Server) serveResponseURL(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Text    string          `json:"text"`
		Blocks  json.RawMessage `json:"blocks"`
		Type    string          `json:"response_type"`
		Thread  string          `json:"thread_ts"`
		Replace *bool           `json:"replace_original"`
	}
	err := json.NewDecoder(r.Body).Decode(&body)
	if string(body.Blocks) == "null" {
		body.Blocks = nil
	}
	defer s.write()()
	to := s.responders[r.PathValue("id")]
	if to == nil || to.uses == 5 || time.Since(to.issued) > 30*time.Minute {
		s.rejections = append(s.rejections, "response_url: used up or expired")
		http.Error(w, "expired_url", http.StatusNotFound)
		return
	}
	m := Message{Channel: to.channel, Thread: body.Thread, User: BotUser, Text: body.Text, Blocks: body.Blocks}
	if body.Replace == nil || *body.Replace {
		// Slack would take it, and after a click put it in the place of the button's message, for all to read.
		err = cmp.Or(err, errors.New("replace_original is not false"))
	}
	if err = cmp.Or(err, checkContent(m, 40000)); err != nil {
		s.rejections = append(s.rejections, "response_url: "+err.Error())
		http.Error(w, "invalid_payload", http.StatusBadRequest)
		return
	}
	to.uses++
	if body.Type == "in_channel" {
		s.add(m)
	} else {
		m.User, m.TS, m.Private = to.user, s.newTS(), true
		s.private = append(s.private, m)
	}
	w.Header().Set("Content-Type", "text/plain")
	_, _ = io.WriteString(w, "ok")
}

func (s *Server) beginUpload(c call) (object, error) {
	size, _ := strconv.Atoi(c.form.Get("length"))
	file := &File{Name: c.form.Get("filename"), AltText: c.form.Get("alt_txt"), size: size}
	if err := errors.Join(within("filename", file.Name, 1, 255), within("alt_txt", file.AltText, 0, 1000), count("bytes", size, 1, 1<<30)); err != nil {
		return nil, malformed("invalid_arguments", err)
	}
	id := s.newID("F")
	s.uploads[id] = file
	return object{"file_id": id, "upload_url": "http://" + s.base + "/upload/" + id}, nil
}

func (s *Server) serveUpload(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil { // the sender died, which is no fault of the request
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	var content []byte
	part, _, err := r.FormFile("file")
	if err == nil {
		content, err = io.ReadAll(part)
	}
	defer s.write()()
	file := s.uploads[r.PathValue("id")]
	if err != nil || file == nil || len(content) != file.size {
		s.rejections = append(s.rejections, "upload: not the file that was announced")
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	file.Content = content
}

func (s *Server) completeUpload(c call) (object, error) {
	var files []struct {
		ID    string `json:"id"`
		Title string `json:"title"`
	}
	if json.Unmarshal([]byte(c.form.Get("files")), &files) != nil || len(files) != 1 {
		return nil, malformed("invalid_arguments", errors.New("files must list one file"))
	}
	file := s.uploads[files[0].ID]
	if file == nil || file.Content == nil {
		return nil, refuse("file_not_found")
	}
	channel, err := s.writable(c.form.Get("channel_id"))
	if err != nil {
		return nil, err
	}
	if channel != c.form.Get("channel_id") {
		return nil, malformed("invalid_arguments", errors.New("channel_id must be a channel's id, not a user's"))
	}
	delete(s.uploads, files[0].ID)
	file.Title = files[0].Title
	s.add(Message{Channel: channel, Thread: c.form.Get("thread_ts"), User: BotUser, File: file})
	return object{"files": files}, nil
}
