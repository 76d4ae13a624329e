package job

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"medallion-bot/internal/lazy"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/yamlfile"
)

// draftParameter is a parameter before SQL has had its say on the type.
type draftParameter struct {
	name        string
	keys        parameterKeys
	follows     ParamType // the keyword that it follows in SQL
	declaration *yaml.Node

	// How it is read: with default(), or without in SQL or in a condition.
	withDefault, bareInSQL, bareInCondition bool
	orRunDate                               bool // it falls back to run_date
	reads                                   int  // in SQL
}

var parameterName = lazy.Regexp(`^[\pL_][\pL\pN_-]*$`)

func (r *reader) declareParameters(node *yaml.Node) {
	for name, value := range r.Entries(node, "parameters") {
		p := &draftParameter{name: name.Value, declaration: name}
		if len(p.name) > MaxNameLength || !parameterName().MatchString(p.name) {
			r.Fault(name, "A parameter's name is up to %d letters, digits, _ and -, and starts with a letter.", MaxNameLength)
		}
		if value.Kind == yaml.MappingNode {
			r.Decode(value, fmt.Sprintf("parameter %q", p.name), &p.keys)
		} else {
			p.keys.Default = value
		}
		r.parameters = append(r.parameters, p)
	}
}

// inferParameters adds the parameters that tasks only read, and settles every parameter's type and default.
func (r *reader) inferParameters() {
	known := map[string]*draftParameter{}
	var declared []string
	for _, p := range r.parameters {
		if other := known[strings.ToLower(p.name)]; other != nil {
			r.Fault(p.declaration, "The parameters %q and %q differ only in letter case.", other.name, p.name)
		}
		known[strings.ToLower(p.name)] = p
		declared = append(declared, p.name)
	}
	for _, draft := range r.drafts {
		for _, placed := range draft.uses {
			for _, use := range placed.Params {
				p := known[strings.ToLower(use.Name)]
				if p == nil {
					p = r.undeclared(placed.node, use, declared)
					known[strings.ToLower(use.Name)] = p
				}
				r.noteUse(p, placed, use)
			}
		}
	}
	if len(r.parameters) > MaxParameters {
		r.Fault(r.Root, "The job has %d parameters, and the limit is %d.", len(r.parameters), MaxParameters)
		return
	}
	r.inferDay()
	for _, p := range r.parameters {
		r.job.Parameters = append(r.job.Parameters, r.settle(p))
	}
}

// inferDay makes a date of what stands in for run_date, in a job with no other date. As text, a run for any day would count as today's.
func (r *reader) inferDay() {
	if slices.ContainsFunc(r.parameters, func(p *draftParameter) bool { return cmp.Or(p.keys.Type, p.follows) == Date }) {
		return
	}
	for _, p := range r.parameters {
		if p.orRunDate && p.follows == "" && len(p.keys.Enum) == 0 && (p.keys.Default == nil || isNoValue(p.keys.Default, Date)) {
			p.follows = Date
		}
	}
}

func (r *reader) undeclared(node *yaml.Node, use sqltext.ParamUse, declared []string) *draftParameter {
	p := &draftParameter{name: use.Name}
	if r.parameters = append(r.parameters, p); len(r.parameters) <= MaxParameters {
		if suggestion := r.Suggest(use.Name, declared); suggestion != "" {
			warning := r.problemAt(node, use.Offset)
			warning.Message = fmt.Sprintf("The parameter %q is read but not declared.%s", use.Name, suggestion)
			r.job.Warnings = append(r.job.Warnings, warning)
		}
	}
	return p
}

func (r *reader) noteUse(p *draftParameter, placed placedUses, use sqltext.ParamUse) {
	node := placed.node
	if use.Name != p.name {
		r.faultAt(node, use.Offset, "The parameter %q is spelt %q elsewhere in this job.", use.Name, p.name)
	}
	p.orRunDate = p.orRunDate || use.OrRunDate
	if !placed.isCondition {
		p.reads++
	}
	switch {
	case use.HasDefault:
		p.withDefault = true
	case placed.isCondition:
		p.bareInCondition = true
	default:
		p.bareInSQL = true
	}
	if use.After == "" {
		return
	}
	if t := p.keys.Type; t == Integer || t == Number || t == Boolean {
		r.faultAt(node, use.Offset, "The parameter %q follows %s here, but its type is %s.", p.name, strings.ToUpper(use.After), t)
	}
	if p.follows != Date {
		p.follows = ParamType(use.After)
	}
}

func (r *reader) settle(draft *draftParameter) Parameter {
	keys := draft.keys
	p := Parameter{Name: draft.name, Type: cmp.Or(keys.Type, draft.follows), Description: strings.TrimSpace(keys.Description), reads: draft.reads}
	var enum []sqltext.Value
	for _, node := range keys.Enum {
		if value, ok := r.value(p, node); ok {
			enum = append(enum, value)
		}
	}
	if p.Enum = enum; keys.Has("enum") && len(keys.Enum) == 0 {
		r.Fault(keys.At("enum"), `"enum" is empty, so no value is allowed.`)
	}
	optional := keys.Has("required") && !keys.Required
	if node := keys.Default; node != nil && !isNoValue(node, p.Type) {
		value, _ := r.value(p, node)
		p.Default = &value
	} else if optional && draft.bareInSQL {
		p.Default = &sqltext.Value{}
	}
	if keys.Required && p.Default != nil && yamlfile.IsNull(keys.Default) {
		r.Fault(keys.Default, "The parameter %q is required, so its default cannot be null.", p.Name)
	}
	// A condition can test for an absent value, but only a job that shows it expects one is spared the question.
	needed := draft.bareInSQL || draft.bareInCondition && !draft.withDefault && !optional
	p.Required = p.Default == nil && (keys.Required || needed)
	return p
}

// isNoValue tells `day:` from `day: null`. An empty string is a value only where text is allowed.
func isNoValue(node *yaml.Node, t ParamType) bool {
	return node.Kind == yaml.ScalarNode && node.Value == "" && (yamlfile.IsNull(node) || t != "" && t != String)
}

// value reads a default or an enum entry by its spelling, and not by YAML's guess at its type.
func (r *reader) value(p Parameter, node *yaml.Node) (sqltext.Value, bool) {
	var value sqltext.Value
	switch {
	case node.Kind != yaml.ScalarNode:
		r.Fault(node, "A value of the parameter %q must be text, a number, true, false or null.", p.Name)
		return value, false
	case yamlfile.IsNull(node):
		return value, true
	case p.Type == String:
		value = sqltext.TextValue(node.Value)
	default:
		value = text{Value: node.Value, Node: node}.SQLValue()
	}
	value, err := p.accept(value)
	if err != nil {
		r.Fault(node, "%s", err)
	}
	return value, err == nil
}
