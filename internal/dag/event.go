package dag

// Event is something that happened to a run.
type Event interface{ event() }

type (
	// Begin takes a run off the queue.
	Begin struct{}
	// Launch starts an attempt at a task that Ready named.
	Launch struct {
		Task int
		Omit []int // statements that a check does not send again
		Manner
	}
	// Hold sets a task that Ready named aside, and says what it waits for.
	Hold struct {
		Task   int
		Reason string
	}
	// Release makes the tasks that were set aside ready again.
	Release struct{}
	// Refuse fails a task that Ready named, with nothing sent and no retry.
	Refuse struct {
		Task    int
		Failure *Failure
	}
	// Wait says why a task waits for its warehouse, or "" when that is over. Unsent means that no statement has left yet.
	Wait struct {
		Task   int
		Reason string
		Unsent bool
	}
	// Send comes before each statement that Launch did not already record as running.
	// SQL is set for a statement that a medallion task has just worked out.
	Send struct {
		Task, Statement int
		SQL, Public     string
		Previous        *Outcome // of the statement that was running
	}
	// Finish ends an attempt.
	Finish struct {
		Task    int
		Last    *Outcome // of the statement that was running
		Result  Result
		Waits   string // a question: the task then waits for an Answer
		Failure *Failure
	}
	// Answer is a person's word on a task that waits.
	Answer struct {
		Task int
		Yes  bool
		By   string
	}
	// Proceed follows a yes. Again holds the ended tasks that must first run once more, as they are to be.
	Proceed struct {
		Task  int
		Again map[int]Task
	}
	// Tick comes at WakeAt.
	Tick struct{}
	// Cancel asks for the run to stop.
	Cancel struct{ By string }
	// Recover says that the process died, taking all running attempts with it.
	Recover struct{}
)

func (Begin) event()   {}
func (Launch) event()  {}
func (Hold) event()    {}
func (Release) event() {}
func (Refuse) event()  {}
func (Wait) event()    {}
func (Send) event()    {}
func (Finish) event()  {}
func (Answer) event()  {}
func (Proceed) event() {}
func (Tick) event()    {}
func (Cancel) event()  {}
func (Recover) event() {}

// Effect is work to do once the new state is committed.
type Effect interface{ effect() }

type (
	// Execute runs an attempt, which ends in a Finish.
	Execute struct{ Task int }
	// Halt stops a running attempt in its engine.
	Halt struct{ Task int }
)

func (Execute) effect() {}
func (Halt) effect()    {}

// Changes lists the parts of a run that events have changed, so that a commit does not grow with the run.
type Changes struct {
	Header     bool
	Tasks      []int
	Statements []StatementRef
	Retried    []int // tasks whose earlier statements are gone
}

// StatementRef names one statement of a run.
type StatementRef struct{ Task, Statement int }
