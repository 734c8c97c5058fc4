package tune

import (
	"runtime"
	"syscall"
)

const largePagedSize = 192 << 20

// askForLargePages marks the addresses that the heap grows into next, by taking them and giving them back.
// A build then has few page faults, and its sorts and lookups miss the processor's table of pages less often.
func askForLargePages() {
	// It is only advice: a kernel without large pages refuses it, and the build goes on.
	_ = syscall.Madvise(make([]byte, largePagedSize), syscall.MADV_HUGEPAGE)
	runtime.GC()
}
