package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"medallion-bot/internal/sqltext"
)

// Field is a set of a Command's fields. A verb that takes a field takes every clause of it.
type Field uint32

const (
	JobField Field = 1 << iota
	RunField
	TableField
	WordField // a part of a name, to narrow a list by
	ParametersField
	TaskField   // with Downstream and Upstream
	RangeField  // From and To
	GapsField   // MissingOnly and DateParameter
	StatusField // one of the verb's States
	UserField
	LimitField
	PageField // Cursor, for a list that goes on past its limit
	AnywayField
	VersionField
	DayField
	AllField
	AllFailedField // All, for a verb that says "all failed"
	UntilField
)

// Has reports whether the set holds any of other.
func (f Field) Has(other Field) bool { return f&other != 0 }

// Slot is the placeholder for a clause's value. One that a reader does not know stands for a single word or quoted text.
type Slot string

const (
	NoSlot        Slot = "" // the keyword alone switches something on
	JobSlot       Slot = "JOB"
	RunSlot       Slot = "RUN"
	TableSlot     Slot = "TABLE"
	WordSlot      Slot = "WORD"
	TaskSlot      Slot = "TASK"
	DaySlot       Slot = "DAY"
	StateSlot     Slot = "STATE"
	WhenSlot      Slot = "WHEN"
	CountSlot     Slot = "N"
	ParameterSlot Slot = "NAME"
	ValuesSlot    Slot = "NAME = VALUE, …"
)

// MaxLimit is the most entries on one page of a list.
const MaxLimit = 1000

// Clause is one part of a typed form, such as `only TASK`. Any verb may use it by writing its Form in its Usage.
type Clause struct {
	Field   Field
	Keyword string
	Slot    Slot
	Choices []string // of a StateSlot
	Help    string   // describes its flag; it has none without this
	Key     string   // the Command's JSON key that a model may fill in; it may not without this
	Hint    string   // what a model is told about Key

	target func(*Command) any // a pointer to where the value goes, a taskTarget or an allTarget
}

type taskTarget struct {
	*Command
	downstream, upstream bool
}

// allTarget is Command.All, which only a rerun writes as "all failed".
type allTarget struct {
	*Command
	failed bool
}

// clauses are in the order that String writes them.
var clauses = []Clause{
	{Field: RunField, Slot: RunSlot, Key: "run", target: func(c *Command) any { return &c.Run },
		Hint: "is a run's number (42) or a back-fill's (b7), and only one that the message or the thread gives"},
	{Field: JobField, Slot: JobSlot, Key: "job", target: func(c *Command) any { return &c.Job }},
	{Field: AllFailedField, Keyword: "all failed", Key: "all", target: func(c *Command) any { return allTarget{c, true} }},
	{Field: AllField, Keyword: "all", Key: "all", target: func(c *Command) any { return allTarget{c, false} },
		Hint: "is true only when the message asks for every job, every run or every failure, and then `job` and `run` are null"},
	{Field: UntilField, Keyword: "until", Slot: WhenSlot, Key: "until", target: func(c *Command) any { return &c.Until },
		Help: "`WHEN` it ends: a length, a time, a weekday or a date", Hint: "is copied from the message, such as `2 hours`, `17:30` or `Monday 9am`"},
	{Field: TableField, Slot: TableSlot, Key: "table", target: func(c *Command) any { return &c.Table },
		Hint: "is copied from the message, with its dots and quotes"},
	{Field: WordField, Slot: WordSlot, Key: "word", target: func(c *Command) any { return &c.Word },
		Hint: "is one word of the message that narrows a list by name, such as a layer or a schema"},
	{Field: StatusField, Slot: StateSlot, Key: "status", target: func(c *Command) any { return &c.Status }, Help: "only those in this `STATE`"},
	{Field: UserField, Keyword: "by", Slot: "USER", Key: "user", target: func(c *Command) any { return &c.User }, Help: "only those of this `USER`"},
	{Field: RangeField, Keyword: "from", Slot: DaySlot, Key: "from", target: func(c *Command) any { return &c.From }, Help: "the first `DAY`"},
	{Field: RangeField, Keyword: "to", Slot: DaySlot, Key: "to", target: func(c *Command) any { return &c.To }, Help: "the last `DAY`",
		Hint: "is included in the range, as `from` is"},
	{Field: GapsField, Keyword: "over", Slot: ParameterSlot, target: func(c *Command) any { return &c.DateParameter },
		Help: "the `NAME` of the date parameter to set, when the job has several"},
	{Field: ParametersField, Keyword: "with", Slot: ValuesSlot, Key: "parameters", target: func(c *Command) any { return &c.Parameters }},
	{Field: TaskField, Keyword: "only", Slot: TaskSlot, Key: "task", target: func(c *Command) any { return taskTarget{Command: c} },
		Help: "only this `TASK`"},
	{Field: TaskField, Keyword: "from", Slot: TaskSlot, Key: "downstream", target: func(c *Command) any { return taskTarget{c, true, false} },
		Help: "this `TASK` and those after it", Hint: "runs what follows `task` too; without it, `task` runs alone"},
	{Field: TaskField, Keyword: "through", Slot: TaskSlot, Key: "upstream", target: func(c *Command) any { return taskTarget{c, false, true} },
		Help: "this `TASK` and those that it needs", Hint: "runs what `task` needs first, and nothing after it"},
	{Field: GapsField, Keyword: "missing only", Key: "missing_only", target: func(c *Command) any { return &c.MissingOnly },
		Help: "pass over the days that are loaded"},
	{Field: AnywayField, Keyword: "anyway", Key: "anyway", target: func(c *Command) any { return &c.Anyway },
		Help: "go on although a table that it reads is not sound", Hint: "is true only when the message asks to go on although a table is not sound"},
	{Field: LimitField, Keyword: "limit", Slot: CountSlot, target: func(c *Command) any { return &c.Limit }, Help: "list at most `N`"},
	{Field: PageField, Keyword: "cursor", Slot: "CURSOR", target: func(c *Command) any { return &c.Cursor },
		Help: "go on from the `CURSOR` of an earlier page"},
	{Field: VersionField, target: func(c *Command) any { return &c.Version }},
	{Field: DayField, target: func(c *Command) any { return &c.Day }},
}

