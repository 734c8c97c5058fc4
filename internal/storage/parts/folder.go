package parts

import (
	"bufio"
	"context"
	"crypto/rand"
	"io"
	"sync"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/checksum"
)

// A Folder is where one task writes. It lists the task's files, so that a later build can tell whether they are still sound.
type Folder struct {
	// LeastBlock is the size of a block of records in a build so large that the usual ones would be too many.
	LeastBlock int64

	ctx context.Context
	dir string

	mu    sync.Mutex
	files []File
}

// A File is a temporary one, under a name that only the attempt which wrote it knows.
type File struct {
	Path string
	checksum.Sum
}

// NewFolder writes below dir.
func NewFolder(ctx context.Context, dir string) *Folder { return &Folder{ctx: ctx, dir: dir} }

// NewPath returns one that no other file has.
func (f *Folder) NewPath() string { return storage.Join(f.dir, rand.Text()) }

// Add lists a file that has been written.
func (f *Folder) Add(file File) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.files = append(f.files, file)
}

// Files returns those that have been written. No writer may be at work.
func (f *Folder) Files() []File { return f.files }

// Write writes a whole file, and syncs it, so that it can be published.
func (f *Folder) Write(sizeHint int64, write func(io.Writer) error) (File, error) {
	file := File{Path: f.NewPath()}
	w, err := storage.Create(f.ctx, file.Path, storage.Durable, sizeHint)
	if err != nil {
		return File{}, err
	}
	defer w.Abort()
	// A checksum is slow over pieces as small as one record.
	buffered := bufio.NewWriterSize(io.MultiWriter(&file.Sum, w), int(min(max(sizeHint, 16<<10), 512<<10)))
	if err := write(buffered); err != nil {
		return File{}, err
	}
	if err := buffered.Flush(); err != nil {
		return File{}, err
	}
	f.Add(file)
	return file, w.Commit()
}

// WriteBytes is Write for a small file.
func (f *Folder) WriteBytes(data []byte) (File, error) {
	return f.Write(int64(len(data)), func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Check reads the file, and compares its checksum.
func (f File) Check(ctx context.Context) error {
	sum, err := checksum.OfFile(ctx, f.Path, nil)
	if err == nil && sum != f.Sum {
		return ErrDamaged
	}
	return err
}

// Scratch returns a folder in the same place, for files that only the task itself reads.
func (f *Folder) Scratch() *Folder { return NewFolder(f.ctx, f.dir) }

// RemoveFiles removes those that have been written.
func (f *Folder) RemoveFiles() error {
	for ; len(f.files) > 0; f.files = f.files[1:] {
		if err := storage.Remove(f.ctx, f.files[0].Path); err != nil {
			return err
		}
	}
	return nil
}
