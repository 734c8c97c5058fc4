package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/rules/where"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/pipeline/internal/printing"
	"github.com/recordmill/recordmill/shards"
)

var catCommand = command{
	name: "cat", arguments: "DIR|FILE... [FLAGS]", summary: "print a dataset, or any TFRecord or ArrayRecord files, as JSON",
	examples: []string{
		"recordmill cat out/reviews/1.0.0 --split=test --limit=3",
		`recordmill cat out/reviews/1.0.0 --where='rating < 2' --count`,
		"recordmill cat out/reviews/1.0.0 --split=train --index=5",
		"recordmill cat old.tfrecord.gz --features=id,label",
		"recordmill cat out/reviews/1.0.0 --format=instances --batch=8",
	},
	define: func(flags *flag.FlagSet, c *console) func(context.Context, []string) error {
		o := &cat{console: c}
		flags.StringVar(&o.specPath, "spec", "", "a spec's `file`, to restore the shapes in bare files")
		flags.StringVar(&o.format, "format", "jsonl", "the `form`: jsonl, or TensorFlow Serving request bodies: instances, inputs or examples; columns is for the Python package")
		flags.IntVar(&o.batch, "batch", 32, "put `n` records in each request body (default 32)")
		flags.StringVar(&o.split, "split", "", "print only the split of this `name`")
		flags.Int64Var(&o.limit, "limit", -1, "print only the first `n` records")
		flags.Int64Var(&o.index, "index", -1, "print only the record at index `n`, from 0, or with --limit those from there on")
		flags.StringVar(&o.features, "features", "", "print only these features or groups: `a,b/c`")
		flags.StringVar(&o.where, "where", "", "print only the records for which this CEL `expression` holds")
		flags.BoolVar(&o.decode, "decode", false, "print tokens as text, and a loss mask as the texts that it covers")
		flags.BoolVar(&o.count, "count", false, "print only the number of records")
		return o.run
	},
}

type cat struct {
	console                                  *console
	specPath, format, split, features, where string
	batch                                    int
	limit                                    int64
	// index goes down as records are passed over.
	index         int64
	count, decode bool
	// records counts those printed, file is the one being read, and failure is what ended that.
	records int64
	file    string
	failure error
}

func (o *cat) run(ctx context.Context, paths []string) error {
	switch {
	case !slices.Contains(printing.Formats, o.format) && o.format != columnsFormat:
		return usageError("unknown format " + display.Quote(o.format) + "; want one of " + strings.Join(printing.Formats, ", "))
	case o.batch < 1:
		return usageError("want a --batch of 1 or more")
	case o.limit < -1:
		return usageError("want a --limit of 0 or more")
	case o.index < -1:
		return usageError("want an --index of 0 or more")
	case o.index >= 0 && o.where != "":
		return usageError("--index cannot go with --where")
	case o.index >= 0 && o.limit == -1:
		o.limit = 1
	}
	index := o.index
	o.index = max(index, 0)
	spec, err := optionalSpec(ctx, o.specPath, paths)
	if err != nil {
		return err
	}
	if o.count {
		var stop func()
		ctx, _, stop = o.console.showReading(ctx)
		defer stop()
	}
	out := bufio.NewWriterSize(o.console.out, 64<<10)
	if o.format == columnsFormat {
		return o.printColumns(ctx, out, paths[0])
	}
	printer := printing.NewPrinter(out, o.format, o.batch)
	for i := 0; i < len(paths) && err == nil; i++ {
		err = o.print(ctx, printer, paths[i], spec)
	}
	// What came before a fault is still printed.
	if err := cmp.Or(err, printer.Flush(), out.Flush()); err != nil {
		return err
	}
	if index >= 0 && o.records == 0 && o.limit > 0 {
		return usageError("there is no record at index " + display.Number(index) + " among " + display.Number(index-o.index))
	}
	for _, warning := range printer.Warnings() {
		o.console.warn(warning)
	}
	if o.count {
		return o.console.print(strconv.FormatInt(o.records, 10))
	}
	return nil
}

