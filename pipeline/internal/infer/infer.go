// Package infer proposes a spec that fits some files.
package infer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// Without Options.All, the start of up to sampleFiles files is read, for about SampleRecords in all.
const (
	SampleRecords = 10_000
	sampleFiles   = 100
)

// Options say what to read, and how.
type Options struct {
	Input         schema.Input
	All, NoHeader bool
	// Config names one of a card's configurations, and GuessesPerFile says that the user has left Input.PerFile open.
	Config         string
	GuessesPerFile bool
	Warn           func(string)
}

// A Result is a proposed spec.
type Result struct {
	// Sampled says in a sentence how much was read.
	Sampled string
	// Splits are those given, or those that the folders show.
	Splits   []schema.Split
	name     string
	input    schema.Input
	features []proposal
	// isSequenceExample is set only for a dataset that says so.
	isSequenceExample bool
}

// Infer reads the input, or a sample of it, and proposes its features.
func Infer(ctx context.Context, o Options) (*Result, error) {
	ctx, name := storage.WithPins(ctx), datasetName(o.Input.Splits)
	files, hasImagesBeside, err := arrange(ctx, &o)
	if err != nil {
		return nil, err
	}
	if stored, err := sources.SharedSpec(ctx, files); err != nil {
		return nil, err
	} else if stored != nil {
		return &Result{
			Sampled: "These are the features that the dataset describes.", Splits: o.Input.Splits,
			name: stored.Name, features: proposalsOf(stored.Features), isSequenceExample: stored.Output.SequenceExample,
		}, nil
	}
	if len(o.Input.Splits) == 1 {
		warnOfMixedSplits(files, o.Warn)
	}
	settings := &sources.Settings{Input: o.Input, MaxRecordSize: schema.DefaultMaxRecordSize, NoHeader: o.NoHeader, Wants: func(...string) bool { return true }}
	fields := o.Input.Splits[0].Fields
	if fields != nil {
		files = slices.DeleteFunc(files, func(f sources.File) bool { return f.Split != o.Input.Splits[0].Name })
		settings.Wants = func(path ...string) bool { return slices.Contains(slices.Collect(maps.Values(fields)), path[0]) }
	}
	if o.Input.Records == "" && o.Input.Format != "jsonl" && o.Input.Format != "coco" {
		recognise(ctx, files[0], settings)
	}
	if orient := settings.Input.Orient; orient != "" {
		o.Warn("the file is read as a table in the layout " + orient + "; if it is one record, remove input.orient")
	}
	var coco cocoFilter
	if settings.Input.Format == "coco" {
		settings.Wants = coco.wants
	}
	s, chosen, quota := &sample{}, len(files), -1
	if !o.All {
		chosen = min(chosen, sampleFiles)
		quota = SampleRecords / chosen
	}
	for i := range chosen {
		err := s.read(ctx, files[i*len(files)/chosen], settings, quota)
		if err == nil && o.Input.Encoding == "" {
			err = s.notUTF8
		}
		if err != nil && isAboutEncoding(err) {
			return nil, fmt.Errorf("%w; give infer the file's encoding, as in --encoding=windows-1252", err)
		} else if err != nil {
			return nil, err
		}
	}
	s.isPartial = s.isPartial || chosen < len(files)
	for _, guess := range s.guesses {
		o.Warn(guess)
	}
	if s.bad > 0 && s.records == 0 && s.format == "yolo" {
		return nil, errors.New(s.firstBad)
	} else if s.bad > 0 {
		o.Warn(fmt.Sprintf("%s could not be read, and would need --max_bad_records; the first is %s", display.Count(s.bad, "record"), s.firstBad))
	}
	r := &Result{Sampled: s.sampled(len(files)), Splits: o.Input.Splits, name: name, input: settings.Input}
	s.root.renameFields(fields)
	r.propose(ctx, s, files, coco.hasOutlines, o)
	if hasImagesBeside {
		r.features = withImage(ctx, files[0], &s.root, r.features)
	}
	if len(r.features) == 0 {
		return nil, errors.New("the input has no records, or they have no fields")
	}
	if !anyKept(r.features) {
		o.Warn("that would leave no feature at all, so the spec keeps them, with those defaults")
		keepAll(r.features)
	}
	return r, nil
}

