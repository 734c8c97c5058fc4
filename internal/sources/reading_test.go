package sources_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	examples "github.com/recordmill/recordmill/internal/columns/encode"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/serializer"
	"github.com/recordmill/recordmill/specs"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// files maps paths to their content.
type files map[string]string

func (f files) writeTo(dir string) string {
	for name, content := range f {
		path := filepath.Join(dir, name)
		must(0, os.MkdirAll(filepath.Dir(path), 0o755))
		must(0, os.WriteFile(path, []byte(content), 0o644))
	}
	return dir
}

// A setup is a spec, as the insides of two YAML maps, and the sizes to read with.
type setup struct {
	input, features  string
	rangeSize        int64
	chunkSize, limit int
}

func (s setup) spec(dir string) *schema.Spec {
	spec := must(schema.Parse(fmt.Appendf(nil, "name: test\ninput: {%s}\nfeatures: {%s}\n", s.input, s.features)))
	if spec.Input.Base = dir; spec.Input.Splits == nil {
		spec.Input.Splits = []schema.Split{{Name: schema.DefaultSplit, Paths: []string{"."}}}
	}
	return spec
}

// A reading is a feed.Sink that does as a build does, and keeps the results as text.
type reading struct {
	// lines holds each record as JSON, and each bad record's message. An error that ends the reading comes last.
	lines     []string
	places    []feed.Place
	guesses   []string
	blankRows int
	ranges    int

	converter *record.Converter
	printer   *serializer.Deserializer
	file      string
	before    int64 // lines in earlier chunks of the file
	seam      sources.Seam
	err       error
}

func (s setup) read(dir string) *reading {
	ctx, spec := context.Background(), s.spec(dir)
	r := &reading{converter: must(record.Compile(spec)).NewConverter(), printer: must(serializer.NewDeserializer((*specs.Spec)(spec)))}
	settings := &sources.Settings{
		Input: spec.Input, MaxRecordSize: cmp.Or(s.limit, 1<<20), TextChunkSize: s.chunkSize, Wants: r.converter.Wants,
		OnlyField: r.converter.OnlyField(), IsField: r.converter.ReadsColumn,
	}
	ranges, err := sources.Plan(ctx, must(sources.Find(ctx, spec, sources.FindOptions{})), cmp.Or(s.rangeSize, math.MaxInt32), settings)
	r.ranges = len(ranges)
	var seams sources.Seams
	for i := 0; i < len(ranges) && err == nil; i++ {
		for pieces, before := ranges[i], *r; pieces != nil; {
			*r = before
			err = r.readRange(ctx, pieces, settings)
			pieces = seams.Check(pieces, r.seam)
		}
	}
	if err != nil {
		r.lines = append(r.lines, "error: "+strings.TrimPrefix(err.Error(), dir+string(filepath.Separator)))
	}
	return r
}

func (r *reading) readRange(ctx context.Context, pieces sources.Range, settings *sources.Settings) (err error) {
	r.seam = sources.Seam{}
	for i := 0; i < len(pieces) && err == nil; i++ {
		err = sources.Explain(pieces[i].File, r.readPiece(ctx, pieces[i], settings))
	}
	return err
}

func (r *reading) readPiece(ctx context.Context, piece sources.Piece, settings *sources.Settings) (err error) {
	opened, err := sources.Open(ctx, piece, settings)
	if err != nil {
		return err
	}
	defer func() {
		r.seam, err = sources.Seam{Guess: max(r.seam.Guess, opened.Seam().Guess), Next: opened.Seam().Next}, cmp.Or(err, opened.Close())
	}()
	if piece.Start == 0 {
		r.file, r.before, r.guesses = filepath.Base(piece.Name()), 0, append(r.guesses, opened.Guesses...)
	}
	r.converter.SetFile(ctx, opened.Dir(), piece.Fields(), int64(settings.MaxRecordSize))
	for w := feed.NewBudget(1, settings.MaxRecordSize).NewWorkspace(); r.err == nil; w.Release() {
		chunk, err := opened.Next(w)
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		lines, err := chunk(r)
		r.before, r.err = r.before+lines, cmp.Or(r.err, err)
	}
	return r.err
}

