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

	found []string // the names that tools have given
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

func newPromptData(text string, found []string, c command.Context) promptData {
	said := map[string]bool{}
	for _, word := range wordsOf(text) {
		said[word] = true
	}
	jobs, _ := c.Jobs.All()
	listed := mostRelevant(jobs, maxJobs, func(j *job.Job) int {
		if c.Last != nil && c.Last.Job == j.Name {
			return command.MaxBytes
		}
		relevance := 3*overlap(said, j.Name) + overlap(said, j.Description)
		if slices.Contains(found, j.Name) {
			relevance += 6
		}
		return relevance
	})
	data := promptData{Verbs: command.Specs(), Unlisted: len(jobs) - len(listed), Now: c.Now, Run: c.Run, Last: c.Last, found: found}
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

// mostRelevant gives the best items first, and otherwise keeps their order.
func mostRelevant[T any](items []T, limit int, relevance func(T) int) []T {
	type scored struct {
		item  T
		score int
	}
	ranked := make([]scored, len(items))
	for i, item := range items {
		ranked[i] = scored{item, relevance(item)}
	}
	slices.SortStableFunc(ranked, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	best := make([]T, min(limit, len(items)))
	for i := range best {
		best[i] = ranked[i].item
	}
	return best
}

func overlap(said map[string]bool, text string) int {
	n := 0
	for _, word := range wordsOf(text) {
		if said[word] {
			n++
		}
	}
	return n
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

var promptTemplate = sync.OnceValues(func() (*template.Template, error) { return template.New("intent").Parse(prompts.Intent) })

// promptWithin leaves out the least relevant jobs, and then the last one's details, until the prompt fits in so many bytes.
func (data *promptData) promptWithin(room int) (string, *failure) {
	for {
		var text strings.Builder
		t, err := promptTemplate()
		if err == nil {
			err = t.Execute(&text, data)
		}
		switch last := len(data.Jobs) - 1; {
		case err != nil:
			return "", &failure{"could not be given its prompt", "report this fault in the bot: " + err.Error()}
		case text.Len() <= room:
			return text.String(), nil
		case last > 0:
			data.Jobs, data.Unlisted = data.Jobs[:last], data.Unlisted+1
		case last == 0 && len(data.Jobs[0].Parameters)+len(data.Jobs[0].Tasks) > 0:
			j := &data.Jobs[0]
			j.Parameters, j.Tasks = j.Parameters[:len(j.Parameters)/2], j.Tasks[:len(j.Tasks)/2]
		default:
			return "", &failure{"has too small a context for this", "give it a larger one, and set llm.context_tokens"}
		}
	}
}
