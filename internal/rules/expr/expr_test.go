package expr

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"cel.dev/cel-go/common/ast"
	"pgregory.net/rapid"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/testkit/seeded"
	"github.com/recordmill/recordmill/internal/values"
)

const testSpec = `name: test
features:
  i: int64
  j: {dtype: int32, optional: true}
  x: float64
  y: {dtype: float32, optional: true}
  s: string
  type: {dtype: string, optional: true}
  ok: bool
  t: {type: timestamp, unit: s}
  u: {type: timestamp, unit: ms, optional: true}
  label: {type: class_label, names: [cat, dog]}
  is: {dtype: int64, sequence_rank: 1, optional: true}
  ss: {dtype: string, sequence_rank: 1}
  grid: {dtype: float32, shape: [null, 2]}
  a b: {optional: true, features: {n: int64, name: {dtype: string, optional: true}}}
  objects: {sequence_rank: 1, features: {n: int64, box: {dtype: float32, shape: [2]}}}
  more: {sequence_rank: 1, default: [], features: {box: {dtype: float64, shape: [null]}, n: int32}}
`

type fatal interface{ Fatalf(string, ...any) }

func setUp(t fatal, records ...string) (*Env, Input) {
	spec, err := schema.Parse([]byte(testSpec))
	if err != nil {
		t.Fatalf("%v", err)
	}
	env, envErr := NewEnv(spec.Features)
	program, err := record.Compile(spec)
	if err != nil || envErr != nil {
		t.Fatalf("%v %v", err, envErr)
	}
	return env, inputOf(t, program, records)
}

func inputOf(t fatal, program *record.Program, records []string) Input {
	converter := program.NewConverter()
	for _, text := range records {
		if err := converter.AddJSON([]byte(text)); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
	}
	in := Input{Len: len(records), Columns: []*batch.Column{}}
	for i := range converter.Batch.Columns {
		in.Columns = append(in.Columns, &converter.Batch.Columns[i])
	}
	return in
}

func compileAny(env *Env, text string) (*Program, schema.Problems) {
	return env.compile(schema.Expression{Text: text}, "test", func(*compilation, ast.Expr) {})
}

// results words each record's value or fault.
func results(e *Evaluator, in Input) []string {
	vector, faults := e.Values(in)
	texts := make([]string, in.Len)
	for row := range texts {
		tape := vector.Reader(row, new(values.Tape))
		mark, token := tape.Mark(), values.Token{}
		if tape.Next(&token); token.Kind == values.Time {
			texts[row] = fmt.Sprint(timeValue(int64(token.Bits), token.Unit))
		} else {
			texts[row] = string(tape.Source(mark))
		}
	}
	for _, fault := range faults {
		texts[fault.Record] = "fault: " + fault.Cause
	}
	return texts
}

const sample = `{"i": 7, "x": 2.5, "s": "Héllo a|b", "ok": true, "t": "2026-06-01T13:30:00Z", "label": "dog", "ss": ["a", "bb"],
	"grid": [[1, 2], [3, 4]], "a b": {"n": 3}, "objects": [{"n": 1, "box": [0, 1]}, {"n": 2, "box": [2, 3]}], "more": [{"n": 5, "box": []}]}`

