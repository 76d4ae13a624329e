package job

import (
	"embed"
	"encoding/json"
	"strings"

	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/yamlfile"
)

// kept is what a job took from outside its own YAML.
type kept struct {
	Files     map[string]string `json:"files,omitempty"` // by the path that the job gives
	Variables sqltext.Values    `json:"variables,omitempty"`
}

// keptMark parts the YAML of a stored job from what it keeps. No YAML that loads can hold it.
const keptMark = "\x00"

// after returns a job's stored form. That of a job which keeps nothing is its YAML alone.
func (k kept) after(source string) string {
	if len(k.Files)+len(k.Variables) == 0 {
		return source
	}
	encoded, _ := json.Marshal(k) // text and values always encode
	return source + keptMark + string(encoded)
}

// Restore reads a Job.Stored back, with the files and variables that it had. Users and webhook secrets that have gone since do not matter to it.
func Restore(stored string, env Environment) (*Job, error) { return restore(stored, env, false) }

// RestoreAsWritten is Restore for a run whose tasks were stored in the order that the file alone gives them.
func RestoreAsWritten(stored string, env Environment) (*Job, error) {
	return restore(stored, env, true)
}

func restore(stored string, env Environment, asWritten bool) (*Job, error) {
	source, encoded, keeps := strings.Cut(stored, keptMark)
	var k kept
	documents := yamlfile.Parse("stored job", []byte(source))
	if len(documents) != 1 || keeps && json.Unmarshal([]byte(encoded), &k) != nil {
		return nil, Problems{{File: "stored job", Message: "Expected one job."}}
	}
	beside := folderOf(embed.FS{}, ".", nil)
	for name, text := range k.Files {
		beside.read[name] = &sqlFile{text: text}
	}
	env.Variables = k.Variables
	restored := (&reader{Document: documents[0], env: env, folder: beside, restoring: true, asWritten: asWritten}).entry()
	if restored.job == nil {
		return nil, restored.problems
	}
	return restored.job, nil
}
