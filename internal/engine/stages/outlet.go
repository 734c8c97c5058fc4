package stages

import (
	"context"

	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/parts"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/operators/steps"
	"github.com/recordmill/recordmill/internal/schema"
)

// HasManySplits reports whether there may be too many for a task to keep a file open for each.
func HasManySplits(program *steps.Program) bool {
	partition := program.Spec.Input.Partition
	return len(convert.StatedSplits(program)) > 16 || partition != nil && partition.From != ""
}

// Written is the parts that a task has written.
type Written struct {
	// Runs is by split.
	Runs                        [][]parts.Run
	Rejects, Dropped, DedupKeys parts.Run `json:",omitempty"`
}

// An Outlet writes a task's records to parts. It is a convert.Output.
type Outlet struct {
	isWanted  func() bool
	newWriter func() *parts.Writer
	// Records go to the sorter if they have keys, and else to their split's writer.
	sorter                      *parts.Sorter
	writers                     []*parts.Writer
	rejects, dropped, dedupKeys *parts.Writer
	encoded                     []byte
	container                   *schema.Output // as in parts.Writer
	hasManySplits               bool
	// With many splits, their records wait here until they are many, and are then written a split at a time.
	waiting                  []parts.Records
	waitingSize, mostWaiting int
}

func (b *Build) newOutlet(ctx context.Context, dir string, isSorted, hasHeaders bool) *Outlet {
	o := &Outlet{hasManySplits: HasManySplits(b.Pool.Program), mostWaiting: b.SortSize, newWriter: func() *parts.Writer {
		w := parts.NewWriter(ctx, dir, min(parts.PlainBlockSize, b.TaskSize))
		w.OnePart = b.TakesParts
		return w
	}}
	o.rejects, o.dropped, o.dedupKeys = o.newWriter(), o.newWriter(), o.newWriter()
	if isSorted {
		o.sorter = parts.NewSorter(ctx, dir, 1, b.SortSize)
		o.sorter.HasHeaders = hasHeaders
	}
	return o
}

// NewKeySorter returns an outlet for entries with headers, which are to become the state's Keys.
func (b *Build) NewKeySorter(ctx context.Context) *Outlet {
	return b.newOutlet(ctx, b.Output.Temp(PartsDir), true, true)
}

// NewVerdictSorter returns an outlet for verdicts, as [Pass] describes them.
func (b *Build) NewVerdictSorter(ctx context.Context) *Outlet {
	return b.newOutlet(ctx, b.Output.Temp(PartsDir), true, false)
}

// outletFor returns one for records of a form.
func (b *Build) outletFor(ctx context.Context, dir string, form convert.Form) *Outlet {
	return b.newOutlet(ctx, dir, form.IsSorted(b.Spec), form == convert.GroupRows)
}

func (o *Outlet) Wanted() bool { return o.isWanted() }

func (o *Outlet) Records(split int, records parts.Records) error {
	if o.sorter != nil {
		return o.sorter.Add(split, records.Data)
	}
	for split >= len(o.writers) {
		o.writers, o.waiting = append(o.writers, o.newWriter()), append(o.waiting, parts.Records{})
		o.writers[len(o.writers)-1].Container = o.container
	}
	if !o.hasManySplits {
		return o.writers[split].Add(records)
	}
	own := &o.waiting[split]
	own.Data, own.Count, own.Weight = append(own.Data, records.Data...), own.Count+records.Count, own.Weight+records.Weight
	o.waitingSize += len(records.Data)
	if o.waitingSize < o.mostWaiting {
		return nil
	}
	return o.writeWaiting()
}

func (o *Outlet) writeWaiting() error {
	for split, records := range o.waiting {
		if records.Count == 0 {
			continue
		}
		records.Sum()
		if err := o.writers[split].Add(records); err != nil {
			return err
		}
		if err := o.writers[split].EndPart(); err != nil {
			return err
		}
	}
	clear(o.waiting)
	o.waitingSize = 0
	return nil
}

// Add sorts one entry.
func (o *Outlet) Add(split int, key uint64, header, body []byte) error {
	o.encoded = parts.AppendKeyed(o.encoded[:0], key, header, body)
	return o.sorter.Add(split, o.encoded)
}

func (o *Outlet) Rejects(list *rejects.List) error   { return o.list(o.rejects, list) }
func (o *Outlet) Dropped(list *rejects.List) error   { return o.list(o.dropped, list) }
func (o *Outlet) DedupKeys(keys parts.Records) error { return o.dedupKeys.Add(keys) }

func (o *Outlet) list(w *parts.Writer, list *rejects.List) error {
	o.encoded = list.AppendEncoded(o.encoded[:0])
	records := parts.Records{Data: o.encoded, Count: int64(list.Len())}
	records.Sum()
	return w.Add(records)
}

// Close gives up what has been written if the task has failed.
func (o *Outlet) Close(failure error) (w Written, err error) {
	defer func() {
		for _, writer := range append(o.writers, o.rejects, o.dropped, o.dedupKeys) {
			writer.Abort()
		}
	}()
	closeRun := func(writer *parts.Writer) (run parts.Run) {
		if err == nil {
			run, err = writer.Close()
		}
		return run
	}
	if err = failure; err == nil {
		err = o.writeWaiting()
	}
	w.Rejects, w.Dropped, w.DedupKeys = closeRun(o.rejects), closeRun(o.dropped), closeRun(o.dedupKeys)
	if err == nil && o.sorter != nil {
		err = o.sorter.Close()
		w.Runs = o.sorter.Runs
	}
	for _, writer := range o.writers {
		w.Runs = append(w.Runs, nil)
		if err == nil {
			if run := closeRun(writer); run != nil {
				w.Runs[len(w.Runs)-1] = []parts.Run{run}
			}
		}
	}
	return w, err
}

// SetKeys takes what some tasks have written to a key sorter each.
func (s *State) SetKeys(results ...Written) { s.Keys = Gather(make([][]parts.Run, 1), results...) }

// A KeyCollector is the Collect of a stage whose tasks return no more than that.
type KeyCollector struct{}

func (KeyCollector) Collect(_ context.Context, state *State, results []Written) error {
	state.SetKeys(results...)
	return nil
}

// Gather joins the runs of some tasks, by split.
func Gather(all [][]parts.Run, results ...Written) [][]parts.Run {
	for _, result := range results {
		for split, runs := range result.Runs {
			all = convert.Grown(all, split)
			all[split] = append(all[split], runs...)
		}
	}
	return all
}
