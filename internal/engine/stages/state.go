package stages

import (
	"maps"

	"github.com/recordmill/recordmill/internal/engine/read"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/engine/rewrite"
	"github.com/recordmill/recordmill/internal/engine/stash"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/storage/parts"
)

// State is what the stages so far have worked out. It is small: records are in the parts that it names.
type State struct {
	operator.State
	// Stage is the number of the stage under way, and Tasks how many it has.
	Stage, Tasks int
	// Stash holds the records, if the latest pass ended in one.
	Stash []stash.Stretch `json:",omitempty"`
	// StoredBytes is what that pass wrote.
	StoredBytes int64

	Reading      read.Tally
	Tally        operator.Tally
	Bad, Dropped []rejects.Stored `json:",omitempty"`
	Summary      Summary
	// Rewritten has what a sync has made of old shards.
	Rewritten []rewrite.Result `json:",omitempty"`
}

// NewState returns that of a build which has not begun.
func NewState(notes map[string]string) *State {
	s := new(State)
	s.Tables, s.Records = map[string][]parts.Run{}, map[string]int64{}
	s.Notes = map[string]string{}
	maps.Copy(s.Notes, notes)
	return s
}

// passResults adds up the tasks of one pass.
type passResults struct {
	state *State
	// bad waits until the records that an exchange never made have been listed.
	bad []rejects.Stored
}

func (s *State) beginPass() *passResults {
	s.Stash, s.StoredBytes = nil, 0
	clear(s.Records)
	return &passResults{state: s}
}

// add takes the next task's. Its first piece may begin so many lines into its file.
func (p *passResults) add(done *receipt, linesBefore int64) {
	s, r := p.state, done.Pass
	for _, file := range done.Written {
		s.StoredBytes += file.Bytes
	}
	s.Tally.Add(r.Tally)
	for split, records := range r.Records {
		s.Records[split] += records
	}
	for _, cause := range r.Causes {
		s.Summary.Causes.Add(cause)
	}
	for _, stretch := range r.Stretches {
		stretch.LinesBefore = linesBefore
		s.Stash = append(s.Stash, stretch)
	}
	appendList := func(lists []rejects.Stored, run parts.Run) []rejects.Stored {
		if run == nil {
			return lists
		}
		return append(lists, rejects.Stored{Run: run, LinesBefore: linesBefore})
	}
	s.Bad = appendList(s.Bad, r.Unmade)
	p.bad = appendList(p.bad, r.Bad)
	s.Dropped = appendList(s.Dropped, r.Dropped)
}

func (p *passResults) end() { p.state.Bad = append(p.state.Bad, p.bad...) }
