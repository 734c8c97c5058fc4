// Package sink is what an output format is to the engine. A sink takes batches, and gives the dataset's files.
package sink

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sinks/shardfile"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/shards"
)

// A Sink writes the records of one build.
type Sink interface {
	// Needs returns the columns that it reads beside the stored features and the split.
	Needs() []operator.Column
	// NewOutlet takes one task's records, which have the given fields.
	NewOutlet(task *operator.Task, fields []operator.Field, guess Guess) operator.Outlet
	// Stages turn what the outlets have stored into the shards and files of the state.
	Stages() []operator.Stage
	// Metadata returns the files that describe a dataset to its readers, by name.
	Metadata(m *shards.Manifest, stored *schema.Spec) (map[string][]byte, error)
	// Relist returns those of them that change when only the shards do, given the dataset's folder as it was.
	Relist(ctx context.Context, dir string, m *shards.Manifest) (map[string][]byte, error)
	// ShardName returns that of a split's shard. The total is 0 in a dataset that grows.
	ShardName(split string, index, total int) string
	// WriteShard gives a shard, whose size is a guess, its file and any index.
	WriteShard(folder *parts.Folder, shard *operator.StagedShard, content shardfile.Content, fill Fill) error
	// Warnings words what readers will not be able to load.
	Warnings(stored *schema.Spec) []string
	// CanAlign reports whether the records of one task can become a shard without being copied.
	CanAlign() bool
	// LayOut returns the records in each of a split's shards, given how many bytes its outlets would store.
	LayOut(records, bytes int64) []int64
}

// A Fill writes a shard's Examples in TFRecord's frames, and tells onRecord the size of each frame.
type Fill func(w io.Writer, onRecord func(size int)) error

// A Guess is what a task's records are likely to be. A wrong one costs only a copy.
type Guess struct {
	// IsAligned says that they make whole shards. They make one for each split, unless Records says how many they are.
	IsAligned bool
	Records   map[string]int64
}

// Config is what a sink needs to know of its build.
type Config struct {
	Spec *schema.Spec
	// Vocabulary is that method of the program.
	Vocabulary func() int
	// Stored returns the spec of the dataset, with what the notes have learned.
	Stored  func(context.Context, operator.Notes) (*schema.Spec, error)
	Threads int
	// IsLocal says that all tasks run in one process, and write to local disk.
	IsLocal bool
	// IsGivenExamples says that no outlet is used. The tables then hold Examples in their final order, even in a shuffle.
	IsGivenExamples bool
	// IsTraced asks for the provenance of each shard.
	IsTraced bool
	Progress *Progress
}

// Progress counts the bytes of shards. Total is 0 until they are laid out.
type Progress struct{ Written, Total atomic.Int64 }

func (p *Progress) Write(data []byte) (int, error) {
	p.Written.Add(int64(len(data)))
	return len(data), nil
}
