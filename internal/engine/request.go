// Package engine turns a spec's input into its dataset. It knows no kind of step, and no runner:
// it says what is to be done in small messages, which any runner can carry.
//
// These words are used here and in the packages below:
//
//   - A range is one task of reading: a piece of a large file, or some small files.
//   - A pass takes all the records through phases that need no storage between them.
//   - A part is a temporary file, and a run is parts to be read in turn.
//   - A receipt says what a task gave: its runs, its counts and its bad records. A later build can reuse it.
//   - A stage is one round of parallel tasks. A checkpoint leads from each stage to the next.
//   - The launcher is the process that starts a build and waits for it, if any does.
//
// [Request.Launch] prepares a build and calls the runner. That calls [Request.Start], and then for each
// stage runs the tasks in a [Bundle] and gives their results to [Request.Advance].
package engine

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/recordmill/recordmill/internal/engine/plan"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/operators"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sinks"
	"github.com/recordmill/recordmill/internal/sinks/sink"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/kafka"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/shards"
)

// A Request is all that a build was asked to do. It travels to workers as JSON, which runners log: it holds no secrets.
// The fields that are not described here are those of transforms.Options.
type Request struct {
	settings.Values
	AllowPython                   bool
	Runner                        string
	Detached, Overwrite, Force    bool
	Accept, SkipLost, AwaitsShard bool
	Sync, DryRun                  bool
	Threads                       int
	Allowance                     rejects.Allowance
	RangeSize                     int64
	LeaseTerm                     time.Duration
	Tuning                        Tuning
	// IsWatch says that the launcher has Ready.
	IsWatch bool

	Ready    func(path, version string) bool `json:"-"`
	Warn     func(message string)            `json:"-"`
	Progress func(Progress)                  `json:"-"`

	// isCheck runs the stages that count, in this process, with scratch in place of the output's folder. It publishes nothing.
	isCheck bool
	scratch string
	// observe is shown the records after each step of a check.
	observe operator.Observer
	// isComplete says that Complete has run, and has given its warnings.
	isComplete bool
}

// Tuning holds sizes that never change the result. Tests lower them, to reach with little data what takes a lot.
type Tuning struct {
	operator.Sizes
	// ChunkSize is that of a chunk of text, and AlignFrom the size above which a split is cut where its shards end.
	ChunkSize int
	AlignFrom int64
	// LotSize is the least input that a sync gives shards of its own. It alone changes which shard a record is in.
	LotSize int64
}

// Progress has the fields of transforms.Progress.
type Progress struct {
	Writing           bool
	Bytes, TotalBytes int64
	Records           int64
	Stage             string
}

const (
	defaultLeaseTerm = 2 * time.Minute
	// detachedLeaseTerm outlasts the pauses in which a cluster starts workers and nobody renews.
	detachedLeaseTerm = 30 * time.Minute
	// directRunner runs each step once, in this process.
	directRunner = "direct"
)

// Complete checks the request, and fills in its defaults. The caller's spec is not changed.
func (r *Request) Complete() error {
	spec := *r.Spec
	r.Spec, r.IsWatch = &spec, r.Ready != nil
	r.Runner = cmp.Or(r.Runner, directRunner)
	r.Append = r.Append || r.Sync
	r.MaxRecordSize = cmp.Or(r.MaxRecordSize, schema.DefaultMaxRecordSize)
	program, err := r.compile()
	if err != nil {
		return err
	}
	spec.Version = cmp.Or(spec.Version, schema.DefaultVersion)
	spec.Output.Dir = cmp.Or(spec.Output.Dir, spec.DefaultOutputDir())
	spec.Output.Compression = cmp.Or(spec.Output.Compression, container.Named(spec.Output.Container).UsualCompression, "none")
	r.Compiled = program.StoredSpec()
	r.fillSizes()
	if problem := r.problem(program); problem != "" {
		return schema.Problems{{Message: problem}}
	}
	if !r.isComplete {
		for _, warning := range r.newSink(program, nil).Warnings(r.Compiled) {
			r.warn(warning)
		}
	}
	r.isComplete = true
	return nil
}

