package slackfake

import (
	"net/http"
	"slices"
	"strconv"
	"time"
)

// Fault makes calls to the Web API go wrong.
type Fault struct {
	Method  string // empty for every method
	Channel string // empty for every channel
	User    string // empty for every user
	Times   int    // 0 for every call until it is healed

	Status     int           // answer with this HTTP status
	RetryAfter time.Duration // answer 429
	Error      string        // answer ok: false
	DropReply  bool          // do the work, then cut the connection
	Hang       bool          // hold the call until the fault is healed

	healed chan struct{}
	used   int
}

// Inject adds a fault, and returns what ends it.
func (s *Server) Inject(f Fault) (heal func()) {
	defer s.write()()
	f.healed = make(chan struct{})
	s.faults = append(s.faults, &f)
	return func() {
		defer s.write()()
		s.faults = slices.DeleteFunc(s.faults, func(other *Fault) bool { return other == &f })
		close(f.healed)
	}
}

// arrive counts a call, and returns the fault that it meets: the zero Fault when there is none.
func (s *Server) arrive(c call) Fault {
	defer s.write()()
	s.calls[c.method]++
	matches := func(want, got string) bool { return want == "" || want == got }
	for _, f := range s.faults {
		if matches(f.Method, c.method) && matches(f.Channel, c.form.Get("channel")) && matches(f.User, c.form.Get("user")) &&
			(f.Times == 0 || f.used < f.Times) {
			f.used++
			return *f
		}
	}
	return Fault{}
}

// overRate records a call, unless it is one too many; then it says how long to stay away.
func (s *Server) overRate(c call, m method) time.Duration {
	key, window, most := c.method, time.Minute, m.perMinute
	if c.method == "chat.postMessage" {
		// One a second in each channel, with room for a short burst.
		key, window, most = key+" "+c.form.Get("channel"), 10*time.Second, 13
	}
	if !s.options.RateLimits || most == 0 {
		return 0
	}
	now := time.Now()
	recent := slices.DeleteFunc(s.recent[key], func(at time.Time) bool { return now.Sub(at) >= window })
	s.recent[key] = recent
	if len(recent) >= most {
		s.rejections = append(s.rejections, key+": ratelimited")
		return window - now.Sub(recent[0])
	}
	s.recent[key] = append(recent, now)
	return 0
}

func tooManyRequests(w http.ResponseWriter, wait time.Duration) {
	w.Header().Set("Retry-After", strconv.Itoa(int((wait+time.Second-1)/time.Second)))
	w.WriteHeader(http.StatusTooManyRequests)
}
