package verb

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/store"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/words"
)

// TaskRef names a task of a job.
type TaskRef struct {
	Job  string `json:"job"`
	Task string `json:"task"`
}

// node is a table that some job names.
type node struct {
	tables.ID
	datasource       string
	writers, readers []TaskRef
	gates            []TaskRef
	sources, feeds   []*node
}

// mayBeSameAs reports whether another identity, which no engine has answered for, may stand for this table.
func (n *node) mayBeSameAs(other tables.ID, datasource string) bool {
	return other.Provisional() && other != n.ID && datasource == n.datasource && catalog.EndsIn(n.Name, other.Name)
}

// graph is which table is made from which, over all jobs. It is shared, and never changed once built.
type graph struct {
	jobs    []*job.Job
	edition uint64
	uses    map[*job.Job][]tableUse
	nodes   []*node
	byID    map[tables.ID]*node
	spread  spreadTags // worked out when first needed
}

// tableUse is one table that a task reads or writes.
type tableUse struct {
	job    string
	task   *job.Task
	table  tables.ID
	writes bool
	checks bool
	from   []tables.ID
}

// lastGraph holds while the jobs, and what the engines say of their names, stay the same.
var lastGraph struct {
	sync.Mutex
	graph *graph
}

func graphOf(jobs []*job.Job, ledger store.Ledger) *graph {
	edition := ledger.Edition()
	lastGraph.Lock()
	defer lastGraph.Unlock()
	var known map[*job.Job][]tableUse
	if last := lastGraph.graph; last != nil && last.edition == edition {
		if known = last.uses; slices.Equal(last.jobs, jobs) {
			return last
		}
	}
	g := &graph{jobs: jobs, edition: edition, uses: make(map[*job.Job][]tableUse, len(jobs)), byID: map[tables.ID]*node{}}
	for _, j := range jobs {
		uses, found := known[j]
		if !found {
			uses = usesOf(j, ledger)
		}
		g.add(j, uses)
	}
	lastGraph.graph = g
	return g
}

func usesOf(j *job.Job, names tables.Names) (uses []tableUse) {
	f := tables.NewFootprint(j, names)
	for _, flow := range f.Flows(names) {
		uses = append(uses, tableUse{job: j.Name, task: j.Tasks[flow.Task], table: flow.Table, writes: true, from: flow.From})
	}
	for i, spec := range j.Tasks {
		for _, id := range f.Tasks[i].Checks() {
			uses = append(uses, tableUse{job: j.Name, task: spec, table: id, checks: true})
		}
		for _, id := range f.Tasks[i].Reads {
			if !slices.Contains(f.Tasks[i].Writes, id) {
				uses = append(uses, tableUse{job: j.Name, task: spec, table: id})
			}
		}
	}
	return uses
}

func (g *graph) add(j *job.Job, uses []tableUse) {
	g.uses[j] = uses
	for _, t := range uses {
		n, by := g.node(t.table, t.task), TaskRef{t.job, t.task.Name}
		if t.checks {
			n.gates = append(n.gates, by)
			continue
		}
		if !t.writes {
			n.readers = append(n.readers, by)
			continue
		}
		n.writers, n.datasource = append(n.writers, by), t.task.Datasource
		for _, id := range t.from {
			if source := g.node(id, t.task); !slices.Contains(n.sources, source) {
				n.sources, source.feeds = append(n.sources, source), append(source.feeds, n)
			}
		}
	}
}

func (g *graph) node(id tables.ID, namedBy *job.Task) *node {
	n := g.byID[id]
	if n == nil {
		n = &node{ID: id, datasource: namedBy.Datasource}
		if namedBy.Source != nil { // it is read before it is written, so it is the source's
			n.datasource = namedBy.Source.Datasource
		}
		g.byID[id], g.nodes = n, append(g.nodes, n)
	}
	return n
}

