package tfexample

import (
	"errors"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/recordmill/recordmill/internal/testkit/seeded"
)

// These spell out wire bytes, including those that no encoder writes.

func field(number protowire.Number, parts ...string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), strings.Join(parts, "")))
}
func example(entries ...string) string { return field(1, entries...) }
func lists(entries ...string) string   { return field(2, entries...) }
func pair(key, value string) string    { return field(1, field(1, key), field(2, value)) }
func floats(packed string) string      { return field(2, field(1, packed)) }
func ints(packed string) string        { return field(3, field(1, packed)) }

func steps(features ...string) (list string) {
	for _, feature := range features {
		list += field(1, feature)
	}
	return list
}

const (
	oneFloat = "\x00\x00\x80\x3f"
	// unknown has a field of every wire type, and known numbers with the wrong type.
	unknown = "\x20\x01" + "\x0912345678" + "\x22\x01a" + "\x23\x08\x01\x24" + "\x151234" + "\x82\x01\x00"
)

var encodings = []struct{ name, record, want string }{
	{"empty", "", ""},
	{"each kind", example(pair("i", ints("\x01\xac\x02")), pair("f", floats(oneFloat)), pair("b", field(1, field(1, "x"), field(1)))),
		`i: int64 [1 300]; f: float [1]; b: bytes ["x" ""]`},
	{"negative", example(pair("a", ints(strings.Repeat("\xff", 9)+"\x01"))), "a: int64 [-1]"},
	{"long", example(pair(strings.Repeat("é", 70), ints("\x01"))), strings.Repeat("é", 70) + ": int64 [1]"},
	{"no kind, no values", example(pair("a", ""), pair("b", field(3))), "a: none; b: int64 []"},
	{"no key, no value", example(field(1, field(2, ints("\x01"))), field(1, field(1, "a"))), ": int64 [1]; a: none"},
	{"the last of equal keys", example(pair("a", ints("\x01")), pair("b", ""), pair("a", ints("\x02"))), "a: int64 [2]; b: none"},
	{"concatenated", example(pair("a", ints("\x01")), pair("b", "")) + example(pair("a", floats(oneFloat))), "a: float [1]; b: none"},
	{"packed and unpacked", example(pair("i", field(3, "\x08\x01", field(1, "\x02\x03"), "\x08\x04")), pair("f", field(2, "\x0d"+oneFloat, field(1, oneFloat)))),
		"i: int64 [1 2 3 4]; f: float [1 1]"},
	{"value before key", example(field(1, field(2, ints("\x01")), field(1, "a"))), "a: int64 [1]"},
	{"two keys in an entry", example(field(1, field(1, "a"), field(2, ints("\x01")), field(1, "b"))), "b: int64 [1]"},
	{"values in pieces", example(field(1, field(1, "a"), field(2, ints("\x01"), ints("\x02")), field(2, ints("\x03")))), "a: int64 [1 2 3]"},
	{"the last kind", example(pair("a", ints("\x01")+ints("\x02")+floats(oneFloat)+ints("\x03")+ints("\x04"))), "a: int64 [3 4]"},
	{"unknown fields", unknown + example(unknown, field(1, unknown, field(1, "a"), field(2, unknown, field(3, unknown, "\x08\x01")))), "a: int64 [1]"},
	{"padded tag and length", "\x8a\x00\x82\x00\x0a\x00", ": none"},
	{"sequence", example(pair("a", "")) + lists(pair("a", steps(ints("\x01"), "", floats(oneFloat))), pair("b", "")),
		"a: none; a has 3; int64 [1]; none; float [1]; b has 0"},
	{"the last of equal lists", lists(pair("a", steps("", ""))) + lists(pair("a", steps(ints("\x02")))), "a has 1; int64 [2]"},
	{"steps in pieces", lists(field(1, field(2, steps(ints("\x01"))), field(1, "a"), field(2, steps(ints("\x02"))))), "a has 2; int64 [1]; int64 [2]"},
}

