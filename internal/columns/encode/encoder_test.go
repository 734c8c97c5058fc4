package encode

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/memory"
	"github.com/recordmill/recordmill/tfexample"
	"github.com/recordmill/recordmill/tfrecord"
)

func TestEntriesAtEachBoundaryOfLengthEqualTheLibrarys(t *testing.T) {
	for _, keySize := range []int{1, 11, 12, 13, 100, 116, 117, 118, 119, 120, 200, 16250} {
		name := strings.Repeat("k", keySize)
		spec := schema.Spec{Features: []schema.Feature{
			{Name: name + "a", DType: schema.String, Optional: true}, {Name: name + "b", DType: schema.Int64, Shape: []int{schema.Unknown}, Optional: true},
		}}
		b, e := batch.New(spec.Leaves()), New(spec.Leaves(), false)
		texts, ints := &b.Columns[0], &b.Columns[1]
		var want []byte
		for size := 0; size < 1<<14+3; size++ {
			if size == 200 {
				size = 1<<14 - 150
			}
			example := &tfexample.Example{Features: &tfexample.Features{}}
			if size%5 != 3 {
				texts.Texts.Add(bytes.Repeat([]byte{'x'}, size))
				tfexample.Set(example, name+"a", strings.Repeat("x", size))
			}
			if size%7 != 3 {
				list := slices.Repeat([]int64{1}, size)
				ints.Ints = append(ints.Ints, list...)
				tfexample.Set(example, name+"b", list...)
			}
			texts.Close(size%5 == 3)
			ints.Close(size%7 == 3)
			b.Len++
			record, err := proto.MarshalOptions{Deterministic: true}.Marshal(example)
			if err != nil {
				t.Fatal(err)
			}
			want = tfrecord.Append(want, record)
		}
		e.Pack(b)
		if !bytes.Equal(e.AppendFramed(nil, 0), want) {
			t.Errorf("keys of %d bytes", keySize+1)
		}
	}
}

func TestHugeListsEqualTheLibrarys(t *testing.T) {
	spec := schema.Spec{Features: []schema.Feature{{Name: "a", DType: schema.Int64, Shape: []int{schema.Unknown}, Optional: true}}}
	b, e := batch.New(spec.Leaves()), New(spec.Leaves(), false)
	var want []byte
	for _, list := range [][]int64{{1}, nil, slices.Repeat([]int64{-1, 0, 300}, memory.Huge/24+1), {}, {2}} {
		example := &tfexample.Example{Features: &tfexample.Features{}}
		if list != nil {
			tfexample.Set(example, "a", list...)
		}
		b.Columns[0].Ints = append(b.Columns[0].Ints, list...)
		b.Columns[0].Close(list == nil)
		b.Len++
		record, err := proto.Marshal(example)
		if err != nil {
			t.Fatal(err)
		}
		want = tfrecord.Append(want, record)
	}
	e.Pack(b)
	if !bytes.Equal(e.AppendFramed(nil, 0), want) {
		t.Error("the bytes differ")
	}
}
