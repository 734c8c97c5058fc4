package disjoint

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/parts"
	"github.com/recordmill/recordmill/internal/engine/rows"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/tfexample"
	"github.com/recordmill/recordmill/tfrecord"
)

// The values of expect.disjoint are sorted by a hash, whose halves are an entry's key and header.
// Its body is the feature's place in that list, whether the record is new, the split's number, and the value in words.
const (
	valueHeadSize = 4
	leaksShown    = 5
	// mostRemembered bounds the values that a task knows to have sorted already.
	mostRemembered = 1 << 16
)

// A valueSorter sorts the values of the new records, and of those that an append joins.
type valueSorter struct {
	*stages.Build
	stages.KeyCollector
}

// A valueSource is some Records, or else a published Shard.
type valueSource struct {
	Split   int
	Records parts.Run `json:",omitempty"`
	Shard   string    `json:",omitempty"`
	Learned string    `json:",omitempty"`
}

func (s valueSorter) Divide(ctx context.Context, state *stages.State) (tasks []valueSource, err error) {
	p, err := s.Plan(ctx)
	if state.Summary.Records == 0 {
		return nil, err
	}
	for split, runs := range state.RunsByName() {
		for _, records := range s.Stretches(runs) {
			tasks = append(tasks, valueSource{Split: split, Records: records, Learned: state.Learned})
		}
	}
	for _, split := range p.Base.Splits {
		for _, shard := range split.Shards {
			tasks = append(tasks, valueSource{Split: state.SplitNumber(split.Name), Shard: shard.Name, Learned: state.Learned})
		}
	}
	return tasks, err
}

func (s valueSorter) Run(ctx context.Context, _ *convert.Worker, _ int, source valueSource) (stages.Written, error) {
	spec := s.Spec
	if source.Learned != "" {
		finish, err := s.FinishFor(ctx, source.Learned)
		if err != nil {
			return stages.Written{}, err
		}
		spec = finish.Spec
	}
	leaves := slices.DeleteFunc(spec.Stored().Leaves(), func(l schema.Leaf) bool { return !slices.Contains(s.Spec.Expect.Disjoint, l.Key) })
	out, seen := s.NewKeySorter(ctx), map[[rows.HashSize]byte]bool{}
	var parser tfexample.Parser
	var value storedValue
	var body []byte
	return out.Close(s.eachRecord(ctx, source, func(record []byte) error {
		err := parser.ParseSequence(record) // an Example reads as the context of one
		for i := 0; i < len(leaves) && err == nil; i++ {
			view, _ := parser.Lookup(leaves[i].Key)
			feature := byte(slices.Index(s.Spec.Expect.Disjoint, leaves[i].Key))
			hash, isThere := value.read(feature, view)
			if !isThere || seen[hash] {
				continue
			} else if len(seen) == mostRemembered {
				clear(seen)
			}
			seen[hash] = true
			body = binary.LittleEndian.AppendUint16(append(body[:0], feature, byte(min(len(source.Records), 1))), uint16(source.Split))
			body = value.appendWords(body, leaves[i])
			err = out.Add(0, binary.BigEndian.Uint64(hash[:]), hash[8:], body)
		}
		return err
	}))
}

func (s valueSorter) eachRecord(ctx context.Context, source valueSource, visit func(record []byte) error) (err error) {
	if source.Shard != "" {
		path := storage.Join(s.Output.Dir, source.Shard)
		file, err := storage.Open(ctx, path, "", 0, -1)
		if err != nil {
			return err
		}
		shards.Scan(file, path, visit, func(fault shards.Fault) bool { err = fault; return false })
		return cmp.Or(err, file.Close())
	}
	lead := 0
	if s.Spec.Output.Shuffle {
		lead = parts.KeySize
	}
	return parts.ReadBlocks(ctx, source.Records, func(block []byte) (bool, error) {
		for len(block) > 0 && err == nil {
			size := int(binary.LittleEndian.Uint32(block[lead:]))
			err, block = visit(block[lead+tfrecord.HeaderSize:][:size]), block[lead+size+tfrecord.Overhead:]
		}
		return true, err
	})
}

// A storedValue is a scalar as an Example has it, in one of its lists.
type storedValue struct {
	ints   []int64
	floats []float32
	texts  [][]byte
	hashed []byte
}

func (v *storedValue) read(feature byte, view tfexample.View) (hash [rows.HashSize]byte, isThere bool) {
	// Each list stays empty if the view is of another kind.
	v.ints, v.floats, v.texts, v.hashed = v.ints[:0], v.floats[:0], v.texts[:0], append(v.hashed[:0], feature)
	switch view.Kind() {
	case tfexample.Int64Kind:
		v.ints, _ = view.AppendInt64s(v.ints)
	case tfexample.FloatKind:
		v.floats, _ = view.AppendFloats(v.floats)
	case tfexample.BytesKind:
		v.texts, _ = view.AppendBytes(v.texts)
	}
	switch {
	case len(v.ints) > 0:
		v.hashed = binary.LittleEndian.AppendUint64(v.hashed, uint64(v.ints[0]))
	case len(v.floats) > 0:
		v.hashed = binary.LittleEndian.AppendUint32(v.hashed, math.Float32bits(v.floats[0]+0)) // -0 is 0
	case len(v.texts) > 0:
		v.hashed = append(v.hashed, v.texts[0]...)
	default:
		return hash, false
	}
	sum := sha256.Sum256(v.hashed)
	return [rows.HashSize]byte(sum[:]), true
}

func (v *storedValue) appendWords(dst []byte, leaf schema.Leaf) []byte {
	switch names := leaf.Feature.Names; {
	case len(v.texts) > 0:
		return append(dst, v.texts[0][:min(len(v.texts[0]), display.ExcerptLimit)]...)
	case len(v.floats) > 0:
		return strconv.AppendFloat(dst, float64(v.floats[0]), 'g', -1, 32)
	case uint64(v.ints[0]) < uint64(len(names)):
		return append(dst, names[v.ints[0]]...)
	case leaf.DType == schema.Uint64:
		return strconv.AppendUint(dst, uint64(v.ints[0]), 10)
	}
	return strconv.AppendInt(dst, v.ints[0], 10)
}