func (r *Request) fillSizes() {
	t := &r.Tuning
	t.SortSize = cmp.Or(t.SortSize, parts.SortSize)
	t.FanIn = cmp.Or(t.FanIn, 256)
	t.TaskSize = cmp.Or(t.TaskSize, 8<<20)
	t.MostBlocks = cmp.Or(t.MostBlocks, parts.MostBlocks)
	t.LotSize = cmp.Or(t.LotSize, plan.DefaultLotSize)
	if r.RangeSize != 0 || r.isCheck {
		t.AlignFrom = math.MaxInt64
	}
	t.AlignFrom = cmp.Or(t.AlignFrom, plan.DefaultRangeSize)
	if r.Detached {
		r.LeaseTerm = cmp.Or(r.LeaseTerm, detachedLeaseTerm)
	}
	r.LeaseTerm = cmp.Or(r.LeaseTerm, defaultLeaseTerm)
}

// compile gives the same program in every process.
func (r *Request) compile() (*operators.Program, error) {
	return operators.Compile(&operator.Env{
		Spec: r.Spec, Sizes: r.Tuning.Sizes, MaxRecordSize: r.MaxRecordSize, Learned: r.Learned, Observe: r.observe,
		AllowsPython: r.AllowPython,
		SkipsBad:     r.Allowance != rejects.Allowance{}, KeepsDropped: r.KeepDropped, Appendable: r.Append && !r.isCheck,
	})
}

func (r *Request) newSink(program *operators.Program, progress *sink.Progress) sink.Sink {
	return sinks.New(sink.Config{
		Spec: r.Spec, Stored: program.LearnedSpec, Vocabulary: program.Vocabulary,
		Threads: cmp.Or(r.Threads, runtime.GOMAXPROCS(0)), Progress: progress,
		IsLocal: r.isLocal() && !storage.IsBucket(r.Output.Dir), IsTraced: program.IsTraced(),
	})
}

// withEncoding returns the context in which the input is found and read.
func (r *Request) withEncoding(ctx context.Context) context.Context {
	return storage.WithPins(storage.WithNameEncoding(ctx, r.Input.Encoding))
}

func (r *Request) problem(program *operators.Program) string {
	piped := slices.DeleteFunc(r.Input.AllSplits(), func(s schema.Split) bool { return !slices.Contains(s.Paths, sources.StandardInput) })
	readsStandardInput := len(piped) > 0
	switch err := storage.CheckWritable(r.Output.Dir); {
	case err != nil:
		return err.Error()
	case r.Output.Dir == "-":
		return "a dataset is a folder, and cannot go to standard output; recordmill cat prints one"
	case len(piped) > 1:
		return "standard input can be read only once, so it cannot fill both the splits " + piped[0].Name + " and " + piped[1].Name
	case len(r.Input.AllSplits()) == 0:
		return "there is no input: give --input, or input.paths in the spec"
	case r.Threads < 0 || r.Limit < 0 || r.RangeSize < 0 || r.LeaseTerm < 0:
		return "--threads, --limit and --lease cannot be negative"
	case r.MaxRecordSize < 0 || r.MaxRecordSize >= math.MaxInt32:
		return "--max_record_size must be under 2GiB"
	case r.Learned != "" && !program.Learns():
		return "--learned is for a spec with learn, fill or scale"
	case storage.CheckScheme(r.Learned) != nil:
		return storage.CheckScheme(r.Learned).Error()
	case r.Detached && slices.ContainsFunc(program.Tokenizers(), func(path string) bool { return !strings.Contains(path, "://") }):
		return "a build that nobody waits for reads its tokenizer on a worker, so that must be in a bucket or at hf://"
	case !r.Input.ReadsTopics() && (r.SkipLost || r.StartAt != kafka.Start{}):
		return "--start and --skip_lost are for a kafka:// input"
	case r.Input.ReadsTopics() && !r.Append && !r.isCheck:
		return "a topic keeps growing, so it needs --append or --watch, or else --sync"
	case r.Append && r.Limit > 0:
		return "--limit cannot go with --append or --sync: the rest of each file would never be read"
	case r.DryRun && (!r.Sync || r.Detached || r.IsWatch):
		return "a dry run is of one --sync, without --watch or --async; to try a build without writing, use recordmill check"
	case r.Append && readsStandardInput:
		return "standard input cannot be appended: nothing would tell whether it had been before"
	case readsStandardInput && !r.isLocal():
		return "standard input is only for runs in this process, on the runner direct"
	}
	return ""
}

// extends reports whether the build adds to a dataset, which is nil if there is none.
func (r *Request) extends(old *shards.Manifest) bool {
	return old != nil && r.Append && !r.Overwrite && !r.Force
}

// isLocal reports whether every step runs in this process.
func (r *Request) isLocal() bool {
	return !r.Detached && r.Runner == directRunner
}

func (r *Request) warn(message string) {
	if r.Warn != nil {
		r.Warn(message)
	}
}
