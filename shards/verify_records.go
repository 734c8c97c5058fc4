package shards

import (
	"cmp"
	"context"
	"io"

	"github.com/recordmill/recordmill/internal/checksum"
	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/serializer"
	"github.com/recordmill/recordmill/specs"
	"github.com/recordmill/recordmill/tfexample"
)

// maxFaults is how many bad records of one file are named.
const maxFaults = 100

// VerifyFile checks the framing and the protos of any TFRecord file and, if spec is not nil, that each record fits it.
func VerifyFile(ctx context.Context, path string, spec *specs.Spec) (records int64, faults []Fault, err error) {
	_, err = checksum.OfFile(ctx, path, func(r io.Reader) { records, faults = verifyRecords(r, path, spec) })
	return records, faults, err
}

func verifyRecords(r io.Reader, path string, spec *specs.Spec) (count int64, faults []Fault) {
	check := new(protoCheck).check
	if spec != nil {
		d, err := serializer.NewDeserializer(spec)
		if err != nil {
			return 0, []Fault{{Path: path, Cause: err.Error()}}
		}
		check = d.Check
	}
	unnamed := int64(0)
	count = Scan(r, path, check, func(fault Fault) bool {
		if len(faults) < maxFaults {
			faults = append(faults, fault)
		} else {
			unnamed++
		}
		return true
	})
	if unnamed > 0 {
		faults = append(faults, Fault{Path: path, Cause: display.Count(unnamed, "more fault")})
	}
	return count, faults
}

// protoCheck decodes every value of an Example or a SequenceExample.
type protoCheck struct {
	parser  tfexample.Parser
	ints    []int64
	floats  []float32
	strings [][]byte
}

func (c *protoCheck) check(record []byte) error {
	err := c.parser.ParseSequence(record)
	for i := 0; err == nil && i < c.parser.Len(); i++ {
		_, view := c.parser.At(i)
		err = c.decode(view)
	}
	for i := 0; err == nil && i < c.parser.NumLists(); i++ {
		_, steps := c.parser.ListAt(i)
		for _, view := range steps {
			err = cmp.Or(err, c.decode(view))
		}
	}
	return err
}

func (c *protoCheck) decode(view tfexample.View) (err error) {
	switch view.Kind() {
	case tfexample.Int64Kind:
		c.ints, err = view.AppendInt64s(c.ints[:0])
	case tfexample.FloatKind:
		c.floats, err = view.AppendFloats(c.floats[:0])
	default:
		c.strings, err = view.AppendBytes(c.strings[:0])
	}
	return err
}
