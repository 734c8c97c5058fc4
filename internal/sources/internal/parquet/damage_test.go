package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"testing"
	"testing/iotest"

	library "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/testkit/feedtest"
	"github.com/recordmill/recordmill/internal/values"
)

func TestACutOffFileIsAnError(t *testing.T) {
	data := pyarrowFile("default")
	for size := 1; size < len(data); size++ {
		expectError(t, data[:size], "cut off")
	}
}

func TestChecksums(t *testing.T) {
	data := write([]tag{{"needle", 1}}, library.DataPageStatistics(false))
	data[bytes.Index(data, []byte("needle"))]++
	expectError(t, data, `column "word": page at offset 4: the file is damaged: the checksum`)
}

func TestNoChangedByteShortensTheResult(t *testing.T) {
	for _, form := range pyarrowForms {
		data := pyarrowFile(form)
		for i := range data {
			for _, mask := range []byte{0x02, 0xff} {
				data[i] ^= mask
				if got, err := read(feedtest.File(data), defaults); err == nil && len(got) != 3 || errors.Is(err, io.EOF) {
					t.Errorf("%s, byte %d: got %d records and error %v", form, i, len(got), err)
				}
				data[i] ^= mask
			}
		}
	}
}

func TestColumnsThatDisagree(t *testing.T) {
	short, long := plainPage([]byte{0, 0, 1}, []byte{1, 1, 1}, 1, 2, 3), plainPage([]byte{0, 1, 0}, []byte{1, 1, 1}, 1, 2, 3)
	pair := []format.SchemaElement{group("a", repeated, 2), int32Field("x", required), int32Field("y", required)}
	expectError(t, rawFile{fields: pair, rows: 2, columns: [][]rawPage{{short}, {long}}}.bytes(), "levels do not fit")
	expectError(t, oneColumn(repeated, 3, short).bytes(), "ends 1 rows before its row group")
	expectError(t, oneColumn(repeated, 1, short).bytes(), "more rows than its row group")
	expectError(t, oneColumn(repeated, 1, plainPage([]byte{1, 0}, []byte{1, 1}, 1, 2)).bytes(), "levels do not fit")
	expectError(t, oneColumn(optional, 1, plainPage(nil, []byte{2}, 1)).bytes(), "levels do not fit")
	expectError(t, oneColumn(optional, 2, plainPage(nil, []byte{1, 1}, 1)).bytes(), "values end too soon")
}

func compressedFile(codec format.CompressionCodec, stored []byte, statedSize int32) []byte {
	p := plainPage(nil, nil, 7)
	p.stored, p.header.CompressedPageSize, p.header.UncompressedPageSize = stored, int32(len(stored)), statedSize
	f := oneColumn(required, 1, p)
	f.codec = codec
	return f.bytes()
}

func TestBombs(t *testing.T) {
	for _, codec := range libraryCodecs[1:] {
		bomb := must(codec.Encode(nil, make([]byte, 1<<20)))
		expectError(t, compressedFile(codec.CompressionCodec(), bomb, 4), "damaged")
		expectError(t, compressedFile(codec.CompressionCodec(), bomb[:4], 200<<20), "cannot hold")
		expectError(t, compressedFile(codec.CompressionCodec(), bomb, math.MaxInt32), "--max_record_size")
	}
	expectError(t, withFooter([]byte(magic), bytes.Repeat([]byte{0x10 | thriftStruct}, 1<<20)), "not valid Thrift")
}

func TestBothFormsOfOldLZ4(t *testing.T) {
	block := must(library.Lz4Raw.Encode(nil, []byte{7, 0, 0, 0}))
	sizes := binary.BigEndian.AppendUint32([]byte{0, 0, 0, 4}, uint32(len(block)))
	expect(t, compressedFile(format.Lz4, block, 4), defaults, "{a:7i32}")
	expect(t, compressedFile(format.Lz4, slices.Concat(sizes, block), 4), defaults, "{a:7i32}")
}

type countedCloser struct {
	io.Reader
	open *int
}

func (c countedCloser) Close() error {
	*c.open--
	return nil
}

func TestEachRequestMayFailOrEndEarly(t *testing.T) {
	rows, _ := samples(1, 25_000)
	whole, failure := feedtest.File(write(rows)), errors.New("connection reset")
	for cause, want := range map[error]error{failure: failure, io.EOF: errShrunk} {
		for failing := 1; ; failing++ {
			var open, requests int
			_, err := read(feed.File{Size: whole.Size, Open: func(offset, length int64) (io.ReadCloser, error) {
				open++
				var r io.Reader = must(whole.Open(offset, length))
				if requests++; requests == failing {
					r = io.MultiReader(io.LimitReader(r, length/2), iotest.ErrReader(cause))
				}
				return countedCloser{r, &open}, nil
			}}, defaults)
			if requests < failing {
				break
			}
			if !errors.Is(err, want) || open != 0 {
				t.Errorf("request %d gave error %v and left %d open", failing, err, open)
			}
		}
	}
}

func FuzzOpen(f *testing.F) {
	rows, _ := samples(1, 10)
	for _, form := range pyarrowForms {
		f.Add(pyarrowFile(form), uint16(100))
	}
	f.Add(write(rows, library.MaxRowsPerRowGroup(5)), uint16(500))
	f.Add(oneColumn(repeated, 1, plainPage([]byte{0, 1}, []byte{1, 1}, 1, 2), plainPage([]byte{1}, []byte{1}, 3)).bytes(), uint16(0))
	f.Fuzz(func(t *testing.T, data []byte, cut uint16) {
		const maxRecords = 1000
		file, options := feedtest.File(data), feed.Options{MaxRecordSize: 1 << 16}
		prototypeErr := Prototype(file, new(values.Tape))
		r, err := Open(file, feed.Span{End: file.Size}, options)
		if err != nil {
			return
		}
		whole, err := feedtest.Read(r, maxRecords)
		if prototypeErr != nil {
			t.Fatalf("the file opens but has no prototype: %v", prototypeErr)
		}
		if err != nil || len(whole) >= maxRecords {
			return
		}
		if parts, err := read(file, options, min(int64(cut), file.Size)); err != nil || !slices.Equal(parts, whole) {
			t.Fatalf("a cut gave %d records and error %v, not %d", len(parts), err, len(whole))
		}
	})
}

func TestPagesThatOnlySeemSound(t *testing.T) {
	expectError(t, compressedFile(format.Uncompressed, []byte{1, 0, 0, 0}, 8), "its header says 8")
	// Four bytes, a copy of them, and a copy with the offset 0.
	expectError(t, compressedFile(format.Snappy, []byte{12, 3 << 2, 1, 0, 0, 0, 1, 4, 1, 0}, 12), "corrupt")
}
