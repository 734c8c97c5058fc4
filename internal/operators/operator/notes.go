package operator

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/recordmill/recordmill/internal/storage"
)

// Notes are texts that a stage leaves for all later ones. Tasks can only read them.
type Notes struct {
	values map[string]string
	scope  string
	// dir is where large notes are stored, or "" if they stay in memory.
	dir string
}

// NewNotes keeps them in a map.
func NewNotes(values map[string]string) Notes { return Notes{values: values} }

// StoredIn returns notes that keep the large ones in a folder, since the map travels with every task.
func (n Notes) StoredIn(dir string) Notes {
	n.dir = dir
	return n
}

// In returns the notes of a scope, which hide the others.
func (n Notes) In(scope string) Notes {
	n.scope = scope
	return n
}

// Get returns a short note, or "". For a large one it returns a text that is the same only for the same content.
func (n Notes) Get(name string) string {
	if value, ok := n.values[n.scope+name]; ok {
		return value
	}
	return n.values[name]
}

// Set leaves a short note.
func (n Notes) Set(name, value string) { n.values[n.scope+name] = value }

// Write leaves a large note.
func (n Notes) Write(ctx context.Context, name string, data []byte) error {
	if n.dir == "" {
		n.Set(name, string(data))
		return nil
	}
	file := fmt.Sprintf("%.16x", sha256.Sum256(data))
	n.Set(name, file)
	return storage.WriteFile(ctx, storage.Join(n.dir, file), storage.Replace, data)
}

// Read returns a large note, or nil.
func (n Notes) Read(ctx context.Context, name string) ([]byte, error) {
	switch value := n.Get(name); {
	case value == "":
		return nil, nil
	case n.dir == "":
		return []byte(value), nil
	default:
		return storage.ReadFile(ctx, storage.Join(n.dir, value))
	}
}
