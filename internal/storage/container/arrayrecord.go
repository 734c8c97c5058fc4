package container

import (
	"errors"
	"io"
	"math"

	"github.com/recordmill/recordmill/arrayrecord"
	"github.com/recordmill/recordmill/tfrecord"
)

var arrayRecord = Container{
	Name: "array_record", Compressions: []string{"none", "zstd", "brotli", "snappy"}, HasGroups: true, HasIndex: true, LeastSize: 256 << 10,
	NewWriter: func(w io.Writer, o Options) (io.WriteCloser, error) {
		options := arrayrecord.Options{Compression: arrayrecord.Compression(o.Compression), GroupSize: o.GroupSize, Threads: o.Threads}
		records, err := arrayrecord.NewWriter(w, options)
		return &unframer{records: records}, err
	},
	Overhead: func(records int64, groupSize int) int64 {
		const forChunk, forRecord = 54, 2
		return records/int64(max(groupSize, 1))*forChunk + records*(forRecord-tfrecord.Overhead)
	},
	hasMagic: arrayrecord.HasMagic,
	open: func(r io.Reader) (Reader, error) {
		return ReadArrayRecord(arrayrecord.NewReader(r), math.MaxInt32), nil
	},
	openAt: func(r io.ReaderAt, size, index int64) (Reader, int64, error) {
		file, err := arrayrecord.Open(r, size)
		if err != nil {
			return nil, 0, err
		}
		file.MaxRecordSize, index = math.MaxInt32, min(index, file.Len())
		return arrayRecordReader{&byIndex{file: file, next: index}}, index, nil
	},
}

// ReadArrayRecord gives r its limit, and its errors their common form.
func ReadArrayRecord(r *arrayrecord.Reader, maxRecordSize int) Reader {
	r.MaxRecordSize = maxRecordSize
	return arrayRecordReader{r}
}

type arrayRecordReader struct{ Reader }

func (r arrayRecordReader) Next() ([]byte, error) {
	record, err := r.Reader.Next()
	if err == nil {
		return record, nil
	} else if damage, ok := errors.AsType[*arrayrecord.DamageError](err); ok {
		err = &Damage{damage.Cause, damage.Recoverable, errors.Is(err, arrayrecord.ErrTooLarge)}
	}
	return nil, err
}

type byIndex struct {
	file         *arrayrecord.File
	next, offset int64
	record       []byte
}

func (r *byIndex) Offset() int64 { return r.offset }

func (r *byIndex) Next() (_ []byte, err error) {
	if r.next == r.file.Len() {
		return nil, io.EOF
	}
	r.record, err = r.file.AppendRecord(r.record[:0], r.next)
	r.offset, r.next = r.file.Offset(r.next), r.next+1
	return r.record, err
}