// job takes the name of one of the graph's jobs.
func (g *graph) job(name string) *job.Job {
	return g.jobs[slices.IndexFunc(g.jobs, func(j *job.Job) bool { return j.Name == name })]
}

func upstream(n *node) []*node   { return n.sources }
func downstream(n *node) []*node { return n.feeds }

// reach lists the tables that lie in one direction from some others, the nearest first.
func reach(direction func(*node) []*node, from ...*node) []*node {
	found, seen := slices.Clone(from), map[*node]bool{}
	for _, n := range from {
		seen[n] = true
	}
	for i := 0; i < len(found); i++ {
		for _, next := range direction(found[i]) {
			if !seen[next] {
				seen[next], found = true, append(found, next)
			}
		}
	}
	return found[len(from):]
}

func namesOf(nodes []*node) []string {
	return words.Each(nodes, func(n *node) string { return n.Name })
}

// jobsOf names each job once.
func jobsOf(tasks []TaskRef) []string {
	return slices.Compact(slices.Sorted(slices.Values(words.Each(tasks, func(t TaskRef) string { return t.Job }))))
}

// lineage is the graph together with the ledger as it is now.
type lineage struct {
	*graph
	entries    []*tables.Entry
	entry      map[tables.ID]*tables.Entry // nil for a table that no run has written or failed to
	unanswered []string                    // set by viewTable: the jobs that the engines did not answer for in time
	// ledgerOnly is set when its tables are just those that runs have recorded, under the names that reports give them.
	ledgerOnly bool
}

func lineageOf(jobs []*job.Job, tx *store.Tx) *lineage {
	l := &lineage{graph: graphOf(jobs, tx.Ledger()), entries: tx.Ledger().Shared()}
	l.entry = make(map[tables.ID]*tables.Entry, len(l.entries))
	for _, e := range l.entries {
		l.entry[e.ID] = e
	}
	return l
}

// recordedTables leaves out the links, and the tables that a job only names.
func recordedTables(tx *store.Tx) *lineage {
	l := &lineage{graph: &graph{}, ledgerOnly: true}
	for _, e := range tx.Ledger().Shared() {
		l.nodes = append(l.nodes, &node{ID: e.ID, datasource: e.Datasource})
	}
	return l
}

func (req *Request) viewLineage(read func(*store.Tx, *lineage) error) error {
	jobs, _ := req.Jobs.All()
	return req.View(func(tx *store.Tx) error { return read(tx, lineageOf(jobs, tx)) })
}

// plainName is a typed name as the ledger spells it.
func plainName(typed string) string {
	if parts, isName := sqltext.NameParts(typed, sqltext.Dialect{Backticks: true}); isName {
		typed = strings.Join(parts, ".")
	}
	return strings.ToLower(typed)
}

// matching lists the tables whose name, with its datasource in front, ends in name.
func (l *lineage) matching(name string) (found []*node) {
	last := catalog.LastPart(name)
	matches := func(datasource, table string) bool {
		return strings.HasSuffix(table, last) && catalog.EndsIn(strings.ToLower(datasource)+"."+table, name)
	}
	for _, n := range l.nodes {
		if matches(n.datasource, n.Name) {
			found = append(found, n)
		}
	}
	for _, e := range l.entries {
		if matches(e.Datasource, e.Name) && l.byID[e.ID] == nil { // no job names it any more
			found = append(found, &node{ID: e.ID, datasource: e.Datasource})
		}
	}
	return found
}

