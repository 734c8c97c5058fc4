package parts

import (
	"bufio"
	"container/heap"
	"context"
	"encoding/binary"
	"io"

	"github.com/recordmill/recordmill/tfrecord"
)

// A stream reads one run record by record.
type stream struct {
	*bufio.Reader
	source *runReader
	// key is that of the next record, and rank breaks a tie with other streams.
	key  uint64
	rank int
}

func (s *stream) peek(n int) ([]byte, error) {
	data, err := s.Peek(n)
	if err == io.EOF {
		err = s.source.damaged()
	}
	return data, err
}

// copy passes on n records, as many at a time as the buffer holds.
func (s *stream) copy(w io.Writer, n int64, onRecord func(header []byte)) error {
	for owed := uint64(0); n > 0 || owed > 0; {
		need := tfrecord.HeaderSize
		if owed > 0 {
			need = 1
		}
		if _, err := s.peek(need); err != nil {
			return err
		}
		data, _ := s.Peek(s.Buffered())
		for ; n > 0 && owed+tfrecord.HeaderSize <= uint64(len(data)); n-- {
			header := data[owed:][:tfrecord.HeaderSize]
			owed += uint64(binary.LittleEndian.Uint32(header)) + tfrecord.Overhead
			if onRecord != nil {
				onRecord(header)
			}
		}
		data = data[:min(owed, uint64(len(data)))]
		if _, err := w.Write(data); err != nil {
			return err
		}
		owed -= uint64(len(data))
		_, _ = s.Discard(len(data)) // they are in the buffer
	}
	return nil
}

// readKey reads the key before the next record, or reports the end of the run.
func (s *stream) readKey() (more bool, err error) {
	data, err := s.Peek(KeySize)
	if err == io.EOF && len(data) == 0 {
		return false, nil
	} else if err != nil {
		return false, err
	}
	s.key = binary.LittleEndian.Uint64(data)
	_, err = s.Discard(KeySize)
	return true, err
}

// streams is a heap by next key.
type streams []*stream

func (h streams) Len() int      { return len(h) }
func (h streams) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h streams) Less(i, j int) bool {
	if h[i].key != h[j].key {
		return h[i].key < h[j].key
	}
	return h[i].rank < h[j].rank
}
func (h *streams) Push(s any) { *h = append(*h, s.(*stream)) }
func (h *streams) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}

// A Reader gives the records of a Slice in order. It holds no whole record in memory.
type Reader struct {
	all, waiting streams
	keyed        bool
}

// Read runs use on a Reader at the slice's first record, and then makes sure that what it read was sound.
func (s Slice) Read(ctx context.Context, use func(*Reader) error) error {
	r, bufferSize := &Reader{keyed: s.Keyed}, 256<<10
	if s.Keyed {
		bufferSize = 32 << 10
	}
	for rank, run := range s.Runs {
		source := &runReader{ctx: ctx, parts: run, openIndexed: s.OpenIndexed}
		defer source.abandon()
		next := &stream{Reader: bufio.NewReaderSize(source, bufferSize), source: source, rank: rank}
		r.all = append(r.all, next)
		if s.Keyed {
			if _, err := next.readKey(); err != nil {
				return err
			}
			heap.Push(&r.waiting, next)
		}
	}
	if err := r.Copy(io.Discard, s.Skip, nil); err != nil {
		return err
	}
	if err := use(r); err != nil {
		return err
	}
	for _, stream := range r.all {
		if err := stream.source.finishBlock(); err != nil {
			return err
		}
	}
	return nil
}

// Copy writes the next n records, framed and without keys, and first lets onRecord, if that is not nil, read and change each one's header.
func (r *Reader) Copy(w io.Writer, n int64, onRecord func(header []byte)) error {
	if !r.keyed {
		return r.all[0].copy(w, n, onRecord)
	}
	for range n {
		if len(r.waiting) == 0 {
			return ErrDamaged
		}
		if err := r.waiting[0].copy(w, 1, onRecord); err != nil {
			return err
		}
		if err := r.advance(); err != nil {
			return err
		}
	}
	return nil
}

// advance follows the reading of the first stream's record.
func (r *Reader) advance() error {
	more, err := r.waiting[0].readKey()
	if more {
		heap.Fix(&r.waiting, 0)
	} else {
		heap.Pop(&r.waiting)
	}
	return err
}

// Merge writes the next n records as one run, with their keys or without.
func (r *Reader) Merge(folder *Folder, n int64, withKeys bool) (Run, error) {
	w := folder.NewWriter(max(mergedBlockSize, folder.LeastBlock))
	defer w.Abort()
	var key [KeySize]byte
	for range n {
		if len(r.waiting) == 0 {
			return nil, ErrDamaged
		}
		binary.LittleEndian.PutUint64(key[:], r.waiting[0].key)
		err := w.Begin(1, r.waiting[0].key)
		if err == nil && withKeys {
			_, err = w.Write(key[:])
		}
		if err == nil {
			err = r.Copy(w, 1, nil)
		}
		if err != nil {
			return nil, err
		}
	}
	return w.Close()
}
