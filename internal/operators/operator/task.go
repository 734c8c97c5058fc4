package operator

import (
	"context"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage/checksum"
	"github.com/recordmill/recordmill/internal/storage/parts"
)

// An Env is what a build has been asked for, as far as steps need to know.
type Env struct {
	Spec *schema.Spec
	Sizes
	MaxRecordSize int
	// SkipsBad says that a bad record may be left out. Otherwise it fails the build.
	SkipsBad     bool
	KeepsDropped bool
	// AllowsPython says that the functions which the spec names may be run.
	AllowsPython bool
	// Appendable says that later builds will add to the dataset.
	Appendable bool
	// Learned is the folder of a dataset whose figures are applied, if one was named.
	Learned string

	Splits *SplitNames
	// Observe, if set, is shown the records that leave each step, with all their features.
	Observe Observer
}

// An Observer is shown a batch, which it must not change.
type Observer func(step int, s *Schema, r *Records, splits *SplitNames)

// Sizes never change the result. Tests lower them, to reach with little data what takes a lot.
type Sizes struct {
	// SortSize is how many bytes are sorted in memory, and FanIn the most runs that are merged at once.
	SortSize, FanIn int
	// TaskSize is the least bytes that one task takes on.
	TaskSize int64
	// MostBlocks is as in package parts.
	MostBlocks int64
}

// Earlier is the dataset that a build adds to.
type Earlier struct {
	Dir string
	// Files has those that are no shards, by name.
	Files  map[string]checksum.Sum
	Shards []Shard
	// Spec is the one that it stores.
	Spec *schema.Spec `json:"-"`
	// Facts are those that the steps' reports have left.
	Facts map[string]string
	// HasStaleKeys says that the files of keys may have those of records which were deleted.
	HasStaleKeys bool `json:",omitempty"`
}

// Former is what holds for a build that goes on from a dataset, even if it reads all the input anew.
type Former struct {
	// Dir is "" if there is none.
	Dir       string
	Deletions []string
}

// A Shard is one of an earlier dataset.
type Shard struct {
	Path, Split string
	Bytes       int64
}

// A Preparation is what an operator can see and do before any record is read.
type Preparation struct {
	Ctx context.Context
	// Earlier is nil unless the build is an append.
	Earlier *Earlier
	Former  Former
	Notes   Notes

	// Hashes is as for Plan.FindFiles.
	Hashes map[string]string
}

// A Refusal is the error of a build that may not add to the dataset that is there.
type Refusal struct{ Message string }

func (r *Refusal) Error() string { return r.Message }

// A Task is one piece of a stage's work. Several threads may share it.
type Task struct {
	Ctx    context.Context
	Env    *Env
	Notes  Notes
	Folder *parts.Folder
	// Columns is how many the spec has in all.
	Columns int

	mu     sync.Mutex
	tables map[string]*Table
	output Output
}

// Output is what a task has written.
type Output struct {
	// Tables has runs by the name of their table.
	Tables map[string][]parts.Run `json:",omitempty"`
	// Files are for the dataset, by name.
	Files map[string]parts.File `json:",omitempty"`
	// Records counts those that it has written to shards.
	Records int64 `json:",omitempty"`
}

// CountWritten notes records that the task has written to shards.
func (t *Task) CountWritten(records int64) { t.output.Records += records }

// A Table sorts what a task adds to it. Threads that share the task hold its lock as they add.
type Table struct {
	sync.Mutex
	*spill.Sorter
}

// Table returns the task's part of the table with a name. Later stages find all the parts under that name.
func (t *Task) Table(name string, layout spill.Layout) *Table {
	return t.table(t.Notes.scope+name, layout)
}

func (t *Task) table(name string, layout spill.Layout) *Table {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.tables == nil {
		t.tables = map[string]*Table{}
	}
	if t.tables[name] == nil {
		t.tables[name] = &Table{Sorter: spill.NewSorter(t.Folder, layout, t.Env.SortSize)}
	}
	return t.tables[name]
}

// AddRuns adds runs that the task has written itself to the table with a name.
func (t *Task) AddRuns(name string, runs ...parts.Run) {
	if t.output.Tables == nil {
		t.output.Tables = map[string][]parts.Run{}
	}
	t.output.Tables[name] = append(t.output.Tables[name], runs...)
}

// Publish writes a file for the dataset.
func (t *Task) Publish(name string, write func(io.Writer) error) error {
	file, err := t.Folder.Write(0, write)
	if t.output.Files == nil {
		t.output.Files = map[string]parts.File{}
	}
	t.output.Files[name] = file
	return err
}

// Close writes the rest of the task's tables.
func (t *Task) Close() (Output, error) {
	for _, name := range slices.Sorted(maps.Keys(t.tables)) {
		runs, err := t.tables[name].Close()
		if err != nil {
			return Output{}, err
		}
		t.AddRuns(name, runs...)
	}
	return t.output, nil
}
