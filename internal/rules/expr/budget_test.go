package expr

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/values"
)

// numbered returns records whose i counts from 0, and whose s has so many letters.
func numbered(count, letters int) (records []string) {
	for i := range count {
		own := fmt.Sprintf(`{"i": %d, "x": 2.5, "s": %q, "ok"`, i, strings.Repeat("a", letters))
		records = append(records, own+sample[strings.Index(sample, `: true`):])
	}
	return records
}

func evaluatorOf(t *testing.T, env *Env, text string) *Evaluator {
	program, problems := compileAny(env, text)
	if problems != nil {
		t.Fatalf("%s: %v", text, problems)
	}
	return program.NewEvaluator()
}

func heapInUse() int {
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	return int(memory.HeapAlloc)
}

func TestHugeValuesComeAFewAtATime(t *testing.T) {
	env, in := setUp(t, numbered(4096, 500)...)
	for text, firstSize := range map[string]int{
		"s" + strings.Repeat(" + s", 59):        len(`""`) + 60*500,
		`s.replace("a", s)`:                     len(`""`) + 500*500,
		`s.split("").map(c, s + c)`:             1 + 500*(501+len(`"",`)),
		`s.split("").map(c, s)`:                 1 + 500*(500+len(`"",`)),
		`lists.range(50000 + i).map(n, 1)`:      1 + 50000*len("1,"),
		`"` + strings.Repeat("b", 10_000) + `"`: len(`""`) + 10_000,
		"[s" + strings.Repeat(", s", 999) + "]": 1 + 1000*(500+len(`"",`)),
	} {
		e, before := evaluatorOf(t, env, text), heapInUse()
		vector, faults, count := e.LeadingValues(in)
		if held := heapInUse() - before; count < 1 || count > 500 || len(faults) > 0 || held > 64<<20 {
			t.Fatalf("%.40s: %d records take %d bytes, with the faults %v", text, count, held, faults)
		}
		tape := vector.Reader(0, new(values.Tape))
		if got := len(tape.Source(tape.Mark())); got != firstSize {
			t.Errorf("%.40s: the first value has %d bytes, want %d", text, got, firstSize)
		}
		runtime.KeepAlive(e)
	}
}

func TestAnOrdinaryBatchIsDoneWhole(t *testing.T) {
	env, in := setUp(t, numbered(4096, 60)...)
	for _, text := range []string{"i * 2", `s + " " + label`, `s.split("")`, "ss.map(v, size(v) + i)", "string(x)"} {
		if _, _, count := evaluatorOf(t, env, text).LeadingValues(in); count != in.Len {
			t.Errorf("%s: got %d records", text, count)
		}
	}
}

func TestAConditionOnHugeValuesTakesLittleMemory(t *testing.T) {
	env, in := setUp(t, numbered(1000, 500)...)
	e, before := evaluatorOf(t, env, `s.split("").exists(c, size(s + c) == 501) && 6 / (i % 300) >= 6`), heapInUse()
	holds, faults := e.Test(in)
	if held := heapInUse() - before; held > 64<<20 {
		t.Errorf("it holds %d bytes", held)
	}
	for row, got := range holds {
		if got != (row%300 == 1) {
			t.Fatalf("record %d gives %v", row, got)
		}
	}
	const cause = "division by zero"
	if want := []Fault{{0, cause}, {300, cause}, {600, cause}, {900, cause}}; !slices.Equal(faults, want) {
		t.Errorf("got %v", faults)
	}
	runtime.KeepAlive(e)
}

func TestOneRecordCannotGiveAnyAmount(t *testing.T) {
	env, in := setUp(t, numbered(1, 9<<20)...)
	for _, text := range []string{`size(s.split(""))`, "[s" + strings.Repeat(", s", 99) + "]", "cel.bind(a, s + s + s + s, cel.bind(b, a + a, b + b))"} {
		if _, faults, _ := evaluatorOf(t, env, text).LeadingValues(in); !slices.Equal(faults, []Fault{{0, errTooCostly.Error()}}) {
			t.Errorf("%.40s: got %v", text, faults)
		}
	}
}
