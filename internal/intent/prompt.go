package intent

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"text/template"
	"time"
	"unicode"

	"medallion-bot/internal/command"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/prompts"
)

// These keep the prompt small, and the schema under OpenAI's 1,000 enum values, however many jobs there are.
const (
	maxJobs       = 40
	maxParameters = 20
	maxTasks      = 30
	maxChoices    = 20
)

// promptData is all that the model is told besides the message: no SQL, defaults, rows or errors.
type promptData struct {
	Verbs    []command.Spec
	Jobs     []jobSummary
	Unlisted int
	Now      time.Time
	Run      string
	Last     *command.Command
}

// Clauses gives the prompt its hints.
func (promptData) Clauses() []command.Clause { return command.Clauses() }

type jobSummary struct {
	Name        string
	Description string
	Parameters  []job.Parameter
	Tasks       []string

	job *job.Job
}

func newPromptData(text string, c command.Context) promptData {
	said := map[string]bool{}
	for _, word := range words(text) {
		said[word] = true
	}
	var jobs []*job.Job
	for _, name := range c.Jobs.Names() {
		if j, err := c.Jobs.Find(name); err == nil {
			jobs = append(jobs, j)
		}
	}
	listed := mostRelevant(jobs, maxJobs, func(j *job.Job) int {
		if c.Last != nil && c.Last.Job == j.Name {
			return command.MaxBytes
		}
		return 3*overlap(said, j.Name) + overlap(said, j.Description)
	})
	data := promptData{Verbs: command.Specs(), Unlisted: len(jobs) - len(listed), Now: c.Now, Run: c.Run, Last: c.Last}
	for _, j := range listed {
		o := jobSummary{Name: j.Name, Description: sqltext.MaskCredentials(j.Description), job: j}
		for _, p := range mostRelevant(j.Parameters, maxParameters, func(p job.Parameter) int { return overlap(said, p.Name) }) {
			if p.Default = nil; len(p.Enum) > maxChoices {
				p.Enum = nil
			}
			o.Parameters = append(o.Parameters, p)
		}
		for _, t := range mostRelevant(j.Tasks, maxTasks, func(t *job.Task) int { return overlap(said, t.Name) }) {
			o.Tasks = append(o.Tasks, t.Name)
		}
		data.Jobs = append(data.Jobs, o)
	}
	return data
}

func mostRelevant[T any](items []T, limit int, relevance func(T) int) []T {
	if len(items) <= limit {
		return items
	}
	type scored struct {
		item  T
		score int
	}
	ranked := make([]scored, len(items))
	for i, item := range items {
		ranked[i] = scored{item, relevance(item)}
	}
	slices.SortStableFunc(ranked, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	best := make([]T, limit)
	for i := range best {
		best[i] = ranked[i].item
	}
	return best
}

func overlap(said map[string]bool, text string) int {
	n := 0
	for _, word := range words(text) {
		if said[word] {
			n++
		}
	}
	return n
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

var promptTemplate = sync.OnceValues(func() (*template.Template, error) { return template.New("intent").Parse(prompts.Intent) })

func (data promptData) prompt() (string, error) {
	t, err := promptTemplate()
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = t.Execute(&text, data)
	return text.String(), err
}
