package operator

import (
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/storage/provenance"
)

// Records are a batch on its way through the steps. They borrow their columns from whoever made each.
type Records struct {
	// Columns is by Column. One that is not made yet, or not needed any more, is nil.
	Columns []*batch.Column
	Len     int
	// Changes lists the values that had to be changed and are not counted yet.
	Changes []batch.Change
	Source  *Source
}

// A Source is what a batch's records have in common.
type Source struct {
	// File is the name of their file, if they come straight from one. Dir is where the paths in them start.
	File, Dir string
	Unit      feed.Unit
	// IsMidFile says that their lines count from the start of a piece, inside the file.
	IsMidFile bool
	// HasSchema says that their file gives each object every key that any has, with null where it was missing.
	HasSchema bool
	// Input is that of their file, in a dataset that grows. IsSampled says that only its records tell whether the file is new.
	Input     provenance.ID
	IsSampled bool
	// Ordinal and Whole are the File and Whole of stats.Marks.
	Ordinal int
	Whole   int64
}

// NewRecords returns records with room for so many columns.
func NewRecords(columns int) *Records { return &Records{Columns: make([]*batch.Column, columns)} }

// Reset starts another batch, whose columns are those of b.
func (r *Records) Reset(columns []Column, b *batch.Batch) {
	clear(r.Columns)
	r.Put(columns, b)
	r.Len, r.Changes = b.Len, r.Changes[:0]
}

// Put adds the first columns of a batch, under the given numbers.
func (r *Records) Put(columns []Column, b *batch.Batch) {
	for i, c := range columns {
		r.Columns[c] = &b.Columns[i]
	}
}

// PutChanges adds the changes of a batch that has been Put.
func (r *Records) PutChanges(columns []Column, b *batch.Batch) {
	for _, change := range b.Changes {
		if change.Column < len(columns) && change.Record < r.Len {
			change.Column = int(columns[change.Column])
			r.Changes = append(r.Changes, change)
		}
	}
}

// Pick returns some of the columns, in the memory of dst.
func (r *Records) Pick(dst []*batch.Column, columns []Column) []*batch.Column {
	dst = dst[:0]
	for _, c := range columns {
		dst = append(dst, r.Columns[c])
	}
	return dst
}

// View makes b a batch of some of the columns, which it borrows.
func (r *Records) View(b *batch.Batch, columns []Column) *batch.Batch {
	b.Columns, b.Len = b.Columns[:0], r.Len
	for _, c := range columns {
		b.Columns = append(b.Columns, *r.Columns[c])
	}
	return b
}

// Ints returns the values of a column of integers.
func (r *Records) Ints(c Column) []int64 { return r.Columns[c].Ints }

// Keep leaves only the given records, which must be in rising order.
func (r *Records) Keep(records []int) {
	for _, c := range r.Columns {
		if c != nil {
			c.Keep(records)
		}
	}
	r.Changes, r.Len = batch.KeepChanges(r.Changes, records), len(records)
}

// A Copy holds records in columns of its own.
type Copy struct {
	Records
	owned []*batch.Column
}

// Of makes it the records from start up to end of others, and returns them.
func (c *Copy) Of(from *Records, start, end int) *Records {
	if c.owned == nil {
		c.owned = make([]*batch.Column, len(from.Columns))
		c.Columns = make([]*batch.Column, len(from.Columns))
	}
	clear(c.Columns)
	for i, column := range from.Columns {
		if column == nil {
			continue
		}
		if c.owned[i] == nil {
			c.owned[i] = batch.NewColumn(column.Leaf)
		}
		c.Columns[i] = c.owned[i]
		c.owned[i].Truncate(0)
		c.owned[i].AppendRange(column, start, end)
	}
	c.Len, c.Source = end-start, from.Source
	c.Changes = c.Changes[:0]
	for _, change := range from.Changes {
		if change.Record -= start; change.Record >= 0 && change.Record < c.Len {
			c.Changes = append(c.Changes, change)
		}
	}
	return &c.Records
}

// MostMade is about how many bytes a phase may add to a batch. With more, it works in Pieces.
const MostMade = 4 << 20

// Pieces lets a phase that can make records far larger work on as many at a time as fit.
type Pieces struct{ all, piece Copy }

// Each calls fill, which works on the leading records and returns on how many: at least one. Then it calls emit with those alone.
func (p *Pieces) Each(r *Records, fill func(*Records) int, emit func(*Records) error) error {
	done := fill(r)
	if done == r.Len {
		return emit(r)
	}
	all := p.all.Of(r, 0, r.Len)
	for start := 0; ; {
		if err := emit(p.piece.Of(all, start, start+done)); err != nil {
			return err
		}
		if start += done; start == all.Len {
			return nil
		}
		done = fill(p.piece.Of(all, start, min(start+2*done, all.Len)))
	}
}

// SplitID is what the column Split holds for a name. It is the same in every process.
func SplitID(name string) int64 { return int64(xxhash.Sum64String(name)) }

// Train is the SplitID of the split that is divided and learned from.
var Train = SplitID(schema.DefaultSplit)

// MostSplits bounds the splits whose names come from the data.
const MostSplits = 1000

// SplitNames knows the name of each split that a process has met. The zero value is ready.
type SplitNames struct{ names sync.Map }

// Add returns a name's SplitID.
func (s *SplitNames) Add(name string) int64 {
	id := SplitID(name)
	if _, isKnown := s.names.Load(id); !isKnown { // which allocates less
		s.names.Store(id, name)
	}
	return id
}

// Of returns the name that was added for an id.
func (s *SplitNames) Of(id int64) string {
	name, _ := s.names.Load(id)
	text, _ := name.(string)
	return text
}
