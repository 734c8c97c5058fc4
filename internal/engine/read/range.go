package read

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/recordmill/recordmill/internal/engine/passes"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/memory"
	"github.com/recordmill/recordmill/internal/support/panics"
)

// ErrUnwanted is the error of a range that was stopped since it is no longer wanted.
var ErrUnwanted = errors.New("the range is no longer wanted")

// errEnough ends a range that has all the records or rejects that it may.
var errEnough = errors.New("enough")

// A job is one range being read. Each worker on it reads a chunk, takes it through
// the pass and, as a rule, delivers it, so that a chunk stays in one core's cache.
type job struct {
	ctx      context.Context
	pool     *Pool
	run      *passes.Run
	isWanted func() bool

	reading sync.Mutex
	pieces  sources.Range
	current *openPiece
	turns   int // handed out so far
	drained bool
	helpers sync.WaitGroup

	mu       sync.Mutex
	nextTurn sync.Cond
	turn     int
	left     map[int]*result // by turn
	// bytesLeft is the size of those.
	bytesLeft int
	err       error
	// The turn guards these two.
	tally    Tally
	rejected int64
}

type openPiece struct {
	*sources.Piece
	*sources.Opened
	*Variant
	fields map[string]string
	lines  int64
	noted  bool // its guesses are in the tally
}

// Read reads a range, with the help of any threads that are idle, while isWanted says so.
// A fault in the input itself is a *sources.DataError.
func (w *Worker) Read(run *passes.Run, pieces sources.Range, isWanted func() bool) (Tally, error) {
	ctx, cancel := context.WithCancel(run.Task.Ctx)
	defer cancel()
	ctx, checkArchives := storage.WithLateChecks(ctx)
	j := &job{ctx: ctx, pool: w.pool, run: run, isWanted: isWanted, pieces: pieces, left: map[int]*result{}}
	j.nextTurn.L = &j.mu
	j.work(w, false)
	j.helpers.Wait()
	// Closing may read the rest of an archive's member for its checksum, which only a range that stays is worth.
	staysShort := j.err == errEnough && !j.hasTooManyRejects(0)
	if !staysShort {
		cancel()
	}
	if j.current != nil {
		if err := j.current.Close(); staysShort {
			j.err = sources.Explain(j.current.File, err)
		}
	}
	if j.err == errEnough {
		j.err = nil
	}
	// A change explains whatever else went wrong.
	return j.tally, cmp.Or(checkArchives(), j.err)
}

func (j *job) work(w *Worker, isHelper bool) {
	p, f := j.pool, &feeder{job: j}
	defer f.close()
	for chunks := 0; !isHelper || p.waiting.Load() == 0; chunks++ {
		chunk, result, ok := j.next(w)
		if !ok {
			break
		}
		// With a limit, which record is the last must be known as it is read.
		// One chunk is not worth a helper, unless a user's function may take long over it.
		if !isHelper && (chunks > 0 || p.program.Env.AllowsPython) && p.Limit == 0 {
			j.recruit()
		}
		if result.smallFiles != nil {
			f.runSmallFiles(w.workspace, result)
		} else {
			f.run(chunk, result)
		}
		piece := result.piece
		wasHuge := len(w.workspace.Buffer) > feed.HugeSize || result.size() > feed.HugeSize
		j.finish(result)
		if w.workspace.Afterwards != nil && p.Limit == 0 {
			err := panics.Catch(func() error { w.workspace.Afterwards(); return nil })
			j.fail(sources.Explain(piece.File, err))
		}
		w.workspace.Release()
		// Buffers that grew with a huge record are dropped, so that each thread does not keep a set.
		if wasHuge {
			f.close()
			memory.Dropped(memory.Huge)
		}
	}
}

// fail ends the range, unless err is nil.
func (j *job) fail(err error) (goesOn bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.err = cmp.Or(j.err, err, j.ctx.Err())
	return j.err == nil
}

func (j *job) recruit() {
	select {
	case helper := <-j.pool.idle:
		j.helpers.Go(func() {
			defer helper.Release()
			j.work(helper, true)
		})
	default:
	}
}

// next returns a chunk, and the result to fill in its turn. Without a chunk that result has small files, ends its piece, or has an error.
func (j *job) next(w *Worker) (chunk feed.Chunk, r *result, ok bool) {
	j.lockReading()
	defer j.reading.Unlock()
	if !j.isWanted() {
		j.fail(ErrUnwanted)
	}
	if !j.fail(nil) || j.drained || j.current == nil && len(j.pieces) == 0 {
		return nil, nil, false
	}
	r = &result{turn: j.turns, piece: j.current}
	j.turns++
	if r.smallFiles = j.takeSmallFiles(); r.smallFiles != nil {
		r.piece = &openPiece{Piece: &r.smallFiles[0]}
		return nil, r, true
	}
	if j.current == nil {
		r.piece, r.err = j.openNext()
	}
	if r.err == nil {
		r.err = panics.Catch(func() (err error) { chunk, err = j.current.Next(w.workspace); return err })
	}
	if r.err == io.EOF {
		j.current = nil
		r.err, r.endsPiece = nil, true
		return nil, r, true
	}
	j.drained = r.err != nil
	return chunk, r, true
}

func (j *job) open(p *sources.Piece) (piece *openPiece, err error) {
	piece = &openPiece{Piece: p, fields: p.Fields()}
	if piece.Variant, err = j.pool.VariantFor(j.ctx, p.File); err == nil {
		piece.Opened, err = sources.Open(j.ctx, *p, piece.Settings)
	}
	return piece, err
}

func (j *job) openNext() (piece *openPiece, err error) {
	if piece, err = j.open(&j.pieces[0]); err != nil {
		return piece, err
	}
	if j.turns == 1 {
		j.tally.Seam.Guess = piece.Seam().Guess
	}
	j.current, j.pieces = piece, j.pieces[1:]
	return piece, nil
}

// lockReading tries for a while before it sleeps: most reads take less time than waking a thread does.
func (j *job) lockReading() {
	const patience = 300 * time.Microsecond
	if j.reading.TryLock() {
		return
	}
	for began := time.Now(); time.Since(began) < patience; {
		if j.reading.TryLock() {
			return
		}
	}
	j.reading.Lock()
}
