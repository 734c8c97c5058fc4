package passes

import (
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A Thread takes batches through a pass, and holds the result until it is taken.
type Thread struct {
	Chain operator.Chain
	// Pending holds the losses of the batch under way.
	Pending rejects.Pending
	// MostHeld is the size at which it asks to be emptied.
	MostHeld int

	run     *Run
	onFull  func(*Thread) error
	writer  operator.Writer
	dealer  operator.Dealer
	records map[int64]int64
	// counter is nil unless the pass is the last.
	counter *counter
	held    *Delivery
	unmade  rejects.Pending
}

// NewThread starts the first pass's phases for the records of a source. OnFull must take what the thread holds.
func (r *Run) NewThread(source string, onFull func(*Thread) error) (*Thread, error) {
	return r.newThread(r.Pass.For(source).Links, StashTask{}, onFull)
}

func (r *Run) newThread(links []operator.Link, stashed StashTask, onFull func(*Thread) error) (_ *Thread, err error) {
	env := r.Task.Env
	t := &Thread{run: r, onFull: onFull, MostHeld: feed.LargeSize, records: map[int64]int64{}, held: new(Delivery)}
	t.Pending.WithRaw, t.unmade.WithRaw = env.SkipsBad, env.SkipsBad
	t.Chain = operator.Chain{Task: r.Task, Verdicts: stashed.Verdicts, Round: stashed.Round, OnLoss: t.onLoss, ListsDropped: env.KeepsDropped, AfterBatch: t.settle}
	t.writer = r.outlet.NewWriter(t.Chain.NewContext(&r.Pass.end))
	if r.Pass.IsLast() {
		if t.counter, err = newCounter(r.Task, r.Pass.program.Stored); err != nil {
			return nil, err
		}
	}
	if err := t.Chain.Start(links, operator.ProcessorFunc(t.write)); err != nil {
		t.Chain.Abort()
		return nil, err
	}
	return t, nil
}

func (t *Thread) onLoss(loss operator.Loss) {
	if loss.Number >= 0 {
		t.Pending.AddLoss(loss)
		return
	}
	t.unmade.AddLoss(loss)
	t.unmade.MoveTo(&t.held.unmade)
}

// Process implements operator.Processor.
func (t *Thread) Process(r *operator.Records) error {
	if err := t.Chain.Process(r); err != nil {
		return err
	}
	return t.settle()
}

// settle lists the losses of a batch that has been through all the phases.
func (t *Thread) settle() error {
	t.Pending.MoveTo(&t.held.Lists)
	return t.emptyIfFull()
}

func (t *Thread) write(r *operator.Records) error {
	if err := t.writer.Process(r); err != nil || r.Len == 0 {
		return err
	}
	for split, members := range t.dealer.Deal(r) {
		t.records[split] += int64(len(members))
		if t.counter != nil {
			t.counter.add(r, split, members)
		}
	}
	if t.held.Records += int64(r.Len); len(t.records) > operator.MostSplits {
		return ErrManySplits
	}
	return t.emptyIfFull()
}

// ErrManySplits is the error for a partition that takes too many names from the data.
var ErrManySplits = &sources.DataError{Message: "partition.from gives more than " + display.Number(operator.MostSplits) + " splits; is it the right feature?"}

func (t *Thread) size() int { return t.writer.Held() + t.held.Lists.Size() + t.held.unmade.Size() }

func (t *Thread) emptyIfFull() error {
	if t.size() < t.MostHeld {
		return nil
	}
	return t.onFull(t)
}

// Rejected returns how many bad records it holds.
func (t *Thread) Rejected() int { return t.held.Bad.Len() }

// Take returns what it holds.
func (t *Thread) Take() *Delivery {
	d := t.held
	d.Size = t.size()
	d.flush, t.held = t.writer.Take(), spareDeliveries.Get().(*Delivery)
	return d
}

// Close ends the phases, and adds the thread's counts to its run's.
func (t *Thread) Close() error {
	err := t.Chain.Close()
	if t.counter != nil {
		t.counter.addTo(&t.Chain.Tally.Findings)
	}
	t.run.mu.Lock()
	defer t.run.mu.Unlock()
	t.run.result.Add(t.Chain.Tally)
	for split, records := range t.records {
		t.run.result.Records[t.run.Task.Env.Splits.Of(split)] += records
	}
	return err
}
