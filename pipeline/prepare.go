package main

import (
	"context"
	"flag"
	"os"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/engine/single"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/pipeline/internal/preparing"
)

var prepareCommand = command{
	name: "prepare", arguments: "--spec=FILE [FLAGS]", summary: "serve single records to the Python package's Preparer",
	examples: []string{"recordmill prepare --spec=specs/census.yaml --learned=out/census/1.0.0 --without=income"},
	define: func(flags *flag.FlagSet, c *console) func(context.Context, []string) error {
		f := new(specFlags)
		f.defineInput(flags)
		without := flags.String("without", "", "leave out these features, such as a label: `a,b`")
		source := flags.String("source", "", "take the records as from the source of this `name`")
		return func(ctx context.Context, args []string) error {
			spec, err := f.load(ctx, args)
			if err == nil && *without != "" {
				err = leaveOut(spec, strings.Split(*without, ","))
			}
			if err != nil {
				return err
			}
			options := single.Options{Source: *source, Learned: f.options.Learned, AllowsPython: f.options.AllowPython}
			return preparing.Serve(ctx, spec, options, os.Stdin, c.out)
		}
	},
}

// leaveOut also drops what only chooses or judges records, since that may name the features.
func leaveOut(spec *schema.Spec, names []string) error {
	for _, name := range names {
		i := slices.IndexFunc(spec.Features, func(f schema.Feature) bool { return f.Name == name })
		if i < 0 {
			return usageError("there is no feature " + display.Quote(name) + " to leave out, among those outside the steps")
		}
		spec.Features = slices.Delete(spec.Features, i, i+1)
	}
	spec.Input.Partition, spec.Dedup, spec.Expect = nil, nil, nil
	spec.Output.SupervisedKeys = [2]string{}
	spec.Steps = slices.DeleteFunc(spec.Steps, func(s schema.Step) bool { return slices.Contains([]string{"partition", "dedup", "mix"}, s.Kind) })
	return nil
}
