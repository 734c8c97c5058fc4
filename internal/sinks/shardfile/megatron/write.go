package megatron

import (
	"bufio"
	"cmp"
	"errors"
	"io"

	"github.com/recordmill/recordmill/internal/columns/encode"
	"github.com/recordmill/recordmill/internal/schema"
)

// A Writer takes the rows of a spec that stores one list of integers.
type Writer struct {
	file      *bufio.Writer
	indexFile io.Writer
	index     index

	ids   []int64
	bytes []byte
}

// NewWriter takes the size of the tokenizer's vocabulary, or 0.
func NewWriter(file, indexFile io.Writer, spec *schema.Spec, vocabulary int) *Writer {
	// A checksum is slow over pieces as small as one record.
	return &Writer{file: bufio.NewWriterSize(file, 64<<10), indexFile: indexFile, index: index{dtype: dtypeFor(spec.Leaves()[0].DType, vocabulary)}}
}

func (w *Writer) Write(row []byte) error {
	ids, width := encode.OnlyList(row)
	w.index.lengths = append(w.index.lengths, int32(len(ids)/width))
	if width != w.index.width() {
		if w.index.dtype == schema.Uint16 {
			return errOutsideVocabulary
		}
		w.ids = encode.AddInts(w.ids[:0], ids, width)
		w.bytes = encode.AppendInts(w.bytes[:0], w.ids, w.index.width())
		ids = w.bytes
	}
	_, err := w.file.Write(ids)
	return err
}

var errOutsideVocabulary = errors.New("an id is not in the tokenizer's vocabulary, for which Megatron's files hold uint16; " +
	"store the ids in a feature of the dtype int64")

// Close writes the index.
func (w *Writer) Close() error {
	return cmp.Or(w.file.Flush(), w.index.write(w.indexFile))
}
