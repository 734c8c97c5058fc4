// Package examples is the sink that takes records to their shards in TFRecord's frames, whatever the container.
//
// Tasks store framed records by split, and in a shuffle sort them by key. The last stage copies those into shards.
package examples

import (
	"cmp"
	"encoding/binary"
	"io"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/encode"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sinks/shardfile"
	"github.com/recordmill/recordmill/internal/sinks/sink"
	"github.com/recordmill/recordmill/internal/sinks/tfds"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/support/memory"
	"github.com/recordmill/recordmill/internal/values/simd"
	"github.com/recordmill/recordmill/tfrecord"
)

// TablePrefix stands before a split's name in that of the table with its framed records.
const TablePrefix = "examples of "

type examples struct {
	sink.Config
	output    *schema.Output
	container *container.Container
	// isKeyed says that records are stored with their keys in the shuffle.
	isKeyed bool
}

// New returns the sink.
func New(config sink.Config) sink.Sink {
	output := &config.Spec.Output
	return &examples{Config: config, output: output, container: container.Named(output.Container), isKeyed: output.Shuffle && !config.IsGivenExamples}
}

func (e *examples) Needs() (columns []operator.Column) {
	if e.isKeyed {
		columns = append(columns, operator.Position)
	}
	if e.IsTraced {
		columns = append(columns, operator.Input)
	}
	return columns
}

func (e *examples) Warnings(stored *schema.Spec) []string {
	if !e.container.HoldsExamples() {
		return nil
	}
	return tfds.Warnings(stored)
}

func (e *examples) CanAlign() bool {
	return e.IsLocal && e.container.Name != container.Parquet && !e.output.Shuffle && !e.output.Index && !container.IsCompressed(e.output.Compression)
}

func (e *examples) isPlain() bool { return container.IsPlain(e.output.Container, e.output.Compression) }

func (e *examples) NewOutlet(task *operator.Task, fields []operator.Field, guess sink.Guess) operator.Outlet {
	o := &outlet{examples: e, task: task, fields: fields, SplitWriters: operator.NewSplitWriters(task, TablePrefix)}
	o.expected, o.cuts = guess.Records, map[int64][]int64{}
	o.inputs = operator.NewSplitWriters(task, provenancePrefix)
	o.Prepare = func(w *parts.Writer) {
		if w.OnePart = guess.IsAligned; guess.IsAligned && !e.isPlain() {
			w.HasIndex = e.container.Name == container.Megatron
			w.Contain = func(file, index io.Writer) (io.WriteCloser, error) {
				content := shardfile.Content{Spec: &schema.Spec{Features: []schema.Feature{*fields[0].Feature}}, Vocabulary: e.Vocabulary()}
				return shardfile.NewWriter(e.output, content, file, index, 1)
			}
		}
	}
	return o
}

type outlet struct {
	*examples
	*operator.SplitWriters
	task   *operator.Task
	fields []operator.Field
	inputs *operator.SplitWriters
	// In a shuffle records go to the sorter, which numbers the splits by their place in sorted.
	sorter *parts.Sorter
	sorted []int64
	// expected is as in the guess. cuts has the records that each split's parts are still to get.
	expected map[string]int64
	cuts     map[int64][]int64
}

// likelyShards returns the records of each, or nil if they would be too many or too small to be worth a part each.
func (o *outlet) likelyShards(records int64, recordSize float64) []int64 {
	const mostParts = 1000
	bytes := float64(records) * recordSize
	if o.output.NumShards > mostParts || bytes > mostParts*float64(cmp.Or(o.output.ShardSize, schema.DefaultShardSize)) {
		return nil
	}
	cuts := o.LayOut(records, int64(bytes))
	if bytes/float64(len(cuts)) < float64(o.task.Env.TaskSize) {
		return nil
	}
	return cuts
}

// addAligned ends a part where a shard is likely to end. The size of the first records says how many there will be.
func (o *outlet) addAligned(split int64, records parts.Records) error {
	cuts, isKnown := o.cuts[split]
	if total := o.expected[o.task.Env.Splits.Of(split)]; !isKnown && total > 0 {
		cuts = o.likelyShards(total, float64(len(records.Data))/float64(records.Count))
	}
	for ; len(cuts) > 1 && cuts[0] <= records.Count; cuts = cuts[1:] {
		head, size := parts.Records{Count: cuts[0]}, 0
		for range head.Count {
			size += tfrecord.Overhead + int(binary.LittleEndian.Uint32(records.Data[size:]))
		}
		head.Data, records.Data = records.Data[:size], records.Data[size:]
		records.Count -= head.Count
		head.Sum()
		records.Sum()
		if err := cmp.Or(o.Add(split, head), o.EndPart(split)); err != nil {
			return err
		}
	}
	if o.cuts[split] = cuts; records.Count == 0 {
		return nil
	}
	if cuts != nil {
		cuts[0] -= records.Count
	}
	return o.Add(split, records)
}

