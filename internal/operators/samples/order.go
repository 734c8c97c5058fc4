package samples

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"sync"

	"github.com/recordmill/recordmill/internal/operators/operator"
)

const featuresNote, wantedNote = "features to sample", "samples to look for"

// Order tells a build's tasks the keys of the features to hash, by source, and the hashes to look for.
func Order(ctx context.Context, notes operator.Notes, features map[string][]string, wanted []int64) error {
	keys := map[string]map[string]bool{}
	for source, own := range features {
		keys[source] = setOf(own)
	}
	return cmp.Or(writeNote(ctx, notes, featuresNote, keys), writeNote(ctx, notes, wantedNote, setOf(wanted)))
}

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

func writeNote(ctx context.Context, notes operator.Notes, name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return notes.Write(ctx, name, data)
}

// A note is read once in a process.
type note[T any] struct {
	name string

	mu     sync.Mutex
	isRead bool
	value  T
}

func (n *note[T]) load(c *operator.Context) (T, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.isRead {
		return n.value, nil
	}
	data, err := c.Notes.Read(c.Task.Ctx, n.name)
	if data != nil && err == nil {
		err = json.Unmarshal(data, &n.value)
		n.isRead = err == nil
	}
	return n.value, err
}

// Encode returns a sample as a manifest has it.
func Encode(sample []int64) []byte {
	data := []byte{}
	for _, hash := range sample {
		data = binary.LittleEndian.AppendUint64(data, uint64(hash))
	}
	return data
}

// Decode is the inverse of Encode.
func Decode(data []byte) (sample []int64) {
	for ; len(data) >= 8; data = data[8:] {
		sample = append(sample, int64(binary.LittleEndian.Uint64(data)))
	}
	return sample
}
