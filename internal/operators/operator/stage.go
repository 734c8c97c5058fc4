package operator

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/storage/provenance"
)

// A Stage is one round of tasks. They and their results travel as JSON, and each may run twice, or be taken from an earlier build.
type Stage struct {
	Name string
	// Scope is as in a Link.
	Scope   string
	Divide  func(*Round) ([]any, error)
	Run     func(*Task, json.RawMessage) (any, error)
	Collect func(*Round, []json.RawMessage) error
}

// NewStage makes one with tasks of type T and results of type R. Collect, which may be nil, gets the results in order.
// By then the tables that the tasks wrote are in the round.
func NewStage[T, R any](name string, divide func(*Round) ([]T, error), run func(*Task, T) (R, error), collect func(*Round, []R) error) Stage {
	return Stage{
		Name: name,
		Divide: func(r *Round) ([]any, error) {
			tasks, err := divide(r)
			return AsAny(tasks), err
		},
		Run: func(t *Task, body json.RawMessage) (any, error) {
			var task T
			if err := json.Unmarshal(body, &task); err != nil {
				return nil, err
			}
			return run(t, task)
		},
		Collect: func(r *Round, bodies []json.RawMessage) error {
			if collect == nil {
				return nil
			}
			results := make([]R, len(bodies))
			for i, body := range bodies {
				if err := json.Unmarshal(body, &results[i]); err != nil {
					return err
				}
			}
			return collect(r, results)
		},
	}
}

// AsAny returns some tasks as a Divide does.
func AsAny[T any](tasks []T) (all []any) {
	for _, task := range tasks {
		all = append(all, task)
	}
	return all
}

// None is the result of a task that only writes tables or files.
type None struct{}

// State is what the steps' stages have worked out so far. It is small: records are in the runs that it names.
type State struct {
	Tables map[string][]parts.Run
	Notes  map[string]string
	// Files are for the dataset, and Retired names those of the earlier dataset that it no longer has.
	Files   map[string]parts.File `json:",omitempty"`
	Retired []string              `json:",omitempty"`
	// Shards are those that the sink has written.
	Shards []StagedShard `json:",omitempty"`
	// Lots divide all the records, if there are any.
	Lots []Lot `json:",omitempty"`
	// Records counts, by split, those that the latest pass stored. Every split that is known has an entry.
	Records map[string]int64
	// Leaks is by the name of a feature that must be in one split only.
	Leaks    map[string]Leak `json:",omitempty"`
	Warnings []string        `json:",omitempty"`
	// Facts are those that the manifest is to have.
	Facts map[string]string `json:",omitempty"`
}

// VocabularyFact stands before the key of a feature of tokens, in the name of the fact that has its vocabulary's size.
const VocabularyFact = "vocabulary of "

// Vocabulary returns the size of the largest that some facts know of, or 0.
func Vocabulary(facts map[string]string) (largest int) {
	for name, fact := range facts {
		if size, err := strconv.Atoi(fact); err == nil && strings.HasPrefix(name, VocabularyFact) {
			largest = max(largest, size)
		}
	}
	return largest
}

// A StagedShard is complete, and not yet where readers look.
type StagedShard struct {
	parts.File
	Name, Split string
	Records     int64
	Index       parts.File        `json:",omitzero"`
	Provenance  provenance.Stored `json:",omitzero"`
}

// A Lot is the next so many records of a split, which share no shard with others. Tally has their statistics.
type Lot struct {
	Split   string
	Records int64
	Tally   parts.File `json:",omitzero"`
}

// Total returns the records of all splits.
func (s *State) Total() (records int64) {
	for _, count := range s.Records {
		records += count
	}
	return records
}

// A Leak counts a feature's values that are in more than one split, and words a few.
type Leak struct {
	Values   int64
	Examples []string
}

// Add takes what a task has written.
func (s *State) Add(output Output) {
	for name, runs := range output.Tables {
		s.Tables[name] = append(s.Tables[name], runs...)
	}
	if s.Files == nil {
		s.Files = map[string]parts.File{}
	}
	maps.Copy(s.Files, output.Files)
}

// A Round is a stage's view of the build, as it divides its work and collects the results.
type Round struct {
	Ctx   context.Context
	Env   *Env
	State *State
	Notes Notes
	// Earlier is as in a Preparation.
	Earlier *Earlier
}

// Table returns the runs of the table with a name.
func (r *Round) Table(name string) []parts.Run { return r.State.Tables[r.Notes.scope+name] }

// TakeTable is Table for the last stage that reads it.
func (r *Round) TakeTable(name string) []parts.Run {
	runs := r.Table(name)
	delete(r.State.Tables, r.Notes.scope+name)
	return runs
}

// TableNames returns the rest of each table's name that begins with a prefix, in order.
func (r *Round) TableNames(prefix string) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(r.State.Tables)) {
		if rest, ok := strings.CutPrefix(name, r.Notes.scope+prefix); ok {
			names = append(names, rest)
		}
	}
	return names
}

// Warn tells the user something once the build ends.
func (r *Round) Warn(message string) { r.State.Warnings = append(r.State.Warnings, message) }

// TaskBytes returns how many bytes each task should take of so many. It gives even a little data to several threads.
func (s Sizes) TaskBytes(total int64) int64 { return min(max(total/4, s.TaskSize/4, 1), 4*s.TaskSize) }

// Slices cuts sorted runs whose keys are hashes into tasks.
func (r *Round) Slices(runs []parts.Run) []parts.Slice {
	_, bytes := parts.Size(runs...)
	if bytes == 0 {
		return nil
	}
	count := 1 + bytes/max(r.Env.TaskBytes(bytes), parts.WorthMerging(runs))
	// They are equally large, so with an odd one the other threads would wait for a whole task.
	if count > 2 {
		count = (count + 2) / 4 * 4
	}
	return parts.CutByKey(runs, parts.EvenKeys(count))
}