var malformed = map[string]string{
	"cut off":                     example(pair("a", ints("\x01")))[:9],
	"huge length":                 "\x0a" + strings.Repeat("\xff", 9) + "\x01",
	"field number 0":              "\x02\x00",
	"field number too large":      "\x80\x80\x80\x80\x10\x00",
	"reserved wire type":          "\x0e",
	"stray end of group":          example("\x0c"),
	"key not UTF-8":               example(pair("\xff", ints("\x01"))),
	"key past its entry":          example(field(1, "\x0a\x05a")),
	"list past its feature":       example(pair("a", "\x1a\x05")),
	"fault under a repeated key":  example(pair("a", ints("\x80")), pair("a", "")),
	"fault under another kind":    example(pair("a", floats("abc")+ints(""))),
	"pieces that complete a cut":  example(pair("a", field(3, "\x08")+field(3, "\x01"))),
	"fault in a later piece":      example(pair("a", ints("")+ints("\x80"))),
	"fault under a repeated list": lists(pair("a", steps(ints("\x80"))), pair("a", "")),
}

func checkAgreement[M proto.Message](t rapid.TB, record []byte, want M, parse func([]byte) error, decode func() (M, error)) {
	t.Helper()
	wantErr := proto.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(record, want)
	parseErr := parse(record)
	got, decodeErr := decode()
	if err := errors.Join(parseErr, decodeErr); (err == nil) != (wantErr == nil) {
		t.Fatalf("%x: got error %v, want %v", record, err, wantErr)
	}
	if wantErr == nil && !proto.Equal(got, want) {
		t.Fatalf("%x: got %v, want %v", record, got, want)
	}
}

func checkBothMessages(t rapid.TB, p *Parser, record []byte) {
	t.Helper()
	checkAgreement(t, record, new(Example), p.Parse, p.Example)
	checkAgreement(t, record, new(SequenceExample), p.ParseSequence, p.SequenceExample)
}

func FuzzParser(f *testing.F) {
	for _, test := range encodings {
		f.Add([]byte(test.record))
	}
	for _, record := range malformed {
		f.Add([]byte(record))
	}
	f.Fuzz(func(t *testing.T, record []byte) { checkBothMessages(t, new(Parser), record) })
}

func TestEveryCutAndFlipAgreesWithUnmarshal(t *testing.T) {
	var p Parser
	for _, test := range encodings {
		for bit := range 8 * len(test.record) {
			record := []byte(test.record)
			record[bit/8] ^= 1 << (bit % 8)
			checkBothMessages(t, &p, record)
		}
		for size := range len(test.record) {
			checkBothMessages(t, &p, []byte(test.record[:size]))
		}
	}
}

// Mutating bytes seldom keeps nested lengths right, so this builds whole messages.
func TestRandomNestingAgreesWithUnmarshal(t *testing.T) {
	some := func(parts *rapid.Generator[string]) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(parts, 0, 3), func(parts []string) string { return strings.Join(parts, "") })
	}
	in := func(number protowire.Number, parts *rapid.Generator[string]) *rapid.Generator[string] {
		return rapid.Map(some(parts), func(body string) string { return field(number, body) })
	}
	values := rapid.SampledFrom([]string{"\x08\x05", "\x0d" + oneFloat, field(1, oneFloat), field(1, strings.Repeat("long", 32)), unknown})
	kinds := rapid.OneOf(in(1, values), in(2, values), in(3, values))
	keys := rapid.SampledFrom([]string{field(1, "a"), field(1, "b"), unknown})
	entries := func(value *rapid.Generator[string]) *rapid.Generator[string] {
		return in(1, rapid.OneOf(keys, in(2, value)))
	}
	records := some(rapid.OneOf(in(1, entries(kinds)), in(2, entries(in(1, kinds)))))
	var p Parser
	seeded.Check(t, func(t *rapid.T) { checkBothMessages(t, &p, []byte(records.Draw(t, "record"))) })
}
