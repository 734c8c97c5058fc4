package transforms

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/serializer"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/specs"
)

// The embedded runners never retry, so retryingRunner calls WriteDataset's steps as a cluster might.
type retryingRunner struct {
	t       *testing.T
	ctx     context.Context
	encoded []byte
	// unanswered counts injected faults that no step has yet failed for.
	unanswered *atomic.Int64
}

type keyedValues map[int64][][]byte

func (k keyedValues) add(key int64, value []byte) { k[key] = append(k[key], value) }

// each gives every key to a step, again if that fails, and then once more for no reason.
func (r retryingRunner) each(in keyedValues, process func(key int64, next func(*[]byte) bool) error) {
	for _, key := range slices.Sorted(maps.Keys(in)) {
		attempt := func() error {
			rest := in[key]
			return process(key, func(value *[]byte) bool {
				if len(rest) == 0 {
					return false
				}
				*value, rest = rest[0], rest[1:]
				return true
			})
		}
		for range 2 {
			if first := attempt(); first != nil {
				if r.unanswered.Add(-1) < 0 {
					r.t.Fatalf("a step failed of itself: %v", first)
				}
				if err := attempt(); err != nil {
					r.t.Fatalf("after %v, the retry gave %v", first, err)
				}
			}
		}
	}
}

func (r retryingRunner) stage(step string, in keyedValues) keyedValues {
	fn, out := &writeStepFn{Write: parcel{JSON: r.encoded}, Step: step}, keyedValues{}
	if err := fn.Setup(r.t.Context()); err != nil {
		r.t.Fatal(err)
	}
	r.each(in, func(key int64, next func(*[]byte) bool) error {
		return fn.ProcessElement(r.ctx, window.GlobalWindow{}, key, next, out.add)
	})
	return out
}

func (r retryingRunner) write(dir string) {
	spec := &specs.Spec{Name: "n", Output: specs.Output{Dir: dir, NumShards: 2}, Features: []specs.Feature{{Name: "id", DType: specs.Int64}}}
	_, s := beam.NewPipelineWithRoot()
	w, writeErr := newWrite(spec, map[string]beam.PCollection{"train": beam.Impulse(s)}, WriteOptions{Groups: 2})
	compiled, specErr := serializer.New(spec)
	r.encoded = mustJSON(w)
	group, records := &groupRecordFn{Write: parcel{JSON: r.encoded}}, keyedValues{}
	err := errors.Join(writeErr, specErr, group.Setup(r.t.Context()))
	for id := 0; id < 10 && err == nil; id++ {
		var record []byte
		if record, err = compiled.Append(nil, map[string]int{"id": id}); err == nil {
			err = group.ProcessElement(r.ctx, record, records.add)
		}
	}
	if err != nil {
		r.t.Fatal(err)
	}
	tasks := r.stage(layOutStep, r.stage(sortStep, records))
	// The second round is a runner that goes back to a checkpoint from before the dataset was published.
	for range 2 {
		r.each(r.stage(shardsStep, tasks), func(key int64, next func(*[]byte) bool) error {
			return (&publishFn{Write: parcel{JSON: r.encoded}}).ProcessElement(r.ctx, key, next, func(string) {})
		})
	}
}

func TestWriteDatasetSurvivesAFaultAtAnyOperation(t *testing.T) {
	for _, place := range []string{"disk", "bucket"} {
		t.Run(place, func(t *testing.T) {
			var want *shards.Manifest
			for failAt := int64(0); ; failAt++ {
				ctx, dir := t.Context(), storage.Join(t.TempDir(), "n")
				if place == "bucket" {
					ctx, dir = storage.WithMemoryBucket(ctx, "s3://b"), "s3://b/n"
				}
				var operations, unanswered atomic.Int64
				retryingRunner{t: t, unanswered: &unanswered, ctx: storage.WithInterceptor(ctx, func(_, path string) error {
					// A lease that cannot be released is waited out, which takes minutes.
					// Disk is slow, and differs from a bucket only in publishing.
					spared := strings.Contains(path, "/lease") || place == "disk" && strings.Contains(path, ".parts-")
					if !spared && operations.Add(1) == failAt {
						unanswered.Add(1)
						return errors.New("injected fault")
					}
					return nil
				})}.write(dir)
				m, faults, err := shards.Verify(ctx, dir)
				if err != nil || len(faults) > 0 || m.Records() != 10 || want != nil && !reflect.DeepEqual(m, want) {
					t.Fatalf("with a fault at operation %d: %+v, %v, %v", failAt, m, faults, err)
				}
				if want = m; operations.Load() < failAt {
					return
				}
			}
		})
	}
}
