package main

import (
	"cmp"
	"context"
	"flag"

	"github.com/recordmill/recordmill/internal/engine/single"
	"github.com/recordmill/recordmill/pipeline/internal/preview"
)

var previewCommand = command{
	name: "preview", arguments: "--spec=FILE [FLAGS]", summary: "show the first records beside their input, and after each step",
	examples: []string{"recordmill preview --spec=specs/taxi.yaml", "recordmill preview --spec=s.yaml --input=new.csv --limit=50"},
	define: func(flags *flag.FlagSet, c *console) func(context.Context, []string) error {
		f := new(specFlags)
		f.defineInput(flags)
		limit := flags.Int("limit", 10, "show the first `n` records of each split's input (default 10)")
		return func(ctx context.Context, args []string) error {
			spec, err := f.load(ctx, args)
			if err != nil {
				return err
			} else if *limit < 1 || len(spec.Input.AllSplits()) == 0 {
				return usageError("preview needs a --limit of 1 or more, and --input or input.paths in the spec")
			}
			table, err := preview.Table(ctx, spec, single.Options{Learned: f.options.Learned, AllowsPython: f.options.AllowPython}, *limit, c.warn)
			if table == "" {
				return err
			}
			return cmp.Or(c.print(table), err)
		}
	},
}
