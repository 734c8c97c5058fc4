package convert

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/recordmill/recordmill/internal/engine/parts"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/engine/rows"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/support/panics"
)

// An Output takes what a range gives, in order and from one goroutine at a time. Its arguments are borrowed.
type Output interface {
	// Records takes framed records. In a shuffle each follows its key, and they have no checksum.
	Records(split int, records parts.Records) error
	Rejects(*rejects.List) error
	Dropped(*rejects.List) error
	// DedupKeys takes DedupKeySize bytes for each record of all splits, in the order of the input.
	DedupKeys(parts.Records) error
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
	pool   *Pool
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
	left     map[int]*result // by turn
	err      error
	tally    Tally
}

type openPiece struct {
	sources.Piece
	*sources.Opened
	fields map[string]string
	*Variant
	id            uint64
	isPartitioned bool
	// split is the number of the records' split, or -1 if each has its own.
	split int
	lines int64
	noted bool // its guesses are in the tally
}

// Convert converts a range, with the help of any threads that are idle. A fault in the input itself is a *sources.DataError.
func (w *Worker) Convert(ctx context.Context, pieces sources.Range, output Output) (Tally, error) {
	j := &rangeJob{ctx: ctx, pool: w.pool, output: output, pieces: pieces, left: map[int]*result{}}
	j.nextTurn.L = &j.mu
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
	p := j.pool
	for chunks := 0; !isHelper || p.waiting.Load() == 0; chunks++ {
		chunk, ok := j.next(w)
		if !ok {
			break
		}
		piece := w.piece
		// With a limit, which record is the last must be known as it is converted.
		if !isHelper && chunks > 0 && p.config.Limit == 0 {
			j.recruit()
		}
		j.run(w, chunk)
		if w.workspace.Afterwards != nil && p.config.Limit == 0 {
			err := panics.Catch(func() error { w.workspace.Afterwards(); return nil })
			j.fail(sources.Explain(piece.File, err))
		}
		// Buffers that grew with a huge record are dropped, so that each thread does not keep a set.
		wasHuge := len(w.workspace.Buffer) > feed.HugeSize
		w.workspace.Release()
		if wasHuge || w.capacity() > feed.HugeSize {
			j.takeFindings(w)
			w.tools, w.result = nil, new(result)
		}
	}
	j.takeFindings(w)
}

// fail ends the range, unless err is nil.
func (j *rangeJob) fail(err error) (goesOn bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.err = cmp.Or(j.err, err, j.ctx.Err())
	return j.err == nil
}

func (j *rangeJob) recruit() {
	select {
	case helper := <-j.pool.idle:
		j.helpers.Go(func() {
			defer helper.Release()
			j.work(helper, true)
		})
	default:
	}
}

func (j *rangeJob) takeFindings(w *Worker) {
	if w.tools != nil {
		findings := w.takeFindings(j.pool.Splits())
		j.mu.Lock()
		defer j.mu.Unlock()
		j.tally.Findings.Merge(findings)
	}
}

// next gives w a turn and what to do in it. A nil chunk ends w.piece, or reports w.err.
func (j *rangeJob) next(w *Worker) (chunk feed.Chunk, ok bool) {
	j.lockReading()
	defer j.reading.Unlock()
	if !j.output.Wanted() {
		j.fail(ErrUnwanted)
	}
	if !j.fail(nil) || j.drained || j.current == nil && len(j.pieces) == 0 {
		return nil, false
	}
	w.job, w.turn, w.err = j, j.turns, nil
	j.turns++
	if j.current == nil {
		piece := &openPiece{Piece: j.pieces[0], fields: j.pieces[0].Fields(), split: j.pool.splitOf(j.pieces[0].Split)}
		piece.id, piece.isPartitioned = rows.PieceID(piece.Piece), j.pool.Spec.Input.Partition != nil && piece.Split == schema.DefaultSplit
		if piece.Variant, w.err = j.pool.VariantFor(j.ctx, piece.File); w.err == nil {
			piece.Opened, w.err = sources.Open(j.ctx, piece.Piece, piece.Settings)
		}
		if w.err != nil {
			w.piece, j.drained = piece, true
			return nil, true
		}
		if w.turn == 0 {
			j.tally.Seam.Guess = piece.Seam().Guess
		}
		j.current, j.pieces = piece, j.pieces[1:]
	}
	w.piece = j.current
	w.err = panics.Catch(func() (err error) { chunk, err = j.current.Next(w.workspace); return err })
	if w.err == io.EOF {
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
	w.lines, w.endsPiece, w.place = 0, chunk == nil && w.err == nil, feed.Place{}
	if chunk != nil && w.err == nil {
		w.prepare()
		err := panics.Catch(func() (err error) {
			w.lines, err = chunk(w)
			w.flush()
			return err
		})
		if errors.As(err, new(*panics.Error)) {
			err, w.tools = &feed.Fault{Place: w.place, Err: err}, nil
		}
		w.err = cmp.Or(w.err, err)
	}
	j.finish(w)
}

func (w *Worker) prepare() {
	p, j := w.pool, w.job
	if w.tools == nil || w.runner.Program != w.piece.program {
		j.takeFindings(w)
		w.tools = p.newTools(w.piece.program)
	}
	w.runner.SetFile(j.ctx, w.piece.Dir(), w.piece.fields, int64(p.config.MaxRecordSize))
	w.quota, w.rejectQuota = -1, -1
	if p.config.Limit > 0 {
		w.quota = p.config.Limit - j.tally.Total()
	}
	if p.config.MaxRejects >= 0 {
		w.rejectQuota = p.config.MaxRejects + 1
	}
}
