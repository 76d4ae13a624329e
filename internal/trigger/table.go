package trigger

import (
	"maps"
	"slices"
	"strings"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/job"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/verb"
	"medallion-bot/internal/words"
	"medallion-bot/internal/yamlfile"
)

const tableType = "table"

var tableKind = kind{
	name:  tableType,
	keys:  func() job.TriggerKeys { return &tableKeys{} },
	watch: func(b bot) watcher { return &tableWatcher{follower{bot: b, kind: tableType}, map[question]uint64{}} },
	wakes: runEnded, // `accept` wakes every watcher
}

type tableKeys struct {
	yamlfile.Keys
	Type       string          `yaml:"type" required:"true"`
	Tables     []yamlfile.Text `yaml:"tables" required:"true" doc:"It fires once a job has written any of them, and that is ok."`
	Datasource yamlfile.Text   `yaml:"datasource" doc:"Where the tables are. Any datasource, when left out."`
}

func (keys *tableKeys) Read(r job.TriggerReader) job.Trigger {
	r.NeedsDefaults(keys.Node, "A table trigger")
	checkCount(r, keys.Keys, "tables", len(keys.Tables))
	datasource := keys.Datasource.Value
	if _, known := r.Env.Datasources[datasource]; keys.Datasource.Node != nil && !known && !r.Restoring {
		hint := r.Hint(datasource, slices.Sorted(maps.Keys(r.Env.Datasources)))
		r.Fault(keys.Datasource.Node, "There is no datasource %q in bot.yaml.%s", datasource, hint)
	}
	all := tablesOf(r.Job)
	for _, source := range keys.Tables {
		if name := r.Table(source); name != "" {
			all.list = append(all.list, watchedTable{datasource, name, source.Node.Line})
		}
	}
	return all
}

type watchedTable struct {
	datasource string // "" for any
	name       string
	line       int
}

func (t watchedTable) key() string { return t.datasource + ":" + t.name }

type watchedTables struct {
	untimed
	list []watchedTable
}

var _ interface {
	verb.Switched
	job.Follower
} = watchedTables{}

func tablesOf(j *job.Job) watchedTables {
	found, _ := j.Triggers[tableType].(watchedTables)
	return found
}

func (all watchedTables) Words() string {
	return "When " + strings.Join(words.Each(all.list, func(t watchedTable) string { return t.name }), " or ") + " is written and ok"
}

func (all watchedTables) keys() []string { return words.Each(all.list, watchedTable.key) }

func (all watchedTables) Begin(s *runner.Step, j *job.Job) { beginPlace(s, tableType, j, all.keys()) }

func (all watchedTables) Follows(_ *job.Job, others job.Others) (links []job.Link, _ job.Problems) {
	for _, table := range all.list {
		for _, other := range others.Sound {
			if slices.ContainsFunc(other.Tasks, table.plainlyWrittenBy) {
				links = append(links, job.Link{From: other, Line: table.line, Table: table.name})
			}
		}
	}
	return links, nil
}

// plainlyWrittenBy goes by text, since no engine is asked at load. A bare name is not taken for one with a schema.
func (t watchedTable) plainlyWrittenBy(spec *job.Task) bool {
	endsIn := func(name, short string) bool { return strings.Contains(short, ".") && catalog.EndsIn(name, short) }
	return (t.datasource == "" || t.datasource == spec.Datasource) &&
		slices.ContainsFunc(spec.Writes, func(name string) bool { return name == t.name || endsIn(name, t.name) || endsIn(t.name, name) })
}
