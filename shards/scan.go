package shards

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/tfrecord"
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

// Scan visits each record of a TFRecord stream, compressed or not, and returns how many
// it met. Damage and visit's errors go to onFault, which says whether to go on where that is possible.
func Scan(r io.Reader, path string, visit func(record []byte) error, onFault func(Fault) bool) (count int64) {
	content, err := tfrecord.Decompress(r)
	if err != nil {
		onFault(Fault{Path: path, Cause: err.Error()})
		return 0
	}
	records := tfrecord.NewReader(content)
	records.MaxRecordSize = math.MaxInt32
	for {
		record, err := records.Next()
		if err == io.EOF {
			return count
		}
		var damage *tfrecord.DamageError
		canGoOn := err == nil || errors.As(err, &damage) && damage.Recoverable
		if err == nil {
			err = visit(record)
		} else if damage != nil {
			err = errors.New(damage.Cause)
		}
		if err != nil && !onFault(Fault{path, count + 1, records.Offset(), err.Error()}) || !canGoOn {
			return count
		}
		count++
	}
}
