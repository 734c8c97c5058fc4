package shards_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/tfrecord"
)

// Scan can go on after a record whose payload is damaged.
func ExampleScan() {
	var file []byte
	for _, grain := range []string{"rye", "oats", "wheat"} {
		file = tfrecord.Append(file, []byte(grain))
	}
	file[bytes.Index(file, []byte("oats"))] ^= 1

	shards.Scan(bytes.NewReader(file), "grains.tfrecord", func(record []byte) error {
		fmt.Printf("%s\n", record)
		return nil
	}, func(fault shards.Fault) bool {
		fmt.Println("record", fault.Record, "at byte", fault.Offset, "is damaged")
		return true
	})
	// Output:
	// rye
	// record 2 at byte 19 is damaged
	// wheat
}

// Only a folder with a manifest holds a whole dataset.
func ExampleReadManifest() {
	_, err := shards.ReadManifest(context.Background(), "out/not_built_yet")
	fmt.Println(errors.Is(err, shards.ErrNoDataset))
	// Output: true
}
