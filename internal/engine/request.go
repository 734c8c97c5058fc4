// Package build is the engine that turns a spec's input into its dataset. It knows no runner:
// it says what is to be done in small messages, which any runner can carry between its steps.
//
// These words are used here and in the packages below:
//
//   - A range is one task of converting: a piece of a large file, or some small files.
//   - A part is a temporary file of serialized records.
//   - A run is parts to be read in turn. In a shuffle its records are sorted by key.
//   - A receipt says what a range gave: its runs, its counts and its bad records. A later build can reuse it.
//   - A stage is one round of parallel tasks. A checkpoint leads from each stage to the next.
//   - The launcher is the process that starts a build and waits for it, if any does.
//
// [Request.Launch] prepares a build and calls the runner. That calls [Request.Start], and then for each
// stage runs the tasks in a [Bundle] and gives their results to [Request.Advance].
package build

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/parts"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/engine/whole"
	"github.com/recordmill/recordmill/internal/operators/steps"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sinks/tfds"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/kafka"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/tfrecord"
)

// A Request is all that a build was asked to do. It travels to workers as JSON, which runners log: it holds no secrets.
// The fields that are not described here are those of transforms.Options.
type Request struct {
	settings.Values
	Runner                        string
	Detached, Overwrite, Force    bool
	Accept, SkipLost, AwaitsShard bool
	Threads                       int
	Allowance                     rejects.Allowance
	RangeSize                     int64
	LeaseTerm                     time.Duration
	Tuning                        stages.Tuning
	// IsWatch says that the launcher has Ready.
	IsWatch bool

	Ready    func(path, version string) bool `json:"-"`
	Warn     func(message string)            `json:"-"`
	Progress func(Progress)                  `json:"-"`

	// isCheck runs the stages that count, in this process, with scratch in place of the output's folder. It publishes nothing.
	isCheck bool
	scratch string
	// isComplete says that Complete has run, and has given its warnings.
	isComplete bool
}

// Progress has the fields of transforms.Progress.
type Progress struct {
	Writing           bool
	Bytes, TotalBytes int64
	Records           int64
	Stage             string
}

const (
	defaultRangeSize = 32 << 20
	// namedFilesRangeSize is smaller, since a record that names a file is far more work than its own bytes.
	namedFilesRangeSize = 4 << 20
	defaultLeaseTerm    = 2 * time.Minute
	// detachedLeaseTerm outlasts the pauses in which a cluster starts workers and nobody renews.
	detachedLeaseTerm = 30 * time.Minute
	// directRunner runs each step once, in this process.
	directRunner = "direct"
)

// Complete checks the request, fills in its defaults, and returns its spec compiled. The caller's spec is not changed.
func (r *Request) Complete() (*steps.Program, error) {
	spec := *r.Spec
	program, err := steps.Compile(&spec)
	if err != nil {
		return nil, err
	}
	r.Spec, r.IsWatch = &spec, r.Ready != nil
	spec.Version = cmp.Or(spec.Version, schema.DefaultVersion)
	spec.Output.Dir = cmp.Or(spec.Output.Dir, spec.DefaultOutputDir())
	spec.Output.Compression = cmp.Or(spec.Output.Compression, string(tfrecord.None))
	r.Runner, r.MaxRecordSize = cmp.Or(r.Runner, directRunner), cmp.Or(r.MaxRecordSize, schema.DefaultMaxRecordSize)
	t := &r.Tuning
	t.SortSize, t.FanIn, t.TaskSize = cmp.Or(t.SortSize, parts.SortSize), cmp.Or(t.FanIn, 256), cmp.Or(t.TaskSize, 8<<20)
	if r.RangeSize != 0 || !r.takesPartsAsShards() {
		t.AlignFrom = math.MaxInt64
	}
	if program.NamesFiles() && spec.Input.Format != "files" {
		r.RangeSize = cmp.Or(r.RangeSize, namedFilesRangeSize)
	}
	if r.Detached {
		r.LeaseTerm = cmp.Or(r.LeaseTerm, detachedLeaseTerm)
	}
	r.RangeSize, t.AlignFrom, r.LeaseTerm = cmp.Or(r.RangeSize, defaultRangeSize), cmp.Or(t.AlignFrom, defaultRangeSize), cmp.Or(r.LeaseTerm, defaultLeaseTerm)
	if problem := r.problem(); problem != "" {
		return nil, schema.Problems{{Message: problem}}
	}
	if !r.isComplete {
		for _, warning := range tfds.Warnings(spec.Stored()) {
			r.warn(warning)
		}
	}
	r.isComplete = true
	return program, nil
}

