package spill

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/order"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/support/memory"
)

// sortingSize is what a record takes in memory and in its sorting, beside its values.
const sortingSize = 16

// Hashed records are dealt to buckets by their first bits as they come. Each bucket then fits a core's cache as it is sorted.
const (
	bucketBits = 6
	// dealtAtOnce is how many records that were added one by one wait to be dealt.
	dealtAtOnce = 4 << 10
)

// A Sorter writes a sorted run whenever it holds enough. It is not safe for concurrent use.
type Sorter struct {
	layout Layout
	folder *parts.Folder
	limit  int
	runs   []parts.Run

	// incoming has the records that were added one by one. The others are in buckets, and take so many bytes.
	incoming *batch.Batch
	*buckets
	held int
}

type buckets struct {
	batches []*batch.Batch
	members [][]int
	order   order.Sorter
}

// spares holds a *sync.Pool of *buckets for each shape of records, since a task's memory is worth as much as its work.
var spares sync.Map

func (l Layout) spares() *sync.Pool {
	key := fmt.Sprint(l.IsHashed)
	for _, leaf := range l.Leaves {
		key += fmt.Sprint(leaf.DType, leaf.Shape, leaf.SequenceRank, leaf.Optional, leaf.Feature.Encoding, ";")
	}
	pool, _ := spares.LoadOrStore(key, new(sync.Pool))
	return pool.(*sync.Pool)
}

// NewSorter holds about limit bytes at most.
func NewSorter(folder *parts.Folder, layout Layout, limit int) *Sorter {
	return &Sorter{incoming: batch.New(layout.Leaves), layout: layout, folder: folder, limit: limit}
}

func (s *Sorter) makeBuckets() {
	if s.buckets, _ = s.layout.spares().Get().(*buckets); s.buckets != nil {
		return
	}
	count := 1
	if s.layout.IsHashed {
		count <<= bucketBits
	}
	s.buckets = &buckets{members: make([][]int, count)}
	for range count {
		s.batches = append(s.batches, batch.New(s.layout.Leaves))
	}
}

// Add adds the records of a batch that has the layout's columns.
func (s *Sorter) Add(b *batch.Batch) error {
	if b.Len == 0 {
		return nil
	}
	if s.buckets == nil {
		s.makeBuckets()
	}
	size := b.SizeBetween(0, b.Len)
	if size >= memory.Huge {
		return cmp.Or(s.write(), s.writeRun(b)) // too large to be worth a copy
	}
	if s.layout.IsHashed {
		s.deal(b)
	} else {
		s.batches[0].AppendRange(b, 0, b.Len)
	}
	size += sortingSize * b.Len
	// Once the records are many, the buckets get all their room at once. Growing by steps costs as much as dealing.
	if many := s.limit / 16; s.held < many && s.held+size >= many && s.layout.IsHashed {
		for _, bucket := range s.batches {
			bucket.Reserve(b, 1.1*float64(s.limit-many)/float64(size*len(s.batches)))
		}
	}
	if s.held += size; s.held < s.limit {
		return nil
	}
	return s.write()
}

func (s *Sorter) deal(b *batch.Batch) {
	for record, hash := range b.Columns[0].Ints {
		own := &s.members[uint64(hash)>>(64-bucketBits)]
		*own = append(*own, record)
	}
	// A column at a time, so that it stays in the cache.
	for c := range b.Columns {
		for i, members := range s.members {
			s.batches[i].Columns[c].Append(&b.Columns[c], members)
		}
	}
	for i, members := range s.members {
		s.batches[i].Len += len(members)
		s.members[i] = members[:0]
	}
}

// AddInts adds a record to a layout of integers.
func (s *Sorter) AddInts(values ...int64) error {
	for i, v := range values {
		s.incoming.Columns[i].AddInt(v)
	}
	if s.incoming.Len++; s.incoming.Len < min(dealtAtOnce, s.limit>>8) {
		return nil
	}
	return s.addIncoming()
}

// AddWithText adds a record to a layout of integers and a text.
func (s *Sorter) AddWithText(text []byte, values ...int64) error {
	s.incoming.Columns[len(values)].AddText(text)
	return s.AddInts(values...)
}

func (s *Sorter) addIncoming() error {
	defer s.incoming.Truncate(0)
	return s.Add(s.incoming)
}

func (s *Sorter) write() error {
	if s.held == 0 {
		return nil
	}
	err := s.writeRun(s.batches...)
	for i, b := range s.batches {
		// A frequent key makes its bucket large, and the next such key may have another.
		if b.SizeBetween(0, b.Len) > 4*s.limit/len(s.batches) {
			s.batches[i] = b.NewAlike()
		}
		b.Truncate(0)
	}
	s.held = 0
	return err
}

// writeRun takes batches whose keys follow one another.
func (s *Sorter) writeRun(batches ...*batch.Batch) error {
	w := NewWriter(s.folder, s.layout, min(blockSize, s.limit/4))
	defer w.Abort()
	for _, b := range batches {
		if err := w.AddInOrder(b, s.order.Sort(b.Columns[:s.layout.Keys], b.Len)); err != nil {
			return err
		}
	}
	run, err := w.Close()
	s.runs = append(s.runs, run)
	return err
}

// Close writes what is left, and returns the runs in the order in which their records came.
func (s *Sorter) Close() ([]parts.Run, error) {
	if err := s.addIncoming(); err != nil {
		return nil, err
	}
	if err := s.write(); err != nil {
		return nil, err
	}
	if s.buckets != nil {
		s.layout.spares().Put(s.buckets)
		s.buckets = nil
	}
	return s.runs, nil
}
