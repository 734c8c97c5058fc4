package engine

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"iter"
	"math/bits"
	"runtime"

	"github.com/cespare/xxhash/v2"

	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/engine/plan"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/engine/single"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sinks"
	"github.com/recordmill/recordmill/internal/sinks/examples"
	"github.com/recordmill/recordmill/internal/sinks/sink"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/tfrecord"
)

// A Write makes datasets of records that are already serialized, and that come through the runner in no order.
// It travels to workers as JSON.
//
// The runner gathers the records of each [Write.Group] for [Write.Sort], and all results of that for [Write.LayOut].
// From there they take a build's own way: each task goes to [Write.Run], and all results to [Write.Publish].
type Write struct {
	Request
	Splits []string
	// Groups is how many groups each split's records are sorted in.
	Groups int
	// Base is the manifest without shards, and with a fingerprint that does not yet cover the records.
	Base shards.Manifest
	// RunName tells this job's temporary files from any other's.
	RunName string
}

// NewWrite checks a spec, whose input is not used, and the names of the splits.
func NewWrite(given *schema.Spec, splits []string, groups int, overwrite bool, warn func(string)) (w *Write, err error) {
	program, err := single.Compile(given, single.Options{})
	if err != nil {
		return nil, err
	}
	if program.Learns() {
		return nil, schema.Problems{{Message: "the records are already serialized, so nothing can be learned; give the spec.yaml of the dataset whose figures they were made with"}}
	} else if given.Expect != nil {
		return nil, schema.Problems{{Message: "only a build from the spec's input judges expect; leave it out to write records that are already serialized"}}
	}
	spec := *program.StoredSpec()
	spec.Input, spec.Output.Shuffle = schema.Input{}, true
	for _, name := range splits {
		spec.Input.Splits = append(spec.Input.Splits, schema.Split{Name: name, Paths: []string{name}})
	}
	w = &Write{Splits: splits, Groups: groups, RunName: publish.NewRun()}
	w.Spec, w.Overwrite, w.Warn = &spec, overwrite, warn
	if err = w.Complete(); err != nil {
		return nil, err
	}
	if w.Output.Dir, err = storage.Abs(w.Output.Dir); err != nil {
		return nil, err
	}
	if w.Base, err = w.Manifest(nil); err != nil {
		return nil, err
	}
	// Statistics do not make it another dataset, since the same records have been published without them.
	spec, plain := *w.Spec, w.Values
	spec.Output.NoStatistics, plain.Spec = true, &spec
	withoutStatistics, err := plain.Manifest(nil)
	w.Base.Fingerprint = withoutStatistics.Fingerprint
	return w, err
}

func (w *Write) orderKey(record []byte) uint64 {
	return parts.ShuffleKey(w.Output.Seed, 0, int64(xxhash.Sum64(record)))
}

// Group returns a record's group. Each is one stretch of the order, so that sorted groups need no merging.
func (w *Write) Group(split int, record []byte) int {
	group, _ := bits.Mul64(w.orderKey(record), uint64(w.Groups))
	return split*w.Groups + int(group)
}

// staging is where the dataset in dir has its temporary files: outside what a claim on dir clears, since only the last step holds one.
func (w *Write) staging(dir string) *publish.Output {
	return &publish.Output{Dir: dir, Work: storage.Join(storage.Dir(dir), "."+storage.Base(dir)+".parts-"+w.RunName), Run: w.RunName}
}

// A sortedGroup is one group's records in storage, in their final order.
type sortedGroup struct {
	Split int
	Run   parts.Run
	// Digest is the sum of the records' keys, which does not depend on the grouping.
	Digest     uint64
	Statistics stats.Dataset
}

// Sort stores one group of the dataset in dir.
func (w *Write) Sort(ctx context.Context, dir string, group int, decoder *record.Decoder, records iter.Seq[[]byte]) (result stages.Message, err error) {
	folder, sorted := parts.NewFolder(ctx, w.staging(dir).Work), sortedGroup{Split: group / w.Groups}
	sorter := parts.NewSorter(folder, w.Tuning.SortSize)
	counter, marks := stats.NewCounter(w.Leaves()), &stats.Marks{Positions: make([]int64, 1)}
	var keyed []byte
	for example := range records {
		key := w.orderKey(example)
		sorted.Digest += key
		keyed = tfrecord.Append(binary.LittleEndian.AppendUint64(keyed[:0], key), example)
		decoded, decodeErr := decoder.Decode(example)
		if err = cmp.Or(decodeErr, sorter.Add(0, keyed)); err != nil {
			break
		}
		marks.Positions[0] = int64(key)
		counter.Add(sorted.Split, decoded, marks)
	}
	sorted.Statistics = counter.Take(w.Splits)
	if err = cmp.Or(err, sorter.Close()); err != nil {
		return result, err
	}
	count, _ := parts.Size(sorter.Runs[0]...)
	err = parts.Slice{Runs: sorter.Runs[0], Keyed: true}.Read(ctx, func(r *parts.Reader) (err error) {
		sorted.Run, err = r.Merge(folder, count, false)
		return err
	})
	if err != nil {
		return result, err
	}
	body, err := json.Marshal(sorted)
	return stages.Message{Number: group, Body: body}, err
}

// build returns one that has only the stages of its sink.
func (w *Write) build(output *publish.Output) (*stages.Build, error) {
	program, err := w.compile()
	config := sink.Config{
		Spec: w.Spec, Stored: program.LearnedSpec,
		Threads: runtime.GOMAXPROCS(0), IsGivenExamples: true, Progress: new(sink.Progress),
	}
	return &stages.Build{
		Program: program, Sink: sinks.New(config), Output: output,
		Plan: func(context.Context) (plan.Plan, error) { return plan.Plan{Target: publish.Target{Base: w.Base}}, nil },
		Load: func(context.Context) error { return nil },
	}, err
}

// LayOut takes all the groups of the dataset in dir, and returns the tasks of writing its shards.
func (w *Write) LayOut(ctx context.Context, dir string, results []stages.Message) (Next, error) {
	groups, err := stages.Distinct[sortedGroup](results)
	if err != nil {
		return Next{}, err
	}
	state, digests := stages.NewState(nil), make([]uint64, len(w.Splits))
	for _, group := range groups {
		table := examples.TablePrefix + w.Splits[group.Split]
		state.Tables[table] = append(state.Tables[table], group.Run)
		digests[group.Split] += group.Digest
		state.Tally.Findings.Statistics.Merge(group.Statistics)
	}
	at := Checkpoint{Output: w.staging(dir), Fingerprint: w.Base.Fingerprint}
	for split, name := range w.Splits {
		records, bytes := parts.Size(state.Tables[examples.TablePrefix+name]...)
		if state.Records[name] = records; records > 0 {
			at.Fingerprint = settings.Hash(at.Fingerprint, name, records, bytes, digests[split])
		}
	}
	state.Summary.Records, state.Summary.Read = state.Total(), state.Total()
	b, err := w.build(at.Output)
	if err != nil {
		return Next{}, err
	}
	return startStage(ctx, b.List(), at, state)
}

// Run writes the shards of one task.
func (w *Write) Run(ctx context.Context, at Checkpoint, task stages.Message) (stages.Message, error) {
	b, err := w.build(at.Output)
	if err != nil {
		return task, err
	}
	result, err := b.List().Run(ctx, nil, task)
	if err != nil && publish.Published(ctx, at.Output.Dir, at.Fingerprint) != nil {
		// A runner that replays this step may come after the dataset was published and the parts cleared.
		return stages.Message{Number: task.Number}, nil
	}
	return result, err
}
