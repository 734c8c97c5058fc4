package learn

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/operators/operator"
)

// candidatesLayout has the number of a feature, a number's key, its remainder plus remainderBias, and a count.
var candidatesLayout = spill.Ints(4, 3)

// remainderBias makes any remainder positive, since tables sort integers by their bits.
const remainderBias = 1 << 16

// selection is the second survey, for the bounds that the first has left open.
func (l *learn) selection() operator.Phase {
	phase := operator.Phase{Name: "Select", IsSurvey: true, IsForeseen: true, Start: l.startSelecting}
	phase.IsSettled = func(notes operator.Notes) bool { return notes.Get(l.table("searches")) == "" }
	phase.Reads = []operator.Column{operator.Split}
	for _, number := range l.withBuckets() {
		phase.Reads = append(phase.Reads, l.features[number].columns()...)
	}
	phase.Then = append(
		operator.Merging("Candidates", l.table("candidates"), candidatesLayout),
		operator.NewStage("Pick", l.divideCandidates, l.pick, l.collectBounds),
	)
	return phase
}

func (l *learn) openSearches(ctx context.Context, notes operator.Notes) (searches []search, _ error) {
	data, err := notes.Read(ctx, l.table("searches"))
	if data == nil || err != nil {
		return nil, err
	}
	err = json.Unmarshal(data, &searches)
	return searches, err
}

// A selector writes the numbers of the cells that hold a bound.
type selector struct {
	features []*feature
	split    splitFilter
	searches []selected
	written  *operator.Table
	// mostHeld bounds the counts of one search.
	mostHeld int
	likely   []int32
}

type selected struct {
	search
	cells tally
	// filter has 1 at the filterPlace of each cell.
	filter *[1 << 13]uint8
	// counts spares the sorting of the many equal numbers that a column may have.
	counts tally
}

func filterPlace(cell uint64) uint64 { return (cell ^ cell>>32) * 0x9e3779b97f4a7c15 >> (64 - 13) }

func (l *learn) startSelecting(c *operator.Context) (operator.Processor, error) {
	searches, err := l.openSearches(c.Task.Ctx, c.Notes)
	if err != nil {
		return nil, err
	}
	own := &selector{features: l.features, split: splitFilter{id: operator.SplitID(l.from)}}
	own.written = c.Table(l.table("candidates"), candidatesLayout)
	own.mostHeld = min(c.Task.Env.SortSize/128/len(l.features), 1<<12)
	for _, s := range searches {
		wanted := selected{search: s, cells: newTally(16), filter: new([1 << 13]uint8), counts: newTally(16)}
		for _, cell := range s.Cells {
			wanted.filter[filterPlace(cell)] = 1
			wanted.cells.add(cell, 1)
		}
		own.searches = append(own.searches, wanted)
	}
	return own, nil
}

func (s *selector) Process(r *operator.Records) error {
	s.split.keep(r)
	for i := range s.searches {
		if err := s.take(r, &s.searches[i]); err != nil {
			return err
		}
	}
	return nil
}

func (s *selector) take(r *operator.Records, own *selected) error {
	f := s.features[own.Feature]
	column, remainders := r.Columns[f.read.Column], f.remainders(r)
	// Whether a number is wanted cannot be foreseen, so the likely ones are listed without a branch.
	s.likely = slices.Grow(s.likely[:0], len(column.Floats))[:len(column.Floats)]
	likely, count, shift := s.likely, 0, own.Shift&63
	for i, v := range column.Floats {
		likely[count] = int32(i)
		count += int(own.filter[filterPlace(keyOf(v)>>shift)])
	}
	for _, place := range likely[:count] {
		switch i, key := int(place), keyOf(column.Floats[place]); {
		case own.cells.find(key>>shift).count == 0, !isNumber(column, i):
		case remainders == nil || remainders[i] == 0:
			own.counts.add(key, 1)
		default:
			if err := s.write(own.Feature, number{key, remainders[i]}, 1); err != nil {
				return err
			}
		}
	}
	if own.counts.len < s.mostHeld {
		return nil
	}
	return s.flush(own)
}

func (s *selector) write(feature int, n number, count int64) error {
	return s.written.AddInts(int64(feature), int64(n.key), n.remainder+remainderBias, count)
}

func (s *selector) flush(own *selected) error {
	for key, count := range own.counts.all() {
		if err := s.write(own.Feature, number{key: key}, count); err != nil {
			return err
		}
	}
	clear(own.counts.slots)
	own.counts.len = 0
	return nil
}

func (s *selector) Close() error {
	for i := range s.searches {
		if err := s.flush(&s.searches[i]); err != nil {
			return err
		}
	}
	return nil
}

func (l *learn) divideCandidates(r *operator.Round) ([]featureTask, error) {
	searches, err := l.openSearches(r.Ctx, r.Notes)
	var numbers []uint64
	for _, s := range searches {
		numbers = append(numbers, uint64(s.Feature))
	}
	return byFeature(r.TakeTable(l.table("candidates")), numbers), err
}

// pick goes through a feature's candidates in order, and takes those with the ranks of its bounds.
func (l *learn) pick(t *operator.Task, task featureTask) (search, error) {
	searches, err := l.openSearches(t.Ctx, t.Notes)
	if err != nil {
		return search{}, err
	}
	ranks := searches[slices.IndexFunc(searches, func(s search) bool { return s.Feature == task.Feature })].Ranks
	found := search{Feature: task.Feature}
	c := spill.NewCursor(t.Ctx, candidatesLayout, task.Slice)
	for seen := int64(0); c.Valid(); c.Next() {
		for seen += c.Int(3); len(ranks) > 0 && ranks[0] <= seen; ranks = ranks[1:] {
			found.Bounds = append(found.Bounds, number{uint64(c.Int(1)), c.Int(2) - remainderBias})
		}
	}
	if err := c.Close(); err != nil || len(ranks) == 0 {
		return found, err
	}
	return search{}, errors.New("the second survey of buckets has found fewer numbers than the first")
}

func (l *learn) collectBounds(r *operator.Round, found []search) error {
	if len(found) == 0 {
		return nil
	}
	return l.addBounds(r, found)
}