func (r *Result) propose(ctx context.Context, s *sample, files []sources.File, hasOutlines bool, o Options) {
	if s.hasExamples {
		s.reshapeExamples()
	}
	r.input.NullValues, r.input.NoQuotes, r.input.BackslashEscapes = sharedNullWords(&s.root), s.noQuotes, s.backslashes && !s.noQuotes
	if r.input.NullValues != nil {
		o.Warn("input.null_values takes " + display.Escape(strings.Join(r.input.NullValues, ", ")) + " as missing, in columns of text too; remove it if that is text")
	}
	p := &proposer{isTyped: s.isTyped, isPartial: s.isPartial, takesMedia: s.format == "webdataset", nullWords: r.input.NullValues, warn: o.Warn}
	if slices.Contains([]string{"files", "text", "voc", "yolo", "masks"}, s.format) {
		p.warn = func(string) {}
	}
	r.features = p.members(&s.root, featurePlace{})
	applyHubMetadata(s.hubMetadata, r.features)
	switch s.format {
	case "voc", "yolo":
		r.features = detectionFeatures(ctx, s.format, files, &s.root, r.features)
	case "webdataset":
		r.features = withOneImage(&s.root, s.records, r.features)
	case "npy":
		if r.input.PerFile {
			r.features = arrayFeatures(ctx, files, r.features)
		}
	case "masks":
		r.features = maskFeatures(files, &s.root)
	case "coco":
		r.features = p.cocoFeatures(cocoLabel(ctx, files, r.input.Encoding), hasOutlines, &s.root, r.features)
	case "files":
		// With that format stated, an archive would be one record.
		r.features = fileFeatures(files, &s.root, r.features, o.Warn)
		if !slices.ContainsFunc(files, sources.File.IsMember) {
			r.input.Format = s.format
		}
	case "text":
		r.input.Format = s.format
		if lines := s.root.fields["text"]; lines != nil && lines.use.looksLikeRows() {
			o.Warn(`every line holds "::"; to read a table, name one file and give --delimiter=:: and, if it has no header, --header=false`)
		}
	case "csv", "tsv":
		// A name such as .txt leaves the format to the spec's features, which must not change it.
		name := strings.ToLower(storage.Base(files[0].Path))
		if strings.Contains(name, ".txt") || strings.Contains(name, ".json") {
			r.input.Format = s.format
		}
		if !o.NoHeader && slices.ContainsFunc(s.root.names, func(name string) bool { return values.IsNumber([]byte(name)) }) {
			o.Warn("the first row holds numbers; if it is no header, give --header=false")
		}
		if o.NoHeader {
			r.input.Columns = slices.DeleteFunc(slices.Clone(s.root.names), func(name string) bool { return !strings.HasPrefix(name, values.UnnamedColumn) })
		}
	}
}

// ClipBoxes lets the spec's boxes be cut to fit their images, and reports whether it has any.
func (r *Result) ClipBoxes() (found bool) {
	for _, group := range r.features {
		for i := range group.members {
			if box := &group.members[i]; box.Type == schema.BBox {
				box.Clip, box.comment, found = true, "some boxes reach outside their image", true
			}
		}
	}
	return found
}

func (s *sample) sampled(files int) string {
	if !s.isPartial {
		return fmt.Sprintf("Inferred from all %s in %s.", display.Count(s.records, "record"), display.Count(files, "file"))
	}
	return fmt.Sprintf("Inferred from a sample of %s, at the start of %d of %s; infer --all reads everything.",
		display.Count(s.records, "record"), s.files, display.Count(files, "file"))
}
