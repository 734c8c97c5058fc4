package transforms

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window/trigger"

	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/specs"
	"github.com/recordmill/recordmill/transforms/internal/publish"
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
// folder, once it is whole. The spec's input is not used, and no statistics are gathered.
//
// With fixed or sliding windows, which unbounded input needs, every window that has records
// gets a dataset in a folder of its own below that one: 20260101T090000Z-20260101T100000Z.
//
// A PCollection has no order, so records are stored by a hash of their bytes and the spec's seed.
// The shards are the same on any runner, and every step may be retried. The job fails on a
// record that does not fit the spec.
func WriteDataset(s beam.Scope, spec *specs.Spec, splits map[string]beam.PCollection, options WriteOptions) (beam.PCollection, error) {
	w, err := newDatasetWrite(spec, splits, options)
	if err != nil {
		return beam.PCollection{}, err
	}
	s = s.Scope("recordmill.WriteDataset")
	encoded := mustJSON(w)
	var keyed []beam.PCollection
	for i, name := range w.Splits {
		keyed = append(keyed, beam.ParDo(s.Scope("Check-"+name), &groupRecordFn{Write: encoded, Split: i}, splits[name]))
	}
	// Only the first grouping carries records. The others carry descriptions of files.
	flow := beam.Flatten(s, keyed...)
	for _, stage := range []writeStage{sortStage, layOutStage, shardsStage} {
		scope := s.Scope(string(stage))
		flow = beam.ParDo(scope, &writeStageFn{Write: encoded, Stage: stage}, beam.GroupByKey(scope, flow))
	}
	s = s.Scope("Publish")
	return beam.ParDo(s, &publishWindowFn{Write: encoded}, beam.GroupByKey(s, flow)), nil
}

// A datasetWrite is one use of WriteDataset. It travels to workers as JSON.
type datasetWrite struct {
	Spec    *specs.Spec
	Options WriteOptions
	Splits  []string
	// Base is the manifest without shards, and with a fingerprint that does not yet cover the records.
	Base shards.Manifest
	// Run tells this job's temporary files from any other's.
	Run string
}

func newDatasetWrite(given *specs.Spec, splits map[string]beam.PCollection, options WriteOptions) (w *datasetWrite, err error) {
	spec := *given
	options.Groups = cmp.Or(options.Groups, defaultGroups)
	w = &datasetWrite{Spec: &spec, Options: options, Splits: slices.Sorted(maps.Keys(splits)), Run: publish.NewRun()}
	if len(splits) == 0 || options.Groups < 0 || options.Groups > mostGroups {
		return nil, fmt.Errorf("want at least one split, and 1 to %d groups", mostGroups)
	}
	// The splits stand in for the spec's own, so that its rules check their names.
	spec.Input = specs.Input{}
	for _, name := range w.Splits {
		spec.Input.Splits = append(spec.Input.Splits, specs.Split{Name: name, Paths: []string{name}})
		if err := checkWritable(splits[name], splits[w.Splits[0]]); err != nil {
			return nil, fmt.Errorf("the split %s: %w", display.Quote(name), err)
		}
	}
	spec.Output.Shuffle, spec.Output.NoStatistics = true, true
	j, err := newJob(&spec, Options{})
	if err != nil {
		return nil, err
	}
	w.Spec = j.Spec
	if w.Spec.Output.Dir, err = storage.Abs(w.Spec.Output.Dir); err != nil {
		return nil, err
	}
	if dir := w.Spec.Output.Dir; storage.Dir(dir) == dir && splits[w.Splits[0]].WindowingStrategy().Fn.Kind == window.GlobalWindows {
		return nil, fmt.Errorf("temporary files go beside the dataset, so give a folder below %s", display.Escape(dir))
	}
	w.Base, err = j.manifestFor(nil)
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

// A windowWrite is the part of a datasetWrite that makes one window's dataset.
type windowWrite struct {
	*datasetWrite
	dir string
	// temp is outside what a claim on dir clears, since only the last step holds one.
	temp string
}

func (w *datasetWrite) in(win beam.Window) windowWrite {
	const layout = "20060102T150405.999Z"
	dir := w.Spec.Output.Dir
	if interval, ok := win.(window.IntervalWindow); ok {
		dir = storage.Join(dir, interval.Start.ToTime().UTC().Format(layout)+"-"+interval.End.ToTime().UTC().Format(layout))
	}
	return windowWrite{w, dir, storage.Join(storage.Dir(dir), "."+storage.Base(dir)+".parts-"+w.Run)}
}
