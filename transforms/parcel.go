package transforms

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/recordmill/recordmill/internal/storage"
)

// A parcel brings a value to the workers. Runners copy a DoFn's fields into every step, and log them,
// so a spec with its class names goes through storage.
type parcel struct {
	JSON json.RawMessage `json:",omitempty"`
	// Path is that of the file which has it otherwise, and Dir the dataset's.
	Path, Dir string `json:",omitempty"`
}

// mostInline is what a job without a folder of its own carries in its graph, so that few leave a file behind.
const mostInline = 16 << 10

func storedAt(ctx context.Context, dir, path string, encoded []byte) (parcel, error) {
	return parcel{Path: path, Dir: dir}, storage.WriteFile(ctx, path, storage.Scratch, encoded)
}

// storedBeside is for a job that nobody clears up after, and that may be run again. Equal values share a file.
func storedBeside(ctx context.Context, dir string, encoded []byte) (parcel, error) {
	if len(encoded) <= mostInline {
		return parcel{JSON: encoded}, nil
	}
	name := fmt.Sprintf(".%s.job-%.8x", storage.Base(dir), sha256.Sum256(encoded))
	return storedAt(ctx, dir, storage.Join(storage.Dir(dir), name), encoded)
}

// lastRead spares a worker a request for each bundle. A path's content never changes.
var lastRead struct {
	sync.Mutex
	parcel
}

func (p parcel) open(ctx context.Context, value any) error {
	if p.Path == "" {
		return json.Unmarshal(p.JSON, value)
	}
	lastRead.Lock()
	defer lastRead.Unlock()
	if lastRead.Path != p.Path {
		encoded, err := storage.ReadFile(ctx, p.Path)
		if err != nil {
			return err
		}
		lastRead.parcel = parcel{JSON: encoded, Path: p.Path}
	}
	return json.Unmarshal(lastRead.JSON, value)
}
