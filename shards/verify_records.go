package shards

import (
	"cmp"
	"context"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/recordmill/recordmill/internal/columns/encode"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sinks/shardfile"
	"github.com/recordmill/recordmill/internal/storage/checksum"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/specs"
	"github.com/recordmill/recordmill/tfexample"
)

// maxFaults is how many bad records of one file are named.
const maxFaults = 100

// VerifyFile checks the framing and the protos of any TFRecord or ArrayRecord file and, if spec is not nil, that each record fits it.
func VerifyFile(ctx context.Context, path string, spec *specs.Spec) (records int64, faults []Fault, err error) {
	_, err = checksum.OfFile(ctx, path, func(r io.Reader) {
		records, faults = newCheckers(spec, runtime.GOMAXPROCS(0)).verify(r, shardfile.File{Path: path})
	})
	return records, faults, err
}

// checkers verifies the records of files, each on several threads.
type checkers struct {
	threads int
	err     error
	// idle holds a function that checks a record for each thread that is not at work.
	idle sync.Pool
}

func newCheckers(spec *specs.Spec, threads int) *checkers {
	c := &checkers{threads: threads, idle: sync.Pool{New: func() any { return new(protoCheck).check }}}
	if spec != nil {
		var program *record.Program
		program, c.err = record.CompileForReading((*schema.Spec)(spec))
		c.idle.New = func() any { return program.NewDecoder().Check }
	}
	return c
}

func (c *checkers) verify(r io.Reader, file shardfile.File) (count int64, faults []Fault) {
	path := file.Path
	if c.err != nil {
		return 0, []Fault{{Path: path, Cause: c.err.Error()}}
	}
	v := &fileCheck{checkers: c, path: path}
	count = file.Scan(r, slices.Repeat([]container.Visitor{v}, c.threads)...)
	if v.unnamed > 0 {
		v.faults = append(v.faults, Fault{Path: path, Cause: display.Count(v.unnamed, "more fault")})
	}
	return count, v.faults
}

// A fileCheck is the container.Visitor of all the threads that verify one file.
type fileCheck struct {
	*checkers
	path    string
	faults  []Fault
	unnamed int64
}

func (v *fileCheck) Work(records []container.Record) {
	check := v.idle.Get().(func([]byte) error)
	defer v.idle.Put(check)
	for i := range records {
		if r := &records[i]; r.Err == nil {
			r.Err = check(r.Data)
		}
	}
}

func (v *fileCheck) Deliver(records []container.Record) bool {
	for _, r := range records {
		if r.Err != nil && len(v.faults) < maxFaults {
			v.faults = append(v.faults, Fault{v.path, r.Number, r.Offset, r.Err.Error()})
		} else if r.Err != nil {
			v.unnamed++
		}
	}
	return true
}

// protoCheck decodes every value of an Example or a SequenceExample.
type protoCheck struct {
	parser  tfexample.Parser
	ints    []int64
	floats  []float32
	strings [][]byte
}

func (c *protoCheck) check(record []byte) error {
	err := encode.Parse(&c.parser, record)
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
