// Package feedtest helps to test the formats whose values have types.
package feedtest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/values"
)

// File returns a file that holds data.
func File(data []byte) feed.File {
	return feed.File{Size: int64(len(data)), IsLocal: true, Open: func(offset, length int64) (io.ReadCloser, error) {
		part := data[min(offset, int64(len(data))):]
		if length >= 0 && length < int64(len(part)) {
			part = part[:length]
		}
		return io.NopCloser(bytes.NewReader(part)), nil
	}}
}

// Input is a feed.Input of a whole file.
type Input []byte

func (in Input) Head() []byte      { return in }
func (in Input) Stream() io.Reader { return bytes.NewReader(in) }
func (in Input) IsDirect() bool    { return true }

func (in Input) RandomAccess() (feed.File, feed.Span, error) {
	return File(in), feed.Span{End: int64(len(in))}, nil
}

// A Record is what a sink was given: the [Describe] of a tape, or "reject: " and the cause.
type Record struct {
	At   feed.Place
	Text string
}

// Texts returns the records without their places.
func Texts(records []Record) []string {
	texts := make([]string, len(records))
	for i, r := range records {
		texts[i] = r.Text
	}
	return texts
}

// recorder panics on the calls that such formats do not make.
type recorder struct {
	feed.Sink
	records []Record
	err     error
}

func (r *recorder) Tape(at feed.Place, tape *values.Tape) bool {
	r.records = append(r.records, Record{at, Describe(tape)})
	return true
}

func (r *recorder) Rows(block *feed.Block, first, end int) bool {
	var tape, scratch values.Tape
	for row := first; row < end; row++ {
		block.WriteRow(&tape, row, &scratch)
		r.Tape(block.Place(row), &tape)
	}
	return true
}

func (r *recorder) Reject(at feed.Place, _ []byte, cause error) bool {
	r.records = append(r.records, Record{at, "reject: " + cause.Error()})
	return true
}

// Read runs a reader's chunks on several goroutines, as a build does, and closes it.
// It stops at the first error, or soon after maxRecords.
func Read(r feed.Reader, maxRecords int) (records []Record, err error) {
	budget := feed.NewBudget(1, 0)
	workspaces := []*feed.Workspace{budget.NewWorkspace(), budget.NewWorkspace(), budget.NewWorkspace()}
	for isDone := false; !isDone && err == nil && len(records) < maxRecords; {
		var running sync.WaitGroup
		recorders := make([]recorder, len(workspaces))
		for i, w := range workspaces {
			chunk, err := r.Next(w)
			isDone = err != nil
			if isDone {
				if !errors.Is(err, io.EOF) {
					recorders[i].err = err
				}
				break
			}
			running.Go(func() {
				_, recorders[i].err = chunk(&recorders[i])
				if w.Afterwards != nil {
					w.Afterwards()
				}
				w.Release()
			})
		}
		running.Wait()
		for i := 0; i < len(recorders) && err == nil; i++ {
			records, err = append(records, recorders[i].records...), recorders[i].err
		}
	}
	return records, errors.Join(err, r.Close())
}

// ReadCut returns the records of a file that is cut at the given offsets.
func ReadCut(open func(feed.File, feed.Span, feed.Options) (feed.Reader, error), file feed.File, options feed.Options, cuts []int64) (all []Record, _ error) {
	bounds := slices.Concat([]int64{0}, slices.Sorted(slices.Values(cuts)), []int64{file.Size})
	for i := range bounds[1:] {
		r, err := open(file, feed.Span{Start: bounds[i], End: bounds[i+1]}, options)
		if err != nil {
			return all, err
		}
		records, err := Read(r, math.MaxInt)
		all = append(all, records...)
		if err != nil {
			return all, err
		}
	}
	return all, nil
}

// A Counter is a sink that counts typed records and allocates nothing.
type Counter struct {
	feed.Sink
	Records int
}

// Rows implements [feed.Sink].
func (c *Counter) Rows(_ *feed.Block, first, end int) bool {
	c.Records += end - first
	return true
}

// Tape implements [feed.Sink].
func (c *Counter) Tape(feed.Place, *values.Tape) bool {
	c.Records++
	return true
}

// WantFewAllocations reads 25,000 records to warm a reader up, and wants next to no allocations for as many again.
func WantFewAllocations(t *testing.T, r feed.Reader) {
	t.Helper()
	w := feed.NewBudget(1, 0).NewWorkspace()
	var sink Counter
	allocations := testing.AllocsPerRun(1, func() {
		for goal := sink.Records + 25_000; sink.Records < goal; {
			chunk, err := r.Next(w)
			if err == nil {
				_, err = chunk(&sink)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	})
	if allocations > 250 {
		t.Errorf("25,000 records took %v allocations", allocations)
	}
}

// Describe returns a tape's record with the type of each value, as in
// {id:7i32 at:3ms price:1.50d tags:["a" null] raw:0x00ff}.
func Describe(tape *values.Tape) string {
	tape.Rewind(0)
	return string(describe(nil, tape))
}

func describe(dst []byte, r values.Reader) []byte {
	var token values.Token
	r.Next(&token)
	switch token.Kind {
	case values.List:
		dst = append(dst, '[')
		for i := 0; r.Element(i); i++ {
			dst = describe(append(dst, " "[:min(i, 1)]...), r)
		}
		return append(dst, ']')
	case values.Object:
		dst = append(dst, '{')
		for i := 0; ; i++ {
			name, ok := r.Member(i)
			if !ok {
				return append(dst, '}')
			}
			dst = describe(append(append(append(dst, " "[:min(i, 1)]...), name...), ':'), r)
		}
	case values.Bytes:
		return fmt.Appendf(dst, "0x%x", token.Text)
	case values.Time:
		return append(values.AppendScalar(dst, &token), token.Unit.String()...)
	case values.Decimal:
		return append(values.AppendScalar(dst, &token), 'd')
	case values.Int, values.Uint, values.Float:
		dst = append(values.AppendScalar(dst, &token), "iuf"[token.Kind-values.Int])
		return strconv.AppendUint(dst, uint64(token.Width), 10)
	}
	return values.AppendScalar(dst, &token)
}
