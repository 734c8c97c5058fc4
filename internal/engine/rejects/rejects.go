// Package rejects keeps the records that a build cannot use, words them, and says how many are too many.
package rejects

import (
	"context"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/storage/parts"
)

// A Cause is what many bad records may have in common.
type Cause struct {
	File string
	// IsMidFile says that the piece starts inside its file, after the lines of earlier ranges.
	IsMidFile     bool
	Unit          feed.Unit
	Feature, Kind string
	// Message is all of it but the value that it may end with.
	Message string
	// Source names the one of input.sources, if the spec has those.
	Source string
}

// Dropped is the kind of a record that is listed though it is not bad. Its Message is the rule's name, and its Value the loss's Detail.
const Dropped = "dropped"

// A Reject is a bad record.
type Reject struct {
	*Cause
	// N is the record's place. Lines count from the start of the piece.
	N          int64
	Value, Raw []byte
}

// After returns the reject with its line in the file, given the lines in earlier ranges.
func (r Reject) After(lines int64) Reject {
	if r.IsMidFile && r.Unit == feed.Line {
		r.N += lines
	}
	return r
}

func (r Reject) String() string {
	text := feed.Place{Unit: r.Unit, N: r.N}.In(r.File) + ": " + r.Message
	if len(r.Value) > 0 {
		text += ": " + string(r.Value)
	}
	return schema.InSource(r.Source, text)
}

// A LineCounter follows the ranges in order, to tell each where in its file it begins.
type LineCounter struct{ lines int64 }

// Next takes a range whose last piece spans so many lines, and returns the lines before its first.
func (c *LineCounter) Next(pieces sources.Range, lines int64) (before int64) {
	before = c.lines
	if pieces[len(pieces)-1].Start == 0 {
		c.lines = 0
	}
	c.lines += lines
	return before
}

// Stored is one range's rejects in storage, with the lines of its file that come before it.
type Stored struct {
	Run         parts.Run
	LinesBefore int64
}

// each visits a block's rejects, while visit asks for more.
func each(block []byte, linesBefore int64, list *List, visit func(Reject) (more bool)) (more bool, err error) {
	for more = true; len(block) > 0 && more; {
		if block, err = list.decode(block); err != nil {
			return false, err
		}
		for i := 0; i < list.Len() && more; i++ {
			more = visit(list.At(i).After(linesBefore))
		}
	}
	return more, nil
}

// Examples words the first few rejects, and the one that is too many if most is not negative.
func Examples(ctx context.Context, all []Stored, few, most int64) (examples []string, err error) {
	var seen int64
	visit := func(r Reject) bool {
		seen++
		if seen <= few || seen == most+1 {
			examples = append(examples, r.String())
		}
		return seen <= most || most < 0 && seen < few
	}
	for i, more := 0, true; i < len(all) && more && err == nil; i++ {
		err = parts.ReadBlocks(ctx, all[i].Run, func(block []byte) (_ bool, err error) {
			more, err = each(block, all[i].LinesBefore, new(List), visit)
			return more, err
		})
	}
	return examples, err
}
