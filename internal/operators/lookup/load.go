package lookup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// MaxSize bounds the bytes that a table takes in memory.
const MaxSize = 2 << 30

// A loader is the feed.Sink that gives each row to a converter for the key, which is the first, and one for each group of features.
type loader struct {
	*Table
	lookup     *schema.Lookup
	converters []*record.Converter
	// pieces has what each converter has read. They are joined at the end, so that a table too large is never copied.
	pieces     [][]*batch.Batch
	piecesSize int
	// places has each row's, and starts the first row of each file.
	places []int64
	starts []fileStart
	// last has the latest row of each key.
	last        []int32
	linesBefore int64
	err         error
}

type fileStart struct {
	row  int
	name string
	unit feed.Unit
}

// load reads a lookup's files, and refuses them once they take more than limit bytes. A fault in them is a *sources.DataError.
// The first of the readers is that of the key.
func load(ctx context.Context, lookup *schema.Lookup, files []sources.File, readers []*record.Program, limit int) (*Table, error) {
	l := &loader{Table: new(Table), lookup: lookup}
	for _, reader := range readers {
		l.pieces = append(l.pieces, []*batch.Batch{reader.NewConverter().Batch})
		l.Values = append(l.Values, &Values{Faults: map[int]*record.Error{}, Changed: map[int][]batch.Change{}})
	}
	for _, file := range files {
		if err := l.read(ctx, file, readers, limit); err != nil {
			return nil, err
		}
	}
	l.Values = l.Values[1:]
	for i, v := range l.Values {
		v.Batch, l.pieces[i+1] = batch.Join(l.pieces[i+1]...), nil
		for column := range v.Columns {
			v.largestRow += largestValue(&v.Columns[column])
		}
	}
	if l.keys.Len() == 0 {
		file, key := display.Escape(files[0].Name()), quoteAll(lookup.Columns())
		return nil, l.refuse("no row of %s has a key that a record could have in the field %s; key names the table's own", file, key)
	}
	return l.Table, nil
}

func largestValue(c *batch.Column) (size int) {
	if c.IsScalar && c.Kind != batch.Text {
		return 8
	}
	for row := range c.Absent {
		size = max(size, c.SizeBetween(row, row+1))
	}
	return size
}

func (l *loader) refuse(format string, args ...any) error {
	return &sources.DataError{Message: "the lookup " + display.Quote(l.lookup.Name) + ": " + fmt.Sprintf(format, args...)}
}

func (l *loader) read(ctx context.Context, file sources.File, readers []*record.Program, limit int) (err error) {
	var stored *schema.Spec
	if file.IsInDataset {
		stored, err = sources.StoredSpec(ctx, storage.Dir(file.Path))
	}
	l.converters, l.starts = nil, append(l.starts, fileStart{row: len(l.places), name: file.Name()})
	for _, reader := range readers {
		if stored != nil && err == nil {
			reader, err = reader.ForDataset(stored)
		}
		if err != nil {
			return err
		}
		converter := reader.NewConverter()
		converter.KeepsBadRows, l.converters = true, append(l.converters, converter)
		converter.SetFile(ctx, "", file.Fields(), 0)
	}
	settings := &sources.Settings{
		Input: l.lookup.Input, MaxRecordSize: schema.DefaultMaxRecordSize,
		Wants: func(path ...string) bool {
			return slices.ContainsFunc(readers, func(p *record.Program) bool { return p.Wants(path...) })
		},
		IsField: func(name string) bool {
			return slices.ContainsFunc(readers, func(p *record.Program) bool { return p.ReadsColumn(name) })
		},
	}
	err = sources.ReadWhole(ctx, file, settings, l, func(opened *sources.Opened, linesBefore int64) bool {
		l.noteGuesses(file, opened.Guesses)
		l.linesBefore = linesBefore
		if l.err == nil && l.store() > limit && l.err == nil {
			l.err = l.refuse("the table takes more than %s in memory, at %s; look up fewer columns, or join it beforehand", display.Bytes(int64(limit)), l.placeOf(len(l.places)-1))
		}
		return l.err == nil
	})
	return cmp.Or(l.err, err)
}

func (l *loader) noteGuesses(file sources.File, guesses []string) {
	for _, guess := range guesses {
		if !slices.ContainsFunc(l.Guesses, func(known string) bool { return strings.HasSuffix(known, guess) }) {
			l.Guesses = append(l.Guesses, display.Escape(file.Name())+": "+guess)
		}
	}
}

