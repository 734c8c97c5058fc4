package container

import (
	"io"
	"sync"

	"github.com/recordmill/recordmill/tfrecord"
)

// A thread takes about chunkSize bytes of records at a time. It copies them, unless one is above largeSize.
const (
	chunkSize = 128 << 10
	largeSize = 8 << 20
)

// A Record is one of a file's, or the damage found in its place.
type Record struct {
	// Number counts from 1, and is 0 for a fault of the whole file. Offset is in the uncompressed bytes.
	Number, Offset int64
	Data           []byte
	Err            error
}

// A Visitor is one thread's part in a Scan.
type Visitor interface {
	// Work takes some records, side by side with other threads. It may set their errors.
	Work([]Record)
	// Deliver takes the same records in the order of the file, and reports whether to go on.
	Deliver([]Record) bool
}

// Scan deals a Reader's records to a thread for each visitor. It returns how many it has read, with those that the Reader
// had passed before. It reads no more than limit unless that is negative.
func Scan(records Reader, passed, limit int64, visitors ...Visitor) (count int64) {
	s := &scan{records: records, count: passed, limit: limit, last: make(chan bool, 1)}
	if limit >= 0 {
		s.limit += passed
	}
	s.last <- true
	var threads sync.WaitGroup
	for _, v := range visitors {
		threads.Go(func() { s.run(v) })
	}
	threads.Wait()
	return s.count
}

type scan struct {
	reading      sync.Mutex
	records      Reader
	count, limit int64
	isDone       bool
	// last gives the answer of the last chunk that was read, once that has been delivered.
	last chan bool
}

func (s *scan) run(v Visitor) {
	var records []Record
	buffer := make([]byte, 0, 2*chunkSize)
	for more := true; more; {
		s.reading.Lock()
		var isBorrowed bool
		records, isBorrowed = s.read(records[:0], &buffer)
		before, done := s.last, make(chan bool, 1)
		s.last = done
		// A large record stays in the reader's memory, so that threads do not multiply what it takes.
		if !isBorrowed {
			s.reading.Unlock()
		}
		v.Work(records)
		more = <-before && v.Deliver(records)
		done <- more
		more = more && len(records) > 0
		if isBorrowed {
			s.reading.Unlock()
		}
	}
}

func (s *scan) read(records []Record, buffer *[]byte) (_ []Record, isBorrowed bool) {
	*buffer = (*buffer)[:0]
	for !s.isDone && s.count != s.limit && len(*buffer)+tfrecord.Overhead*len(records) < chunkSize && !isBorrowed {
		data, err := s.records.Next()
		s.isDone = !CanGoOn(err)
		if err == io.EOF {
			break
		}
		isBorrowed = len(data) > largeSize
		if !isBorrowed {
			*buffer = append(*buffer, data...)
			data = (*buffer)[len(*buffer)-len(data):]
		}
		records = append(records, Record{s.count + 1, s.records.Offset(), data, err})
		if !s.isDone {
			s.count++
		}
	}
	return records, isBorrowed
}
