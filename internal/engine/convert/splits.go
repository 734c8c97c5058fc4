package convert

import (
	"errors"
	"slices"
	"sync"

	"github.com/recordmill/recordmill/internal/operators/steps"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// Unassigned names the records that wait for the stage which deals them to splits by class. No user's split can have the name.
const Unassigned = "*"

// ErrManySplits is the error for a partition that takes too many names from the data.
var ErrManySplits = errors.New("input.partition.from gives more than " + display.Number(steps.MostSplits) + " splits; is it the right feature?")

// A splitList numbers the splits within one process. Those that the spec names come first, and have the same numbers everywhere.
type splitList struct {
	mu    sync.Mutex
	names []string
}

// StatedSplits returns the splits that a spec names.
func StatedSplits(program *steps.Program) (names []string) {
	partition := program.Spec.Input.Partition
	for _, split := range program.Spec.Input.Splits {
		if partition == nil || split.Name != schema.DefaultSplit {
			names = append(names, split.Name)
		}
	}
	if partition == nil {
		return names
	}
	names = append(names, program.Weights.Names...)
	for _, rule := range partition.Rules {
		names = append(names, rule.Name)
	}
	return names
}

// Splits returns the names of the splits so far, by number.
func (l *splitList) Splits() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clip(l.names)
}

func (l *splitList) number(name string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.Contains(l.names, name) {
		l.names = append(l.names, name)
	}
	return slices.Index(l.names, name)
}

// splitOf returns the number of the split that an input's records all go to, or -1 if each is dealt to its own.
func (p *Pool) splitOf(name string) int {
	switch partition := p.Spec.Input.Partition; {
	case partition == nil || name != schema.DefaultSplit:
		return p.number(name)
	case partition.Stratify != "":
		return p.number(Unassigned)
	}
	return -1
}

// Grown returns a slice that has an element at the index.
func Grown[T any](s []T, index int) []T {
	if index >= len(s) {
		s = append(s, make([]T, index+1-len(s))...)
	}
	return s
}
