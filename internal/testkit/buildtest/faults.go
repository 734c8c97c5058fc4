package buildtest

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
)

// Two runs of one build give the same files only if the times in their histories are the same.
func init() { _ = os.Setenv("SOURCE_DATE_EPOCH", "1700000000") } // it is a valid name

// ErrInjected is that of a Fault.
var ErrInjected = errors.New("injected fault")

// A Fault fails the Nth storage call that it counts and, if it is deadly, every later call. With N at 0 it only lists the calls.
type Fault struct {
	N        int
	IsDeadly bool
	// Counts is nil if all calls count.
	Counts func(op, path string) bool
	Calls  []string

	mu sync.Mutex
}

// In returns a context whose storage has the fault.
func (f *Fault) In(ctx context.Context) context.Context {
	return storage.WithInterceptor(ctx, f.before)
}

func (f *Fault) before(op, path string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.IsDeadly && len(f.Calls) >= f.N {
		return ErrInjected
	}
	if f.Counts != nil && !f.Counts(op, path) {
		return nil
	}
	if f.Calls = append(f.Calls, op+" "+path); len(f.Calls) == f.N {
		return ErrInjected
	}
	return nil
}

// Restore gives the project a new output, on the same kind of storage, with some files.
func (p *Project) Restore(files map[string]string) {
	p.t.Helper()
	if storage.IsBucket(p.Out) {
		p.UseBucket()
	} else {
		p.check(os.RemoveAll(filepath.Dir(p.Out)))
	}
	p.Put(p.Out, files)
}

// Put writes some files to a folder, the manifest last.
func (p *Project) Put(dir string, files map[string]string) {
	p.t.Helper()
	names := slices.Sorted(maps.Keys(files))
	if i := slices.Index(names, filenames.Manifest); i >= 0 {
		names = append(slices.Delete(names, i, i+1), filenames.Manifest)
	}
	for _, name := range names {
		p.check(storage.WriteFile(p.Ctx, storage.Join(dir, name), storage.Scratch, []byte(files[name])))
	}
}
