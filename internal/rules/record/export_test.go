package record

import (
	"sync"

	"github.com/recordmill/recordmill/internal/columns/encode"
)

func (p *Program) NewEncoder() *encode.Encoder {
	return encode.New(p.spec.Leaves(), p.spec.Output.SequenceExample)
}

func (c *Converter) AppendJSON(dst, text []byte) ([]byte, error) {
	return c.AppendAdded(dst, c.AddJSON(text))
}

func (c *Converter) Append(dst []byte, record any) ([]byte, error) {
	tape, err := c.GoTokens(record)
	if err != nil {
		return dst, err
	}
	return c.AppendAdded(dst, c.AddTape(tape))
}

var encoders sync.Map

// AppendAdded takes the result of adding one record to an empty batch, and appends its Example.
func (c *Converter) AppendAdded(dst []byte, err error) ([]byte, error) {
	if err != nil {
		return dst, err
	}
	defer c.Reset()
	known, ok := encoders.Load(c)
	if !ok {
		known, _ = encoders.LoadOrStore(c, c.NewEncoder())
	}
	encoder := known.(*encode.Encoder)
	encoder.Pack(c.Batch)
	return encoder.AppendExample(dst), nil
}
