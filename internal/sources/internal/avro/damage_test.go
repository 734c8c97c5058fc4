package avro

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/twmb/avro/ocf"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/testkit/feedtest"
	"github.com/recordmill/recordmill/internal/values"
)

func TestAFileThatEndsEarlyIsAnError(t *testing.T) {
	records, _ := samples(1, 4)
	data, failure := write(sampleSchema, records, ocf.WithBlockCount(2)), errors.New("connection reset")
	for size := 1; size < len(data); size++ {
		// Only its stated size shows that a file which ends between blocks has lost some.
		_, fileErr := read(feedtest.File(data[:size]), defaults, int64(size/2))
		_, streamErr := readStream(data[:size], defaults)
		if isWhole := bytes.HasSuffix(data[:size], []byte(testMarker)); (fileErr == nil) != isWhole || (streamErr == nil) != isWhole {
			t.Errorf("%d bytes gave errors %v and %v", size, fileErr, streamErr)
		}
		for _, cause := range []error{io.EOF, failure} {
			_, err := read(feed.File{Size: int64(len(data)), Open: func(int64, int64) (io.ReadCloser, error) {
				return io.NopCloser(io.MultiReader(bytes.NewReader(data[:size]), iotest.ErrReader(cause))), nil
			}}, defaults)
			if err == nil || errors.Is(err, failure) != (cause == failure) {
				t.Errorf("%v after %d bytes gave error %v", cause, size, err)
			}
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	good := rawFile(`"long"`, nullCodec, 1, encode(1))
	badChecksum := append(must(ocf.SnappyCodec().Compress(encode(1)))[:3], 0, 0, 0, 0)
	for want, data := range map[string][]byte{
		"does not begin as an Avro":              []byte("PAR1 and so on"),
		`codec "xz" is not supported`:            rawFile(`"long"`, "xz", 0, nil),
		"schema is not valid":                    rawFile(`"lung"`, nullCodec, 0, nil),
		"header, offset 14: the file is damaged": encode([]byte(magic), 1, 1<<60),
		"not followed by the file's sync marker": append(slices.Clone(good[:len(good)-1]), 0),
		"claims -1 records":                      rawFile(`"long"`, nullCodec, -1, nil),
		"claims 1099511627776 records":           rawFile(`"null"`, nullCodec, 1<<40, nil),
		"cut off":                                encode(good, 1, 1<<50),
		"record 2: the file is damaged":          rawFile(`"long"`, nullCodec, 2, encode(1)),
		"goes on after its last record":          rawFile(`"long"`, nullCodec, 1, encode(1, 2)),
		"longer than 64 bits":                    rawFile(`"long"`, nullCodec, 1, bytes.Repeat([]byte{0xff}, 11)),
		"no such branch":                         rawFile(`["null"]`, nullCodec, 1, encode(1)),
		"past the end of its block":              rawFile(`{"type":"array","items":"double"}`, nullCodec, 1, encode(1<<61, 0)),
		"out of range":                           rawFile(`"bytes"`, nullCodec, 1, encode(-1)),
		"10000 levels deep":                      rawFile(linkedList, nullCodec, 1, bytes.Repeat(encode(1), 1<<19)),
		"checksum":                               rawFile(`"long"`, snappyCodec, 1, badChecksum),
		"snappy":                                 rawFile(`"long"`, snappyCodec, 1, []byte{0xff, 0xff, 0xff, 0x0f, 0, 0, 0, 0}),
		"deflate":                                rawFile(`"long"`, deflateCodec, 1, nil),
	} {
		expectError(t, data, want)
	}
}

func TestABadRecordCostsOnlyItself(t *testing.T) {
	const limit = 1000
	for _, c := range []struct {
		schema string
		bad    []byte
		cause  error
		next   string
	}{
		{`"boolean"`, []byte{2}, errBool, "{value:false}"},
		{`"int"`, encode(1 << 31), errInt, "{value:0i32}"},
		{`{"type":"enum","name":"E","symbols":["a"]}`, encode(1), errSymbol, `{value:"a"}`},
		{`"string"`, encode(strings.Repeat("x", limit)), feed.TooLarge(limit), `{value:""}`},
		{`{"type":"array","items":"null"}`, encode(1<<60, 0), errEmptyValues, "{value:[]}"},
		{linkedList, encode(bytes.Repeat(encode(1), maxDepth), 0), tooDeep(maxDepth), "{next:null}"},
	} {
		expect(t, rawFile(c.schema, nullCodec, 2, encode(c.bad, 0)), feed.Options{MaxRecordSize: limit}, "reject: "+c.cause.Error(), c.next)
	}
}

func TestADecompressionBomb(t *testing.T) {
	frame := must(ocf.MustZstdCodec(nil, nil).Compress(make([]byte, 1<<20)))
	expectError(t, rawFile(`"long"`, zstdCodec, 1, bytes.Repeat(frame, 4000)), "--max_record_size")
}

func TestASchemaThatDoublesAtEveryLevel(t *testing.T) {
	schema := `{"type":"record","name":"R0","fields":[]}`
	for i := range 50 {
		schema = fmt.Sprintf(`{"type":"record","name":"R%d","fields":[{"name":"a","type":%s},{"name":"b","type":"R%d"}]}`, i+1, schema, i)
	}
	data := rawFile(schema, nullCodec, 1, nil)
	expect(t, data, defaults, "reject: "+errEmptyValues.Error())
	if err := Prototype(feedtest.File(data), new(values.Tape)); err == nil {
		t.Error("the prototype was not refused")
	}
}

func FuzzOpen(f *testing.F) {
	records, _ := samples(1, 4)
	for _, codec := range libraryCodecs {
		f.Add(write(sampleSchema, records, codec, ocf.WithBlockCount(2)))
	}
	for _, c := range typeCases {
		f.Add(rawFile(c.schema, nullCodec, 1, c.data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		const maxRecords = 1000
		file, options := feedtest.File(data), feed.Options{MaxRecordSize: 1 << 16}
		if Prototype(file, new(values.Tape)) != nil {
			return
		}
		fromFile, fileErr := feedtest.Read(must(Open(file, feed.Span{End: file.Size}, options)), maxRecords)
		fromStream, streamErr := feedtest.Read(must(OpenStream(bytes.NewReader(data), options)), maxRecords)
		if (fileErr == nil) != (streamErr == nil) || !slices.Equal(fromFile, fromStream) {
			t.Fatalf("the file gave %d records and error %v, the stream %d and %v", len(fromFile), fileErr, len(fromStream), streamErr)
		}
	})
}
