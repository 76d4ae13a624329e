package jobedit

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/lazy"
	"medallion-bot/internal/words"
	"medallion-bot/internal/yamledit"
)

// nameList is a key whose value is names of tasks.
type nameList struct {
	within *yamledit.Value
	key    string
}

func (j *Job) nameLists() (lists []nameList) {
	for _, task := range j.tasks() {
		lists = append(lists, nameList{task, "depends_on"})
		for _, branch := range task.Get("branches").Entries() {
			lists = append(lists, nameList{branch, "tasks"})
		}
	}
	return lists
}

// drop removes names, and then the key if none is left. It reports whether it removed any.
func (l nameList) drop(unwanted func(name string) bool) (dropped bool) {
	list := l.within.Get(l.key)
	for _, name := range slices.Clone(list.Entries()) {
		if unwanted(name.Text) {
			list.Remove(name)
			dropped = true
		}
	}
	if dropped && len(list.Items) == 0 {
		l.within.Remove(list)
	}
	return dropped
}

func (j *Job) refersTo(task *yamledit.Value) func(name string) bool {
	own := nameOf(task)
	return func(name string) bool {
		return strings.HasPrefix(name, own) && j.Owner(name) >= 0 && j.tasks()[j.Owner(name)] == task
	}
}

func (j *Job) rename(from, to string, around Surroundings) error {
	task, err := j.task(from)
	switch {
	case err != nil:
		return err
	case !job.IsName(to):
		return fault.New(fault.Invalid, "A task's name is up to %d letters, digits and _, with - or dots between them.", job.MaxNameLength)
	case j.taken(to, task):
		return fault.New(fault.Invalid, "There is already a task named %q.", to)
	}
	refers := j.refersTo(task)
	renamed := func(name string) string {
		if refers(name) {
			return to + strings.TrimPrefix(name, nameOf(task))
		}
		return name
	}
	for _, list := range j.nameLists() {
		for _, name := range list.within.Get(list.key).Entries() {
			if name.Is(yamledit.Text) {
				name.Text = renamed(name.Text)
			}
		}
	}
	for _, other := range j.tasks() {
		other.Walk(func(v *yamledit.Value) {
			if v.Key == "condition" || v.Key == "when" {
				v.Text = renameInExpression(v.Text, renamed)
			} else {
				v.Text = renameInSQL(v.Text, renamed)
			}
		})
	}
	own := j.sqlFiles(around.Folder)
	for name, sql := range around.SQL {
		if own.MatchString(name) {
			around.SQL[name] = renameInSQL(sql, renamed)
		}
	}
	task.Get("name").SetText(to)
	return nil
}

// sqlFiles matches the paths of the files that the tasks name. A placeholder stands for any text.
func (j *Job) sqlFiles(folder string) *regexp.Regexp {
	var names []string
	for _, task := range j.tasks() {
		if file := task.Get("file").String(); file != "" {
			parts := placeholderPattern().Split(path.Join(folder, strings.ReplaceAll(file, `\`, "/")), -1)
			names = append(names, strings.Join(words.Each(parts, regexp.QuoteMeta), ".*"))
		}
	}
	return regexp.MustCompile("^(?:" + strings.ToValidUTF8(strings.Join(names, "|"), ".") + ")$")
}

const (
	quotedText = `'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`
	pathStep   = `\.([\pL\pM\pN_-]+)|\[\s*['"]([^'"]*)['"]\s*\]`
)

var (
	placeholderPattern = lazy.Regexp(`(?s)\{\{(?:` + quotedText + `|[^'"])*?\}\}`)
	usePattern         = lazy.Regexp(quotedText + `|[\w.]tasks|\btasks(?:` + pathStep + `)+`) // the first two are only stepped over
	stepPattern        = lazy.Regexp(pathStep)
	dottedName         = lazy.Regexp(`^[\w-]+(?:\.[A-Za-z_]\w*)*$`)
)

func renameInSQL(sql string, renamed func(string) string) string {
	return placeholderPattern().ReplaceAllStringFunc(sql, func(placeholder string) string { return renameInExpression(placeholder, renamed) })
}

// renameInExpression follows tasks.NAME.FIELD and tasks['NAME'].FIELD. A name may hold dots, so it is all but the last step.
func renameInExpression(expression string, renamed func(string) string) string {
	return usePattern().ReplaceAllStringFunc(expression, func(use string) string {
		steps := stepPattern().FindAllStringSubmatch(use, -1)
		if !strings.HasPrefix(use, "tasks") || len(steps) == 0 {
			return use
		}
		// A hyphen may also be a minus, as in tasks.a.rows_affected-tasks.b.rows_affected.
		if left, right, subtracts := strings.Cut(use, "-tasks."); subtracts && strings.Count(left, ".") > 1 {
			return renameInExpression(left, renamed) + "-" + renameInExpression("tasks."+right, renamed)
		}
		var parts []string
		for _, step := range steps[:len(steps)-1] {
			parts = append(parts, step[1]+step[2])
		}
		name, field := strings.Join(parts, "."), steps[len(steps)-1][0]
		switch now := renamed(name); {
		case now == name:
			return use
		case steps[0][2] != "" && len(parts) == 1:
			return "tasks" + strings.Replace(steps[0][0], name, now, 1) + field
		case dottedName().MatchString(now):
			return "tasks." + now + field
		default:
			return "tasks['" + now + "']" + field
		}
	})
}
