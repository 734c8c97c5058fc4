package transforms

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window/trigger"

	"github.com/recordmill/recordmill/internal/engine"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/specs"
)

// WriteOptions are the settings of [WriteDataset] that are not in the spec.
type WriteOptions struct {
	// Overwrite replaces a different dataset that is in the way.
	Overwrite bool
	// Groups is how many groups, 32 by default, each split's records are sorted in.
	// It bounds the workers that share this step, and never changes the result.
	Groups int
}

const (
	defaultGroups = 32
	mostGroups    = 1 << 16
)

// WriteDataset writes serialized Examples, a PCollection of []byte for each split's name, as
// a dataset in the spec's output folder. It returns a PCollection of string: each dataset's
// folder, once it is whole. The spec's input is not used. Warnings go to Beam's log.
//
// With fixed or sliding windows, which unbounded input needs, every window that has records
// gets a dataset in a folder of its own below that one: 20260101T090000Z-20260101T100000Z.
//
// A PCollection has no order, so records are stored by a hash of their bytes and the spec's seed.
// The shards are the same on any runner, and every step may be retried. The job fails on a
// record that does not fit the spec.
func WriteDataset(s beam.Scope, spec *specs.Spec, splits map[string]beam.PCollection, options WriteOptions) (beam.PCollection, error) {
	w, err := newWrite(spec, splits, options)
	if err != nil {
		return beam.PCollection{}, err
	}
	s = s.Scope("recordmill.WriteDataset")
	encoded, err := storedBeside(context.Background(), w.Output.Dir, mustJSON(w))
	if err != nil {
		return beam.PCollection{}, err
	}
	var keyed []beam.PCollection
	for i, name := range w.Splits {
		keyed = append(keyed, beam.ParDo(s.Scope("Check-"+name), &groupRecordFn{Write: encoded, Split: i}, splits[name]))
	}
	// Only the first grouping carries records. The others carry descriptions of files.
	flow := beam.Flatten(s, keyed...)
	for _, step := range []string{sortStep, layOutStep, shardsStep} {
		scope := s.Scope(step)
		flow = beam.ParDo(scope, &writeStepFn{Write: encoded, Step: step}, beam.GroupByKey(scope, flow))
	}
	s = s.Scope("Publish")
	return beam.ParDo(s, &publishFn{Write: encoded}, beam.GroupByKey(s, flow)), nil
}

func newWrite(spec *specs.Spec, splits map[string]beam.PCollection, options WriteOptions) (*engine.Write, error) {
	names, groups := slices.Sorted(maps.Keys(splits)), cmp.Or(options.Groups, defaultGroups)
	if len(splits) == 0 || groups < 0 || groups > mostGroups {
		return nil, fmt.Errorf("want at least one split, and 1 to %d groups", mostGroups)
	}
	for _, name := range names {
		if err := checkWritable(splits[name], splits[names[0]]); err != nil {
			return nil, fmt.Errorf("the split %s: %w", display.Quote(name), err)
		}
	}
	w, err := engine.NewWrite((*schema.Spec)(spec), names, groups, options.Overwrite, logWarnings(context.Background()))
	if err == nil && storage.Dir(w.Output.Dir) == w.Output.Dir && splits[names[0]].WindowingStrategy().Fn.Kind == window.GlobalWindows {
		return nil, fmt.Errorf("temporary files go beside the dataset, so give a folder below %s", display.Escape(w.Output.Dir))
	}
	return w, err
}

// checkWritable refuses windows whose records would not all arrive together.
func checkWritable(records, first beam.PCollection) error {
	if !holds[[]byte](records) {
		return fmt.Errorf("want a PCollection of []byte, got %v", records)
	}
	windows := records.WindowingStrategy()
	switch windows.Trigger.(type) {
	case nil, trigger.DefaultTrigger, *trigger.DefaultTrigger:
	default:
		return errors.New("a dataset is written once, so its window takes only the default trigger")
	}
	switch {
	case windows.AllowedLateness > 0:
		return errors.New("a dataset is written once, so its window cannot allow late records")
	case windows.Fn.Kind == window.Sessions:
		return errors.New("session windows belong to keys, and a dataset has none; use fixed or sliding windows")
	case !windows.Equals(first.WindowingStrategy()):
		return errors.New("all splits must have the same windows")
	}
	return nil
}