// store moves the converters' records to the pieces, and returns the table's size.
func (l *loader) store() (size int) {
	const bytesPerFault, bytesPerRow = 256, 20
	l.index(l.converters[0].Batch)
	l.converters[0].Reset()
	for i, v := range l.Values {
		added := l.converters[i].Batch
		for _, change := range added.Changes {
			row := len(l.places) - added.Len + change.Record
			v.Changed[row] = append(v.Changed[row], change)
		}
		added.Changes = nil
		l.pieces[i] = append(l.pieces[i], batch.Join(added))
		for column := range added.Columns {
			l.piecesSize += added.Columns[column].Size() + added.Len
		}
		l.converters[i].Reset()
		size += bytesPerFault * (len(v.Faults) + len(v.Changed))
	}
	return size + l.piecesSize + bytesPerRow*len(l.places) + l.keys.Size()
}

// index takes the keys of the latest rows.
func (l *loader) index(rows *batch.Batch) {
	var own keyColumns
	for i := range rows.Columns {
		own.parts = append(own.parts, &rows.Columns[i])
	}
	keys := own.whole()
	var buffer [8]byte
	defer clear(l.Values[0].Faults)
	for i := range keys.Absent {
		row := len(l.places) - len(keys.Absent) + i
		if l.lookup.Many {
			l.next = append(l.next, -1)
		}
		if l.Values[0].Faults[row] != nil || l.err != nil || keys.IsBlank(i) {
			continue
		}
		switch number := l.keys.Add(keyOf(keys, i, &buffer)); {
		case number == len(l.first):
			l.first, l.last = append(l.first, int32(row)), append(l.last, int32(row))
		case l.lookup.Many:
			l.next[l.last[number]], l.last[number] = int32(row), int32(row)
		default:
			l.err = l.refuse("the key %s stands twice, at %s and at %s; for a list of all its rows set many: true",
				own.quote(i), l.placeOf(int(l.first[number])), l.placeOf(row))
		}
	}
}

func (l *loader) placeOf(row int) string {
	file := l.starts[sort.Search(len(l.starts), func(i int) bool { return l.starts[i].row > row })-1]
	return feed.Place{Unit: file.unit, N: l.places[row]}.In(file.name)
}

func (l *loader) begin(at feed.Place) (row int) {
	l.starts[len(l.starts)-1].unit = at.Unit
	l.places = append(l.places, at.After(l.linesBefore).N)
	return len(l.places) - 1
}

// noteFault keeps a feature's fault for later. A key that is beyond what records can have is never looked up.
// One that cannot be read at all may be meant to match, and ends the build.
func (l *loader) noteFault(converter, row int, fault *record.Error) {
	own := *fault
	own.Cause = "in " + l.placeOf(row) + ": " + fault.Cause
	l.Values[converter].Faults[row] = &own
	if converter > 0 || l.err != nil {
		return
	}
	isTime := slices.ContainsFunc(l.converters[0].Batch.Columns, func(c batch.Column) bool {
		return c.Leaf.Key == fault.Feature && c.Leaf.Feature.Type == schema.Timestamp
	})
	if isBeyond := fault.Kind == "label" || fault.Kind == "range" && !isTime; !isBeyond {
		own.Feature, own.Cause = "", fault.Cause
		l.err = l.refuse("%s: a key is read as %s is: %v", l.placeOf(row), quoteAll(l.lookup.Names()), &own)
	}
}

func (l *loader) add(at feed.Place, add func(*record.Converter) error) bool {
	row := l.begin(at)
	for i, converter := range l.converters {
		if fault, isBad := errors.AsType[*record.Error](add(converter)); isBad {
			l.noteFault(i, row, fault)
			converter.AddPlaceholder()
		}
	}
	return l.err == nil
}

func (l *loader) JSON(at feed.Place, text []byte) bool {
	return l.add(at, func(c *record.Converter) error { return c.AddJSON(text) })
}

func (l *loader) Tape(at feed.Place, tape *values.Tape) bool {
	return l.add(at, func(c *record.Converter) error { return c.AddTape(tape) })
}

func (l *loader) Example(at feed.Place, example []byte) bool {
	return l.add(at, func(c *record.Converter) error { return c.AddExample(example) })
}

func (l *loader) Rows(block *feed.Block, first, end int) bool {
	offset := len(l.places) - first
	for row := first; row < end; row++ {
		l.begin(block.Place(row))
	}
	for i, converter := range l.converters {
		for row := first; row < end && l.err == nil; {
			stop, faults, err := converter.AddRows(&block.Columns, row, end)
			row = stop
			if err != nil {
				l.err = l.refuse("%s: %v", display.Escape(l.starts[len(l.starts)-1].name), err)
			}
			for _, fault := range faults {
				l.noteFault(i, offset+fault.Row, fault.Err)
			}
		}
	}
	return l.err == nil
}

func (l *loader) Reject(at feed.Place, _ []byte, cause error) bool {
	l.err = l.refuse("%s: %v", l.placeOf(l.begin(at)), cause)
	return false
}

func (l *loader) BlankRow() {}