func (r *Request) problem() string {
	piped := slices.DeleteFunc(slices.Clone(r.Input.Splits), func(s schema.Split) bool { return !slices.Contains(s.Paths, sources.StandardInput) })
	readsStandardInput := len(piped) > 0
	switch err := storage.CheckScheme(r.Output.Dir); {
	case err != nil:
		return err.Error()
	case r.Output.Dir == "-":
		return "a dataset is a folder, and cannot go to standard output; recordmill cat prints one"
	case len(piped) > 1:
		return "standard input can be read only once, so it cannot fill both the splits " + piped[0].Name + " and " + piped[1].Name
	case len(r.Input.Splits) == 0:
		return "there is no input: give --input, or input.paths in the spec"
	case r.Threads < 0 || r.Limit < 0 || r.RangeSize < 0 || r.LeaseTerm < 0:
		return "--threads, --limit and --lease cannot be negative"
	case r.MaxRecordSize < 0 || r.MaxRecordSize >= math.MaxInt32:
		return "--max_record_size must be under 2GiB"
	case r.Learned != "" && !steps.Learns(r.Spec):
		return "--learned is for a spec with learn, fill or scale"
	case storage.CheckScheme(r.Learned) != nil:
		return storage.CheckScheme(r.Learned).Error()
	case r.Detached && slices.ContainsFunc(r.Leaves(), func(l schema.Leaf) bool {
		return l.Feature.Type == schema.Tokens && !strings.Contains(l.Feature.Tokenizer.Path, "://")
	}):
		return "a build that nobody waits for reads its tokenizer on a worker, so that must be in a bucket or at hf://"
	case !r.Input.ReadsTopics() && (r.SkipLost || r.StartAt != kafka.Start{}):
		return "--start and --skip_lost are for a kafka:// input"
	case r.Input.ReadsTopics() && !r.Append && !r.isCheck:
		return "a topic keeps growing, so it needs --append or --watch"
	case r.Append && r.Limit > 0:
		return "--limit cannot go with --append: the rest of each file would never be read"
	case r.Append && readsStandardInput:
		return "standard input cannot be appended: nothing would tell whether it had been before"
	case readsStandardInput && !r.isLocal():
		return "standard input is only for runs in this process, on the runners direct and prism"
	}
	return ""
}

// extends reports whether the build adds to a dataset, which is nil if there is none.
func (r *Request) extends(old *shards.Manifest) bool {
	return old != nil && r.Append && !r.Overwrite && !r.Force
}

// isLocal reports whether every step runs in this process.
func (r *Request) isLocal() bool {
	return !r.Detached && (r.Runner == directRunner || r.Runner == "prism")
}

// takesPartsAsShards reports whether a part can become a shard by being renamed.
func (r *Request) takesPartsAsShards() bool {
	out := &r.Output
	return r.isLocal() && whole.Steps(r.Spec) == nil && !storage.IsBucket(out.Dir) && !out.Shuffle && !out.Index && !container.IsCompressed(out.Compression)
}

func (r *Request) warn(message string) {
	if r.Warn != nil {
		r.Warn(message)
	}
}

func (r *Request) newPool(program *steps.Program, maxRejects int64) *convert.Pool {
	return convert.NewPool(program, whole.Steps(r.Spec).FirstForm(), convert.Config{
		Threads: r.Threads, MaxRecordSize: r.MaxRecordSize, Limit: r.Limit, MaxRejects: maxRejects, ChunkSize: r.Tuning.ChunkSize, KeepDropped: r.KeepDropped,
	})
}
