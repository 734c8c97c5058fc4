// Package tune fits Go's runtime to a build, unless GOGC or GOMAXPROCS says otherwise.
//
// It imports so little that it is initialized before the libraries that fill the heap at start-up.
package tune

import (
	"os"
	"runtime"
	"runtime/debug"
)

// A build's heap is mostly buffers, which cost little to collect, so it may grow by less than Go's
// usual double. The ballast keeps collections rare while the heap is small. Untouched, it takes no memory.
const (
	growthPercent = 40
	ballastSize   = 120 << 20
)

var ballast []byte //nolint:unused // Being there is its use.

func init() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(-1)
		ballast = make([]byte, ballastSize)
		askForLargePages()
		debug.SetGCPercent(growthPercent)
	}
}

// Threads returns so many threads, or one for each core if that is 0, and gives Go's scheduler a processor to spare.
// With none idle it takes a thread's away during each read and write, which costs a tenth of a build.
func Threads(threads int) int {
	processors := runtime.GOMAXPROCS(0)
	if threads != 0 && threads != processors {
		return threads
	}
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(processors + 1)
	}
	return processors
}
