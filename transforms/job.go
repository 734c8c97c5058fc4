package transforms

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/recordmill/recordmill/internal/feed"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/serializer"
	"github.com/recordmill/recordmill/specs"
	"github.com/recordmill/recordmill/tfrecord"
	"github.com/recordmill/recordmill/transforms/internal/convert"
	"github.com/recordmill/recordmill/transforms/internal/parts"
)

// A job is all that a build was asked to do. It travels to workers as JSON, which runners log: it holds no secrets.
type job struct {
	Spec    *specs.Spec
	Options Options
	Tuning  tuning
}

type tuning struct {
	ChunkSize, SortSize int
	// FanIn is the most runs that are merged at once.
	FanIn int
	// TaskSize is the least bytes that one task of writing or merging takes on.
	TaskSize int64
	// AlignFrom is the size above which a file is cut where its shards end.
	AlignFrom int64
}

const (
	defaultRangeSize = 32 << 20
	// namedFilesRangeSize is smaller, since a record that names a file is far more work than its own bytes.
	namedFilesRangeSize = 4 << 20
	defaultLeaseTerm    = 2 * time.Minute
	// detachedLeaseTerm outlasts the pauses in which a cluster starts workers and nobody renews.
	detachedLeaseTerm = 30 * time.Minute
	localRunner       = "direct"
	uncompressed      = string(tfrecord.None)
)

func newJob(given *specs.Spec, o Options) (*job, error) {
	if _, err := serializer.New(given); err != nil {
		return nil, err
	}
	spec := *given
	spec.Version = cmp.Or(spec.Version, specs.DefaultVersion)
	spec.Output.Dir = cmp.Or(spec.Output.Dir, spec.DefaultOutputDir())
	spec.Output.Compression = cmp.Or(spec.Output.Compression, uncompressed)
	o.Runner, o.MaxRecordSize = cmp.Or(o.Runner, localRunner), cmp.Or(o.MaxRecordSize, feed.DefaultMaxRecordSize)
	if o.RangeSize != 0 {
		o.tuning.AlignFrom = math.MaxInt64
	}
	if o.RangeSize == 0 && convert.NamesFiles(&spec) && spec.Input.Format != "files" {
		o.RangeSize = namedFilesRangeSize
	}
	if o.RangeSize = cmp.Or(o.RangeSize, defaultRangeSize); o.Detached {
		o.LeaseTerm = cmp.Or(o.LeaseTerm, detachedLeaseTerm)
	}
	o.LeaseTerm = cmp.Or(o.LeaseTerm, defaultLeaseTerm)
	t := o.tuning
	t.SortSize, t.FanIn, t.TaskSize = cmp.Or(t.SortSize, parts.SortSize), cmp.Or(t.FanIn, 256), cmp.Or(t.TaskSize, 8<<20)
	t.AlignFrom = cmp.Or(t.AlignFrom, defaultRangeSize)
	j := &job{Spec: &spec, Options: o, Tuning: t}
	return j, j.validate()
}

func (j *job) validate() error {
	o, problem := j.Options, ""
	readsStandardInput := slices.ContainsFunc(j.Spec.Input.Splits, func(s specs.Split) bool { return slices.Contains(s.Paths, sources.StandardInput) })
	switch {
	case len(j.Spec.Input.Splits) == 0:
		problem = "there is no input: give --input, or input.paths in the spec"
	case o.Threads < 0 || o.Limit < 0 || o.RangeSize < 0 || o.LeaseTerm < 0:
		problem = "--threads, --limit and --lease cannot be negative"
	case o.MaxRecordSize < 0 || o.MaxRecordSize >= math.MaxInt32:
		problem = "--max_record_size must be under 2GiB"
	case o.Append && o.Limit > 0:
		problem = "--limit cannot go with --append: the rest of each file would never be read"
	case o.Append && readsStandardInput:
		problem = "standard input cannot be appended: nothing would tell whether it had been before"
	case readsStandardInput && !j.isLocal():
		problem = "standard input is only for runs in this process, on the runners direct and prism"
	}
	if err := storage.CheckScheme(j.Spec.Output.Dir); err != nil {
		problem = err.Error()
	}
	if problem != "" {
		return specs.Problems{{Message: problem}}
	}
	return nil
}

// isLocal reports whether every step runs in this process.
func (j *job) isLocal() bool {
	return !j.Options.Detached && (j.Options.Runner == localRunner || j.Options.Runner == "prism")
}

func (j *job) warn(message string) {
	if j.Options.Warn != nil {
		j.Options.Warn(message)
	}
}

func (j *job) warnAll(messages []string) {
	for _, message := range messages {
		j.warn(message)
	}
}

func (j *job) newEngine() (*convert.Engine, error) {
	o := &j.Options
	return convert.NewEngine(j.Spec, convert.Config{
		Threads: o.Threads, MaxRecordSize: o.MaxRecordSize, Limit: o.Limit, MaxRejects: o.MaxBadRecords.most(), ChunkSize: j.Tuning.ChunkSize,
	})
}