func (o *cat) print(ctx context.Context, printer *printing.Printer, path string, spec *schema.Spec) error {
	found, err := findRecords(ctx, o.console, path, o.split)
	if err != nil {
		return err
	}
	if o.records == o.limit {
		return nil
	}
	if found.lacksManifest {
		o.console.warn(display.Escape(path) + ": " + shards.ErrNoDataset.Error())
	}
	var manifest *shards.Manifest
	if found.dataset != nil {
		manifest = found.dataset.Manifest
	}
	if spec == nil && found.dataset != nil {
		stored, err := found.dataset.Spec()
		if err != nil {
			return err
		}
		spec = (*schema.Spec)(stored)
	}
	var features []string
	if o.features != "" {
		features = strings.Split(o.features, ",")
	}
	if err := printer.Use(spec, features); err != nil {
		return usageError(err.Error())
	}
	if o.decode {
		if err := printer.DecodeTokens(ctx, path, manifest, spec); errors.Is(err, printing.ErrNoTokens) {
			return usageError(err.Error())
		} else if err != nil {
			return err
		}
	}
	filter, err := o.filter(spec)
	if err != nil {
		return usageError(err.Error())
	}
	var threads []container.Visitor
	for i := range printer.Threads {
		thread := &catThread{cat: o, printer: printer, renderer: &printer.Threads[i]}
		if filter != nil {
			thread.tester = filter.NewTester()
		}
		threads = append(threads, thread)
	}
	err = o.printFiles(ctx, found, threads)
	if found.dataset != nil && errors.Is(err, shards.ErrChanged) {
		return fmt.Errorf("%s was replaced while it was being read, so only a part of the old dataset was printed; run cat again",
			display.Escape(path))
	}
	return err
}

// filter returns nil if all records are wanted.
func (o *cat) filter(spec *schema.Spec) (*where.Filter, error) {
	switch {
	case o.where == "":
		return nil, nil
	case spec == nil:
		return nil, errors.New("--where needs the features' types, so give a dataset's folder or --spec")
	}
	return where.Compile(spec, "--where", o.where)
}

func (o *cat) printFiles(ctx context.Context, found recordFiles, threads []container.Visitor) error {
	for _, file := range found.files {
		if found.dataset != nil && o.index > 0 && o.index >= file.records {
			o.index -= file.records
			continue
		}
		o.file = file.path
		limit := max(o.limit-o.records, -1)
		if o.where != "" {
			limit = -1
		}
		count, err := o.scanFile(file, limit, threads)
		if errors.Is(err, shards.ErrChanged) {
			return err // it explains whatever else went wrong
		}
		if err = cmp.Or(ctx.Err(), o.failure, err); err != nil || o.records == o.limit {
			return err
		}
		if found.dataset != nil && count != file.records {
			cause := "it has " + display.Count(count, "record") + ", and the manifest says " + display.Number(file.records)
			return shards.Fault{Path: file.path, Cause: cause}
		}
	}
	return nil
}

func (o *cat) scanFile(file recordFile, limit int64, threads []container.Visitor) (count int64, err error) {
	stream, err := file.open(0, -1)
	if err != nil {
		return 0, err
	}
	records, passed, err := file.recordsFrom(stream, o.index)
	o.index -= passed
	if err == nil {
		return container.Scan(records, passed, limit, threads...), stream.Close()
	}
	_ = stream.Close() // the first error says more
	if errors.Is(err, shards.ErrChanged) {
		return 0, err
	}
	return 0, shards.Fault{Path: file.path, Cause: err.Error()}
}

// A catThread renders some records beside other threads, and prints them in its turn.
type catThread struct {
	*cat
	printer  *printing.Printer
	renderer *printing.Renderer
	texts    batch.Lists[byte]
	// isWanted is set only if there is a tester.
	tester   *where.Tester
	isWanted []bool
}

func (t *catThread) Work(records []container.Record) {
	t.texts.Truncate(0)
	if t.tester != nil {
		t.isWanted = t.tester.TestAll(records)
	}
	for i := 0; i < len(records) && records[i].Err == nil; i++ {
		if t.wants(i) && !t.count {
			t.texts.Values, records[i].Err = t.renderer.AppendJSON(t.texts.Values, records[i].Data)
		}
		t.texts.Close()
	}
}

func (t *catThread) wants(record int) bool { return t.tester == nil || t.isWanted[record] }

func (t *catThread) Deliver(records []container.Record) bool {
	for i := 0; i < len(records) && t.failure == nil && t.records != t.limit; i++ {
		if r := &records[i]; r.Err != nil {
			t.failure = shards.Fault{Path: t.file, Record: r.Number, Offset: r.Offset, Cause: r.Err.Error()}
		} else if !t.wants(i) {
			continue
		} else if !t.count {
			t.failure = t.printer.Add(t.texts.At(i))
		}
		t.records++
	}
	return t.failure == nil && t.records != t.limit
}
