package job

import (
	"strings"

	"gopkg.in/yaml.v3"

	"medallion-bot/internal/lazy"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/yamlfile"
)

// writeOut makes an unread task for each item of each task, and gives its node. It makes none for a job that is past a limit.
func (r *reader) writeOut(tasks []*yaml.Node) (drafts []*TaskReader, nodes []*yaml.Node) {
	for _, node := range tasks {
		inline := r.sizeUnder(node)
		for _, item := range r.items(node) {
			if len(drafts) == MaxTasks {
				r.Fault(node, "With its items written out, the job has more than the limit of %d tasks.", MaxTasks)
				return nil, nil
			}
			draft := &TaskReader{reader: r, Task: &Task{Line: node.Line}, item: item}
			if !r.spend(node, inline.with(item)) || !r.spend(yamlfile.Lookup(node, "file"), r.sizeOfFile(draft.fileText(node)).with(item)) {
				return nil, nil
			}
			drafts, nodes = append(drafts, draft), append(nodes, node)
		}
	}
	return drafts, nodes
}

// fileText is that of the SQL file that a task names. Reading the task reports what is wrong with the name.
func (r *TaskReader) fileText(task *yaml.Node) string {
	file := yamlfile.Lookup(task, "file")
	if file == nil || file.Kind != yaml.ScalarNode || yamlfile.IsNull(file) {
		return ""
	}
	name, err := r.constants().InText(file.Value)
	if err != nil {
		return ""
	}
	return r.folder.open(relativePath(name)).text
}

// items returns the items of a task's for_each, or else one that is absent.
func (r *reader) items(task *yaml.Node) []text {
	list := yamlfile.Lookup(task, "for_each")
	if yamlfile.IsNull(list) {
		return []text{{}}
	}
	nodes := list.Content
	if list.Kind == yaml.ScalarNode {
		nodes = []*yaml.Node{list}
	}
	if len(nodes) == 0 {
		r.Fault(list, `"for_each" is empty. Add at least one item.`)
	} else if len(nodes) > MaxItems {
		r.Fault(list, `"for_each" has %d items, and the limit is %d.`, len(nodes), MaxItems)
		nodes = nodes[:1]
	}
	var items []text
	seen := map[string]string{}
	for _, node := range nodes {
		name := strings.ToLower(asName(node.Value))
		switch other, taken := seen[name]; {
		case node.Kind != yaml.ScalarNode || yamlfile.IsNull(node): // decoding the task reports it
		case strings.Contains(node.Value, "{{"):
			r.Fault(node, `An item of "for_each" takes no {{ }}. List the items themselves.`)
		case name == "":
			r.Fault(node, "An item needs a letter or digit, to name its task by.")
		case taken:
			r.Fault(node, "The items %q and %q would give their tasks one name.", clip(other), clip(node.Value))
		default:
			seen[name] = node.Value
			items = append(items, text{Value: node.Value, Node: node})
		}
	}
	if len(items) == 0 { // the task's other keys are still checked
		return []text{{Value: "item", Node: list}}
	}
	return items
}

var notInName = lazy.Regexp(`[^\pL\pM\pN_.-]+`)

// asName spells an item as a task's name allows: New York becomes New_York.
func asName(item string) string {
	return strings.TrimRight(notInName().ReplaceAllString(item, "_"), ".-")
}

// nameTask gives the task its name, which under for_each ends in its item.
func (r *TaskReader) nameTask() {
	t, name := r.Task, r.keys.Name
	t.Name = name.Value
	if r.checkName(name, "task") && r.item.Node != nil {
		t.Group, t.Name = name.Value, name.Value+"."+asName(r.item.Value)
		r.checkName(text{Value: t.Name, Node: r.item.Node}, "task")
	}
}

// linkedNames writes constants into names of tasks, so that load.{{ item }} is the same item's task.
func (r *TaskReader) linkedNames(names []text) []text {
	for i, name := range names {
		if strings.Contains(name.Value, "{{") {
			names[i].Value = asName(r.Plain(name).Value)
		}
	}
	return names
}

func (r *reader) constants() sqltext.Constants {
	return sqltext.Constants{Vars: r.env.Variables, Read: r.kept.Variables}
}

func (r *TaskReader) constants() sqltext.Constants {
	constants := r.reader.constants()
	if r.item.Node != nil {
		constants.Item = new(r.item.SQLValue())
	}
	return constants
}

// Plain writes vars and item into a value that is not SQL, such as a path. After a fault the value is absent.
func (r *TaskReader) Plain(source text) text { return r.plainWith(r.constants(), source) }

func (r *reader) plainWith(constants sqltext.Constants, source text) text {
	value, err := constants.InText(source.Value)
	if err != nil {
		r.Fault(source.Node, "%s", sentence(err.Error()))
		return text{}
	}
	return text{Value: value, Node: source.Node}
}

// inSQL writes vars, item and identifier() into SQL or a name. It reports false after a fault.
func (r *TaskReader) inSQL(source text) (sqltext.Resolved, bool) {
	resolved, err := r.constants().InSQL(source.Value, r.warehouse.Dialect)
	if err != nil {
		r.faultIn(source.Node, resolved, err)
	}
	return resolved, err == nil
}
