package transforms

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/recordmill/recordmill/internal/engine"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources/kafka"
	"github.com/recordmill/recordmill/specs"
)

// Options are the settings of a build that are not in its spec. The zero value builds locally with the defaults.
type Options struct {
	// Runner is the name of a Beam runner that the program has linked, "direct" by default.
	Runner string
	// Detached leaves the whole build to the runner, and does not wait for it. Its output must be a bucket.
	Detached bool
	// Threads is how many each process uses, all its cores by default.
	Threads int
	// Limit, if above 0, takes only the first records of each split's input.
	Limit         int64
	MaxBadRecords Allowance
	// MaxRecordSize is in bytes of input, 256 MiB by default.
	MaxRecordSize     int
	Overwrite, Append bool
	// Sync is Append, and also takes out the records of inputs that have changed or are gone.
	Sync bool
	// DryRun only says what a Sync would do.
	DryRun bool
	// Force is Overwrite, and also builds a dataset that is up to date.
	Force bool
	// KeepDropped lists the records that rules and steps drop, in dropped.jsonl.
	KeepDropped bool
	// AllowPython runs the Python functions that the spec names. Without it, such a spec is refused.
	AllowPython bool
	// Learned is the folder of a dataset whose classes and figures are applied, in place of learning them.
	Learned string
	// Accept publishes in spite of breaches of the spec's expect.
	Accept bool
	// A topic that is new to the dataset is read from its earliest message, unless one of these is set.
	StartAtLatest bool
	StartTime     time.Time
	// SkipLost goes on though a topic has lost messages that were never read.
	SkipLost bool
	// AwaitsShard leaves a topic's new messages for later, unless they would fill a shard.
	AwaitsShard bool
	// RangeSize is how many bytes of input make one unit of work. It never changes the result.
	RangeSize int64
	// LeaseTerm is how long a dead build blocks others from its output in a bucket.
	LeaseTerm time.Duration

	// Ready, if set, says whether a file that the dataset does not have yet may be read. With it, having no files is no error.
	Ready func(path, version string) bool `json:"-"`
	// Warn is told of each thing that the user should know, as soon as it is known.
	Warn func(message string) `json:"-"`
	// Progress is called several times a second.
	Progress func(Progress) `json:"-"`

	tuning engine.Tuning
}

func (o Options) request(spec *specs.Spec) *engine.Request {
	r := &engine.Request{
		Values: settings.Values{Spec: (*schema.Spec)(spec), Limit: o.Limit, MaxRecordSize: o.MaxRecordSize, Append: o.Append, KeepDropped: o.KeepDropped, Learned: o.Learned},
		Runner: o.Runner, Detached: o.Detached, Overwrite: o.Overwrite, Force: o.Force, Threads: o.Threads, Allowance: rejects.Allowance(o.MaxBadRecords),
		RangeSize: o.RangeSize, LeaseTerm: o.LeaseTerm, Tuning: o.tuning, Ready: o.Ready, Warn: o.Warn,
		AllowPython: o.AllowPython, Accept: o.Accept, SkipLost: o.SkipLost, AwaitsShard: o.AwaitsShard, Sync: o.Sync, DryRun: o.DryRun,
	}
	r.StartAt = kafka.Start{IsLatest: o.StartAtLatest, Time: o.StartTime}
	if o.Progress != nil {
		r.Progress = func(p engine.Progress) { o.Progress(Progress(p)) }
	}
	return r
}

// Progress is how far a build has come, as far as the launching process can see.
type Progress struct {
	// Writing is true once all input is read.
	Writing bool
	// Bytes counts input read or, when Writing, shards written. TotalBytes is 0 if unknown.
	Bytes, TotalBytes int64
	Records           int64
	// Stage names the one that is running, as in the Beam graph.
	Stage string
}

// An Allowance is how many bad records a build may skip. The zero value allows none. It is a flag.Value.
type Allowance struct {
	// Count is negative for any number. It does not apply where Percent is above 0.
	Count int64
	// Percent is a share of all records read.
	Percent float64
}

// Set reads a count such as "10" or "-1", or a share such as "0.1%".
func (a *Allowance) Set(text string) (err error) {
	*a = Allowance{}
	if number, isShare := strings.CutSuffix(text, "%"); isShare {
		a.Percent, err = strconv.ParseFloat(number, 64)
	} else {
		a.Count, err = strconv.ParseInt(text, 10, 64)
	}
	if err != nil || a.Count < -1 || !(a.Percent >= 0 && a.Percent <= 100) {
		return errors.New("want a count, -1 for any number, or a share such as 0.1%")
	}
	return nil
}

// String returns what Set reads.
func (a Allowance) String() string { return rejects.Allowance(a).String() }
