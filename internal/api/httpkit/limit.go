package httpkit

import (
	"hash/maphash"
	"net"
	"net/http"
	"sync"

	"golang.org/x/time/rate"

	"medallion-bot/internal/fault"
)

// Allowance is a steady rate of requests, and how many may come at once.
type Allowance struct {
	PerSecond rate.Limit
	Burst     int
}

// Limiter gives each name its own Allowance. Names are never forgotten, so they must come from a bounded set.
type Limiter[Name comparable] struct {
	Allowance
	buckets sync.Map
}

// Allow takes one request from the name's allowance.
func (l *Limiter[Name]) Allow(name Name) bool {
	bucket, ok := l.buckets.Load(name)
	if !ok {
		bucket, _ = l.buckets.LoadOrStore(name, rate.NewLimiter(l.PerSecond, l.Burst))
	}
	return bucket.(*rate.Limiter).Allow()
}

// addressGroups bounds the memory that strangers can take: addresses are hashed into this many allowances.
const addressGroups = 1024

// Failures counts wrong credentials by address. It is asked only after they proved wrong, so it locks nobody out.
type Failures struct {
	seed    maphash.Seed
	limiter Limiter[uint64]
}

// NewFailures allows an address 100 failures at once, and one a second after that.
func NewFailures() *Failures {
	return &Failures{seed: maphash.MakeSeed(), limiter: Limiter[uint64]{Allowance: Allowance{PerSecond: 1, Burst: 100}}}
}

// WrongToken is the refusal of a token that no user has.
const WrongToken = "That is not a user's API token."

// ErrTooManyFailures is the refusal of an address that is past its allowance.
var ErrTooManyFailures = fault.New(fault.Limit, "Too many wrong credentials came from this address. The right ones still work.")

// Allow records a failure, and reports whether the address is still within its allowance.
func (f *Failures) Allow(r *http.Request) bool {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	return f.limiter.Allow(maphash.String(f.seed, host) % addressGroups)
}

// Refuse records a failure, and returns 401 with the detail, or 429 when the address has had too many.
func (f *Failures) Refuse(r *http.Request, detail string) error {
	if !f.Allow(r) {
		return ErrTooManyFailures
	}
	return NewProblem(http.StatusUnauthorized, detail)
}
