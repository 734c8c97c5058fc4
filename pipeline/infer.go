package main

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/operators"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/pipeline/internal/infer"
	"github.com/recordmill/recordmill/specs"
	"github.com/recordmill/recordmill/transforms"
)

var inferCommand = command{
	name: "infer", arguments: "[SPLIT=]FILE... [FLAGS]", summary: "print a spec that fits the files",
	examples: []string{"recordmill infer data/ > s.yaml", "recordmill infer train=a.tsv test=b.tsv --header=false --all"},
	define: func(flags *flag.FlagSet, c *console) func(context.Context, []string) error {
		var o infer.Options
		flags.StringVar(&o.Input.Format, "format", "", "the input's `format`, if its names and content do not tell")
		flags.StringVar(&o.Input.Records, "records", "", "the `path` of keys under which a JSON file holds its records")
		flags.StringVar(&o.Input.Encoding, "encoding", "", "the text's `encoding`, such as utf-8, windows-1252 or shift_jis")
		flags.StringVar(&o.Input.Delimiter, "delimiter", "", "the `text` between cells, such as ; or ::")
		flags.StringVar(&o.Input.Decimal, "decimal", "", "the decimal `mark` in cells: . or ,")
		flags.StringVar(&o.Input.Sheet, "sheet", "", "the `name` of a workbook's sheet")
		flags.StringVar(&o.Config, "config", "", "the `name` of a configuration in a dataset's card")
		o.GuessesPerFile = true
		flags.BoolFunc("per_file", "take each NumPy file for one record, or with false for many", func(text string) (err error) {
			o.GuessesPerFile = false
			o.Input.PerFile, err = strconv.ParseBool(text)
			return err
		})
		flags.BoolVar(&o.All, "all", false, "read every record, not a sample")
		header := flags.Bool("header", true, "take the first row for the columns' names; false makes them up")
		return func(ctx context.Context, args []string) error {
			o.NoHeader, o.Warn = !*header, c.warn
			return runInfer(ctx, c, args, o)
		}
	},
}

func runInfer(ctx context.Context, c *console, args []string, o infer.Options) (err error) {
	if len(args) == 0 {
		return usageError("give the files, folders or globs to look at")
	}
	for i, arg := range args {
		if _, err := os.Stat(arg); err == nil && splitPrefix.MatchString(arg) {
			args[i] = "./" + arg // dt=1 is a folder, not a split
		}
	}
	given := &schema.Spec{Name: "flags", Input: o.Input, Features: []schema.Feature{{Name: "any", DType: schema.String}}}
	if given.Input.Splits, err = inputSplits(args, given); err != nil {
		return err
	}
	if err := operators.Check(given); err != nil {
		return err
	}
	o.Input = given.Input
	result, err := infer.Infer(ctx, o)
	if err != nil {
		return err
	}
	if !slices.Contains(args, sources.StandardInput) {
		tryOut(ctx, c, result, o)
	}
	c.note(result.Sampled)
	return c.print(strings.TrimSuffix(result.YAML(pathsForSpec(result.Splits, c)), "\n"))
}

// tryOut checks the proposed spec against the first records, so that one that would not build says so now.
func tryOut(ctx context.Context, c *console, result *infer.Result, o infer.Options) {
	check := func() error {
		spec, err := specs.Parse([]byte(result.YAML(result.Splits)))
		if err != nil {
			return err
		}
		options := transforms.Options{Limit: infer.SampleRecords}
		if o.All || spec.Input.Format == "coco" {
			options.Limit = 0
		} else if slices.ContainsFunc(spec.Leaves(), func(l schema.Leaf) bool { return l.Feature.NamesFiles() }) || spec.Input.Format == "files" {
			options.Limit = 100
		}
		_, err = transforms.Check(ctx, spec, options)
		return err
	}
	err := check()
	if err != nil && strings.Contains(err.Error(), "clip: true") && result.ClipBoxes() {
		c.warn("some boxes reach outside their image, so the spec clips them")
		err = check()
	}
	if err != nil && ctx.Err() == nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		c.warn("as it stands the spec would stop at " + first)
	}
}

// pathsForSpec returns paths that hold wherever the spec is saved: relative to the
// file that stdout is, where that can be told and they lie beside it, and else absolute.
func pathsForSpec(splits []schema.Split, c *console) []schema.Split {
	target := ""
	if c.out == os.Stdout {
		target, _ = os.Readlink("/proc/self/fd/1")
	}
	splits = slices.Clone(splits)
	for i := range splits {
		splits[i].Paths = slices.Clone(splits[i].Paths)
		for j, path := range splits[i].Paths {
			absolute, err := storage.Abs(path)
			if err != nil || path == sources.StandardInput {
				continue
			}
			splits[i].Paths[j] = absolute
			if relative, inside := storage.Below(filepath.Dir(target), absolute); inside && filepath.IsAbs(target) && !strings.HasPrefix(target, "/dev/") {
				splits[i].Paths[j] = relative
			}
		}
	}
	return splits
}
