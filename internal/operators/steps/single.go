package steps

import (
	"context"
	"errors"

	"github.com/cespare/xxhash/v2"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/encode"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
)

// ReadLearned returns what was learned for the dataset in dir.
func ReadLearned(ctx context.Context, dir string) (learned Learned, err error) {
	err = storage.ReadJSON(ctx, storage.Join(dir, filenames.Learned), &learned)
	return learned, err
}

// A Single takes one record at a time through the steps, as a server does. Once its buffers have grown, a spec without steps allocates nothing.
type Single struct {
	*Runner
	finisher      *Finisher
	kept, encoder *encode.Encoder
	example       []byte
	hashes        []uint64
}

// A Verdict says what became of a record that was not bad.
type Verdict struct {
	// Batch holds the record, unless the keep rule Dropped has dropped it.
	Batch   *batch.Batch
	Dropped string
	// Split is "" unless the spec's partition gives one for a single record.
	Split string
}

// CheckSingle finds the problems of a spec whose records are to be serialized one by one.
func CheckSingle(spec *schema.Spec, learnedDir string) (*Program, error) {
	program, err := Compile(spec)
	switch {
	case err != nil:
	case spec.Group != nil || spec.Pack != nil:
		err = schema.Problems{{Message: "group and pack make a record from many, so they need a build; leave them out to serialize single records"}}
	case Learns(spec) && learnedDir == "":
		err = schema.Problems{{Message: "learn, fill and scale need figures from a dataset; give its folder as the option Learned"}}
	}
	return program, err
}

// OpenSingle reads the files that the steps need, and what was learned for the dataset in learnedDir unless that is "".
func (p *Program) OpenSingle(ctx context.Context, learnedDir string) (*Single, error) {
	if err := p.FindAndLoad(ctx); err != nil {
		return nil, err
	}
	s := &Single{Runner: p.NewRunner(), kept: encode.New(p.Kept, p.Spec.Output.SequenceExample)}
	s.encoder = s.kept
	if learnedDir == "" || !Learns(p.Spec) {
		return s, nil
	}
	learned, err := ReadLearned(ctx, learnedDir)
	if err != nil {
		return nil, err
	}
	finish, err := p.NewFinish(learned)
	if err != nil {
		return nil, schema.Problems{{Message: display.Escape(learnedDir) + ": " + err.Error()}}
	}
	s.finisher, s.encoder = finish.NewFinisher(), encode.New(RecordSpec(finish.Spec).Leaves(), p.Spec.Output.SequenceExample)
	return s, nil
}

// Take runs a record. A bad one gives a *record.Error.
func (s *Single) Take(g *Given) (v Verdict, err error) {
	s.Converter.Reset()
	if err = g.AddTo(s.Converter); err != nil {
		if rule := s.DroppedBy(g); rule >= 0 && !errors.As(err, new(FileError)) {
			return Verdict{Dropped: s.keep[rule].name}, nil
		}
		return v, err
	}
	v.Batch = s.Run(true)
	losses := s.Losses
	if len(losses) == 0 {
		v.Split = s.split(v.Batch)
	}
	if len(losses) == 0 && s.finisher != nil {
		v.Batch = s.finisher.Apply(v.Batch)
		losses = s.finisher.Losses
	}
	switch {
	case len(losses) == 0:
		return v, nil
	case losses[0].Fault != nil:
		return Verdict{}, losses[0].Fault
	}
	return Verdict{Dropped: s.keep[losses[0].Rule].name}, nil
}

func (s *Single) split(kept *batch.Batch) string {
	switch partition := s.Spec.Input.Partition; {
	case partition == nil, partition.Stratify != "":
		return ""
	case partition.Weights == nil:
		return s.SplitNames[s.Splits[0]]
	}
	s.hashes = s.AppendPartitionHashes(s.hashes[:0])
	if len(s.hashes) == 0 {
		s.kept.Pack(kept)
		s.example = s.kept.AppendExample(s.example[:0])
		s.hashes = append(s.hashes, xxhash.Sum64(s.example))
	}
	return s.Weights.Names[s.Weights.Split(s.hashes[0])]
}

// AppendExample appends that of a record that was kept.
func (s *Single) AppendExample(dst []byte, v Verdict) ([]byte, error) {
	s.encoder.Pack(v.Batch)
	if s.encoder.Sizes[0] > encode.MaxSize {
		return dst, record.TooLarge()
	}
	return s.encoder.AppendExample(dst), nil
}
