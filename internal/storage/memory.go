package storage

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// memory is a Bucket for tests, which then link no cloud client.
type memory struct {
	mu         sync.Mutex
	objects    map[string]object
	generation int
}

type object struct {
	info Info
	data []byte
}

func (m *memory) get(path string) (object, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	found, ok := m.objects[path]
	if !ok {
		return object{}, fs.ErrNotExist
	}
	return found, nil
}

func (m *memory) put(path string, mode Mode, data []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, exists := m.objects[path]; exists && mode == Exclusive {
		return fs.ErrExist
	}
	m.generation++
	info := Info{Path: path, Size: int64(len(data)), Version: strconv.Itoa(m.generation), Modified: time.Now()}
	info.Digest = fmt.Sprintf("%x", sha256.Sum256(data))
	m.objects[path] = object{info, data}
	return nil
}

// startingWith returns the files whose paths have a prefix, in order.
func (m *memory) startingWith(prefix string) (infos []Info) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for path, found := range m.objects {
		if strings.HasPrefix(path, prefix) {
			infos = append(infos, found.info)
		}
	}
	slices.SortFunc(infos, func(a, b Info) int { return strings.Compare(a.Path, b.Path) })
	return infos
}

func (m *memory) Stat(_ context.Context, path string) (Info, error) {
	found, err := m.get(path)
	return found.info, err
}

func (m *memory) List(_ context.Context, dir, prefix string, deep bool, visit func(Info) error) error {
	dir = strings.TrimSuffix(dir, "/") + "/"
	var last Info
	for _, info := range m.startingWith(dir + prefix) {
		if folder, _, isBelow := strings.Cut(info.Path[len(dir):], "/"); isBelow && !deep {
			info = Info{Path: dir + folder, IsDir: true}
		}
		if info == last {
			continue
		}
		if err := visit(info); err != nil {
			return err
		}
		last = info
	}
	return nil
}

func (m *memory) Open(_ context.Context, path, version string, offset, length int64) (io.ReadCloser, error) {
	found, err := m.get(path)
	if version != "" && found.info.Version != version {
		return nil, ErrChanged
	}
	if err != nil {
		return nil, err
	}
	if length < 0 {
		length = found.info.Size
	}
	return io.NopCloser(io.NewSectionReader(bytes.NewReader(found.data), offset, length)), nil
}

func (m *memory) Create(_ context.Context, path string, mode Mode, _ int64) (Writer, error) {
	return &memoryWriter{bucket: m, path: path, mode: mode}, nil
}

func (m *memory) Remove(_ context.Context, path, version string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if version == "" || m.objects[path].info.Version == version {
		delete(m.objects, path)
	}
	return nil
}

// RemoveAll goes through Remove as a cloud's client does, so that a test can fail the delete of each file.
func (m *memory) RemoveAll(ctx context.Context, dir string) error {
	return m.List(ctx, dir, "", true, func(info Info) error { return Remove(ctx, info.Path) })
}

func (m *memory) Place(_ context.Context, from, to string) error {
	found, err := m.get(from)
	if err != nil {
		return err
	}
	return m.put(to, Exclusive, found.data)
}

func (m *memory) Reach(context.Context, string) error { return nil }

func (m *memory) MissingCredentials() error { return nil }

type memoryWriter struct {
	bucket *memory
	path   string
	mode   Mode
	data   bytes.Buffer
}

func (w *memoryWriter) Write(p []byte) (int, error) { return w.data.Write(p) }

func (w *memoryWriter) Commit() error { return w.bucket.put(w.path, w.mode, w.data.Bytes()) }

func (w *memoryWriter) Abort() {}
