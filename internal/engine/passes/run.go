package passes

import (
	"sync"

	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/engine/stash"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/sinks/sink"
	"github.com/recordmill/recordmill/internal/storage/parts"
)

// A Result is what one task of a pass has counted and listed.
type Result struct {
	operator.Tally
	// Records counts by split those that got to the end.
	Records map[string]int64
	Causes  rejects.Counts
	// Unmade lists the bad records that an exchange never gave, and Bad the others.
	Unmade, Bad, Dropped parts.Run       `json:",omitempty"`
	Stretches            []stash.Stretch `json:",omitempty"`
}

// A Run is one task of a pass under way. Its threads work side by side, and take turns to deliver.
type Run struct {
	Pass *Pass
	Task *operator.Task
	// Weigh, if set, is shown each delivery, which is then not stored.
	Weigh func(*Delivery)

	outlet operator.Outlet
	// lists has the writers of Unmade, Bad and Dropped.
	lists   [3]*parts.Writer
	encoded []byte

	mu     sync.Mutex
	result Result
}

// NewRun starts a task. With no sink, the records of the last pass are only counted.
// The caller aborts it in the end, whether or not it has closed it.
func (p *Pass) NewRun(t *operator.Task, output sink.Sink, guess sink.Guess) *Run {
	r := &Run{Pass: p, Task: t, result: Result{Records: map[string]int64{}}}
	switch {
	case p.toStash != nil:
		r.outlet = p.toStash.NewOutlet(t)
	case p.toExchange != nil:
		r.outlet = p.toExchange.Exchange.NewOutlet(t, p.toExchange.Live)
	case output != nil:
		r.outlet = output.NewOutlet(t, p.program.Stored.Fields, guess)
	default:
		r.outlet = discard{}
	}
	for i := range r.lists {
		r.lists[i] = t.Folder.NewWriter(t.BlockSize())
	}
	return r
}

// A Delivery is what a thread has made. It borrows nothing.
type Delivery struct {
	rejects.Lists
	// Records counts those that got to the end, and Size is about how many bytes it all takes.
	Records int64
	Size    int

	unmade rejects.Lists
	flush  operator.Flush
}

// Deliver stores what a thread has made, and uses it up. Its places count from so many lines into their piece of a file.
func (r *Run) Deliver(d *Delivery, linesBefore int64) error {
	if r.Weigh != nil {
		r.Weigh(d)
		return nil
	}
	for i, list := range []*rejects.List{&d.unmade.Bad, &d.Bad, &d.Dropped} {
		if list.Len() == 0 {
			continue
		}
		list.LinesBefore = linesBefore
		list.Count(func(cause *rejects.Cause, count int64) {
			if cause.Kind != rejects.Dropped {
				r.result.Causes.Add(rejects.Count{Feature: cause.Feature, Kind: cause.Kind, Count: count})
			}
		})
		r.encoded = list.AppendEncoded(r.encoded[:0])
		records := parts.Records{Data: r.encoded, Count: int64(list.Len())}
		records.Sum()
		if err := r.lists[i].Add(records); err != nil {
			return err
		}
	}
	err := d.flush(linesBefore)
	d.recycle()
	return err
}

var spareDeliveries = sync.Pool{New: func() any { return new(Delivery) }}

func (d *Delivery) recycle() {
	if d.Lists.Size()+d.unmade.Size() > operator.MostMade {
		return
	}
	for _, list := range []*rejects.List{&d.unmade.Bad, &d.Bad, &d.Dropped} {
		list.Truncate(0)
	}
	d.Records, d.flush = 0, nil
	spareDeliveries.Put(d)
}

// Close follows the last delivery, and the closing of all threads.
func (r *Run) Close() (_ *Result, err error) {
	if err := r.outlet.Close(); err != nil {
		return nil, err
	}
	if stashed, ok := r.outlet.(*stash.Outlet); ok {
		r.result.Stretches = stashed.Stretches
	}
	for i, run := range []*parts.Run{&r.result.Unmade, &r.result.Bad, &r.result.Dropped} {
		if *run, err = r.lists[i].Close(); err != nil {
			return nil, err
		}
	}
	return &r.result, nil
}

// Abort gives up the files that are still open.
func (r *Run) Abort() {
	r.outlet.Abort()
	for _, list := range r.lists {
		list.Abort()
	}
}

// discard is the outlet of a check.
type discard struct{}

func (discard) NewWriter(*operator.Context) operator.Writer { return discard{} }
func (discard) Close() error                                { return nil }
func (discard) Abort()                                      {}
func (discard) Process(*operator.Records) error             { return nil }
func (discard) Held() int                                   { return 0 }
func (discard) Take() operator.Flush                        { return func(int64) error { return nil } }
