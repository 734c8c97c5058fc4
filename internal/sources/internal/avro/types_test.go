package avro

import (
	"bytes"
	"encoding/hex"
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/feedtest"
	"github.com/recordmill/recordmill/internal/values"
)

const linkedList = `{"type":"record","name":"a.Link","fields":[{"name":"next","type":["null","Link"]}]}`

var oneAndAHalf = []byte{0, 0, 0xc0, 0x3f}

// A schema that is no record appears as the field "value" of one.
var typeCases = []struct {
	schema          string
	data            []byte
	want, prototype string
}{
	{`"null"`, nil, "{value:null}", "{value:null}"},
	{`"boolean"`, []byte{1}, "{value:true}", "{value:false}"},
	{`"int"`, encode(-1 << 31), "{value:-2147483648i32}", "{value:0i32}"},
	{`"long"`, encode(-1 << 63), "{value:-9223372036854775808i64}", "{value:0i64}"},
	{`"float"`, oneAndAHalf, "{value:1.5f32}", "{value:0.0f32}"},
	{`"string"`, encode("é"), `{value:"é"}`, `{value:""}`},
	{`"string"`, encode("\xff"), `{value:0xff}`, `{value:""}`},
	{`"bytes"`, encode("a"), "{value:0x61}", "{value:0x}"},
	{`{"type":"fixed","name":"F","size":2}`, []byte{1, 2}, "{value:0x0102}", "{value:0x}"},
	{`{"type":"enum","name":"E","symbols":["a","b"]}`, encode(1), `{value:"b"}`, `{value:""}`},
	{`["null","long","string"]`, encode(2, "a"), `{value:"a"}`, "{value:0i64}"},
	{`{"type":"int","logicalType":"date"}`, encode(-3), "{value:-3days}", "{value:0days}"},
	{`{"type":"long","logicalType":"timestamp-millis"}`, encode(3), "{value:3ms}", "{value:0ms}"},
	{`{"type":"long","logicalType":"local-timestamp-nanos"}`, encode(3), "{value:3ns}", "{value:0ns}"},
	{`{"type":"long","logicalType":"time-micros"}`, encode(3), "{value:3i64}", "{value:0i64}"},
	{`{"type":"string","logicalType":"date"}`, encode("x"), `{value:"x"}`, `{value:""}`},
	{`{"type":"bytes","logicalType":"decimal","precision":4,"scale":2}`, encode("\xfb"), "{value:-0.05d}", "{value:0.00d}"},
	{`{"type":"bytes","logicalType":"big-decimal"}`, encode(string(encode("\x7b", 1))), "{value:12.3d}", "{value:0.0d}"},
	{
		`{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}`, []byte(testMarker),
		`{value:"30313233-3435-3637-3839-414243444546"}`, `{value:""}`,
	},
	{`{"type":"array","items":"int"}`, encode(1, 5, -2, 2, 6, 7, 0), "{value:[5i32 6i32 7i32]}", "{value:[0i32]}"},
	{`{"type":"array","items":"float"}`, encode(1, oneAndAHalf, 1, oneAndAHalf, 0), "{value:[1.5f32 1.5f32]}", "{value:[0.0f32]}"},
	{`{"type":"array","items":"double"}`, encode(1, []byte{0, 0, 0, 0}, oneAndAHalf, 0), "{value:[0.125f64]}", "{value:[0.0f64]}"},
	{`{"type":"array","items":["float","null"]}`, encode(1, 0, oneAndAHalf, 0), "{value:[1.5f32]}", "{value:[0.0f32]}"},
	{`{"type":"array","items":["null","long"]}`, encode(3, 1, 5, 0, 1, 6, 0), "{value:[5i64 null 6i64]}", "{value:[0i64]}"},
	{`{"type":"map","values":"int"}`, encode(1, "k", 5, 0), `{value:[{key:"k" value:5i32}]}`, `{value:[{key:"" value:0i32}]}`},
	{linkedList, encode(1, 1, 0), "{next:{next:{next:null}}}", "{next:null}"},
	{`["null",{"type":"record","name":"R","fields":[{"name":"a","type":"int"}]}]`, encode(1, 5), "{a:5i32}", "{a:0i32}"},
	{`{"type":"record","name":"R","fields":[{"name":"a b","type":"int","default":null}]}`, encode(5), "{a b:5i32}", "{a b:0i32}"},
	{
		`{"type":"record","name":"R","namespace":"x","fields":[{"name":"a","type":{"type":"fixed","name":"y.F","size":1}},
		{"name":"b","type":{"type":"enum","name":"F","symbols":["s"]}},{"name":"c","type":"y.F"},{"name":"d","type":"F"}]}`,
		[]byte{1, 0, 2, 0}, `{a:0x01 b:"s" c:0x02 d:"s"}`, `{a:0x b:"" c:0x d:""}`,
	},
}

func TestTypes(t *testing.T) {
	var tape values.Tape
	for _, c := range typeCases {
		t.Run(c.want, func(t *testing.T) {
			data := rawFile(c.schema, nullCodec, 2, bytes.Repeat(c.data, 2))
			expect(t, data, defaults, c.want, c.want)
			if err := Prototype(feedtest.File(data), &tape); err != nil || feedtest.Describe(&tape) != c.prototype {
				t.Errorf("got prototype %s and error %v, want %s", feedtest.Describe(&tape), err, c.prototype)
			}
		})
	}
}

func TestUnwantedFieldsOfEveryTypeAreSkipped(t *testing.T) {
	options := defaults
	options.Wants = func(path ...string) bool { return path[0] == "kept" }
	for _, c := range typeCases {
		schema := `{"type":"record","name":"Outer","fields":[{"name":"x","type":` + c.schema + `},{"name":"kept","type":"int"}]}`
		expect(t, rawFile(schema, nullCodec, 1, encode(c.data, 9)), options, "{kept:9i32}")
	}
}

func TestBzip2(t *testing.T) {
	// Go has no bzip2 writer. These are the longs 1, 2 and 3.
	stored := must(hex.DecodeString("425a68393141592653591488b7ea0000004000150020002198198461772453850901488b7ea0"))
	expect(t, rawFile(`"long"`, bzip2Codec, 3, stored), defaults, "{value:1i64}", "{value:2i64}", "{value:3i64}")
}

func TestADecimalTypeThatIsNotValidIsItsBytes(t *testing.T) {
	schema := `{"type":"record","name":"r","fields":[{"name":"a","type":{"type":"bytes","logicalType":"decimal","precision":2,"scale":5}},
		{"name":"b","type":{"type":"bytes","logicalType":"decimal","precision":2,"scale":1}}]}`
	expect(t, rawFile(schema, nullCodec, 1, []byte{2, 7, 2, 7}), defaults, "{a:0x07 b:0.7d}")
}
