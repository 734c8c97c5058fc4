package container

import (
	"errors"
	"io"
	"math"

	"github.com/recordmill/recordmill/tfrecord"
)

var tfRecord = Container{
	Name: "tfrecord", Compressions: []string{"none", "gzip", "zlib"}, LeastSize: 4 << 10,
	NewWriter: func(w io.Writer, o Options) (io.WriteCloser, error) {
		if !IsCompressed(o.Compression) {
			return unchanged{w}, nil
		}
		return tfrecord.Compress(w, tfrecord.Compression(o.Compression), o.Threads), nil
	},
	Overhead: func(int64, int) int64 { return 0 },
	open: func(r io.Reader) (Reader, error) {
		content, err := tfrecord.Decompress(r)
		if err != nil {
			return nil, err
		}
		return ReadTFRecord(content, math.MaxInt32), nil
	},
}

type unchanged struct{ io.Writer }

func (unchanged) Close() error { return nil }

// ReadTFRecord takes a stream that is not compressed.
func ReadTFRecord(r io.Reader, maxRecordSize int) Reader {
	records := tfrecord.NewReader(r)
	records.MaxRecordSize = maxRecordSize
	return tfRecordReader{records}
}

type tfRecordReader struct{ *tfrecord.Reader }

func (r tfRecordReader) Next() ([]byte, error) {
	record, err := r.Reader.Next()
	if err == nil {
		return record, nil
	} else if damage, ok := errors.AsType[*tfrecord.DamageError](err); ok {
		err = &Damage{damage.Cause, damage.Recoverable, errors.Is(err, tfrecord.ErrTooLarge)}
	}
	return nil, err
}
