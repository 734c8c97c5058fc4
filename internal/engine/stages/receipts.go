package stages

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/recordmill/recordmill/internal/engine/passes"
	"github.com/recordmill/recordmill/internal/engine/read"
	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/support/panics"
)

// receiptFormat changes whenever a receipt or its parts do, so that those of another version are not reused.
const receiptFormat = 8

// A receipt says what one task gave.
type receipt struct {
	operator.Output
	// Written has all its files.
	Written []parts.File
	// Result is that of a step's or a sink's stage, and Pass that of a pass.
	Result json.RawMessage `json:",omitempty"`
	Pass   *passes.Result  `json:",omitempty"`
	// NamedStamps changes when a file that its records named is replaced, whatever its size and time.
	NamedStamps storage.Stamp `json:",omitempty"`

	// Reading is for a range of the input. A fault in that is data here, since a range does not know its line numbers.
	Reading read.Tally `json:",omitzero"`
	Failure string     `json:",omitempty"`
	// IsPartial says that the range stopped before its end.
	IsPartial bool `json:",omitempty"`
}

// An envelope is a task with all that it needs of the state.
type envelope struct {
	// LeastBlock is as in a parts.Folder. It changes no result, and so is not in the key.
	LeastBlock int64 `json:",omitempty"`
	Task       json.RawMessage
	Notes      map[string]string `json:",omitempty"`
	Splits     []string          `json:",omitempty"`
	// Key names its work: an equal key means an equal result. Receipts are the paths of those of earlier attempts.
	Key      string
	Receipts []string `json:",omitempty"`
}

type result struct {
	// Receipt is a path, or "" for a range that was stopped because an earlier one failed.
	Receipt  string
	IsReused bool
}

// A job is one task under way.
type job struct {
	task    *operator.Task
	body    json.RawMessage
	number  int
	worker  *read.Worker
	receipt receipt
}

func (s *stage) dir() string {
	if s.readsInput {
		return ReadingDir
	}
	return LaterDir
}

func (b *Build) receiptsOf(s *stage) string { return b.Output.Kept(s.dir(), "receipts", s.name) }

// envelop gives each task its key, and the receipts that have it.
// A task names the files of the stages before, so its key is found again just where those were reused.
func (l *List) envelop(r *round, tasks []any) (messages []Message, _ error) {
	s, rules := l.stages[r.state.Stage], r.plan.Rules
	kept, err := storage.List(r.Ctx, l.build.receiptsOf(s))
	if err != nil {
		return nil, err
	}
	receipts := map[string][]string{}
	for _, receipt := range kept {
		key, _, _ := strings.Cut(storage.Base(receipt.Path), ".")
		receipts[key] = append(receipts[key], receipt.Path)
	}
	if !s.readsInput {
		rules += r.plan.Base.Fingerprint
	}
	splits := slices.Sorted(maps.Keys(r.state.Records))
	for _, split := range r.plan.Base.Splits {
		splits = append(splits, split.Name)
	}
	leastBlock := parts.LeastBlock(max(r.plan.InputBytes(), r.state.StoredBytes), l.build.Program.Env.MostBlocks)
	bodyOf := func(task any) (_ json.RawMessage, err error) {
		e := envelope{Notes: r.state.Notes, Splits: splits, LeastBlock: leastBlock}
		if e.Task, err = json.Marshal(task); err != nil {
			return nil, err
		}
		pieces, _ := task.(sources.Range)
		e.Key = settings.Hash(receiptFormat, rules, e.Notes, sha256.Sum256(e.Task))[:32]
		if !r.plan.IsForced && !slices.ContainsFunc(pieces, func(p sources.Piece) bool { return p.IsPipe }) {
			e.Receipts = receipts[e.Key]
		}
		return json.Marshal(e)
	}
	// A range may list thousands of files, and no task can start before this is done.
	var encoding errgroup.Group
	encoding.SetLimit(runtime.GOMAXPROCS(0))
	messages = slices.Grow(messages, len(tasks))[:len(tasks)]
	for number, task := range tasks {
		encoding.Go(func() error {
			body, err := bodyOf(task)
			messages[number] = Message{Stage: r.state.Stage, Number: number, Body: body}
			return err
		})
	}
	return messages, encoding.Wait()
}

