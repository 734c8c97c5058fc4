package main

import (
	"context"
	"errors"
	"flag"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/recordmill/recordmill/internal/operators"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage/address"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/transforms"
)

// specFlags are the flags that build and check share: the spec, what overrides it, and the options beside it.
type specFlags struct {
	path      string
	vars      map[string]string
	inputs    []string
	overrides []func(*schema.Spec)
	options   transforms.Options
	json      bool
	// Whether --num_shards, --shard_size and --format were given.
	byCount, bySize, hasFormat bool
}

func asIs(text string) (string, error) { return text, nil }

// defineInput defines the flags that say what is read.
func (f *specFlags) defineInput(flags *flag.FlagSet) {
	f.vars = map[string]string{}
	flags.StringVar(&f.path, "spec", "", "the spec's `file`")
	flags.Func("var", "`name=value` for ${name} in the spec's paths and expressions; repeatable", func(text string) error {
		name, value, ok := strings.Cut(text, "=")
		f.vars[name] = value
		if !ok || name == "" {
			return errors.New("want NAME=value")
		}
		return nil
	})
	flags.Func("input", "a `[split=]glob` in place of the spec's paths, or source[/split]=glob in place of one source's; repeatable; - is standard input, and kafka://BROKER/TOPIC a topic", func(text string) error {
		f.inputs = append(f.inputs, text)
		return nil
	})
	override(f, flags.Func, "format", "the input's `format`: "+strings.Join(sources.FormatNames(), ", "), asIs,
		func(s *schema.Spec, v string) { s.Input.Format, f.hasFormat = v, true })
	flags.BoolVar(&f.options.AllowPython, "allow_python", false, "run the Python functions that the spec names")
	flags.StringVar(&f.options.Learned, "learned", "", "apply the classes and figures of the dataset in this `folder`, in place of learning them")
}

func (f *specFlags) define(flags *flag.FlagSet, c *console) {
	f.defineInput(flags)
	override(f, flags.Func, "output", "the dataset's `folder`, local, gs:// or s3:// (default out/NAME/VERSION)", asIs, func(s *schema.Spec, v string) { s.Output.Dir = v })
	override(f, flags.Func, "version", "the dataset's `version`, such as 1.0.0", asIs, func(s *schema.Spec, v string) { s.Version = v })
	override(f, flags.Func, "num_shards", "write `n` shards for each split", positive,
		func(s *schema.Spec, v int) { s.Output.NumShards, s.Output.ShardSize, f.byCount = v, 0, true })
	override(f, flags.Func, "shard_size", "write shards of about this `size` (default 256MiB)", schema.ParseSize,
		func(s *schema.Spec, v int64) { s.Output.NumShards, s.Output.ShardSize, f.bySize = 0, v, true })
	override(f, flags.Func, "container", "the `kind` of shard: tfrecord, array_record, parquet or megatron", asIs,
		func(s *schema.Spec, v string) { s.Output.Container = v })
	override(f, flags.Func, "compression", "the shards' compression `kind`: none, gzip or zlib; in array_record none, zstd, brotli or snappy; in parquet snappy, zstd, gzip or none", asIs,
		func(s *schema.Spec, v string) { s.Output.Compression = v })
	override(f, flags.BoolFunc, "shuffle", "shuffle each split", strconv.ParseBool, func(s *schema.Spec, v bool) { s.Output.Shuffle = v })
	override(f, flags.Func, "seed", "the shuffle's seed `n` (default 0)", func(text string) (int64, error) { return strconv.ParseInt(text, 10, 64) },
		func(s *schema.Spec, v int64) { s.Output.Seed = v })
	override(f, flags.BoolFunc, "index", "write an index beside each shard, for DALI and PyTorch", strconv.ParseBool, func(s *schema.Spec, v bool) { s.Output.Index = v })
	override(f, flags.BoolFunc, "statistics", "write statistics.json; on unless set to false", strconv.ParseBool, func(s *schema.Spec, v bool) { s.Output.NoStatistics = !v })

	o := &f.options
	flags.Int64Var(&o.Limit, "limit", 0, "take only the first `n` records of each split's input, for a trial")
	flags.Var(&o.MaxBadRecords, "max_bad_records", "skip up to `n` bad records, or a share such as 0.1%; -1 for any number (default 0)")
	flags.Func("max_record_size", "a larger record is bad; a `size` under 2GiB (default 256MiB)", func(text string) error {
		size, err := schema.ParseSize(text)
		o.MaxRecordSize = int(size)
		return err
	})
	flags.Func("start", "`where` a topic that is new to the dataset is read from: earliest, latest or a time (default earliest)", startFlag(o))
	flags.IntVar(&o.Threads, "threads", 0, "use `n` threads in each process (default: all cores)")
	c.defineQuiet(flags)
	flags.BoolVar(&f.json, "json", false, "print the result as one JSON object, on failure too")
}

// override defines a flag that changes the spec once that is loaded.
func override[T any](f *specFlags, define func(name, usage string, set func(string) error), name, usage string,
	parse func(string) (T, error), apply func(*schema.Spec, T),
) {
	define(name, usage, func(text string) error {
		value, err := parse(text)
		if errors.As(err, new(*strconv.NumError)) {
			err = errors.Unwrap(err)
		}
		f.overrides = append(f.overrides, func(s *schema.Spec) { apply(s, value) })
		return err
	})
}

func positive(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, errors.New("want a whole number, 1 or more")
	}
	return n, nil
}

// readSpec reads one that is still to be checked, since flags may mend it. If the file has problems, it reports all that it can find.
func readSpec(ctx context.Context, path string, vars map[string]string) (*schema.Spec, error) {
	if err := checkPaths(path); err != nil {
		return nil, err
	}
	spec, err := operators.Loader(vars).Read(ctx, path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.EISDIR) {
		return nil, usageError(err.Error())
	} else if err != nil {
		return operators.Checked(spec, err)
	}
	return spec, nil
}

