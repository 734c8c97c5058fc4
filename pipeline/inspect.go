package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"time"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/pipeline/internal/report"
)

var inspectCommand = command{
	name: "inspect", arguments: "DIR|FILES [FLAGS]", summary: "show a dataset's splits, shards and feature statistics",
	examples: []string{"recordmill inspect out/reviews/1.0.0", "recordmill inspect out/reviews/1.0.0 --html=reviews.html"},
	define: func(flags *flag.FlagSet, c *console) func(context.Context, []string) error {
		o := &reportFlags{console: c}
		flags.BoolVar(&o.json, "json", false, "print one JSON object, with every shard and each split's statistics")
		flags.StringVar(&o.page, "html", "", "also write a report with charts and sample records to this `file`")
		return func(ctx context.Context, args []string) error {
			if len(args) != 1 {
				return o.show(ctx, nil, usageError("give one dataset's folder, or one path or quoted glob of TFRecord or ArrayRecord files"))
			}
			dataset, err := o.read(ctx, args[0])
			return o.show(ctx, dataset, err)
		}
	},
}

// reportFlags say in which forms a report is wanted.
type reportFlags struct {
	console *console
	json    bool
	page    string
	// scratch has the folders of the datasets that stand for bare files.
	scratch []string
}

type printable interface {
	Text() string
	HTML(context.Context) ([]byte, error)
}

func (o *reportFlags) read(ctx context.Context, dir string) (*report.Dataset, error) {
	if err := checkPaths(dir, o.page); err != nil {
		return nil, err
	}
	if o.page != "" && isInFolder(dir, o.page) {
		return nil, usageError("put the report outside the dataset's folder: a build refuses a folder that holds other files")
	}
	dataset, err := report.Read(ctx, dir)
	if !isNoDataset(err) {
		return dataset, err
	}
	if below := datasetBelow(ctx, dir); below != "" {
		return nil, fmt.Errorf("%w; did you mean %s?", err, display.Escape(below))
	}
	_, hasNoSpec := storage.Stat(ctx, storage.Join(dir, filenames.Spec))
	if hasNoSpec == nil {
		return nil, err // it is what a stopped build has left
	}
	dataset, bareErr := o.readBare(ctx, dir)
	if errors.Is(bareErr, sources.ErrNoMatch) {
		return nil, err
	}
	return dataset, bareErr
}

// show prints a report, or passes on the error that was met in making it.
func (o *reportFlags) show(ctx context.Context, r printable, err error) error {
	defer o.removeScratch()
	if err == nil && o.page != "" {
		err = o.writePage(ctx, r)
	}
	switch {
	case err != nil && o.json:
		return cmp.Or(err, o.console.printJSON(newEnding(err, time.Now(), o.console)))
	case err != nil:
		return err
	case o.json:
		return o.console.printJSON(r)
	}
	return o.console.print(r.Text())
}

func (o *reportFlags) writePage(ctx context.Context, r printable) error {
	page, err := r.HTML(ctx)
	if err == nil {
		err = storage.WriteFile(ctx, o.page, storage.Replace, page)
	}
	if err == nil {
		o.console.note("Wrote " + display.Escape(o.page) + ".")
	}
	return err
}

func isInFolder(dir, file string) bool {
	resolve := func(path string) string {
		if absolute, err := storage.Abs(path); err == nil {
			path = absolute
		}
		if target, err := filepath.EvalSymlinks(path); err == nil {
			return target
		}
		return path
	}
	_, inside := storage.Below(resolve(dir), storage.Join(resolve(storage.Dir(file)), storage.Base(file)))
	return inside
}