// Run does one task, unless an earlier build has, and returns its result.
func (l *List) Run(ctx context.Context, w *read.Worker, m Message) (Message, error) {
	var e envelope
	if err := json.Unmarshal(m.Body, &e); err != nil {
		return m, err
	}
	s, b := l.stages[m.Stage], l.build
	done, path, err := reuse(ctx, e.Receipts)
	isReused := done != nil
	if !isReused && err == nil {
		path = storage.Join(b.receiptsOf(s), e.Key+"."+rand.Text())
		if done, err = b.do(ctx, s, e, &job{body: e.Task, number: m.Number, worker: w}); err == nil {
			err = storage.WriteJSON(ctx, path, storage.Scratch, done)
		}
	}
	switch {
	case errors.Is(err, read.ErrUnwanted):
		path = ""
	case err != nil:
		return m, err
	case s.readsInput:
		m.Counts = b.noteRange(ctx, m.Number, e.Task, done, isReused)
	case done.Pass != nil:
		m.Counts.Rejected = done.Pass.Causes.Total()
	default:
		m.Counts.Written = done.Records
	}
	m.Body, err = json.Marshal(result{path, isReused})
	return m, err
}

func (b *Build) do(ctx context.Context, s *stage, e envelope, j *job) (*receipt, error) {
	if !s.readsInput && b.Pool != nil {
		b.Pool.EndReading()
	}
	if s.loadsFiles {
		if err := b.Load(ctx); err != nil {
			return nil, err
		}
	}
	for _, split := range e.Splits {
		b.Program.Env.Splits.Add(split)
	}
	j.task = &operator.Task{Ctx: ctx, Env: b.Program.Env, Columns: b.Program.Columns}
	j.task.Notes = NotesOf(b.Output, e.Notes).In(s.scope)
	j.task.Folder = parts.NewFolder(ctx, b.Output.Kept(s.dir(), "parts"))
	j.task.Folder.LeastBlock = e.LeastBlock
	err := panics.Catch(func() (err error) {
		if err = s.run(j); err == nil {
			j.receipt.Output, err = j.task.Close()
		}
		return err
	})
	j.receipt.Written, j.receipt.NamedStamps = j.task.Folder.Files(), j.receipt.stampNamedFiles(ctx)
	return &j.receipt, err
}

// reuse returns an earlier attempt's receipt, if its files are all there and sound.
func reuse(ctx context.Context, receipts []string) (*receipt, string, error) {
	// An earlier build that found several took the first, and later stages name that one's files.
	for _, path := range receipts {
		r := new(receipt)
		err := storage.ReadJSON(ctx, path, r)
		if err == nil {
			err = r.check(ctx)
		}
		if err == nil {
			return r, path, nil
		}
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, storage.ErrNotJSON) && !errors.Is(err, parts.ErrDamaged) {
			return nil, "", err
		}
	}
	return nil, "", nil
}

// stampNamedFiles is a sum, and so the same in any order.
func (r *receipt) stampNamedFiles(ctx context.Context) (sum storage.Stamp) {
	if r.Pass == nil {
		return 0
	}
	for path, version := range r.Pass.Findings.NamedFiles {
		sum += storage.Stamp(xxh3.HashString(path)).With(storage.StampOf(ctx, path, version))
	}
	return sum
}

func (r *receipt) check(ctx context.Context) error {
	if r.IsPartial || r.NamedStamps != r.stampNamedFiles(ctx) {
		return parts.ErrDamaged
	}
	if r.Pass != nil {
		if changed, err := storage.Changed(ctx, r.Pass.Findings.NamedFiles); err != nil || changed != nil {
			return cmp.Or(err, parts.ErrDamaged)
		}
	}
	for _, file := range r.Written {
		if err := file.Check(ctx); err != nil {
			return err
		}
	}
	return nil
}

// eachReceipt adds each task's tables and files to the state, and visits its receipt.
func (r *round) eachReceipt(visit func(*receipt)) error {
	return r.readReceipts(func(_ int, own *receipt) (bool, error) {
		if own == nil {
			return false, ErrIncomplete
		}
		r.state.Add(own.Output)
		visit(own)
		return true, nil
	})
}

// readReceipts visits them in order while visit asks for more, reading a few ahead. A range that was stopped has nil.
func (r *round) readReceipts(visit func(number int, own *receipt) (more bool, err error)) error {
	for first := 0; first < len(r.results); first += storage.Requests {
		ahead := make([]*receipt, min(storage.Requests, len(r.results)-first))
		var reads errgroup.Group
		reads.SetLimit(storage.Concurrency(r.Ctx))
		for i := range ahead {
			if path := r.results[first+i].Receipt; path != "" {
				reads.Go(func() error { return storage.ReadJSON(r.Ctx, path, &ahead[i]) })
			}
		}
		if err := reads.Wait(); err != nil {
			return err
		}
		for i := range ahead {
			if more, err := visit(first+i, ahead[i]); !more || err != nil {
				return err
			}
		}
	}
	return nil
}
