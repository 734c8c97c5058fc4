// Package operator is what a step is to the engine. Each kind of step has a package beside this one.
//
// An [Operator] maps a [Schema] to a schema, before any data is read. Its work is a list of phases. A [Phase] takes
// [Records] a batch at a time, and neighbouring phases run in one [Chain] without touching storage. A phase that must
// see all the records first is a survey or an [Exchange], and brings the stages that it needs.
package operator

import (
	"context"
	"encoding/json"

	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/operators/accounts"
	"github.com/recordmill/recordmill/internal/schema"
)

// A Kind is one kind of step, as its package declares it.
type Kind struct {
	// Name is the step's key in a spec.
	Name   string
	Decode schema.StepDecoder
	// New checks a step against the schema that it takes. It returns nil if the step has problems, or nothing to do.
	New func(*Site) Operator
	// Filters says that the step's purpose is to drop records, which therefore need not be fit to store before it.
	Filters bool
	// Gathers says that it makes one record from several.
	Gathers bool
	// WhyNone, if set, words how the step can give no record though it drops none.
	WhyNone string
}

// An Operator is one step of one spec. It never changes once its files are loaded.
type Operator interface {
	// Output returns the schema of the records that it gives.
	Output() *Schema
	// Plan returns its work. Steps are planned from the last to the first.
	Plan(*Later) Plan
}

// A Keyed operator needs all the records that agree in some features to be in one split.
type Keyed interface{ Key() []Field }

// Later is what an operator may know of the steps after it.
type Later struct {
	Env *Env
	// Stored is the schema of the dataset.
	Stored *Schema
	// Read has the columns that a later step looks at, and does not merely carry on.
	Read Set
	// Key is that of the next Keyed operator, if there is one.
	Key []Field
}

// A Plan is an operator's work. All but its phases may be nil.
type Plan struct {
	Phases []Phase
	// Checks only reject records. They are put after the later rules, which may drop those first.
	Checks []Phase
	// FindFiles runs in the launcher. It returns what Load needs in any process, and adds
	// a hash of each file's content under the name of a setting.
	FindFiles func(ctx context.Context, hashes map[string]string) (any, error)
	Load      func(ctx context.Context, files any, warn func(string)) error
	// Vocabulary returns the size of the largest among its tokenizers, once they are loaded.
	Vocabulary func() int
	// WantsLargeBatches says that a batch costs the step much, and a record little.
	WantsLargeBatches bool
	// Close ends the processes that the step has started.
	Close func()
	// Prepare runs before any record is read. It may refuse the build, and leave notes for its tasks.
	Prepare func(*Preparation) error
	// Report runs once every record has passed, and may fail the build.
	Report func(*Report) error
	// GrowsExactly is for a step that ties records together. It reports whether an append of records that come after
	// all others gives what a fresh build would, in a dataset with rules of deletion or without.
	GrowsExactly func(hasDeletions bool) bool
	// Files returns those that the dataset gets for this step, by name.
	Files func(context.Context, Notes) (map[string][]byte, error)
}

// FilesAs returns what FindFiles gave, which has been through JSON if it comes from another process.
func FilesAs[T any](found any) (files T, err error) {
	if files, ok := found.(T); ok {
		return files, nil
	}
	encoded, err := json.Marshal(found)
	if err == nil {
		err = json.Unmarshal(encoded, &files)
	}
	return files, err
}

// A Phase is work on a stream of records.
type Phase struct {
	// Name names the stage of a survey or an exchange.
	Name string
	// In describes the records as the phase sees them, with the columns that it makes.
	In           *Schema
	Reads, Makes []Column
	// Start returns a processor for one thread and one task.
	Start func(*Context) (Processor, error)

	// IsPure says that the phase only makes columns, so that it is left out where nothing needs them.
	IsPure bool
	// IsCheap says that running it again costs less than storing its result.
	IsCheap bool
	// MayReject says that a record can turn out to be bad here.
	MayReject bool
	// For is the rule that the phase makes features for, if any.
	For *Expression
	// FansOut says that it makes several records from one, and Divides that it gives records other splits.
	FansOut, Divides bool
	// Verdicts names a table that is sorted by the Number of a record. The phase is given its task's part of that.
	Verdicts string

	// Rounds, if set, says that the phase chooses among the records by what a survey has found, and returns how often
	// it is to be given them all. It must follow that survey.
	Rounds func(Notes) int

	// IsSurvey says that the phase only looks at the records, and that its stages must end before any record goes on.
	IsSurvey bool
	// IsSettled, if set, reports whether what the survey would find is known already, so that it is skipped.
	IsSettled func(Notes) bool
	// Foresees gives a survey the column Doomed, if bad records may be skipped. IsForeseen says
	// that a survey is tried out to make that column, since its result decides which records are bad.
	Foresees, IsForeseen bool
	// Exchange takes the place of Start in a phase that rearranges all the records.
	Exchange Exchange

	// Then runs once the phase has seen every record, and Finally once all phases have: that of the last phase first.
	Then, Finally []Stage
}

// A Processor does a phase's work on one thread.
type Processor interface {
	// Process takes a batch, which it may change, and gives what results to [Context.Emit].
	Process(*Records) error
}

// A Closer is a processor that has something left to do when its task ends.
type Closer interface{ Close() error }

// ProcessorFunc is a processor whose state is in its closure.
type ProcessorFunc func(*Records) error

// Process implements Processor.
func (f ProcessorFunc) Process(r *Records) error { return f(r) }

// An Exchange stores all the records in an order of its own, and then makes records from them.
type Exchange interface {
	// NewOutlet stores one task's records in tables. Of their columns, those in live are needed afterwards.
	NewOutlet(task *Task, live Set) Outlet
	// Stages run between the storing and the reading.
	Stages(live Set) []Stage
	// Divide returns the tasks of reading, in the order of their records.
	Divide(r *Round) ([]any, error)
	// Read gives one task's records to [Context.Emit].
	Read(c *Context, task json.RawMessage) error
}

// An Outlet stores the records that one task gives.
type Outlet interface {
	// NewWriter returns one for a thread.
	NewWriter(*Context) Writer
	// Close follows the last Flush. Abort follows it, or else a failure.
	Close() error
	Abort()
}

// A Writer readies records for its outlet. Threads do that side by side, and then take turns to flush.
type Writer interface {
	Processor
	// Held returns about how many bytes wait.
	Held() int
	// Take returns what flushes them, and leaves the writer free for more.
	Take() Flush
}

// A Flush stores some records, whose places count from so many lines into their piece of a file.
type Flush func(linesBefore int64) error

// A Report is an operator's chance to say what its counts mean.
type Report struct {
	// Own is the step's account, and All the build's.
	Own      accounts.Step
	All      *accounts.Accounts
	Findings *stats.Findings
	// Facts are kept in the manifest for later appends. They begin as those of the earlier dataset.
	Facts map[string]string
	Warn  func(string)
}

// Discard ends a chain whose records go nowhere.
var Discard = ProcessorFunc(func(*Records) error { return nil })
