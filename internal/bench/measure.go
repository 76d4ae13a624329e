package main

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// sampler gives one figure: milliseconds, unless its row says otherwise.
type sampler func() (float64, error)

func timed(work func() error) (float64, error) {
	began := time.Now()
	err := work()
	return milliseconds(time.Since(began)), err
}

func timing(work func() error) sampler { return func() (float64, error) { return timed(work) } }

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// medians samples the sides in turn, each round beginning with the next, so that a busy moment falls on all of them.
// A nil side gives NaN.
func medians(rounds int, sides ...sampler) ([]float64, error) {
	samples := make([][]float64, len(sides))
	for round := range rounds {
		for turn := range sides {
			i := (round + turn) % len(sides)
			if sides[i] == nil {
				continue
			}
			sample, err := sides[i]()
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], sample)
		}
	}
	middle := make([]float64, len(sides))
	for i, s := range samples {
		if slices.Sort(s); len(s) == 0 {
			middle[i] = math.NaN()
		} else {
			middle[i] = (s[(len(s)-1)/2] + s[len(s)/2]) / 2
		}
	}
	return middle, nil
}

// memory is a line of Linux's /proc/PID/status.
type memory struct{ label, field string }

// Resident memory includes pages of the binary and the store, as many as the kernel chose to map, which varies with its cache.
var memories = []memory{{"resident memory", "VmRSS"}, {"memory that no file backs", "RssAnon"}}

// of gives MiB, or NaN on another system.
func (m memory) of(pid int) (float64, error) {
	if runtime.GOOS != "linux" {
		return math.NaN(), nil
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	var kib float64
	_, rest, _ := strings.Cut(string(status), m.field+":")
	_, err = fmt.Sscan(rest, &kib)
	return kib / 1024, err
}

// figure has three digits, or as many as come before the point.
func figure(value float64, unit string) string {
	if math.IsNaN(value) {
		return ""
	}
	return strconv.FormatFloat(value, 'f', min(3, max(0, 2-int(math.Floor(math.Log10(value))))), 64) + unit
}

func ratio(a, b float64) string { return figure(a/b, "×") }

func (b *bench) table(headings ...string) {
	fmt.Fprintln(b.out)
	b.row(headings...)
	fmt.Fprintln(b.out, "|---|"+strings.Repeat("---:|", len(headings)-1))
}

func (b *bench) row(cells ...string) { fmt.Fprintln(b.out, "| "+strings.Join(cells, " | ")+" |") }
