package sources

import (
	"cmp"
	"context"
	"math"

	"golang.org/x/sync/errgroup"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/archive"
	"github.com/recordmill/recordmill/internal/support/panics"
)

// A Piece is the records of a file that begin from byte Start up to End.
type Piece struct {
	File
	Start, End int64
	// FirstRow and EndRow are as in feed.Span.
	FirstRow, EndRow int64 `json:",omitempty"`
	// IsExact says that a record is known to begin at Start.
	IsExact bool `json:",omitempty"`
	// IsAligned says that the range which the piece begins was cut to make one shard or, if it is known to have so many Records, several.
	IsAligned bool  `json:",omitempty"`
	Records   int64 `json:",omitempty"`
}

// Whole returns all of a file as a piece.
func Whole(file File) Piece { return Piece{File: file, End: math.MaxInt64} }

// A Range is one unit of work: a piece of a large file, or small files of one split.
type Range []Piece

// Bytes returns the size of the range's input.
func (r Range) Bytes() (n int64) {
	for _, piece := range r {
		n += min(piece.End, piece.Size) - piece.Start
	}
	return n
}

// maxFilesInRange keeps a range of tiny files from being slow or large.
const maxFilesInRange = 1000

// Plan cuts files into ranges of about size bytes, in order. A file that cannot be
// read from the middle, such as a compressed one, is one piece however large. The members of a compressed tar file make one range.
func Plan(ctx context.Context, files []File, size int64, settings *Settings) ([]Range, error) {
	cuts := make([][]int64, len(files))
	var probes errgroup.Group
	probes.SetLimit(storage.Requests)
	for i, file := range files {
		if file.Size > size && file.Access == archive.Anywhere && file.Partition == nil {
			probes.Go(func() (err error) { cuts[i], err = findCuts(ctx, file, size, settings); return err })
		}
	}
	if err := probes.Wait(); err != nil {
		return nil, err
	}
	var ranges []Range
	room := int64(-1)
	for i, file := range files {
		switch {
		case file.Partition != nil:
			ranges, room = append(ranges, cutPartition(file, size)...), -1
		case cuts[i] != nil:
			start := int64(0)
			for _, end := range append(cuts[i], file.Size) {
				ranges, start = append(ranges, Range{{File: file, Start: start, End: end}}), end
			}
			room = -1
		case i > 0 && file.Split == files[i-1].Split && file.FollowsInArchive(files[i-1]):
			ranges[len(ranges)-1] = append(ranges[len(ranges)-1], Whole(file))
		case file.Weight() <= room && file.Split == files[i-1].Split && len(ranges[len(ranges)-1]) < maxFilesInRange:
			ranges[len(ranges)-1] = append(ranges[len(ranges)-1], Whole(file))
			room -= file.Weight()
		default:
			ranges, room = append(ranges, Range{Whole(file)}), size-file.Weight()
		}
	}
	return ranges, nil
}

// findCuts returns the offsets between a file's pieces of about a size.
func findCuts(ctx context.Context, file File, size int64, settings *Settings) (cuts []int64, _ error) {
	o := &Opened{ctx: ctx, piece: Whole(file), settings: withoutProgress(settings)}
	err := panics.Catch(func() (err error) {
		if err = o.probe(); err == nil && o.isDirect && o.format.cut != nil {
			cuts, err = o.format.cut(o, size)
		}
		return err
	})
	return cuts, Explain(file, cmp.Or(err, o.Close()))
}

func cutEvenlyIf(canCut func(head []byte) bool) func(*Opened, int64) ([]int64, error) {
	return func(o *Opened, size int64) ([]int64, error) {
		if !canCut(o.head()) {
			return nil, nil
		}
		return cutEvenly(o, size)
	}
}

func cutEvenly(o *Opened, size int64) (cuts []int64, _ error) {
	pieces := (o.piece.Size + size - 1) / size
	for each, offset := (o.piece.Size+pieces-1)/pieces, int64(0); offset+each < o.piece.Size; offset += each {
		cuts = append(cuts, offset+each)
	}
	return cuts, nil
}
