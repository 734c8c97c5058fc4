package publish

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sinks/examples"
	"github.com/recordmill/recordmill/internal/sinks/sink"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/serializer"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/specs"
	"github.com/recordmill/recordmill/tfrecord"
)

const smallDir = "s3://bucket/small"

// publishSmall writes two shards of two records, in memory. The records follow their own spec, whatever the dataset's says.
func publishSmall(t *testing.T, compression, dtype string) context.Context {
	t.Helper()
	ctx := storage.WithMemoryBucket(t.Context(), "s3://bucket")
	spec := &schema.Spec{Name: "small", Features: []schema.Feature{{Name: "id", DType: schema.Int64}}, Output: schema.Output{NumShards: 2, Compression: compression}}
	s, err := serializer.New((*specs.Spec)(spec))
	succeed(t, err)
	o, err := Claim(ctx, smallDir, time.Minute)
	succeed(t, err)
	base := shards.Manifest{Name: "small", Version: "1.0.0", Compression: compression}
	var staged []Staged
	for i := range 2 {
		file, err := o.Stage(ctx, fmt.Sprintf("small-train.tfrecord-%05d-of-00002", i), 0, func(w io.Writer) error {
			shard, err := container.Named(spec.Output.Container).NewWriter(w, container.Options{Compression: compression, Threads: 1})
			succeed(t, err)
			for _, id := range []int{i, 200 * i} {
				example, err := s.Append(nil, map[string]int{"id": id})
				succeed(t, err)
				succeed(t, tfrecord.NewWriter(shard).Write(example))
			}
			return shard.Close()
		})
		succeed(t, err)
		file.Split, file.Records = "train", 2
		staged = append(staged, file)
	}
	spec.Features[0].DType = schema.DType(dtype)
	_, err = o.Publish(ctx, base, staged, metadataOf(spec))
	succeed(t, err)
	return ctx
}

func metadataOf(spec *schema.Spec) Metadata {
	return func(m *shards.Manifest) (map[string][]byte, error) {
		return examples.New(sink.Config{Spec: spec}).Metadata(m, spec)
	}
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func isWhole(ctx context.Context) bool {
	_, faults, err := shards.Verify(ctx, smallDir)
	return err == nil && faults == nil
}

func TestAnyDamageFailsVerify(t *testing.T) {
	for _, compression := range []string{"none", "gzip"} {
		ctx := publishSmall(t, compression, "int64")
		entries, err := storage.List(ctx, smallDir)
		succeed(t, err)
		for _, entry := range entries {
			isShard := strings.Contains(entry.Path, ".tfrecord")
			if entry.IsDir || compression == "gzip" && !isShard {
				continue
			}
			data, err := storage.ReadFile(ctx, entry.Path)
			succeed(t, err)
			try := func(damaged []byte, what string, at int) {
				if succeed(t, storage.WriteFile(ctx, entry.Path, storage.Replace, damaged)); isWhole(ctx) {
					t.Fatalf("%s: %s %d went unnoticed", entry.Path, what, at)
				}
			}
			for i := range data {
				try(data[:i], "a cut at", i)
				for bit := range 8 {
					if flipped := slices.Clone(data); bit == i%8 || isShard {
						flipped[i] ^= 1 << bit
						try(flipped, "a flip in byte", i)
					}
				}
			}
			if succeed(t, storage.Remove(ctx, entry.Path)); isWhole(ctx) {
				t.Fatalf("the loss of %s went unnoticed", entry.Path)
			}
			succeed(t, storage.WriteFile(ctx, entry.Path, storage.Replace, data))
		}
		if !isWhole(ctx) {
			t.Fatal("the mended dataset fails")
		}
		if succeed(t, storage.WriteFile(ctx, smallDir+"/small-train.tfrecord-00002-of-00002", storage.Replace, nil)); isWhole(ctx) {
			t.Fatal("a stray shard went unnoticed")
		}
	}
}

func TestAFaultNamesFileRecordAndOffset(t *testing.T) {
	_, faults, err := shards.Verify(publishSmall(t, "none", "int8"), smallDir)
	want := `small-train.tfrecord-00001-of-00002: record 2 at offset 31: feature "id": out of range for int8: 200`
	if err != nil || len(faults) != 1 || !strings.HasSuffix(faults[0].Error(), want) {
		t.Fatal(faults, err)
	}
}