// find takes any end of a name that only one table has.
func (l *lineage) find(typed string) (*node, error) {
	name := plainName(typed)
	found := l.matching(name)
	// A spelling that no engine has answered for gives way to a table that it may stand for.
	found = slices.DeleteFunc(slices.Clone(found), func(n *node) bool {
		return slices.ContainsFunc(found, func(other *node) bool { return other.mayBeSameAs(n.ID, n.datasource) })
	})
	whole := slices.DeleteFunc(slices.Clone(found), func(n *node) bool { return n.Name != name })
	if len(whole) == 1 && (l.ledgerOnly || !whole[0].Provisional()) {
		found = whole
	}
	switch len(found) {
	case 0:
		does := cmp.Or(words.If(l.ledgerOnly, "has written"), "reads or writes")
		return nil, fault.New(fault.NotFound, "No job %s a table %.200q.%s", does, typed, l.suggest(name)).At("table")
	case 1:
		return found[0], nil
	}
	candidates := words.Each(found, func(n *node) string { return n.datasource + "." + n.Name })
	return nil, fault.New(fault.Unclear, "%q could be %s. Name it in full.", typed, words.Few(candidates)).At("table")
}

// suggest compares name with as many of each table's last parts as it has.
func (l *lineage) suggest(name string) string {
	return fault.Suggest(name, words.Each(l.nodes, func(n *node) string {
		parts := strings.Split(n.Name, ".")
		return strings.Join(parts[max(0, len(parts)-1-strings.Count(name, ".")):], ".")
	}))
}

// unresolvedJobs lists the jobs with a name that no engine has answered for, and that may be the named table or one linked to it.
func (l *lineage) unresolvedJobs(name string) []string {
	named := l.matching(catalog.LastPart(name))
	linked := map[string]bool{}
	for _, n := range slices.Concat(named, reach(upstream, named...), reach(downstream, named...)) {
		linked[catalog.LastPart(n.Name)] = true
	}
	var tasks []TaskRef
	for _, n := range l.nodes {
		if n.Provisional() && linked[catalog.LastPart(n.Name)] {
			tasks = append(append(tasks, n.writers...), n.readers...)
		}
	}
	return jobsOf(tasks)
}

// An answer can link further jobs, so the engines are asked in a few rounds.
const (
	askingRounds = 4
	mostAsked    = 50 // jobs in a round
)

// viewTable finds the command's table, and names it in full. It first has the engines say what the names around that table mean,
// even in jobs that have never run.
func (req *Request) viewTable(ctx context.Context, read func(*store.Tx, *lineage, *node)) error {
	for round := 0; ; round++ {
		var ask []*job.Job
		err := req.viewLineage(func(tx *store.Tx, l *lineage) error {
			if l.unanswered = l.unresolvedJobs(plainName(req.Command.Table)); len(l.unanswered) == 0 || round == askingRounds || req.DryRun {
				n, err := l.find(req.Command.Table)
				if err == nil {
					req.Command.Table = l.spell(n)
					read(tx, l, n)
				}
				return err
			}
			for _, j := range l.jobs {
				if _, found := slices.BinarySearch(l.unanswered, j.Name); found && len(ask) < mostAsked {
					ask = append(ask, j)
				}
			}
			return nil
		})
		if len(ask) == 0 {
			return err
		}
		var asking sync.WaitGroup
		for _, j := range ask {
			asking.Go(func() { req.AskNames(ctx, j) })
		}
		asking.Wait()
	}
}

// taskNaming finds a task that names a table on its own datasource. It gives nil for a table that no job names any more.
func (l *lineage) taskNaming(n *node) (*job.Job, *job.Task) {
	for _, by := range slices.Concat(n.writers, n.readers) {
		j := l.job(by.Job)
		if i, _ := j.TaskIndex(by.Task); slices.Contains(j.Tasks[i].Datasources(), n.datasource) {
			return j, j.Tasks[i]
		}
	}
	return nil, nil
}

// sqlName writes a table's name for a statement, as a job that names it does. Nothing that the asker typed goes into it.
func (req *Request) sqlName(l *lineage, n *node) string {
	if _, spec := l.taskNaming(n); spec != nil {
		return spec.Spell(n.Name, n.datasource)
	}
	return req.Jobs.Environment().Datasources[n.datasource].Dialect.SpellTable(n.Name)
}
