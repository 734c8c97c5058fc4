package report

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sinks/shardfile"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/serializer"
	"github.com/recordmill/recordmill/shards"
)

// The bounds of a sample, so that a page costs the same for a dataset of any size.
const (
	shardsPerSplit  = 8
	recordsPerSplit = 4000
	sampleBytes     = 64 << 20 // in all, uncompressed
	valuesKept      = 10_000   // for each feature and split
	recordsKept     = 12       // for each split, to show
)

// A sample is what the records at the start of some of a split's shards are like.
type sample struct {
	records, bytes int64
	shards         int
	// features is in the order of the dataset's.
	features []featureSample
	kept     reservoir[[]byte]
	random   *rand.Rand
}

// A reservoir holds a uniform choice of all that it was offered.
type reservoir[T any] struct {
	items []T
	seen  int
}

func (r *reservoir[T]) offer(item T, room int, random *rand.Rand) {
	r.seen++
	if len(r.items) < room {
		r.items = append(r.items, item)
	} else if i := random.IntN(r.seen); i < room {
		r.items[i] = item
	}
}

var errEnough = errors.New("the sample is complete")

func (d *Dataset) sampleSplit(ctx context.Context, split shards.Split, reader *serializer.Deserializer) (*sample, error) {
	// A fixed seed gives the same page for the same dataset.
	s := &sample{features: make([]featureSample, len(d.Features)), random: rand.New(rand.NewPCG(1, 1))}
	split.Shards = d.stored[split.Name]
	count, budget := min(len(split.Shards), shardsPerSplit), int64(sampleBytes/len(d.Splits))
	for i := 0; i < count && s.bytes < budget; i++ {
		s.shards++
		// What one shard leaves unused goes to the next.
		mostRecords, mostBytes := int64(recordsPerSplit*(i+1)/count), budget*int64(i+1)/int64(count)
		err := d.eachRecord(ctx, split.Shards[i*len(split.Shards)/count], func(data []byte) error {
			record, err := reader.Record(data)
			if err != nil {
				return err
			}
			if s.add(d.Features, data, record); s.records >= mostRecords || s.bytes >= mostBytes {
				return errEnough
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (d *Dataset) eachRecord(ctx context.Context, shard shards.Shard, visit func(data []byte) error) error {
	path := storage.Join(d.dir, shard.Name)
	file, err := storage.Open(ctx, path, "", 0, -1)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // It is only a sample.
	records, err := shardfile.At(ctx, path, shard.Bytes, d.spec).Records(file)
	if err != nil {
		return shards.Fault{Path: path, Cause: err.Error()}
	}
	for number := int64(1); ctx.Err() == nil; number++ {
		data, err := records.Next()
		if err == nil {
			err = visit(data)
		}
		if err == io.EOF || err == errEnough {
			break
		} else if err != nil {
			return cmp.Or(ctx.Err(), error(shards.Fault{Path: path, Record: number, Offset: records.Offset(), Cause: err.Error()}))
		}
	}
	return ctx.Err()
}

func (s *sample) add(features []Feature, data []byte, record map[string]any) {
	s.records, s.bytes = s.records+1, s.bytes+int64(len(data))
	s.kept.offer(slices.Clone(data), recordsKept, s.random)
	for i := range features {
		s.features[i].add(&features[i], pick(record, features[i].leaf.Path), s.random)
	}
}

// pick returns the value at a path, or nil. A list of groups gives a list of values.
func pick(value any, path []string) any {
	if len(path) == 0 {
		return value
	}
	switch v := value.(type) {
	case map[string]any:
		return pick(v[path[0]], path[1:])
	case []any:
		picked := make([]any, len(v))
		for i, element := range v {
			picked[i] = pick(element, path)
		}
		return picked
	}
	return nil
}

// eachScalar visits what lies inside any depth of lists.
func eachScalar(value any, visit func(any)) {
	if list, ok := value.([]any); ok {
		for _, element := range list {
			eachScalar(element, visit)
		}
	} else if value != nil {
		visit(value)
	}
}

// A string feature with at most so many values, none longer than this, is shown as categories.
const (
	mostCategories  = 30
	longestCategory = 60
)

// A featureSample is one feature's part of a sample.
type featureSample struct {
	missing int64
	// numbers holds finite values, or the sizes of strings.
	numbers reservoir[float64]
	lengths []float64
	// categories counts labels, bools and strings, until isFreeText says that there are too many.
	categories map[string]int64
	isFreeText bool
}

func (s *featureSample) add(f *Feature, value any, random *rand.Rand) {
	if value == nil {
		s.missing++
		return
	}
	if list, ok := value.([]any); ok && f.Shape[0] == schema.Unknown {
		s.lengths = append(s.lengths, float64(len(list)))
	}
	eachScalar(value, func(scalar any) {
		if f.Type == schema.ClassLabel || f.DType == schema.Bool {
			s.count(fmt.Sprint(scalar))
			return
		}
		if text, ok := scalar.(string); ok && !s.isFreeText {
			s.count(text)
			s.isFreeText = len(text) > longestCategory || len(s.categories) > mostCategories
		}
		if v := magnitude(scalar); !math.IsNaN(v) && !math.IsInf(v, 0) {
			s.numbers.offer(v, valuesKept, random)
		}
	})
}

func (s *featureSample) count(category string) {
	if s.categories == nil {
		s.categories = map[string]int64{}
	}
	s.categories[category]++
}

// magnitude returns a number's value, or a string's size.
func magnitude(scalar any) float64 {
	switch v := scalar.(type) {
	case int64:
		return float64(v)
	case uint64:
		return float64(v)
	case float32:
		return float64(v)
	case float64:
		return v
	case string:
		return float64(len(v))
	case []byte:
		return float64(len(v))
	case json.RawMessage:
		return float64(len(v))
	}
	return math.NaN()
}
