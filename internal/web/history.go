package web

import (
	"strings"

	"medallion-bot/internal/editor"
)

func (s *site) history(v *visit) error {
	history, err := s.dispatcher.History(v.r.Context(), v.caller, v.r.PathValue("job"), v.query("cursor"))
	if err != nil {
		return err
	}
	return s.render(v, "history", "History of "+history.Job, history, nil)
}

type revisionPage struct {
	editor.Revision
	Job     string
	Earlier bool // the commit that was asked for did not change the job, so this is the last before it that did
}

func (s *site) revision(v *visit) error {
	name, commit := v.r.PathValue("job"), v.r.PathValue("commit")
	revision, err := s.dispatcher.Revision(v.r.Context(), v.caller, name, commit)
	if err != nil {
		return err
	}
	return s.render(v, "revision", revision.Message, revisionPage{revision, name, !strings.HasPrefix(revision.ID, commit)}, nil)
}

type diffLine struct{ Kind, Text string }

func diffLines(diff string) (lines []diffLine) {
	kinds := map[byte]string{'+': "added", '-': "removed", '@': "hunk"}
	for line := range strings.Lines(diff) {
		lines = append(lines, diffLine{kinds[line[0]], line})
	}
	return lines
}
