package parts

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/testkit/seeded"
	"github.com/recordmill/recordmill/tfrecord"
)

// Keys are few, so that many are equal: those keep the order of the input.
func TestSlicesJoinToTheMergedOrder(t *testing.T) {
	type record struct {
		key    uint64
		framed []byte
	}
	seeded.Check(t, func(t *rapid.T) {
		ctx, keyed := storage.WithMemoryBucket(context.Background(), "s3://b"), rapid.Bool().Draw(t, "keyed")
		var all []record
		var runs []Run
		for range rapid.IntRange(1, 5).Draw(t, "runs") {
			w := NewFolder(ctx, "s3://b").NewWriter(rapid.Int64Range(1, 200).Draw(t, "block size"))
			for _, key := range slices.Sorted(slices.Values(rapid.SliceOfN(rapid.Uint64Max(20), 1, 40).Draw(t, "keys"))) {
				r, prefix := record{key, tfrecord.Append(nil, []byte(strconv.Itoa(len(all))))}, binary.LittleEndian.AppendUint64(nil, key)
				if !keyed {
					r.key, prefix = 0, nil
				}
				if all = append(all, r); w.Begin(1, r.key) != nil {
					t.Fatal("cannot begin")
				}
				if _, err := w.Write(append(prefix, r.framed...)); err != nil {
					t.Fatal(err)
				}
			}
			run, err := w.Close()
			if runs = append(runs, run); err != nil {
				t.Fatal(err)
			}
		}
		var counts []int64
		for left := int64(len(all)); left > 0; left -= counts[len(counts)-1] {
			counts = append(counts, rapid.Int64Range(1, left).Draw(t, "count"))
		}
		var got, want bytes.Buffer
		for i, slice := range Cut(runs, keyed, counts) {
			if err := slice.Read(ctx, func(r *Reader) error { return r.Copy(&got, counts[i], nil) }); err != nil {
				t.Fatal(err)
			}
		}
		slices.SortStableFunc(all, func(a, b record) int { return cmp.Compare(a.key, b.key) })
		for _, r := range all {
			want.Write(r.framed)
		}
		if !bytes.Equal(got.Bytes(), want.Bytes()) {
			t.Fatalf("got  %q\nwant %q", got.Bytes(), want.Bytes())
		}
	})
}

// The key is part of the format. SplitMix64's first output for the seed 0 is a published value.
func TestShuffleKeyIsSplitMix64(t *testing.T) {
	if mix(0) != 0xe220a8397b1dcdaf || ShuffleKey(5, 2, 9) != 0x6f65f80fe5d15a3a {
		t.Fatal("the shuffle's order has changed")
	}
}

func TestTheSumOfFramesIsThatOfTheirBytes(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		var records Records
		for _, size := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 3, 9000, 70_001}), 1, 4).Draw(t, "sizes") {
			start := len(records.Data)
			records.Data = append(records.Data, bytes.Repeat([]byte{rapid.Byte().Draw(t, "filling")}, tfrecord.HeaderSize+size)...)
			records.Data = tfrecord.Seal(records.Data, start)
			records.Count++
		}
		records.SumFramed()
		if want := crc32.Checksum(records.Data, crc32.MakeTable(crc32.Castagnoli)); records.CRC != want {
			t.Fatalf("got %08x, want %08x", records.CRC, want)
		}
	})
}