// Clauses returns the clauses of all verbs.
func Clauses() []Clause { return slices.Clone(clauses) }

// Form is the clause as a Usage writes it. It is empty for one that is never typed.
func (cl Clause) Form() string { return strings.TrimSpace(cl.Keyword + " " + string(cl.Slot)) }

// Flag is the clause's name on a command line.
func (cl Clause) Flag() string { return cmp.Or(strings.ReplaceAll(cl.Keyword, " ", "-"), cl.Key) }

// Get returns the clause's value in c as text, or "" when c does not have the clause.
func (cl Clause) Get(c Command) string {
	switch target := cl.target(&c).(type) {
	case *string:
		return *target
	case *sqltext.Values:
		return spellValues(*target)
	case *bool:
		if *target {
			return "true"
		}
	case *int:
		if *target != 0 {
			return strconv.Itoa(*target)
		}
	case taskTarget:
		if c.Downstream == target.downstream && c.Upstream == target.upstream {
			return c.Task
		}
	case allTarget:
		if c.All && target.failed == (c.Verb == Rerun) {
			return "true"
		}
	}
	return ""
}

// Set gives c the clause, taking value as it is. The error is a sentence that lacks its subject, the clause's name.
// Parameters are not set this way, since each is read against its job.
func (cl Clause) Set(c *Command, value string) error {
	if cl.Slot == StateSlot {
		value = strings.ToLower(value)
	}
	switch {
	case strings.TrimSpace(value) == "":
		return errors.New("needs a value.")
	case cl.Slot == StateSlot && !slices.Contains(cl.Choices, value):
		return fmt.Errorf("is one of %s.", strings.Join(cl.Choices, ", "))
	case cl.Slot != NoSlot && cl.Get(*c) != "" || cl.Slot == TaskSlot && c.Task != "":
		return errors.New("conflicts with another part of the command. Give one of them.")
	}
	switch target := cl.target(c).(type) {
	case *string:
		*target = value
	case *bool:
		*target = value == "true"
	case *int:
		n, err := strconv.Atoi(value)
		if err != nil || n < 1 {
			return fmt.Errorf("takes a number from 1 to %d.", MaxLimit)
		}
		*target = n
	case taskTarget:
		c.Task, c.Downstream, c.Upstream = value, target.downstream, target.upstream
	case allTarget:
		c.All = value == "true"
	}
	return nil
}

// Given is the set of fields that hold something.
func (c Command) Given() (given Field) {
	for _, clause := range clauses {
		if clause.Get(c) != "" || clause.Field == TaskField && (c.Downstream || c.Upstream) {
			given |= clause.Field
		}
	}
	return given
}
