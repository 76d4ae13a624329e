package web

import (
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report/picture"
)

// chart sends the picture of a task's post.
func (s *site) chart(v *visit) error {
	run, err := s.dispatcher.Run(v.caller, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	task := run.Task(v.r.PathValue("task"))
	if task == nil || task.Post == nil || task.Post.Chart == "" {
		return fault.New(fault.NotFound, "That run has no such chart.")
	}
	image, _, err := picture.Chart(task.Post)
	if err != nil {
		s.log.Error("a chart could not be drawn", "run", run.ID, "error", err)
		return err
	}
	v.w.Header().Set("Content-Type", "image/png")
	_, _ = v.w.Write(image) // only a client that has gone can fail it
	return nil
}
