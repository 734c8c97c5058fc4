package shards

import (
	"fmt"
	"io"

	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A Fault is one thing wrong with a file.
type Fault struct {
	Path string
	// Record counts from 1, and is 0 for a fault of the whole file. Offset is in the uncompressed bytes.
	Record, Offset int64
	Cause          string
}

func (f Fault) Error() string {
	if f.Record == 0 {
		return display.Escape(f.Path) + ": " + f.Cause
	}
	return fmt.Sprintf("%s: record %d at offset %d: %s", display.Escape(f.Path), f.Record, f.Offset, f.Cause)
}

// Scan visits each record of a TFRecord or ArrayRecord stream, compressed or not, and returns how many
// it met. Damage and visit's errors go to onFault, which says whether to go on where that is possible.
func Scan(r io.Reader, path string, visit func(record []byte) error, onFault func(Fault) bool) (count int64) {
	records, err := container.Open(r)
	if err != nil {
		onFault(Fault{Path: path, Cause: err.Error()})
		return 0
	}
	for {
		record, err := records.Next()
		if err == io.EOF {
			return count
		}
		canGoOn := container.CanGoOn(err)
		if err == nil {
			err = visit(record)
		}
		if err != nil && !onFault(Fault{path, count + 1, records.Offset(), err.Error()}) || !canGoOn {
			return count
		}
		count++
	}
}
