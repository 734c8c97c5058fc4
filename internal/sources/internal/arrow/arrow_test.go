package arrow

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/testkit/feedtest"
)

// samples returns a file and a stream of two batches.
func samples(t testing.TB) (file, stream []byte) {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "n", Type: arrow.PrimitiveTypes.Int32}, {Name: "s", Type: arrow.BinaryTypes.String}, {Name: "l", Type: arrow.ListOf(arrow.PrimitiveTypes.Float32)},
	}, nil)
	rows := `[{"n": 1, "s": "rye", "l": [0.5]}, {"n": 2, "s": null, "l": [null]}, {"n": 3, "s": "` + strings.Repeat("x", 200) + `", "l": []}]`
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
	var a, b bytes.Buffer
	toFile, fileErr := ipc.NewFileWriter(&a, ipc.WithSchema(schema))
	toStream := ipc.NewWriter(&b, ipc.WithSchema(schema), ipc.WithZstd())
	if err = errors.Join(err, fileErr, toFile.Write(batch), toFile.Write(batch), toFile.Close(), toStream.Write(batch), toStream.Write(batch), toStream.Close()); err != nil {
		t.Fatal(err)
	}
	return a.Bytes(), b.Bytes()
}

func read(data []byte) ([]string, error) {
	options := feed.Options{MaxRecordSize: 100, Wants: func(...string) bool { return true }}
	r, err := Open(feedtest.Input(data), options)
	if err != nil {
		return nil, err
	}
	records, err := feedtest.Read(r, 100)
	return feedtest.Texts(records), err
}

func TestBothFormsGiveTheRows(t *testing.T) {
	file, stream := samples(t)
	want, err := read(file)
	if err != nil || len(want) != 6 || !strings.Contains(want[0], "rye") || !strings.Contains(want[5], "larger than") {
		t.Fatalf("got %q and %v", want, err)
	}
	if got, err := read(stream); err != nil || !slices.Equal(got, want) || !HasMagic(stream) {
		t.Errorf("got %q and %v", got, err)
	}
	for _, data := range [][]byte{file[:len(file)-1], stream[:len(stream)-20]} {
		if _, err := read(data); err == nil || !strings.Contains(err.Error(), "cut off") {
			t.Errorf("a cut gives %v", err)
		}
	}
}

func TestAHugeCountOfBuffersIsRefusedBeforeItIsAllocated(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{{Name: "s", Type: arrow.BinaryTypes.StringView}}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"s": "longer than a view holds"}]`))
	var file, stream bytes.Buffer
	toFile, fileErr := ipc.NewFileWriter(&file, ipc.WithSchema(schema))
	toStream := ipc.NewWriter(&stream, ipc.WithSchema(schema))
	if err = errors.Join(err, fileErr, toFile.Write(batch), toFile.Close(), toStream.Write(batch), toStream.Close()); err != nil {
		t.Fatal(err)
	}
	// A list of one count, which is 1.
	const counts = "\x01\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00"
	for _, data := range [][]byte{file.Bytes(), stream.Bytes()} {
		if got, err := read(data); err != nil || len(got) != 1 {
			t.Fatalf("got %q and %v", got, err)
		}
		data[bytes.Index(data, []byte(counts))+8] = 0x40
		if _, err := read(data); err == nil || !strings.Contains(err.Error(), "states more than it holds") {
			t.Errorf("got %v", err)
		}
	}
}

func TestTheNullTypeIsNoDamage(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "n", Type: arrow.Null, Nullable: true},
		{Name: "l", Type: arrow.ListOf(arrow.Null)},
		{Name: "s", Type: arrow.StructOf(arrow.Field{Name: "n", Type: arrow.Null, Nullable: true})},
	}, nil)
	const row = `{"n":null,"l":[null,null],"s":{"n":null}}`
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader("["+row+"]"))
	var stream bytes.Buffer
	w := ipc.NewWriter(&stream, ipc.WithSchema(schema))
	if err = errors.Join(err, w.Write(batch), w.Close()); err != nil {
		t.Fatal(err)
	}
	if got, err := read(stream.Bytes()); err != nil || len(got) != 1 || got[0] != "{n:null l:[null null] s:{n:null}}" {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestNoDamageIsWordedAsARuntimeError(t *testing.T) {
	file, stream := samples(t)
	for _, data := range [][]byte{file, stream} {
		for i := range data {
			data[i] ^= 1
			if _, err := read(data); err != nil && strings.Contains(err.Error(), "runtime error") {
				t.Fatalf("damage at %d gives %v", i, err)
			}
			data[i] ^= 1
		}
	}
}

func FuzzRead(f *testing.F) {
	file, stream := samples(f)
	f.Add(file)
	f.Add(stream)
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := read(data); err != nil && !strings.Contains(err.Error(), "Arrow file") {
			t.Errorf("the error does not name the format: %v", err)
		}
	})
}