func TestValues(t *testing.T) {
	env, in := setUp(t, sample)
	for text, want := range map[string]string{
		`i == 7.0 && x != 2 && x in [1, 2.5]`: "true", `label + s.substring(1, 2)`: `"dogé"`,
		`j + 1`: "null", `j == null`: "true", `j > 0 || ok`: "true", `j > 0 && ok`: "null", `!(j > 0)`: "null", `j > 0 ? 1 : 2`: "null",
		`j != null ? j : -1`: "-1", `ok ? null : 1`: "null", `type == "a"`: "null", `is.all(v, v > 0)`: "null",
		`features["a b"].name == null`: "true", `features["a b/n"]`: "3", `grid[1][0]`: "3.0",
		`objects.filter(o, o.n > 1)`: `[{"box":[2.0,3.0],"n":2}]`, `ss.map(i, size(i) + features["i"])`: "[8,9]",
		`t.getHours("America/New_York")`: "9", `bucket(x, [0, 2.5, 3])`: "2", `pow(2, 10)`: "1024.0",
		`normalize("e\u0301", "NFC") + s.split("|")[1]`: `"éb"`, `regex.extract(s, "[0-9]+")`: "null", `ss.join("-")`: `"a-bb"`,
		`sum(objects.map(o, o.n))`: "3", `sum(grid[1])`: "7.0", `mean([i, 2])`: "4.5", `sum(more[0].box)`: "0.0", `mean(more[0].box)`: "null",
		`sum([i, j])`: "null", `sum([i, 9223372036854775807])`: "fault: integer overflow", `sum([1u, 2u])`: "3", `mean([i, x])`: "4.75",
		// These are the example in TensorFlow's manual.
		`["Hello", "TensorFlow", "2.x"].map(w, hash_bucket(w, 3))`: "[0,2,2]", `hash_bucket(i, 1000) == hash_bucket(b"7", 1000)`: "true",
		`hash_bucket(s, i - 7)`:             "fault: " + tooFewBuckets,
		`sha256(ss[0] + "bc")`:              `"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"`,
		`more + objects.filter(o, o.n > 1)`: `[{"box":[],"n":5},{"box":[2.0,3.0],"n":2}]`, `(objects + more).map(o, o.n)`: "[1,2,5]",
		`[{"n": i, "box": [x]}] + more`: `[{"box":[2.5],"n":7},{"box":[],"n":5}]`,
		`i / (i - 7)`:                   "fault: division by zero", `i * 9223372036854775807`: "fault: integer overflow",
		`lists.range(9000).map(a, lists.range(9000).map(b, a * b + i))`:                                "fault: " + errTooCostly.Error(),
		`cel.bind(a, s.replace("", s).replace("", s), a.replace("", a).replace("", a).replace("", a))`: "fault: " + errTooCostly.Error(),
		`t.getHours("Lo" + (ok ? "cal" : ""))`:                                                         `fault: the zone "Local" differs between machines; name one, such as "Europe/Paris"`,
	} {
		program, problems := compileAny(env, text)
		if problems != nil {
			t.Errorf("%s: %v", text, problems)
		} else if got := results(program.NewEvaluator(), in)[0]; got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
}

func TestHashIsThatOfAPartition(t *testing.T) {
	env, in := setUp(t, sample)
	spec, _ := schema.Parse([]byte(testSpec))
	program, _ := record.Compile(spec)
	converter := program.NewConverter()
	hashed, _ := compileAny(env, `hash([i, s])`)
	if err := converter.AddJSON([]byte(sample)); err != nil {
		t.Fatal(err)
	}
	var hasher record.KeyHasher
	want := hasher.AppendHashes(nil, []*batch.Column{in.Columns[0], in.Columns[4]}, 1)[0] >> 1
	if got := results(hashed.NewEvaluator(), in)[0]; got != fmt.Sprint(want) {
		t.Errorf("got %s, want %d", got, want)
	}
}

// grammar has the forms of each type. A capital letter after $ stands for an expression of that type.
var grammar = map[byte][]string{
	'I': {"i", "j", "0", "-3", "2", `features["a b"].n`, "$I + $I", "$I - $I", "$I * $I", "$I / $I", "$I % $I", "-$I", "size($S)", "size($L)", "int($D)",
		"int($T)", "$T.getHours()", "$T.getDayOfYear()", `$T.getDate("Asia/Tokyo")`, "$T.getMonth()", "($T - $T).getMinutes()", "$L[$I]", "$B ? $I : $I",
		"hash($S)", "hash($I)", "bucket($D, [-1, 0.5])", "bucket($I, [0, 2])", "math.abs($I)", "math.greatest($I, $I)", "$B ? null : $I",
		"hash_bucket($S, $I)", "hash_bucket($I, 10)", "sum($L)"},
	'D': {"x", "y", "0.0", "1.5", "$D + $D", "$D - $D", "$D * $D", "$D / $D", "-$D", "double($I)", "log($D)", "log1p($I)", "pow($D, $I)",
		"math.round($D)", "math.least($D, $D)", "math.sqrt($D)", "$B ? $D : $D", "grid[0][$I]", "mean($L)", "sum(grid.map(row, mean(row) * $D))"},
	'S': {"s", "type", "label", `"a"`, `""`, `features["a b"].name`, "$S + $S", "$S.lowerAscii()", "$S.upperAscii()", "$S.trim()", "string($I)",
		"$S.substring($I)", "$S.substring($I, $I)", `$S.replace("a", "")`, `normalize($S, "NFD")`, `$S.split(" ")[$I]`, "$B ? $S : $S", "sha256($S)"},
	'T': {"t", "u", `timestamp("2026-01-01T00:00:00Z")`, `$T + duration("90m")`, "$T - ($T - $T)", "$B ? $T : $T"},
	'B': {"ok", "true", "!$B", "$B && $B", "$B || $B", "$B == $B", "$I < $I", "$I == $D", "$D >= $I", "$D != $D", "$S < $S", "$S == $S", "$S != $S", "$T <= $T",
		"$I == null", "$L != null", `features["a b"] == null`, "$S.contains($S)", "$S.endsWith($S)", `$S.matches("^a+")`, "$I in [0, 2]", "$I in $L",
		`$S in ["a", "cat"]`, "$S in ss", "math.isNaN($D)", "$L.all(v, v / $I > 0)", "$L.exists(v, v == $I || $B)", "ss.exists(v, $S.startsWith(v))"},
	'L': {"is", "[$I, $I]", "$L.map(v, v * $I)", "$L.filter(v, v > $I)", "$L.map(v, 6 / v > 1, v % $I)", "objects.map(o, o.n)", "$L.map(v, $I)",
		"objects.filter(o, o.box[1] > $D).map(o, o.n + $I)", "grid.map(row, int(row[0]))", "ss.map(v, size(v + $S))",
		"$L + $L", "(more + objects.filter(o, o.n > $I)).map(o, o.n + int(sum(o.box)))", "(grid + grid).map(row, size(row + [$D]))"},
}

func drawExpression(t *rapid.T, kind byte, depth int) string {
	form := rapid.SampledFrom(grammar[kind]).Filter(func(form string) bool { return depth > 0 || !strings.Contains(form, "$") }).Draw(t, "form")
	parts := strings.Split(form, "$")
	for i := 1; i < len(parts); i++ {
		parts[i] = "(" + drawExpression(t, parts[i][0], depth-1) + ")" + parts[i][1:]
	}
	return strings.Join(parts, "")
}

func drawRecord(t *rapid.T) string {
	pick := func(options ...any) any { return rapid.SampledFrom(options).Draw(t, "value") }
	return fmt.Sprintf(`{"i": %v, "j": %v, "x": %v, "y": %v, "s": %q, "type": %v, "ok": %v, "t": %v, "u": %v, "label": %v, "is": %v, "ss": %v, "grid": %v, "a b": %v, "objects": %v, "more": %v}`,
		pick(0, 1, -1, 5, math.MaxInt64, math.MinInt64, 1<<53+1), pick("null", 0, 3), pick(0.5, -2, "NaN", "Infinity", 1e300, 1<<53), pick("null", 1, "-0.0"),
		pick("", "a", " Aa b ", "é a"), pick("null", `"a"`), pick(true, false), pick(0, -86401, 1780320600, 200000000000, 1<<60), pick("null", -1, 1780320600123),
		pick(0, 1, -1), pick("null", "[]", "[0]", "[3, -1, 2]"), pick("[]", `["a", ""]`), pick("[]", "[[1, 2], [3, 4]]"),
		pick("null", `{"n": 1}`, `{"n": 0, "name": "b"}`), pick("[]", `[{"n": 1, "box": [0, 1]}, {"n": -2, "box": [2, 3]}]`),
		pick("[]", `[{"n": 4, "box": [7]}]`))
}

func TestLoopsAgreeWithTheInterpreter(outer *testing.T) {
	env, _ := setUp(outer)
	spec, _ := schema.Parse([]byte(testSpec))
	reader, _ := record.Compile(spec)
	var tried, compiled int
	seeded.Check(outer, func(t *rapid.T) {
		var inputs []Input
		for range 2 {
			inputs = append(inputs, inputOf(t, reader, rapid.SliceOfN(rapid.Custom(drawRecord), 1, 12).Draw(t, "records")))
		}
		for range 20 {
			text := drawExpression(t, rapid.SampledFrom([]byte("IDSTBL")).Draw(t, "type"), 3)
			program, problems := compileAny(env, text)
			if problems != nil {
				continue // a part without names fails, such as 0 / 0
			}
			loops, plain := program.NewEvaluator(), program.NewEvaluator()
			tried, compiled, plain.loop = tried+1, compiled+int(bit(loops.loop != nil)), nil
			for _, in := range inputs {
				if got, want := results(loops, in), results(plain, in); !slices.Equal(got, want) {
					t.Fatalf("%s\nloops:       %q\ninterpreter: %q", text, got, want)
				}
			}
		}
	})
	if tried < 1000 || compiled < tried*8/10 {
		outer.Errorf("only %d of %d expressions became loops", compiled, tried)
	}
}
