package sources

import (
	"cmp"
	"context"
	"slices"

	"github.com/recordmill/recordmill/internal/sources/internal/parquet"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/archive"
)

// A RecordIndex counts the records of files that can be cut at given records without being converted: Parquet, and
// those in which each line is likely a record. A blank line or a bad record makes the cuts inexact, and never wrong.
type RecordIndex struct {
	// Guess is about how many records the files have.
	Guess int64
	// LargestRowGroup is the most records that a piece may have to decode before its first.
	LargestRowGroup int64

	files  []countable
	counts []int64
}

type countable interface {
	count(threads int) (records int64, err error)
	// piece returns the records from first up to end, of those counted.
	piece(first, end int64) (Piece, error)
}

// NewRecordIndex looks at the start of each file. It returns nil if any is of another kind, or too dear to read twice.
func NewRecordIndex(ctx context.Context, files []File, settings *Settings) (*RecordIndex, error) {
	x := new(RecordIndex)
	x.files = slices.Grow(x.files, len(files))
	for i := range files {
		file := files[i]
		isOne := IsOneRecord(file, settings)
		if file.IsPipe || storage.IsBucket(file.Path) || file.Access != archive.Anywhere && !isOne || file.Access == archive.InOrder {
			return nil, nil
		}
		if isOne {
			x.files, x.Guess = append(x.files, rowsFile{&files[i], 1}), x.Guess+1
			continue
		}
		o := &Opened{ctx: ctx, piece: Whole(file), settings: withoutProgress(settings)}
		err := o.probe()
		if err = cmp.Or(err, o.Close()); err != nil || !o.isDirect && o.format.content != rawContent || o.format.index == nil || !o.format.index(o, x) {
			return nil, Explain(file, err)
		}
	}
	return x, nil
}

// IsOneRecord reports whether a file is read as one, whatever it holds.
func IsOneRecord(file File, settings *Settings) bool {
	isWhole := cmp.Or(settings.Input.Format, formatByName(file.Path)) == formatFiles || settings.Input.PerFile || file.SuffixLength > 0
	return isWhole && settings.Input.Python == ""
}

// Join adds the files of another that has not counted yet.
func (x *RecordIndex) Join(next *RecordIndex) {
	x.files = append(x.files, next.files...)
	x.Guess += next.Guess
	x.LargestRowGroup = max(x.LargestRowGroup, next.LargestRowGroup)
}

func indexParquet(o *Opened, x *RecordIndex) bool {
	rows, largestGroup, err := parquet.Rows(o.file())
	x.files, x.Guess, x.LargestRowGroup = append(x.files, rowsFile{&o.piece.File, rows}), x.Guess+rows, max(x.LargestRowGroup, largestGroup)
	return err == nil && x.Guess >= 0 // the build itself meets and words any fault
}

// Count returns the records. It reads all of each file of lines.
func (x *RecordIndex) Count(threads int) (total int64, err error) {
	for _, file := range x.files {
		records, err := file.count(threads)
		if err != nil {
			return 0, err
		}
		x.counts, total = append(x.counts, records), total+records
	}
	return total, nil
}

// Cut returns ranges of so many records each. They must add up to what Count gave.
func (x *RecordIndex) Cut(counts []int64) ([]Range, error) {
	ranges, all := make([]Range, len(counts)), make(Range, 0, len(x.files)+len(counts))
	err := x.divide(counts, func(number int, file countable, first, end int64) error {
		piece, err := file.piece(first, end)
		all = append(all, piece)
		ranges[number] = slices.Clip(all[len(all)-len(ranges[number])-1:])
		return err
	})
	if err != nil {
		return nil, err
	}
	return ranges, nil
}

// divide visits each stretch of a file's records that falls into one of some counts.
func (x *RecordIndex) divide(counts []int64, visit func(number int, file countable, first, end int64) error) error {
	number, room := 0, counts[0]
	for i, file := range x.files {
		for first, isDone := int64(0), false; !isDone; {
			if room == 0 && first < x.counts[i] {
				number, room = number+1, counts[number+1]
			}
			end := min(first+room, x.counts[i])
			if err := visit(number, file, first, end); err != nil {
				return err
			}
			room, first, isDone = room-(end-first), end, end == x.counts[i]
		}
	}
	return nil
}

// Sample returns about a hundredth of the records that Count gave, from places spread over them.
func (x *RecordIndex) Sample(records int64) (sample Range, err error) {
	const fewest, mostPlaces = 256, 16
	wanted := min(max(records/100, fewest), records)
	// A place costs what is decoded to reach it. If none is affordable, the start is free.
	places := min(wanted/max(x.LargestRowGroup, fewest), mostPlaces)
	counts := []int64{0, wanted, records - wanted}
	if places > 0 {
		taken, stride := wanted/places, records/places
		counts = slices.Repeat([]int64{stride - taken, taken}, int(places))
		counts[0] /= 2
		counts = append(counts, records-counts[0]-taken-(places-1)*stride)
	}
	err = x.divide(counts, func(number int, file countable, first, end int64) error {
		if number%2 == 0 {
			return nil
		}
		piece, err := file.piece(first, end)
		sample = append(sample, piece)
		return err
	})
	return sample, err
}

// A rowsFile is one whose records have been counted without reading them.
type rowsFile struct {
	*File
	rows int64
}

func (f rowsFile) count(int) (int64, error) { return f.rows, nil }

func (f rowsFile) piece(first, end int64) (Piece, error) {
	if end-first == f.rows {
		return Whole(*f.File), nil
	}
	share := func(row int64) int64 { return int64(float64(row)/float64(f.rows)*float64(f.Size-1)) + min(row, 1) }
	return Piece{File: *f.File, Start: share(first), End: share(end), FirstRow: first, EndRow: end}, nil
}
