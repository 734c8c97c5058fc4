package convert

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/recordmill/recordmill/internal/conversion"
	"github.com/recordmill/recordmill/internal/feed"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/specs"
	"github.com/recordmill/recordmill/transforms/internal/parts"
)

// An Output takes what a range yields, in order and from one goroutine at a time. Its arguments are borrowed.
type Output interface {
	// Records takes framed records. In a shuffle each follows its key, and they have no checksum.
	Records(split int, records parts.Batch) error
	Reject(Reject) error
	// Wanted reports whether the range should go on.
	Wanted() bool
}

// ErrUnwanted is the error of a range whose Output stopped it.
var ErrUnwanted = errors.New("the range is no longer wanted")

// errEnough ends a range that has all the records or rejects that it may.
var errEnough = errors.New("enough")

// rangeJob is one range being converted. Each worker on it reads a chunk, converts it
// and, as a rule, delivers it, so that a chunk stays in one core's cache.
type rangeJob struct {
	ctx    context.Context
	engine *Engine
	output Output

	reading sync.Mutex
	pieces  sources.Range
	current *openPiece
	turns   int // handed out so far
	drained bool

	helpers sync.WaitGroup

	mu       sync.Mutex
	nextTurn sync.Cond
	turn     int
	left     map[int]*yield // by turn
	err      error
	tally    Tally
}

type openPiece struct {
	sources.Piece
	*sources.Opened
	fields map[string]string
	// split is the number of the records' split, or -1 if they are partitioned.
	split int
	lines int64
	noted bool // its guesses are in the tally
}

// Convert converts a range, with the help of any threads that are idle. A fault in the input itself is a *sources.DataError.
func (w *Worker) Convert(ctx context.Context, pieces sources.Range, output Output) (Tally, error) {
	j := &rangeJob{ctx: ctx, engine: w.engine, output: output, pieces: pieces, left: map[int]*yield{}}
	j.nextTurn.L = &j.mu
	j.tally.Records = make([]int64, len(w.engine.Splits))
	j.work(w, false)
	j.helpers.Wait()
	if j.current != nil {
		if err := j.current.Close(); j.err == errEnough {
			j.err = sources.Explain(j.current.File, err)
		}
	}
	if j.err == errEnough {
		j.err = nil
	}
	return j.tally, j.err
}

func (j *rangeJob) work(w *Worker, isHelper bool) {
	e := j.engine
	for chunks := 0; !isHelper || e.waiting.Load() == 0; chunks++ {
		chunk, ok := j.next(w)
		if !ok {
			break
		}
		// With a limit, which record is the last must be known as it is converted.
		if !isHelper && chunks > 0 && e.config.Limit == 0 {
			j.recruit()
		}
		if j.run(w, chunk); w.workspace.Afterwards != nil && e.config.Limit == 0 {
			w.workspace.Afterwards()
		}
		// Go's monitor takes a thread that never yields for a stuck one, and then polls at a cost to all.
		if chunks%12 == 11 {
			runtime.Gosched()
		}
		// Buffers that grew with a huge record are dropped, so that each thread does not keep a set.
		wasHuge := len(w.workspace.Buffer) > feed.HugeSize
		if w.workspace.Release(); wasHuge || w.capacity() > feed.HugeSize {
			j.takeFindings(w)
			w.converter, w.yield = nil, e.newYield()
		}
	}
	j.takeFindings(w)
}

func (j *rangeJob) recruit() {
	select {
	case helper := <-j.engine.idle:
		j.helpers.Go(func() {
			defer helper.Release()
			j.work(helper, true)
		})
	default:
	}
}

func (j *rangeJob) takeFindings(w *Worker) {
	if w.converter != nil {
		findings := w.converter.TakeFindings(j.engine.Splits)
		j.mu.Lock()
		defer j.mu.Unlock()
		j.tally.Findings.Merge(findings)
	}
}

// next gives w a turn and what to do in it. A nil chunk ends w.piece, or reports w.err.
func (j *rangeJob) next(w *Worker) (chunk feed.Chunk, ok bool) {
	j.lockReading()
	defer j.reading.Unlock()
	j.mu.Lock()
	if j.err == nil && !j.output.Wanted() {
		j.err = ErrUnwanted
	}
	j.err = cmp.Or(j.err, j.ctx.Err())
	stopped := j.err != nil
	j.mu.Unlock()
	if stopped || j.drained || j.current == nil && len(j.pieces) == 0 {
		return nil, false
	}
	w.job, w.turn, w.err = j, j.turns, nil
	if j.turns++; j.current == nil {
		piece := &openPiece{Piece: j.pieces[0], fields: j.pieces[0].Fields(), split: j.engine.splitOf(j.pieces[0].Split)}
		if piece.Opened, w.err = sources.Open(j.ctx, piece.Piece, &j.engine.Settings); w.err != nil {
			w.piece, j.drained = piece, true
			return nil, true
		}
		j.current, j.pieces = piece, j.pieces[1:]
	}
	w.piece = j.current
	if chunk, w.err = j.current.Next(w.workspace); w.err == io.EOF {
		j.current, w.err = nil, nil
		return nil, true
	}
	j.drained = w.err != nil
	return chunk, true
}

// lockReading tries for a while before it sleeps: most reads take less time than waking a thread does.
func (j *rangeJob) lockReading() {
	const patience = 300 * time.Microsecond
	for began := time.Now(); time.Since(began) < patience; {
		if j.reading.TryLock() {
			return
		}
	}
	j.reading.Lock()
}

func (j *rangeJob) run(w *Worker, chunk feed.Chunk) {
	if w.lines, w.endsPiece = 0, chunk == nil && w.err == nil; w.err == nil && !w.endsPiece {
		w.prepare()
		lines, err := chunk(w)
		w.lines, w.err = lines, cmp.Or(w.err, err)
	}
	j.finish(w)
}

func (w *Worker) prepare() {
	e, j := w.engine, w.job
	if w.converter == nil {
		w.converter, _ = conversion.NewConverter(e.spec) // NewEngine compiled the same spec
	}
	w.converter.SetFile(j.ctx, w.piece.Dir(), w.piece.fields, int64(e.config.MaxRecordSize))
	if w.quota, w.rejectQuota = -1, -1; e.config.Limit > 0 {
		w.quota = e.config.Limit - j.tally.Total()
	}
	if e.config.MaxRejects >= 0 {
		w.rejectQuota = e.config.MaxRejects + 1
	}
}

func (e *Engine) splitOf(name string) int {
	if e.spec.Input.Partition != nil && name == specs.DefaultSplit {
		return -1
	}
	return slices.Index(e.Splits, name)
}
