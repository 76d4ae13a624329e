// Package heap keeps the garbage collector from running often while the heap is small: a short command ends before the first
// collection, and a busy server has one for each 16 MB or more that it allocates.
//
// It is a package of its own because Go initialises one as soon as its imports are ready. With only these two,
// it comes before the drivers, whose tables alone would set off a collection.
package heap

import (
	"runtime"
	"runtime/debug"
)

// firstPercent puts the first collection at 48 MB instead of 4.
const firstPercent = 1200

// ballast counts as live when the collector sets its next goal. Nothing touches it, so it takes no memory.
var ballast []byte //nolint:unused // holding it is its use

func init() {
	usual := debug.SetGCPercent(firstPercent)
	ballast = make([]byte, 16<<20)
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
