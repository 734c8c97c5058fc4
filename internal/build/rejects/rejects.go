// Package rejects keeps the records that a build cannot use, words them, and says how many are too many.
package rejects

import (
	"context"
	"encoding/json"
	"io"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/build/parts"
	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/feed"
	"github.com/recordmill/recordmill/internal/filenames"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/values"
)

// A Reject is a bad record.
type Reject struct {
	File string
	// Place counts lines from the start of the piece.
	Place feed.Place
	// IsMidFile says that the piece starts inside its file, after the lines of earlier ranges.
	IsMidFile     bool
	Feature, Kind string
	Message       string
	Raw           []byte
}

// After returns the reject with its line in the file, given the lines in earlier ranges.
func (r Reject) After(lines int64) Reject {
	if r.IsMidFile && r.Place.Unit == feed.Line {
		r.Place.N += lines
	}
	return r
}

func (r Reject) String() string { return r.Place.In(r.File) + ": " + r.Message }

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

// Stored is one range's rejects in storage, as lines of JSON, with the lines of its file that come before it.
type Stored struct {
	Run         parts.Run
	LinesBefore int64
}

// each visits rejects in the order of the input, while visit asks for more.
func each(ctx context.Context, all []Stored, visit func(Reject) (more bool, err error)) (err error) {
	for i, more := 0, true; i < len(all) && more && err == nil; i++ {
		err = parts.Read(ctx, all[i].Run, func(r io.Reader) (err error) {
			for lines := json.NewDecoder(r); more && err == nil; {
				var reject Reject
				if err = lines.Decode(&reject); err == io.EOF {
					return nil
				} else if err == nil {
					more, err = visit(reject.After(all[i].LinesBefore))
				}
			}
			return err
		})
	}
	return err
}

// Examples words the first few rejects, and the one that is too many if most is not negative.
func Examples(ctx context.Context, all []Stored, most int64) (examples []string, err error) {
	const few = 5
	var seen int64
	err = each(ctx, all, func(r Reject) (bool, error) {
		seen++
		if seen <= few || seen == most+1 {
			examples = append(examples, r.String())
		}
		return seen <= most || most < 0 && seen < few, nil
	})
	return examples, err
}

// Write writes the lines of rejected.jsonl.
func Write(ctx context.Context, w io.Writer, all []Stored) error {
	var line []byte
	return each(ctx, all, func(r Reject) (bool, error) {
		line = appendLine(line[:0], r)
		_, err := w.Write(line)
		return true, err
	})
}

// appendLine appends a line of rejected.jsonl.
func appendLine(dst []byte, r Reject) []byte {
	dst = values.AppendString(append(dst, `{"file":`...), []byte(r.File))
	if r.Place.Unit != feed.WholeFile {
		dst = strconv.AppendInt(append(dst, `,"`+r.Place.Unit+`":`...), r.Place.N, 10)
	}
	dst = values.AppendString(append(dst, `,"feature":`...), []byte(r.Feature))
	dst = values.AppendString(append(dst, `,"kind":`...), []byte(r.Kind))
	dst = values.AppendString(append(dst, `,"error":`...), []byte(r.Message))
	dst = append(dst, `,"raw":`...)
	if utf8.Valid(r.Raw) {
		dst = values.AppendString(dst, r.Raw)
	} else {
		dst = values.AppendBase64(dst, r.Raw)
	}
	return append(dst, "}\n"...)
}

// An Allowance is how many bad records a build may skip. Its fields are those of transforms.Allowance.
type Allowance struct {
	Count   int64
	Percent float64
}

func (a Allowance) String() string {
	if a.Percent > 0 {
		return strconv.FormatFloat(a.Percent, 'f', -1, 64) + "%"
	}
	return strconv.FormatInt(a.Count, 10)
}

// Most returns the count past which a build has surely failed, or -1 if that shows only at its end.
func (a Allowance) Most() int64 {
	if a.Percent > 0 {
		return -1
	}
	return a.Count
}

// IsSpent reports whether so many bad records fail a build, however many good ones follow.
func (a Allowance) IsSpent(rejected int64) bool { return a.Most() >= 0 && rejected > a.Most() }

// Allows reports whether so many bad records may be skipped, beside so many good ones.
func (a Allowance) Allows(rejected, kept int64) bool {
	if a.Percent == 0 {
		return a.Count < 0 || rejected <= a.Count
	}
	// In decimal, so that 0.1% of 1,000 is one record and not a hair less.
	percent, _ := new(big.Rat).SetString(strings.TrimSuffix(a.String(), "%"))
	return rejected == 0 || big.NewRat(100*rejected, rejected+kept).Cmp(percent) <= 0
}

// Exceeded words the failure, after the messages of some bad records.
func (a Allowance) Exceeded(examples []string, rejected, kept int64) error {
	advice := "to skip bad records and list them in " + filenames.Rejected + ", set --max_bad_records"
	if a.Percent > 0 {
		advice = display.Number(rejected) + " of " + display.Count(rejected+kept, "record") + " are bad, more than --max_bad_records=" + a.String()
	} else if a.Count > 0 {
		advice = "there are more bad records than --max_bad_records=" + a.String()
	}
	return &sources.DataError{Message: strings.Join(append(examples, advice), "\n")}
}