// loadSpec is readSpec for a spec that no flag changes.
func loadSpec(ctx context.Context, path string, vars map[string]string) (*schema.Spec, error) {
	spec, err := readSpec(ctx, path, vars)
	if err != nil {
		return nil, err
	}
	return spec, operators.Check(spec)
}

var splitPrefix = regexp.MustCompile(`^([A-Za-z0-9_]+)=(.+)$`)

// load returns the spec as the flags change it.
func (f *specFlags) load(ctx context.Context, args []string) (*schema.Spec, error) {
	if len(args) > 0 {
		return nil, usageError("unexpected argument " + display.Quote(args[0]) + suggestForArgument(args[0]))
	}
	spec, err := f.givenSpec(ctx)
	if err != nil {
		return nil, err
	}
	given := *spec
	given.Input.Sources = slices.Clone(spec.Input.Sources)
	for _, apply := range f.overrides {
		apply(spec)
	}
	if f.byCount && f.bySize {
		return nil, usageError("give --shard_size or --num_shards, not both")
	}
	if err := f.applyInputs(spec); err != nil {
		return nil, err
	}
	if spec.Output.Dir == "" {
		spec.Output.Dir = spec.DefaultOutputDir()
	}
	var problems, ofFile schema.Problems
	if errors.As(operators.Check(spec), &problems) {
		errors.As(operators.Check(&given), &ofFile)
	}
	for i, problem := range problems {
		if !slices.Contains(ofFile, problem) {
			problems[i].Position = schema.Position{} // a flag is at fault
		}
	}
	if problems != nil && recordsName.MatchString(f.path) {
		return nil, f.noSpec()
	}
	return spec, problems.Err()
}

var sourcePrefix = regexp.MustCompile(`^([A-Za-z0-9_-]+)(?:[/.:]([A-Za-z0-9_]+))?=(.+)$`)

// applyInputs puts the paths of --input in place of the spec's, or of those of the sources that it names.
func (f *specFlags) applyInputs(spec *schema.Spec) (err error) {
	if spec.Input.Sources == nil {
		if f.inputs != nil {
			spec.Input.Splits, err = inputSplits(f.inputs, spec)
		}
		return err
	}
	if f.hasFormat {
		return usageError("the spec has sources, each with its own format, so it takes no --format")
	}
	bySource := map[int][]string{}
	for _, input := range f.inputs {
		parts := sourcePrefix.FindStringSubmatch(input)
		if parts == nil || spec.Input.SourceNumber(parts[1]) < 0 {
			return usageError("the spec has sources, so --input is SOURCE=PATH or SOURCE/SPLIT=PATH, as in --input=" +
				spec.Input.Sources[0].Name + "=new.jsonl; got " + display.Quote(input))
		}
		number := spec.Input.SourceNumber(parts[1])
		if parts[2] != "" {
			parts[3] = parts[2] + "=" + parts[3]
		} else if splitPrefix.MatchString(parts[3]) {
			parts[3] = "./" + parts[3] // it is a key=value folder
		}
		bySource[number] = append(bySource[number], parts[3])
	}
	for number, inputs := range bySource {
		source := &spec.Input.Sources[number]
		own := &schema.Spec{Input: source.Input}
		if own.Input.Splits, err = inputSplits(inputs, own); err != nil {
			return err
		}
		source.SetInput(own.Input)
	}
	return nil
}

func (f *specFlags) noSpec() error {
	return usageError(display.Escape(f.path) + " is no spec" + suggestInfer(f.path))
}

// givenSpec loads --spec or, without one, the features of the datasets that are the input.
func (f *specFlags) givenSpec(ctx context.Context) (*schema.Spec, error) {
	if f.path != "" {
		spec, err := readSpec(ctx, f.path, f.vars)
		if errors.As(err, new(schema.Problems)) && recordsName.MatchString(f.path) {
			return nil, f.noSpec()
		}
		return spec, err
	}
	search := new(schema.Spec)
	splits, err := inputSplits(f.inputs, search)
	if err != nil {
		return nil, err
	}
	search.Input.Splits = splits
	files, err := sources.Find(ctx, search, sources.FindOptions{AllowNone: true, WithoutTopics: true})
	if err != nil {
		return nil, err
	}
	spec, err := sources.SharedSpec(ctx, files)
	if spec == nil && err == nil {
		err = usageError("--spec is required, unless the input is a dataset" + suggestInfer("FILE..."))
	}
	return spec, err
}

// inputSplits keeps the columns that the spec gives a split of the same name.
func inputSplits(inputs []string, spec *schema.Spec) (splits []schema.Split, err error) {
	for _, path := range inputs {
		name, parts := schema.DefaultSplit, splitPrefix.FindStringSubmatch(path)
		if parts != nil {
			name, path = parts[1], parts[2]
		}
		if err := checkPaths(path); err != nil && !address.IsTopic(path) {
			return nil, err
		}
		if path == "" {
			return nil, usageError("--input needs a file, a folder or a glob")
		}
		named := func(s schema.Split) bool { return s.Name == name }
		if !slices.ContainsFunc(splits, named) {
			split := schema.Split{Name: name}
			if i := slices.IndexFunc(spec.Input.Splits, named); i >= 0 {
				split.Columns, split.Fields = spec.Input.Splits[i].Columns, spec.Input.Splits[i].Fields
			}
			splits = append(splits, split)
		}
		split := &splits[slices.IndexFunc(splits, named)]
		split.Paths, split.IsNamed = append(split.Paths, path), split.IsNamed || parts != nil
	}
	spec.Input.Base = "."
	return splits, nil
}