func (r *reading) take(at feed.Place, example []byte, err error) bool {
	if at.Unit == feed.Line {
		at.N += r.before
	}
	if r.places = append(r.places, at); err != nil {
		r.lines = append(r.lines, at.In(r.file)+": "+err.Error())
	} else {
		r.lines = append(r.lines, string(must(r.printer.AppendJSON(nil, example))))
	}
	return true
}

func (r *reading) JSON(at feed.Place, text []byte) bool {
	example, err := r.encoded(r.converter.AddJSON(text))
	return r.take(at, example, err)
}

func (r *reading) Rows(block *feed.Block, first, end int) bool {
	for row := first; row < end; row++ {
		var faults []record.RowFault
		if _, faults, r.err = r.converter.AddRows(&block.Columns, row, row+1); r.err != nil {
			return false
		}
		var fault error
		if len(faults) > 0 {
			fault = faults[0].Err
		}
		example, err := r.encoded(fault)
		r.take(block.Place(row), example, err)
	}
	return true
}

func (r *reading) Tape(at feed.Place, record *values.Tape) bool {
	example, err := r.encoded(r.converter.AddTape(record))
	return r.take(at, example, err)
}

func (r *reading) Example(at feed.Place, record []byte) bool {
	example, err := r.encoded(r.converter.AddExample(record))
	return r.take(at, example, err)
}

func (r *reading) Reject(at feed.Place, _ []byte, cause error) bool { return r.take(at, nil, cause) }

func (r *reading) BlankRow() { r.blankRows++ }

// matches reports whether text is the pattern, in which "…" stands for anything.
func matches(text, pattern string) bool {
	first, rest, hasGap := strings.Cut(pattern, "…")
	text, ok := strings.CutPrefix(text, first)
	if !ok || !hasGap {
		return ok && text == ""
	}
	for i := range len(text) + 1 {
		if matches(text[i:], rest) {
			return true
		}
	}
	return false
}

// expect compares lines with a pattern for each, one a line.
func expect(t *testing.T, what string, got []string, want string) {
	t.Helper()
	if !slices.EqualFunc(got, strings.FieldsFunc(want, func(c rune) bool { return c == '\n' }), matches) {
		t.Errorf("%s:\n%.2000s\nwant:\n%.2000s", what, strings.Join(got, "\n"), want)
	}
}

// A fileCase is one file and what reading it must give and report.
type fileCase struct {
	name, file, input, features string
	content, want, guesses      string
	limit, blankRows            int
}

// check reads each case whole, and again in small ranges and chunks. Usual fills in what a case leaves out.
func check(t *testing.T, usual fileCase, cases []fileCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			dir := files{cmp.Or(c.file, usual.file): c.content}.writeTo(t.TempDir())
			s := setup{input: cmp.Or(c.input, usual.input), features: cmp.Or(c.features, usual.features), limit: cmp.Or(c.limit, usual.limit)}
			for range 2 {
				r := s.read(dir)
				expect(t, "records", r.lines, cmp.Or(c.want, usual.want))
				expect(t, "guesses", r.guesses, c.guesses)
				if r.blankRows != c.blankRows {
					t.Errorf("got %d blank rows, want %d", r.blankRows, c.blankRows)
				}
				s.rangeSize, s.chunkSize = int64(len(c.content)/5+1), len(c.content)/50+3
			}
		})
	}
}

// none is the result of a file without records.
const none = "\n"

// encoded takes the result of adding one record, and returns its Example.
func (r *reading) encoded(err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer r.converter.Reset()
	encoder := examples.New(r.converter.Spec().Leaves(), false)
	encoder.Pack(r.converter.Batch)
	return encoder.AppendExample(nil), nil
}
