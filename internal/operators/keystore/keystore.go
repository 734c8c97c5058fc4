// Package keystore keeps the keys that a step has met, in files of the dataset, for later appends.
//
// The files are named ID-00000.keys and so on, and hold entries in rising order:
//
//	high, low   8 bytes each, big-endian; as a rule the two halves of a hash
//	mark        1 byte, which means something to the step
//	payload     only if the step has those: a varint, and so many bytes
package keystore

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/checksum"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values/crc32c"
)

const (
	entrySize       = 17
	entriesPerFile  = 1 << 20
	payloadsPerFile = 1 << 16
)

// A Store is that of one step.
type Store struct {
	ID string
	// IsInShards says that the keys can be worked out from the stored records.
	IsInShards  bool
	HasPayloads bool
}

// An Entry is one of a store's files.
type Entry struct {
	High, Low int64
	Mark      byte
	Payload   []byte
}

// Layout is that of the table from which the files are written: high, low, a Fate or else firstMark plus the mark, and any payload.
func (s Store) Layout() spill.Layout {
	if s.HasPayloads {
		return payloadsLayout
	}
	return keysLayout
}

var (
	keysLayout     = spill.Ints(3, 3).OfHashes()
	payloadsLayout = keysLayout.WithText()
)

// firstMark sorts after every Fate.
const firstMark = int64(operator.Rejected) + 1

// Table names the one from which the files are written.
func (s Store) Table() string { return s.ID + " stored keys" }

// Add stores an entry. Of several with the same high and low, that with the least mark is kept.
func (s Store) Add(table *operator.Table, e Entry) error {
	return s.add(table, e, firstMark+int64(e.Mark))
}

func (s Store) add(table *operator.Table, e Entry, fateOrMark int64) error {
	if s.HasPayloads {
		return table.AddWithText(e.Payload, e.High, e.Low, fateOrMark)
	}
	return table.AddInts(e.High, e.Low, fateOrMark)
}

// Note is that of a lineage. An entry is left out if a record with its key is rejected, and none is stored.
func (s Store) Note(t *operator.Task, high, low int64, fate operator.Fate) error {
	table := t.Table(s.Table(), s.Layout())
	table.Lock()
	defer table.Unlock()
	return s.add(table, Entry{High: high, Low: low}, int64(fate))
}

func (s Store) fileName(number int) string {
	return fmt.Sprintf("%s-%05d%s", s.ID, number, filenames.KeysSuffix)
}

// A File is one that an earlier append wrote.
type File struct {
	Path        string
	Sum         checksum.Sum
	HasPayloads bool `json:",omitempty"`
}

// Files returns those of an earlier dataset, which may be nil.
func (s Store) Files(earlier *operator.Earlier) (files []File) {
	for number := 0; earlier != nil; number++ {
		sum, ok := earlier.Files[s.fileName(number)]
		if !ok {
			break
		}
		files = append(files, File{storage.Join(earlier.Dir, s.fileName(number)), sum, s.HasPayloads})
	}
	return files
}

// Read returns the file's content, if it is as the manifest says.
func (f File) Read(ctx context.Context) ([]byte, error) {
	data, err := storage.ReadFile(ctx, f.Path)
	if err == nil && crc32c.Update(0, data) != f.Sum.CRC32C {
		return nil, &operator.Refusal{Message: display.Escape(f.Path) + " is damaged; --overwrite builds the dataset anew"}
	}
	return data, err
}

// Each visits the file's entries.
func (f File) Each(ctx context.Context, visit func(Entry) error) error {
	data, err := f.Read(ctx)
	for len(data) >= entrySize && err == nil {
		e := Entry{High: int64(binary.BigEndian.Uint64(data)), Low: int64(binary.BigEndian.Uint64(data[8:])), Mark: data[16]}
		if data = data[entrySize:]; f.HasPayloads {
			size, start := binary.Uvarint(data)
			e.Payload, data = data[start:][:size], data[start:][size:]
		}
		err = visit(e)
	}
	return err
}

type writeTask struct {
	Number int
	Slice  parts.Slice
}

// Writing returns the stages that replace the files with the table's entries, if the dataset is one that grows.
func (s Store) Writing(env *operator.Env) []operator.Stage {
	if !env.Appendable {
		return nil
	}
	return append(operator.Merging("StoredKeys", s.Table(), s.Layout()), operator.NewStage("StoreKeys", s.divide, s.write, nil))
}

func (s Store) divide(r *operator.Round) (tasks []writeTask, _ error) {
	runs := r.TakeTable(s.Table())
	count, _ := parts.Size(runs...)
	for number := range s.Files(r.Earlier) {
		r.State.Retired = append(r.State.Retired, s.fileName(number))
	}
	if count == 0 {
		return nil, nil
	}
	// The files are published, so only the data may decide where they end.
	files := 1 + count/entriesPerFile
	if s.HasPayloads {
		files = 1 + count/payloadsPerFile
	}
	for number, slice := range parts.CutByKey(runs, parts.EvenKeys(files)) {
		tasks = append(tasks, writeTask{number, slice})
	}
	return tasks, nil
}

func (s Store) write(t *operator.Task, task writeTask) (operator.None, error) {
	return operator.None{}, t.Publish(s.fileName(task.Number), func(w io.Writer) error {
		c := spill.NewCursor(t.Ctx, s.Layout(), task.Slice)
		var entry []byte
		for c.Valid() {
			high, low, first := c.Int(0), c.Int(1), c.Int(2)
			for entry = entry[:0]; c.Valid() && c.Int(0) == high && c.Int(1) == low; c.Next() {
				if len(entry) == 0 && c.Int(2) >= firstMark && first != int64(operator.Rejected) {
					entry = s.appendEntry(entry, c)
				}
			}
			_, _ = w.Write(entry) // the buffer keeps its error
		}
		return c.Close()
	})
}

func (s Store) appendEntry(dst []byte, c *spill.Cursor) []byte {
	dst = binary.BigEndian.AppendUint64(dst, uint64(c.Int(0)))
	dst = binary.BigEndian.AppendUint64(dst, uint64(c.Int(1)))
	dst = append(dst, byte(c.Int(2)-firstMark))
	if s.HasPayloads {
		dst = append(binary.AppendUvarint(dst, uint64(len(c.Text(3)))), c.Text(3)...)
	}
	return dst
}
