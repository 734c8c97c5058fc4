package infer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
	"github.com/recordmill/recordmill/tfexample"
)

// A sample is the feed.Sink that looks at records.
type sample struct {
	observer
	root    shape
	records int
	// files counts those read, and isPartial says that some records were not.
	files     int
	isPartial bool
	// format is the first file's.
	format                string
	isTyped, hasExamples  bool
	noQuotes, backslashes bool
	// hubMetadata is what Hugging Face says of the features in the first file that has any.
	hubMetadata string
	guesses     []string
	// bad counts unreadable records, and firstBad words the first.
	bad      int
	firstBad string
	// notUTF8 words the first of them that is in another encoding.
	notUTF8 error
	// lists counts those that are lists.
	lists int
	// onJSON, if set, sees each JSON record or, for one that is too large, its start.
	onJSON func(at feed.Place, text []byte, isWhole bool)
	// ragged holds, for each ragged feature of Examples, its sequence rank and the values in each innermost item.
	ragged map[string]*raggedKey

	file        sources.File
	at          feed.Place
	linesBefore int64
	quota       int
	row, cell   values.Tape
	scanner     jsonscan.Scanner
	parser      tfexample.Parser
}

// read looks at up to quota records of a file, or at all if that is negative.
func (s *sample) read(ctx context.Context, file sources.File, settings *sources.Settings, quota int) error {
	var first *sources.Opened
	var failure error
	err := sources.ReadWhole(ctx, file, settings, s, func(opened *sources.Opened, linesBefore int64) bool {
		if first == nil {
			first, failure = opened, s.begin(opened, file, quota)
		}
		s.linesBefore = linesBefore
		return failure == nil && s.quota != 0
	})
	s.isPartial = s.isPartial || s.quota == 0
	return cmp.Or(failure, err)
}

// begin notes what a file shows before its first record.
func (s *sample) begin(opened *sources.Opened, file sources.File, quota int) error {
	if s.format != "" && (s.format == "files") != (opened.Format == "files") {
		return fmt.Errorf("%s and %s are different kinds of file; name only one kind, with a glob such as 'DIR/**/*.{jpg,png}', or give --format",
			display.Escape(s.file.Name()), display.Escape(file.Name()))
	}
	s.file, s.quota, s.files = file, quota, s.files+1
	if s.format == "" {
		s.format, s.isTyped = opened.Format, opened.IsTyped()
	}
	s.noQuotes, s.backslashes = s.noQuotes || opened.NoQuotes, s.backslashes || opened.Backslashes
	for _, guess := range opened.Guesses {
		if !slices.Contains(s.guesses, guess) {
			s.guesses = append(s.guesses, guess)
		}
	}
	s.where = func() string { return s.at.After(s.linesBefore).In(file.Name()) }
	var prototype values.Tape
	hasSchema, err := opened.Prototype(&prototype)
	if err != nil {
		return sources.Explain(file, err)
	}
	if s.hubMetadata == "" {
		s.hubMetadata, _ = opened.Metadata("huggingface") // the features can be told without it
	}
	s.weight, s.at = 0, feed.Place{}
	if hasSchema {
		s.value(&s.root, &prototype, 0)
	}
	s.weight = 1
	return nil
}

// done ends a record, after adding the fields of its file's path.
func (s *sample) done() bool {
	s.records++
	fields := s.file.Fields()
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if field := s.root.field(name); field.seen() < s.records {
			s.pathField(field, s.file.Table.TypeOf(name), []byte(fields[name]))
		}
	}
	s.quota--
	return s.quota != 0
}

// pathField takes the type that a Delta table declares for it, if any.
func (s *sample) pathField(field *shape, declared string, text []byte) {
	switch {
	case len(text) == 0:
		field.nulls++
	case declared == "string":
		s.text(field, text)
	case declared == "date":
		s.scalar(field, &values.Token{Kind: values.Time, Unit: values.Days})
	case strings.HasPrefix(declared, "timestamp"):
		s.scalar(field, &values.Token{Kind: values.Time, Unit: values.Microseconds})
	default:
		s.tableCell(field, &values.Table{Point: '.'}, text)
	}
}

var errNoObject = errors.New("the record is not an object")

func (s *sample) JSON(at feed.Place, text []byte) bool {
	if err := s.scanner.Check(text); err != nil {
		return s.Reject(at, text, err)
	}
	s.scanner.Reset(text)
	if s.scanner.Peek() == '[' {
		s.lists++
	}
	if s.scanner.Peek() != '{' {
		return s.Reject(at, text, errNoObject)
	}
	s.at = at
	if s.onJSON != nil {
		s.onJSON(at, text, true)
	}
	s.value(&s.root, &s.scanner, 0)
	return s.done()
}

func (s *sample) Rows(block *feed.Block, first, end int) bool {
	more := true
	for row := first; row < end && more; row++ {
		if block.Table.IsTyped {
			block.WriteRow(&s.row, row, &s.cell)
			more = s.Tape(block.Place(row), &s.row)
			continue
		}
		s.at = block.Place(row)
		s.root.objects++
		for i, name := range block.Table.Columns {
			cells := &block.Vectors[i]
			s.tableCell(s.root.field(strings.TrimSpace(name)), block.Table, cells.Spans[row].In(cells.Text))
		}
		more = s.done()
	}
	return more
}

func (s *sample) Tape(at feed.Place, record *values.Tape) bool {
	s.at = at
	record.Rewind(0)
	s.value(&s.root, record, 0)
	return s.done()
}

func (s *sample) Reject(at feed.Place, raw []byte, cause error) bool {
	s.at = at
	if s.onJSON != nil && errors.Is(cause, feed.ErrTooLarge) {
		s.onJSON(at, raw, false)
	}
	if s.notUTF8 == nil && isAboutEncoding(cause) {
		s.notUTF8 = fmt.Errorf("%s: %w", s.where(), cause)
	}
	s.bad++
	if s.bad == 1 {
		s.firstBad = s.where() + ": " + cause.Error()
	}
	s.quota--
	return s.quota != 0
}

// isAboutEncoding reports whether an error is one that input.encoding may settle.
func isAboutEncoding(err error) bool {
	if syntax, ok := errors.AsType[*jsonscan.SyntaxError](err); ok && syntax.Encoding {
		return true
	}
	return strings.Contains(err.Error(), "input.encoding")
}

func (s *sample) BlankRow() {}
