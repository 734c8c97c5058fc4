// Package memory keeps the copies of a huge record from piling up.
package memory

import "runtime/debug"

// Huge is the size from which a buffer is not kept for reuse.
const Huge = 24 << 20

// Dropped follows the dropping of buffers of so many bytes. If they were huge it frees them at once,
// since the collector would let the next copy be made first.
func Dropped(bytes int) {
	if bytes >= Huge {
		debug.FreeOSMemory()
	}
}

// Empty readies a buffer for reuse, or drops it if it is huge.
func Empty(buffer *[]byte) {
	size := cap(*buffer)
	if *buffer = (*buffer)[:0]; size >= Huge {
		*buffer = nil
	}
	Dropped(size)
}
