package examples

import (
	"fmt"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/shards"
)

func ExampleLayOut() {
	manifest := &shards.Manifest{Name: "grains"}
	for _, shard := range LayOut(manifest, "train", 1000, 600<<20, schema.Output{ShardSize: 256 << 20}) {
		fmt.Println(shard.Name, shard.Records)
	}
	// Output:
	// grains-train.tfrecord-00000-of-00003 334
	// grains-train.tfrecord-00001-of-00003 333
	// grains-train.tfrecord-00002-of-00003 333
}
