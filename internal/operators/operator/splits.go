package operator

import (
	"iter"
	"slices"
	"sync"

	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/support/memory"
	"github.com/recordmill/recordmill/internal/values/simd"
)

// A Dealer sorts a batch's records by split. The zero value is ready.
type Dealer struct {
	splits  []int64
	members [][]int
	all     []int
}

// Deal gives the SplitID and the records of each split that the batch has. They are valid until the next call.
func (d *Dealer) Deal(r *Records) iter.Seq2[int64, []int] {
	splits := r.Ints(Split)
	if IsOneSplit(r) {
		for len(d.all) < r.Len {
			d.all = append(d.all, len(d.all))
		}
		return func(yield func(int64, []int) bool) { yield(splits[0], d.all[:r.Len]) }
	}
	d.splits = d.splits[:0]
	for record, split := range splits {
		i := slices.Index(d.splits, split)
		if i < 0 {
			i = d.add(split)
		}
		d.members[i] = append(d.members[i], record)
	}
	return func(yield func(int64, []int) bool) {
		for i := 0; i < len(d.splits) && yield(d.splits[i], d.members[i]); i++ {
		}
	}
}

func (d *Dealer) add(split int64) (index int) {
	index, d.splits = len(d.splits), append(d.splits, split)
	if index == len(d.members) {
		d.members = append(d.members, nil)
	}
	d.members[index] = d.members[index][:0]
	return index
}

// IsOneSplit reports whether all the records of a batch, which has some, are in the same split.
func IsOneSplit(r *Records) bool {
	summary := simd.SummarizeInts(r.Ints(Split))
	return summary.Least == summary.Most
}

// SplitBuffers hold what a Writer has made for each split. The zero value is ready.
type SplitBuffers struct {
	splits  []int64
	buffers []*parts.Records
}

var spareBuffers = sync.Pool{New: func() any { return new(parts.Records) }}

// Of returns a split's.
func (b *SplitBuffers) Of(split int64) *parts.Records {
	for i := len(b.splits) - 1; i >= 0; i-- {
		if b.splits[i] == split && len(b.buffers[i].Data) < memory.Huge {
			return b.buffers[i]
		} else if b.splits[i] == split {
			break
		}
	}
	b.splits = append(b.splits, split)
	b.buffers = append(b.buffers, spareBuffers.Get().(*parts.Records))
	return b.buffers[len(b.buffers)-1]
}

// Adopt adds one huge record without a copy.
func (b *SplitBuffers) Adopt(split int64, record []byte) {
	b.splits = append(b.splits, split)
	b.buffers = append(b.buffers, &parts.Records{Data: record, Count: 1})
}

// Held implements that method of Writer.
func (b *SplitBuffers) Held() (bytes int) {
	for _, buffer := range b.buffers {
		bytes += len(buffer.Data)
	}
	return bytes
}

// Take returns what gives each split's records to add, with their checksum if there is a way to sum them.
func (b *SplitBuffers) Take(add func(split int64, records parts.Records) error, sum func(*parts.Records)) Flush {
	taken := *b
	*b = SplitBuffers{}
	for i := 0; i < len(taken.buffers) && sum != nil; i++ {
		sum(taken.buffers[i])
	}
	return func(int64) error {
		for i, buffer := range taken.buffers {
			if err := add(taken.splits[i], *buffer); err != nil {
				return err
			}
			if cap(buffer.Data) <= 4*MostMade {
				*buffer = parts.Records{Data: buffer.Data[:0]}
				spareBuffers.Put(buffer)
			}
		}
		return nil
	}
}

// mostOpen is how many splits a task keeps a file open for.
const mostOpen = 16

// SplitWriters write one run for each split, to the table whose name is a prefix and the split's.
// Where there are many splits, the records of the later ones wait until they are many, and are written a split at a time.
type SplitWriters struct {
	// Prepare, if set, is given each writer first.
	Prepare func(*parts.Writer)

	task        *Task
	prefix      string
	writers     map[int64]*splitWriter
	waitingSize int
}

type splitWriter struct {
	*parts.Writer
	staysOpen bool
	waiting   parts.Records
}

// NewSplitWriters returns those of a task.
func NewSplitWriters(task *Task, prefix string) *SplitWriters {
	return &SplitWriters{task: task, prefix: prefix, writers: map[int64]*splitWriter{}}
}

// Add takes records with their checksum.
func (s *SplitWriters) Add(split int64, records parts.Records) error {
	w := s.writers[split]
	if w == nil {
		w = &splitWriter{Writer: s.task.Folder.NewWriter(s.task.BlockSize()), staysOpen: len(s.writers) < mostOpen}
		if s.writers[split] = w; s.Prepare != nil {
			s.Prepare(w.Writer)
		}
	}
	if w.staysOpen {
		return w.Add(records)
	}
	w.waiting.Data = append(w.waiting.Data, records.Data...)
	w.waiting.Count += records.Count
	w.waiting.Weight += records.Weight
	if s.waitingSize += len(records.Data); s.waitingSize < s.task.Env.SortSize {
		return nil
	}
	return s.writeWaiting()
}

// EndPart makes a split's next records begin another file.
func (s *SplitWriters) EndPart(split int64) error { return s.writers[split].EndPart() }

func (s *SplitWriters) writeWaiting() error {
	s.waitingSize = 0
	for _, w := range s.writers {
		if w.waiting.Count == 0 {
			continue
		}
		w.waiting.Sum()
		if err := w.Add(w.waiting); err != nil {
			return err
		}
		if err := w.EndPart(); err != nil {
			return err
		}
		w.waiting = parts.Records{}
	}
	return nil
}

// Close implements that method of Outlet.
func (s *SplitWriters) Close() error {
	if err := s.writeWaiting(); err != nil {
		return err
	}
	for split, w := range s.writers {
		run, err := w.Close()
		if err != nil {
			return err
		}
		s.task.AddRuns(s.prefix+s.task.Env.Splits.Of(split), run)
	}
	return nil
}

// Abort implements that method of Outlet.
func (s *SplitWriters) Abort() {
	for _, w := range s.writers {
		w.Abort()
	}
}

// BlockSize is where a block ends, in records that are stored in order.
func (t *Task) BlockSize() int64 {
	return max(min(parts.PlainBlockSize, t.Env.TaskSize/16), t.Folder.LeastBlock, 1)
}
