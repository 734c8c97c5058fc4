package shardfile

import (
	"io"

	"github.com/recordmill/recordmill/internal/columns/encode"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage/container"
)

// FromExamples is NewWriter for framed Examples, whatever the container.
func FromExamples(output *schema.Output, content Content, file, index io.Writer, threads int) (io.WriteCloser, error) {
	w, err := NewWriter(output, content, file, index, threads)
	if err != nil || container.Named(output.Container).HoldsExamples() {
		return w, err
	}
	program, err := record.CompileForReading(content.Spec)
	if err != nil {
		return nil, err
	}
	return container.Unframe(&toRows{rows: w, decoder: program.NewDecoder(), encoder: encode.NewForRows(content.Spec.Leaves())}), nil
}

type toRows struct {
	rows    io.WriteCloser
	decoder *record.Decoder
	encoder *encode.Encoder
	framed  []byte
}

func (t *toRows) Write(example []byte) error {
	decoded, err := t.decoder.Decode(example)
	if err != nil {
		return err
	}
	t.encoder.Pack(decoded)
	t.framed = t.encoder.AppendFramed(t.framed[:0], 0)
	_, err = t.rows.Write(t.framed)
	return err
}

func (t *toRows) Close() error { return t.rows.Close() }
