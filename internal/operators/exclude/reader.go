package exclude

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/recordmill/recordmill/internal/operators/features"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/rules/words"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// A reader is the feed.Sink that adds the items of one file after another to an index.
type reader struct {
	step  *exclude
	index *index
	// isSeen says of each field whether any item has had text in it.
	isSeen   []bool
	words    int
	joiner   operator.TextJoiner
	splitter words.Splitter

	// The rest is about the current file.
	converter                   *record.Converter
	linesBefore                 int64
	texts, tooShort, emptyItems int
	err                         error
}

func (r *reader) refuse(format string, args ...any) error {
	// The step has the input's keys as its own.
	cause := strings.ReplaceAll(fmt.Sprintf(format, args...), "set input.", "set the step's ")
	return &sources.DataError{Message: r.step.site.Title() + ": " + cause}
}

func (r *reader) read(ctx context.Context, rules *record.Program, source sources.File, name string) error {
	if source.IsInDataset {
		stored, err := sources.StoredSpec(ctx, storage.Dir(source.Path))
		if stored != nil {
			rules, err = rules.ForDataset(stored)
		}
		if err != nil {
			return err
		}
	}
	r.index.files = append(r.index.files, file{name: name})
	r.converter = rules.NewConverter()
	r.texts, r.tooShort, r.emptyItems = 0, 0, 0
	r.converter.SetFile(ctx, "", source.Fields(), 0)
	settings := &sources.Settings{
		Input: r.step.settings.Benchmarks, MaxRecordSize: schema.DefaultMaxRecordSize,
		Wants: rules.Wants, IsField: rules.ReadsColumn, OnlyField: rules.OnlyField(),
	}
	var guesses []string
	err := sources.ReadWhole(ctx, source, settings, r, func(opened *sources.Opened, linesBefore int64) bool {
		r.linesBefore, guesses = linesBefore, opened.Guesses
		return r.err == nil
	})
	if err = cmp.Or(r.err, err); err != nil {
		return err
	}
	if r.texts == 0 {
		return r.refuse("no item of %s has text in %s; see to fields, and for JSON to records or orient",
			display.Escape(name), display.Quote(strings.Join(r.step.settings.Fields, ", ")))
	}
	if r.emptyItems > 0 {
		guesses = append(guesses, display.Count(r.emptyItems, "item")+" cannot be searched for, having no text in any of the fields")
	}
	if r.tooShort > 0 {
		guesses = append(guesses, fmt.Sprintf("%s of its %s cannot be searched for, having fewer than %d words",
			display.Number(r.tooShort), display.Count(r.texts, "text"), r.index.least))
	}
	for _, warning := range guesses {
		r.index.warnings = append(r.index.warnings, display.Escape(name)+": "+warning)
	}
	return nil
}

func (r *reader) add(at feed.Place, given *features.Given) bool {
	r.converter.Reset()
	if err := given.AddTo(r.converter); err != nil {
		return r.Reject(at, nil, err)
	}
	number := len(r.index.files) - 1
	r.index.files[number].unit = at.Unit
	columns, textsBefore := r.converter.Batch.Pointers(), r.texts
	for field := range columns {
		hashes := r.splitter.Hashes(r.joiner.Join(columns[field:field+1], 0))
		if len(hashes) == 0 {
			continue
		}
		r.isSeen[field] = true
		r.texts++
		if r.words += len(hashes); r.words > mostWords {
			return r.Reject(at, nil, fmt.Errorf("the benchmarks have more than %s words; name fewer fields or files", display.Number(mostWords)))
		} else if len(hashes) < r.index.least {
			r.tooShort++
			continue
		}
		own := item{int32(number), int32(field), at.After(r.linesBefore).N}
		r.index.add(hashes, own)
		// One turn of a dialogue, say, may be quoted without the others.
		for part := range r.joiner.Parts() {
			if hashes = r.splitter.Hashes(part); len(hashes) >= r.index.least && len(hashes) < r.index.ngram {
				r.index.add(hashes, own)
			}
		}
	}
	if r.texts == textsBefore {
		r.emptyItems++
	}
	return true
}

func (r *reader) JSON(at feed.Place, text []byte) bool {
	return r.add(at, &features.Given{Text: text})
}

func (r *reader) Tape(at feed.Place, tape *values.Tape) bool {
	return r.add(at, &features.Given{Tape: tape})
}

func (r *reader) Example(at feed.Place, example []byte) bool {
	return r.add(at, &features.Given{Text: example, IsExample: true})
}

func (r *reader) Rows(block *feed.Block, first, end int) bool {
	for row := first; row < end && r.err == nil; row++ {
		r.add(block.Place(row), &features.Given{Block: block, Row: row})
	}
	return r.err == nil
}

// Reject ends the build, since an item that is skipped would leak.
func (r *reader) Reject(at feed.Place, _ []byte, cause error) bool {
	r.err = r.refuse("%s: %v", at.After(r.linesBefore).In(r.index.files[len(r.index.files)-1].name), cause)
	return false
}

func (r *reader) BlankRow() {}
