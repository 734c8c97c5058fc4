package feed

import (
	"github.com/recordmill/recordmill/internal/support/memory"
	"github.com/recordmill/recordmill/internal/values"
)

// A chunk of up to LargeSize is never large, and one above HugeSize always is.
const (
	LargeSize = 8 << 20
	HugeSize  = 32 << 20
)

// sharedSize is what the chunks of all threads may hold together before any counts as large.
const sharedSize = 128 << 20

// A Budget lets one chunk at a time be large, so that threads do not multiply
// the memory that large records take.
type Budget struct {
	large chan []byte
	// Chunks above share are large. The large buffer has room for size.
	share, size int
}

// NewBudget returns a budget for so many threads, and records of up to maxRecordSize bytes.
func NewBudget(threads, maxRecordSize int) *Budget {
	share := min(max(sharedSize/threads, LargeSize), HugeSize)
	b := &Budget{large: make(chan []byte, 1), share: share, size: maxRecordSize + 2*ChunkSize}
	b.large <- nil
	return b
}

// DropLarge gives up the large buffer, unless a chunk has it.
func (b *Budget) DropLarge() {
	select {
	case large := <-b.large:
		b.large <- nil
		memory.Dropped(cap(large))
	default:
	}
}

// A Workspace is the memory that one goroutine reuses from chunk to chunk.
type Workspace struct {
	// Buffer holds the chunk's input. Only Reserve may grow it.
	Buffer []byte
	Tape   values.Tape
	// State is a format's own scratch space. It may be another format's, or nil.
	State any
	// Afterwards, if a Reader sets it, is work that later chunks gain from. It may be run once
	// this chunk's records are passed on, even after Close, or never.
	Afterwards func()

	budget  *Budget
	small   []byte
	isLarge bool
}

// NewWorkspace returns a workspace that draws on b.
func (b *Budget) NewWorkspace() *Workspace { return &Workspace{budget: b} }

// StateOf returns the workspace's scratch space of type T, making it if needed.
func StateOf[T any](w *Workspace) *T {
	state, ok := w.State.(*T)
	if !ok {
		state = new(T)
		w.State = state
	}
	return state
}

// Reserve makes room for n more bytes in Buffer, waiting for the large buffer if
// that is needed. Call it only from Reader.Next: a chunk that waited could
// wait for a later one.
func (w *Workspace) Reserve(n int) {
	need := len(w.Buffer) + n
	switch {
	case need <= cap(w.Buffer):
	case need <= w.budget.share:
		w.Buffer = append(make([]byte, 0, min(2*need, w.budget.share)), w.Buffer...)
	default:
		var large []byte
		if !w.isLarge {
			large, w.small, w.isLarge = <-w.budget.large, w.Buffer, true
		}
		if cap(large) < need {
			// Pages cost nothing until they are touched, and growing by steps would hold a record twice.
			large = make([]byte, 0, max(need, w.budget.size))
		}
		w.Buffer = append(large[:0], w.Buffer...)
	}
}

// Claim is Reserve for a chunk that holds size bytes elsewhere. A large one takes the
// large buffer, used or not, which keeps other threads from large chunks of their own.
func (w *Workspace) Claim(size int) {
	if size > w.budget.share {
		w.Reserve(max(w.budget.share+1-len(w.Buffer), 0))
	}
}

// Append adds bytes to Buffer, under the rule of Reserve.
func (w *Workspace) Append(p []byte) {
	w.Reserve(len(p))
	w.Buffer = append(w.Buffer, p...)
}

// Release empties the workspace once its chunk is done with, and reports whether that chunk was large.
func (w *Workspace) Release() (wasLarge bool) {
	wasLarge = w.isLarge
	if wasLarge {
		w.budget.large <- w.Buffer
		w.Buffer, w.small, w.isLarge, w.Tape, w.State = w.small, nil, false, values.Tape{}, nil
	}
	w.Buffer, w.Afterwards = w.Buffer[:0], nil
	return wasLarge
}
