package parquet

import (
	"encoding/binary"
	"math"
	"testing"

	library "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/alp"
	"github.com/parquet-go/parquet-go/format"

	"github.com/recordmill/recordmill/internal/testkit/feedtest"
	"github.com/recordmill/recordmill/internal/values"
)

func TestTypesAsPyarrowWritesThem(t *testing.T) {
	const full = `{flag:true i8:-128i8 u16:65535u16 u32:4294967295u32 u64:18446744073709551615u64 half:-1.5f16 double:0.1f64 ` +
		`price:-0.05d wide:12345678901234567890123456.789d day:-1days at:1700000000123456789ns clock:1000i32 ` +
		`text:"é" json:"{\"a\":1}" raw:0x6162 fixed:0x00ff id:"01234567-89ab-cdef-0123-456789abcdef" nothing:null ` +
		`ragged:[[1i32 2i32] [] null [3i32 null]] map:[{key:"k" value:1.0f32} {key:"l" value:null}] group:{a:null b:[7u8]}}`
	const nulls = `{flag:null i8:null u16:null u32:null u64:null half:null double:null price:null wide:null day:null at:null ` +
		`clock:null text:null json:null raw:null fixed:null id:null nothing:null ragged:null map:null group:null}`
	for _, form := range pyarrowForms {
		t.Run(form, func(t *testing.T) { expect(t, pyarrowFile(form), defaults, full, nulls, full) })
	}
}

func TestPrototype(t *testing.T) {
	const want = `{flag:false i8:0i8 u16:0u16 u32:0u32 u64:0u64 half:0.0f16 double:0.0f64 price:0.00d wide:0.000d day:0days at:0ns ` +
		`clock:0i32 text:"" json:"" raw:0x fixed:0x id:"" nothing:null ragged:[[0i32]] map:[{key:"" value:0.0f32}] group:{a:"" b:[0u8]}}`
	var tape values.Tape
	for _, form := range pyarrowForms {
		if err := Prototype(feedtest.File(pyarrowFile(form)), &tape); err != nil {
			t.Fatal(err)
		}
		if got := feedtest.Describe(&tape); got != want {
			t.Errorf("%s:\n got %s\nwant %s", form, got, want)
		}
	}
}

func TestOldListLayouts(t *testing.T) {
	type fields = []format.SchemaElement
	list, x := group("a", required, 1, deprecated.List), int32Field("x", required)
	flat, nested := []rawPage{plainPage([]byte{0, 1}, []byte{1, 1}, 5, 6)}, []rawPage{plainPage([]byte{0, 2}, []byte{2, 2}, 5, 6)}
	const numbers, objects = "{a:[5i32 6i32]}", "{a:[{x:5i32} {x:6i32}]}"
	for name, c := range map[string]struct {
		fields  fields
		columns [][]rawPage
		want    string
	}{
		"bare field":   {fields{int32Field("a", repeated)}, [][]rawPage{flat}, numbers},
		"bare group":   {fields{group("a", repeated, 1), x}, [][]rawPage{flat}, objects},
		"two levels":   {fields{list, int32Field("item", repeated)}, [][]rawPage{flat}, numbers},
		"three levels": {fields{list, group("bag", repeated, 1), x}, [][]rawPage{flat}, numbers},
		"array":        {fields{list, group("array", repeated, 1), x}, [][]rawPage{flat}, objects},
		"tuple":        {fields{list, group("a_tuple", repeated, 1), x}, [][]rawPage{flat}, objects},
		"two members": {
			fields{list, group("item", repeated, 2), x, int32Field("y", required)},
			[][]rawPage{flat, flat}, "{a:[{x:5i32 y:5i32} {x:6i32 y:6i32}]}",
		},
		"list of lists": {
			fields{list, group("array", repeated, 1, deprecated.List), int32Field("array", repeated)},
			[][]rawPage{nested}, "{a:[[5i32 6i32]]}",
		},
		"map": {
			fields{group("a", required, 1, deprecated.MapKeyValue), group("map", repeated, 2), x, int32Field("y", required)},
			[][]rawPage{flat, flat}, "{a:[{key:5i32 value:5i32} {key:6i32 value:6i32}]}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, rawFile{fields: c.fields, rows: 1, columns: c.columns}.bytes(), defaults, c.want)
		})
	}
}

// A time prints in nanoseconds, whatever unit it needs to fit.
func TestInt96TakesTheFinestUnitThatFits(t *testing.T) {
	const daysToYear9999, lastDay, lastNanosecond = 2932896, 106751, 85636854775807
	for _, c := range []struct {
		days, nanoseconds int64
		want              string
	}{
		{-1, 1, "-86399999999999ns"},
		{lastDay, lastNanosecond, "9223372036854775807ns"},
		{-lastDay - 1, 86400e9 - lastNanosecond - 1, "-9223372036854775808ns"},
		{lastDay, lastNanosecond + 1, "rejected"},
		{daysToYear9999, 1000, "253402214400000001000us"},
		{daysToYear9999, 1, "rejected"},
		{math.MaxInt32 - julianDayOf1970, 1e6, "185331720297600001000000ms"},
	} {
		stored := binary.LittleEndian.AppendUint64(nil, uint64(c.nanoseconds))
		stored = binary.LittleEndian.AppendUint32(stored, uint32(c.days+julianDayOf1970))
		var tape values.Tape
		got := "rejected"
		if assembleInt96(&tape, stored) == nil {
			got = feedtest.Describe(&tape)
		}
		if got != c.want {
			t.Errorf("day %d and %d ns gave %s, want %s", c.days, c.nanoseconds, got, c.want)
		}
	}
}

func TestARejectedTimeCostsOnlyItsRow(t *testing.T) {
	type row struct{ At deprecated.Int96 }
	data := write([]row{{deprecated.Int96{1, 0, 0}}, {deprecated.Int96{1, 0, julianDayOf1970}}})
	expect(t, data, defaults, `reject: column "At": `+errInt96.Error(), "{At:1ns}")
}

func TestALP(t *testing.T) {
	type row struct {
		A float32
		B float64
	}
	data := write([]row{{1.25, 0.1}, {-3, math.Pi}},
		library.DefaultEncodingFor(library.Float, new(alp.Encoding)), library.DefaultEncodingFor(library.Double, new(alp.Encoding)))
	expect(t, data, defaults, "{A:1.25f32 B:0.1f64}", "{A:-3.0f32 B:3.141592653589793f64}")
}