func (o *outlet) add(split int64, records parts.Records) error {
	if !o.isKeyed {
		return o.addAligned(split, records)
	}
	if o.sorter == nil {
		o.sorter = parts.NewSorter(o.task.Folder, o.task.Env.SortSize)
	}
	if !slices.Contains(o.sorted, split) {
		o.sorted = append(o.sorted, split)
	}
	return o.sorter.Add(slices.Index(o.sorted, split), records.Data)
}

func (o *outlet) Close() error {
	if o.sorter == nil {
		return cmp.Or(o.SplitWriters.Close(), o.inputs.Close())
	}
	err := o.sorter.Close()
	for i, split := range o.sorted {
		o.task.AddRuns(TablePrefix+o.task.Env.Splits.Of(split), o.sorter.Runs[i]...)
	}
	return err
}

func (o *outlet) Abort() {
	o.SplitWriters.Abort()
	o.inputs.Abort()
}

func (o *outlet) NewWriter(c *operator.Context) operator.Writer {
	w := &writer{outlet: o, context: c, columns: operator.ColumnsOf(o.fields)}
	w.encoder = shardfile.NewEncoder(o.output, operator.LeavesOf(o.fields))
	return w
}

// A writer frames one thread's records.
type writer struct {
	*outlet
	operator.SplitBuffers
	context *operator.Context
	columns []operator.Column
	encoder *encode.Encoder
	view    batch.Batch
	dealer  operator.Dealer
	framed  []byte
	// runs has the records' inputs, where those go to a table.
	runs operator.SplitBuffers
}

func (w *writer) Process(r *operator.Records) error {
	for _, f := range w.fields {
		// No step lets such a record through. If one did, no reader could load the shard.
		if absent := r.Columns[f.Column].Absent; !f.Optional && simd.CountLeadingFalse(absent) < len(absent) {
			panic("a record lacks the required feature " + f.Key)
		}
	}
	w.pack(r)
	if r.Len == 0 {
		return nil
	}
	if w.IsTraced && !w.isKeyed {
		for split, members := range w.dealer.Deal(r) {
			noteInputs(w.runs.Of(split), r.Ints(operator.Input), members)
		}
	}
	if operator.IsOneSplit(r) {
		buffer := w.Of(r.Ints(operator.Split)[0])
		buffer.Data = w.appendFramed(buffer.Data, r)
		buffer.Count += int64(r.Len)
		return nil
	}
	w.framed = w.appendFramed(w.framed[:0], r)
	for split, members := range w.dealer.Deal(r) {
		w.deal(split, members)
	}
	if cap(w.framed) >= memory.Huge {
		w.framed = nil
	}
	return nil
}

// deal gives a split its own of the framed records.
func (w *writer) deal(split int64, members []int) {
	var buffer *parts.Records
	for _, record := range members {
		framed := w.framed[w.encoder.Starts[record]:w.encoder.Starts[record+1]]
		if len(framed) >= memory.Huge {
			w.Adopt(split, framed)
			buffer = nil
			continue
		}
		if buffer == nil {
			buffer = w.Of(split)
		}
		buffer.Data = append(buffer.Data, framed...)
		buffer.Count++
	}
}

// pack readies the encoder, without the records that are too large for an Example.
func (w *writer) pack(r *operator.Records) {
	w.encoder.Pack(r.View(&w.view, w.columns))
	if slices.Max(w.encoder.Sizes) <= encode.MaxSize {
		return
	}
	for row, size := range w.encoder.Sizes {
		if size > encode.MaxSize {
			w.context.Reject(r, row, record.TooLarge())
		}
	}
	w.context.Sweep(r)
	w.encoder.Pack(r.View(&w.view, w.columns))
}

func (w *writer) appendFramed(dst []byte, r *operator.Records) []byte {
	if !w.isKeyed {
		return w.encoder.AppendFramed(dst, 0)
	}
	dst = w.encoder.AppendFramed(dst, parts.KeySize)
	for record, position := range r.Ints(operator.Position) {
		key := parts.ShuffleKey(w.output.Seed, r.Source.Ordinal, position)
		keyed := dst[w.encoder.Starts[record]:]
		binary.LittleEndian.PutUint64(keyed, key)
		if w.IsTraced {
			hideInput(keyed[parts.KeySize:], r.Ints(operator.Input)[record])
		}
	}
	return dst
}

func (w *writer) Take() operator.Flush {
	sum := (*parts.Records).SumFramed
	if w.isKeyed {
		sum = nil
	}
	records, runs := w.SplitBuffers.Take(w.add, sum), w.runs.Take(w.inputs.Add, (*parts.Records).Sum)
	return func(linesBefore int64) error { return cmp.Or(records(linesBefore), runs(linesBefore)) }
}
