package job

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/lazy"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/yamlfile"
)

// Limits on one job.
const (
	MaxTasks      = 10_000
	MaxItems      = 1_000 // of one for_each
	MaxSQLBytes   = sqltext.MaxBytes
	MaxParameters = 1_000
	MaxTriggers   = 100
	MaxNameLength = 128
)

// operator owns the jobs that name no owner.
const operator = "operator"

// Environment is what a job file is checked against.
type Environment struct {
	Datasources    map[string]Datasource
	Users          []string // for notify.mention and the owner
	WebhookSecrets []string // their names
	Secrets        []string // the names that {{ secrets.NAME }} may have
	Variables      sqltext.Values
}

// Datasource is what loading must know of a warehouse.
type Datasource struct {
	Dialect sqltext.Dialect
	Flavour engine.Flavour
}

// DatasourceOf describes a configured warehouse.
func DatasourceOf(settings engine.Settings) Datasource {
	return Datasource{settings.Dialect(), settings.Flavour()}
}

// Problem is one fault in a file. It prints as "file:line: message".
type Problem = yamlfile.Problem

// Problems is every fault found, in order. It is an error, one fault to a line.
type Problems = yamlfile.Problems

// Broken is a job that cannot run. Name is the file's stem when the file gives none.
type Broken struct {
	Name     string
	Problems Problems
}

// Parse reads every job in one text, which has no files beside it. It returns those that are sound, and those that are not.
func Parse(path string, source []byte, env Environment) ([]*Job, []Broken) {
	entries, _ := parseFile(path, source, env, folderOf(embed.FS{}, ".", nil))
	return sortOut(byName(entries))
}

// IsTest tells the documents that test jobs, which may lie among them. One whose `kind` is misspelt still names a job.
func IsTest(d *yamlfile.Document) bool {
	return d.IsKind("Test") || !d.IsKind("Job") && yamlfile.Lookup(yamlfile.Lookup(d.Root, "spec"), "job") != nil
}

func parseFile(path string, source []byte, env Environment, beside *folder) (entries []entry, hasTests bool) {
	documents := yamlfile.Parse(path, source)
	if len(documents) == 0 {
		return []entry{unreadable(path, "The file holds no job.")}, false
	}
	for _, document := range documents {
		if IsTest(document) {
			hasTests = true
		} else {
			entries = append(entries, (&reader{Document: document, env: env, folder: beside}).entry())
		}
	}
	return entries, hasTests
}

