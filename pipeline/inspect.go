package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"syscall"
	"time"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/pipeline/internal/report"
	"github.com/recordmill/recordmill/shards"
)

var inspectCommand = command{
	name: "inspect", arguments: "DIR [FLAGS]", summary: "show a dataset's splits, shards and feature statistics",
	examples: []string{"recordmill inspect out/reviews/1.0.0", "recordmill inspect out/reviews/1.0.0 --html=reviews.html"},
	define: func(flags *flag.FlagSet, c *console) func(context.Context, []string) error {
		o := &reportFlags{console: c}
		flags.BoolVar(&o.json, "json", false, "print one JSON object, with every shard and each split's statistics")
		flags.StringVar(&o.page, "html", "", "also write a report with charts and sample records to this `file`")
		return func(ctx context.Context, args []string) error {
			if len(args) != 1 {
				return o.show(ctx, nil, usageError("give one dataset's folder"))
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
	if err != nil {
		return nil, explainNoDataset(ctx, dir, err)
	}
	return dataset, nil
}

// show prints a report, or passes on the error that was met in making it.
func (o *reportFlags) show(ctx context.Context, r printable, err error) error {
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

func explainNoDataset(ctx context.Context, path string, err error) error {
	if errors.Is(err, syscall.ENOTDIR) {
		return errors.New(display.Escape(path) + " is no folder; inspect and diff take a dataset's folder, and cat and verify take bare files too")
	}
	if errors.Is(err, shards.ErrNoDataset) {
		if dataset := datasetBelow(ctx, path); dataset != "" {
			return fmt.Errorf("%w; did you mean %s?", err, display.Escape(dataset))
		}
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
