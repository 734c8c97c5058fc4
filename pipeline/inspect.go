package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"syscall"

	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/pipeline/internal/report"
	"github.com/recordmill/recordmill/shards"
)

var inspectCommand = command{
	name: "inspect", arguments: "DIR [FLAGS]", summary: "show a dataset's splits, shards and feature statistics",
	examples: []string{"recordmill inspect out/reviews/1.0.0", "recordmill inspect out/reviews/1.0.0 --html=reviews.html"},
	define: func(flags *flag.FlagSet, c *console) func(context.Context, []string) error {
		o := &inspect{console: c}
		flags.BoolVar(&o.json, "json", false, "print one JSON object, with every shard and each split's statistics")
		flags.StringVar(&o.page, "html", "", "also write a report with charts and sample records to this `file`")
		return o.run
	},
}

type inspect struct {
	console *console
	json    bool
	page    string
}

func (o *inspect) run(ctx context.Context, args []string) error {
	dataset, err := o.describe(ctx, args)
	switch {
	case err != nil && o.json:
		return cmp.Or(err, o.console.printJSON(newOutcome(err)))
	case err != nil:
		return err
	case o.json:
		return o.console.printJSON(dataset)
	}
	return o.console.print(dataset.Text())
}

func (o *inspect) describe(ctx context.Context, args []string) (*report.Dataset, error) {
	if len(args) != 1 {
		return nil, usageError("give one dataset's folder")
	}
	if err := checkPaths(args[0], o.page); err != nil {
		return nil, err
	}
	if o.page != "" && isInFolder(args[0], o.page) {
		return nil, usageError("put the report outside the dataset's folder: a build refuses a folder that holds other files")
	}
	dataset, err := report.Read(ctx, args[0])
	if err != nil {
		return nil, explainNoDataset(ctx, args[0], err)
	} else if o.page == "" {
		return dataset, nil
	}
	page, err := dataset.HTML(ctx)
	if err == nil {
		err = storage.WriteFile(ctx, o.page, storage.Replace, page)
	}
	if err == nil {
		o.console.note("Wrote " + display.Escape(o.page) + ".")
	}
	return dataset, err
}

func explainNoDataset(ctx context.Context, path string, err error) error {
	if errors.Is(err, syscall.ENOTDIR) {
		return errors.New(display.Escape(path) + " is no folder; inspect takes a dataset's folder, and cat and verify take bare files too")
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
