package transforms

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // Prism opens a port to anyone: see docs/runners.md.

	"github.com/recordmill/recordmill/internal/engine"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/specs"
)

// Build turns a spec's input into its dataset. The program must have called beam.Init.
//
// A wrong spec gives [specs.Problems], an output that may not be written a [*shards.Refusal],
// and bad input a *DataError. A build that fails or is cancelled publishes nothing.
func Build(ctx context.Context, spec *specs.Spec, options Options) (Result, error) {
	if err := checkRunner(options.Runner); err != nil {
		return Result{}, err
	}
	request := options.request(spec)
	outcome, err := request.Launch(ctx, func(ctx context.Context, output *publish.Output) error {
		graph, err := buildGraph(ctx, request, output)
		if err != nil {
			return err
		}
		_, err = beam.Run(ctx, request.Runner, graph)
		if err != nil && lostSightPattern.MatchString(err.Error()) && !markedPattern.MatchString(err.Error()) {
			return fmt.Errorf("%w; %w", runnerError(err), engine.ErrMayBeRunning)
		}
		return runnerError(err)
	})
	return resultOf(outcome), err
}

// Check converts every record as [Build] would, on this machine, and writes
// nothing. It goes on past bad records, so that it can count them all.
func Check(ctx context.Context, spec *specs.Spec, options Options) (Result, error) {
	outcome, err := options.request(spec).Check(ctx)
	return resultOf(outcome), err
}

// A Status is how a build ended.
type Status string

// The ways in which a build ends well.
const (
	Built     Status = "built"
	Appended  Status = "appended"
	Synced    Status = "synced"
	DryRun    Status = "dry_run"
	UpToDate  Status = "up_to_date"
	Submitted Status = "submitted"
	Checked   Status = "checked"
)

// A Result says what a build did. A failed build has one too, with what was counted until then.
type Result struct {
	Status Status
	// Manifest is the dataset as it now stands, if there is one.
	Manifest *shards.Manifest
	// Records, Rejected and BlankRows count this build's input only.
	Records, Rejected, BlankRows int64
	// Accounts too are those of this build.
	shards.Accounts
	Causes []RejectCause
	// Examples are the messages of the first few bad records.
	Examples []string
	// ReusedRanges is how many of the Ranges an earlier, stopped build had finished.
	Ranges, ReusedRanges int
	// ReusedTasks counts the tasks of later stages that such a build had finished.
	ReusedTasks int
	// Change is the build's entry in the history of a dataset that grows. After a dry run it lacks the new records.
	Change *shards.Change
	// OldShards counts those that a sync has written anew or removed.
	OldShards int
	// Breaches have stopped the build, unless they were accepted.
	Breaches []shards.Breach
	// Lag counts the offsets of the input's topics that the dataset does not cover, as the build ends. It is nil where that is unknown.
	Lag *int64
}

func resultOf(o engine.Outcome) Result {
	r := Result{
		Status: Status(o.Status), Manifest: o.Manifest, Records: o.Records, Rejected: o.Rejected, BlankRows: o.BlankRows,
		Accounts: o.Accounts, Examples: o.Examples, Breaches: o.Breaches, Lag: o.Lag,
		Ranges: o.Ranges, ReusedRanges: o.ReusedRanges, ReusedTasks: o.ReusedTasks, Change: o.Change, OldShards: o.OldShards,
	}
	for _, cause := range o.Causes {
		r.Causes = append(r.Causes, RejectCause(cause))
	}
	return r
}

// A RejectCause counts the bad records of one kind and feature. The kinds are
// those of serializer.Error, "unreadable" and "rest_of_file".
type RejectCause struct {
	Feature string `json:"feature,omitempty"`
	Kind    string `json:"kind"`
	Count   int64  `json:"count"`
}

// A DataError is a fault in the input itself, which trying again will not mend. Its text names the file, the place and the cause.
type DataError = sources.DataError

// A step's error goes to the runner between marks, for where it cannot be recorded in storage.
const openMark, closeMark = "recordmill<<", ">>recordmill"

func marked(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s%w%s", openMark, err, closeMark)
}

var markedPattern = regexp.MustCompile(`(?s)` + openMark + `(.*?)` + closeMark)

// lostSightPattern matches Beam's words for a question about a job that got no answer, on Dataflow and from a job server.
var lostSightPattern = regexp.MustCompile(`failed to get job|rpc error: code = Unavailable`)

// ErrRunner is the error for a failure that is the runner's own, and no step's.
var ErrRunner = errors.New("the runner failed")

// runnerError takes a runner's wrapping off an error.
func runnerError(err error) error {
	if err == nil {
		return nil
	}
	if match := markedPattern.FindStringSubmatch(err.Error()); match != nil {
		return errors.New(match[1])
	}
	var lines []string
	for line := range strings.Lines(err.Error()) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "at ") && line != "caused by:" {
			lines = append(lines, line)
		}
	}
	text := strings.Join(lines, ": ")
	return fmt.Errorf("%w: %s", ErrRunner, display.Escape(text[:min(len(text), 600)]))
}