func unreadable(path, message string) entry {
	return entry{name: stem(path), path: path, problems: Problems{{File: path, Message: message}}}
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// reader turns one YAML document into a Job, noting every fault on the way.
type reader struct {
	*yamlfile.Document
	env       Environment
	folder    *folder
	restoring bool
	asWritten bool

	job        *Job
	drafts     []*TaskReader // in the order of job.Tasks
	taskNames  []string      // for suggestions
	parameters []*draftParameter
	templates  map[templateKey]*compiled
	groups     map[string][]int // the tasks of each for_each, in file order
	kept       kept
	fileOf     map[*yaml.Node]string // for statements from SQL files
	fileSizes  map[string]textSize   // by their texts
}

// nameInText finds a job's name in a file that is no longer YAML, so that the job can still say why it cannot run.
var nameInText = lazy.Regexp(`(?m)^metadata:(?:[^\n]*?[{,]|[^\n]*\n(?:(?:[ \t#][^\n]*)?\n)*?)[ \t]*name:[ \t]*["']?([\pL\pN_][\pL\pN_.-]*)`)

func (r *reader) entry() entry {
	e := entry{name: stem(r.File), path: r.File}
	r.kept, r.fileOf = kept{map[string]string{}, sqltext.Values{}}, map[*yaml.Node]string{}
	if r.Root == nil {
		if match := nameInText().FindStringSubmatch(r.Source); match != nil {
			e.name, e.named = match[1], true
		}
	} else if name := r.read(); name.Node != nil {
		e.name, e.named, e.line = name.Value, true, name.Node.Line
	}
	if e.read = r.job; r.Faults() > 0 {
		e.problems = withoutCredentials(r.Problems(), append(slices.Collect(maps.Values(r.kept.Files)), r.Source))
	} else {
		e.job = r.job
	}
	return e
}

var runID = regexp.MustCompile(`^[bB]?[0-9]+$`)

// read returns the job's name, if it has a usable one.
func (r *reader) read() text {
	var file fileKeys
	r.Decode(r.Root, "a job", &file)
	name, settings := file.Metadata.Name, file.Spec.Settings
	if !r.checkName(name, "job") {
		name = text{}
	} else if runID.MatchString(name.Value) {
		r.Fault(name.Node, "The name %q looks like the id of a run or back-fill. Choose another.", name.Value)
	}
	r.job = &Job{
		Name:              name.Value,
		Description:       strings.TrimSpace(file.Metadata.Description),
		Owner:             cmp.Or(file.Metadata.Owner, operator),
		Path:              r.File,
		Source:            r.Source,
		AsWritten:         r.asWritten,
		FailFast:          settings.FailFast,
		Concurrency:       settings.Concurrency,
		MaxDuration:       duration(settings.MaxDurationMinutes, time.Minute),
		MaxConcurrentRuns: settings.MaxConcurrentRuns,
		Notify:            r.notify(file.Spec.Notify),
	}
	r.job.Identity = r.identity(settings)
	r.warnOfStranger(file.Metadata.Keys, "owner", file.Metadata.Owner)
	r.warnOfStranger(settings.Keys, "service_account", settings.ServiceAccount)
	r.declareParameters(file.Spec.Parameters)
	faults := r.Faults()
	r.readTasks(file.Spec)
	tasksAreSound := r.Faults() == faults && len(r.drafts) > 0
	acyclic := r.link()
	r.inferParameters()
	if err := r.job.checkSize(nil); err != nil && tasksAreSound && !r.restoring {
		r.Fault(file.Spec.At("parameters"), "%s", err)
	}
	r.checkTaskUses(acyclic)
	if acyclic {
		if !r.asWritten {
			r.implyOrder()
		}
		r.assignPhases()
	}
	r.readTriggers(file.Spec.Triggers, tasksAreSound)
	r.readDeadline(file.Spec.Deadline)
	r.job.Warnings.Sort(r.File)
	r.job.Warnings = slices.Compact(r.job.Warnings)
	r.job.Stored = r.kept.after(r.Source)
	version := sha256.Sum256([]byte(r.job.Stored))
	r.job.Version = hex.EncodeToString(version[:6])
	return name
}

func duration(count float64, unit time.Duration) time.Duration {
	return time.Duration(count * float64(unit))
}

func (r *reader) warn(line int, format string, args ...any) {
	r.job.Warnings = append(r.job.Warnings, Problem{File: r.File, Line: line, Message: fmt.Sprintf(format, args...)})
}

var plainName = lazy.Regexp(`^[\pL\pN_]([\pL\pM\pN_.-]*[\pL\pM\pN_])?$`)

// IsName reports whether a job or a task may be called so.
func IsName(name string) bool { return len(name) <= MaxNameLength && plainName().MatchString(name) }

// checkName keeps names to what can be typed as one word in a chat, a shell and a URL.
func (r *reader) checkName(name text, of string) bool {
	usable := IsName(name.Value)
	if !usable && name.Node != nil {
		r.Fault(name.Node, "A %s's name is up to %d letters, digits and _, with - or dots between them.", of, MaxNameLength)
	}
	return usable
}

func (r *reader) identity(settings settingsKeys) string {
	switch {
	case settings.ExecutionIdentity == "owner" && settings.ServiceAccount != "":
		r.Fault(settings.At("service_account"), `"service_account" needs "execution_identity: service_account".`)
	case settings.ExecutionIdentity == "service_account" && settings.ServiceAccount == "":
		r.Fault(settings.At("execution_identity"), `Name the user that the job runs as in "service_account".`)
	}
	return cmp.Or(settings.ServiceAccount, r.job.Owner)
}

// warnOfStranger does not refuse the job: rights are checked when it runs.
func (r *reader) warnOfStranger(keys yamlfile.Keys, key, user string) {
	if user != "" && user != operator && !slices.Contains(r.env.Users, user) {
		r.warn(keys.At(key).Line, "There is no user %q in bot.yaml, so every run will fail.%s", user, r.Suggest(user, r.env.Users))
	}
}

func (r *reader) notify(keys notifyKeys) Notify {
	if !keys.Has("events") {
		keys.Events = []string{"failure", "recovery", "warning"}
	}
	notify := Notify{
		Channel:  keys.Channel,
		Failure:  slices.Contains(keys.Events, "failure"),
		Warning:  slices.Contains(keys.Events, "warning"),
		Recovery: slices.Contains(keys.Events, "recovery"),
		Success:  slices.Contains(keys.Events, "success"),
	}
	for _, user := range keys.Mention {
		if !r.restoring && !slices.Contains(r.env.Users, user.Value) {
			r.Fault(user.Node, "There is no user %q in bot.yaml.%s", user.Value, r.Suggest(user.Value, r.env.Users))
		}
		notify.Mention = append(notify.Mention, user.Value)
	}
	return notify
}

func (r *reader) datasource(name text) Datasource {
	datasource, ok := r.env.Datasources[name.Value]
	if !ok && name.Node != nil {
		r.Fault(name.Node, "There is no datasource %q in bot.yaml.%s", name.Value, r.Hint(name.Value, slices.Sorted(maps.Keys(r.env.Datasources))))
	}
	return datasource
}

// faultAt records a problem at an offset in a value's text.
func (r *reader) faultAt(node *yaml.Node, offset int, format string, args ...any) {
	at := r.problemAt(node, offset)
	r.FaultIn(at.File, at.Line, format, args...)
}
