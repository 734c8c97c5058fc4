package rejects

import (
	"cmp"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/values"
)

// Lists are the bad records and the dropped ones of a stretch of the input.
type Lists struct{ Bad, Dropped List }

// Size returns about how many bytes they take.
func (l *Lists) Size() int { return l.Bad.Size() + l.Dropped.Size() }

// Pending holds one batch's losses, which steps find in no order, so that they can be listed in that of their records.
type Pending struct {
	// WithRaw keeps the input of bad records. Without it they cannot be listed in the dataset.
	WithRaw bool

	list    List
	orders  []int64
	wording record.Wording
}

// Len returns the number of losses.
func (p *Pending) Len() int { return p.list.Len() }

// Size returns about how many bytes they take.
func (p *Pending) Size() int { return p.list.Size() }

// AddLoss takes what a step has lost.
func (p *Pending) AddLoss(loss operator.Loss) {
	var raw []byte
	if loss.Fault == nil || p.WithRaw {
		raw = loss.Raw()
	}
	p.add(2*loss.Number+1, loss, raw)
}

// AddBefore takes a record that never got into the batch. It came before the one whose Number the loss has.
func (p *Pending) AddBefore(loss operator.Loss, raw []byte) {
	if loss.Fault != nil && !p.WithRaw {
		raw = nil
	}
	p.add(2*loss.Number, loss, raw)
}

func (p *Pending) add(order int64, loss operator.Loss, raw []byte) {
	cause := Cause{File: loss.Source.File, IsMidFile: loss.Source.IsMidFile, Unit: loss.Source.Unit, Kind: Dropped, Message: loss.Rule}
	cause.Source = loss.SourceName
	value := values.ViewString(loss.Detail)
	if fault := loss.Fault; fault != nil {
		cause.Feature, cause.Kind = fault.Feature, fault.Kind
		cause.Message, value = p.wording.Of(fault), fault.Value
		if loss.Subject != "" {
			cause.Message = loss.Subject + ": " + cause.Message
		}
	}
	p.list.Add(cause, loss.Place, value, raw)
	p.orders = append(p.orders, order)
}

// MoveTo adds the losses to some lists, in order.
func (p *Pending) MoveTo(lists *Lists) {
	if p.Len() == 0 {
		return
	}
	if slices.IsSorted(p.orders) && !slices.ContainsFunc(p.list.causes, func(c *Cause) bool { return c.Kind == Dropped }) {
		lists.Bad.addAll(&p.list)
	} else {
		p.moveEach(lists)
	}
	if p.Size() > feed.LargeSize {
		p.list = List{}
	}
	p.list.Truncate(0)
	p.orders = p.orders[:0]
}

func (p *Pending) moveEach(lists *Lists) {
	sorted := batch.Numbers(p.Len())
	slices.SortStableFunc(sorted, func(a, b int) int { return cmp.Compare(p.orders[a], p.orders[b]) })
	for _, i := range sorted {
		r, list := p.list.At(i), &lists.Bad
		if r.Kind == Dropped {
			list = &lists.Dropped
		}
		list.Add(*r.Cause, r.N, values.ViewString(r.Value), r.Raw)
	}
}

// A Count is that of the bad records of one kind and feature.
type Count struct {
	Feature string `json:"feature,omitempty"`
	Kind    string `json:"kind"`
	Count   int64  `json:"count"`
}

// Counts are in the order of their features and kinds.
type Counts []Count

// Add adds to one, or makes it.
func (c *Counts) Add(more Count) {
	i, found := slices.BinarySearchFunc(*c, more, func(a, b Count) int {
		return cmp.Or(cmp.Compare(a.Feature, b.Feature), cmp.Compare(a.Kind, b.Kind))
	})
	if found {
		(*c)[i].Count += more.Count
	} else {
		*c = slices.Insert(*c, i, more)
	}
}

// Total adds them all up.
func (c Counts) Total() (total int64) {
	for _, own := range c {
		total += own.Count
	}
	return total
}
