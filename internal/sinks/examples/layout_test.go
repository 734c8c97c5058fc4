package examples

import (
	"slices"
	"testing"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sinks/sink"
)

func TestShardsAreEvenAndNeverEmpty(t *testing.T) {
	for _, test := range []struct {
		output  schema.Output
		records int64
		want    []int64
	}{
		{schema.Output{ShardSize: 256 << 20}, 1000, []int64{334, 333, 333}},
		{schema.Output{NumShards: 2}, 1001, []int64{501, 500}},
		{schema.Output{NumShards: 5}, 2, []int64{1, 1}},
	} {
		got := New(sink.Config{Spec: &schema.Spec{Output: test.output}}).LayOut(test.records, 600<<20)
		if !slices.Equal(got, test.want) {
			t.Errorf("%d records with %+v: got %v, want %v", test.records, test.output, got, test.want)
		}
	}
}

func TestShardsAreNamedAsInTFDS(t *testing.T) {
	e := New(sink.Config{Spec: &schema.Spec{Name: "grains"}}).(*examples)
	for total, want := range map[int]string{
		0:       "grains-train.tfrecord-00002",
		3:       "grains-train.tfrecord-00002-of-00003",
		100_000: "grains-train.tfrecord-000002-of-100000",
	} {
		if got := e.ShardName("train", 2, total); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
