package stages

import (
	"context"
	"sync"

	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/parts"
	"github.com/recordmill/recordmill/internal/engine/plan"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/operators/steps"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
)

// Tuning holds sizes that never change the result. Tests lower them, to reach with little data what takes a lot.
type Tuning struct {
	// SortSize is how many bytes are sorted in memory, and FanIn the most runs that are merged at once.
	ChunkSize, SortSize, FanIn int
	// TaskSize is the least bytes that one task takes on.
	TaskSize, AlignFrom int64
}

// A Build is what the stages of one build share within a process.
type Build struct {
	Spec  *schema.Spec
	Steps Steps
	Tuning
	Output    *publish.Output
	Pool      *convert.Pool
	Plan      plan.Source
	Stop      *Stop
	Allowance rejects.Allowance
	Progress  *WriteProgress
	// Load reads the files that the steps need, if this process has not yet.
	Load func(context.Context) error
	// TakesParts says that a part which holds exactly a shard's records becomes that shard.
	TakesParts bool
	// MayWait says that more input may come, so that having no records is no error.
	MayWait bool
	// IsRemote says that the launcher is in another process, and may see files that this one does not.
	IsRemote bool
	// IsCheck leaves out the stages that change no count.
	IsCheck bool

	finishing sync.Mutex
	finished  *steps.Finish
	// finishedFrom is the path that finished was read from.
	finishedFrom string
}

// FinishFor returns the step that applies what is stored at a path, which is "" for a spec that learns nothing.
func (b *Build) FinishFor(ctx context.Context, path string) (_ *steps.Finish, err error) {
	b.finishing.Lock()
	defer b.finishing.Unlock()
	if b.finished != nil && b.finishedFrom == path {
		return b.finished, nil
	}
	var learned steps.Learned
	if path != "" {
		err = storage.ReadJSON(ctx, path, &learned)
	}
	if err == nil {
		b.finishedFrom = path
		b.finished, err = b.Pool.NewFinish(learned)
	}
	return b.finished, err
}

// EvenSlices cuts runs whose keys are hashes into tasks.
func (b *Build) EvenSlices(runs []parts.Run) []parts.Slice {
	_, bytes := parts.Size(runs...)
	if bytes == 0 {
		return nil
	}
	return parts.CutByKey(runs, parts.EvenKeys(1+bytes/max(4*b.TaskSize, parts.WorthMerging(runs))), true)
}
