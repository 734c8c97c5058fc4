package decide_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

const (
	plain  = "features: {x: float32}"
	scaled = "features: {x: {dtype: float32, scale: min_max}}"
)

// grown builds a dataset that can grow, with a record for each value of x.
func grown(t *testing.T, spec string, values ...string) *buildtest.Project {
	t.Helper()
	p := buildtest.With(t, spec, records(values...)...)
	p.Options.Append = true
	p.Build()
	return p
}

func records(values ...string) (lines []string) {
	for _, value := range values {
		lines = append(lines, `{"x":`+value+`}`)
	}
	return lines
}

func reading(spec string, paths ...string) string {
	return spec + "\ninput: {paths: [" + strings.Join(paths, ", ") + "]}"
}

func derived(t *testing.T, spec string, paths ...string) *buildtest.Project {
	p := buildtest.New(t, reading(spec, paths...))
	p.Options.Append = true
	return p
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLabelsOfDatasetsGoByName(t *testing.T) {
	const learned = "features: {x: {type: class_label, learn: true}}"
	a, b := grown(t, learned, `"a"`, `"b"`, `"b"`), grown(t, learned, `"c"`, `"c"`, `"a"`)
	merged := derived(t, learned, a.Out, b.Out)
	merged.Build()
	merged.WantInAnyOrder("train", records(`"a"`, `"b"`, `"b"`, `"c"`, `"c"`, `"a"`)...)
	derived(t, "features: {x: int64}", a.Out, b.Out).Fails("classes of x")
	derived(t, "features: {x: {type: class_label, num_classes: 3}}", a.Out, b.Out).Fails("classes of x")

	for shape, values := range map[string][]string{
		"sequence_rank: 0": {`"1"`, `"0"`, "null", `"0"`},
		"sequence_rank: 1": {`["1","0","0"]`, `["5",null,"5","5"]`},
	} {
		spec := "features: {x: {type: class_label, learn: true, default: -1, " + shape + "}}"
		numbers := grown(t, spec, values...)
		again := derived(t, spec, numbers.Out)
		again.Options.Learned = numbers.Out
		again.Build()
		again.Want("train", numbers.Records()["train"]...)
	}
}

func TestScaledAndUnscaledValuesNeverMeet(t *testing.T) {
	raw := grown(t, plain, "15")
	files := filepath.Join(raw.Dir, "in")
	for _, spec := range []string{scaled, plain + "\nsteps: [" + "{" + scaled + "}]"} {
		parent := grown(t, spec, "10", "20")
		derived(t, plain, raw.Out, parent.Out).Fails("unscaled")
		derived(t, spec, parent.Out, files).Fails("unscaled")
		twice := derived(t, spec, parent.Out)
		twice.Options.Learned = parent.Out
		twice.Fails("already scaled")

		child := derived(t, plain, parent.Out)
		child.Build()
		child.Spec = reading(plain, files)
		child.Fails("unscaled", "--learned")
		alike := derived(t, spec, files)
		alike.Options.Learned = parent.Out
		alike.Build()
		child.Spec = reading(plain, alike.Out)
		child.Build()
		child.Want("train", records("0.0", "1.0", "0.5")...)

		raw.Spec = reading(plain, parent.Out)
		raw.Fails("unscaled")
	}
}

func TestSampleRatesHoldAcrossMerges(t *testing.T) {
	const sound = "features: {w: {type: audio, from: content}}"
	at := func(rate uint32) string {
		p := buildtest.New(t, sound+"\ninput: {paths: a.wav, format: files}")
		wav := binary.LittleEndian.AppendUint32([]byte("RIFF\x26\x00\x00\x00WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00"), rate)
		wav = append(binary.LittleEndian.AppendUint32(wav, 2*rate), "\x02\x00\x10\x00data\x02\x00\x00\x00\x01\x00"...)
		must(t, os.WriteFile(filepath.Join(p.Dir, "a.wav"), wav, 0o666))
		p.Build()
		return p.Out
	}
	slow, fast := at(8000), at(16000)
	derived(t, sound, slow, fast).Fails("sample rate of w")
	derived(t, "features: {v: {type: audio, from: w, sample_rate: 16000}}", slow).Fails("8000", "sample_rate 16000")
	renamed := derived(t, "features: {v: {type: audio, from: w}}", slow)
	renamed.Build()
	derived(t, "features: {v: {type: audio, sample_rate: 16000}}", renamed.Out).Fails("8000")
}

func TestAnInputIsNotAddedTwiceByAnotherRoute(t *testing.T) {
	parent := grown(t, plain, "1")
	child := derived(t, plain, parent.Out)
	child.Build()
	parent.Write("in/b.jsonl", records("2")...)
	parent.Build()
	child.Build()

	copied := derived(t, plain, parent.Out)
	copied.Build()
	child.Spec = reading(plain, copied.Out)
	child.Fails("added twice")

	parent.Write("in/c.jsonl", records("3")...)
	child.Spec = reading(plain, filepath.Join(parent.Dir, "in"))
	child.Build()
	parent.Build()
	child.Spec = reading(plain, parent.Out)
	child.Fails("c.jsonl", "added twice")
	child.Want("train", records("1.0", "2.0", "3.0")...)
}

func TestALimitedDatasetHasNotReadItsInputs(t *testing.T) {
	whole := grown(t, plain, "1", "2")
	files := filepath.Join(whole.Dir, "in")
	for _, input := range []string{files, whole.Out} {
		limited := buildtest.New(t, reading(plain, input))
		limited.Options.Limit = 1
		limited.Build()
		child := derived(t, plain, limited.Out)
		child.Build()
		child.Spec = reading(plain, files)
		child.Fails("a.jsonl", "--limit")
	}
}

func TestAFolderThatIsWrittenAgainAtAnotherDepthIsRefused(t *testing.T) {
	p := derived(t, plain, "in")
	p.Write("in/dt=1/h=1/a.jsonl", records("1")...)
	p.Build()
	must(t, os.RemoveAll(filepath.Join(p.Dir, "in/dt=1/h=1")))
	p.Write("in/dt=1/h=2/a.jsonl", records("22")...)
	p.Build()
	p.Write("in/dt=1/b.jsonl", records("1", "333")...)
	p.Fails("dt=1 has lost a.jsonl and gained b.jsonl")
}

func TestAMovedFileWhosePathIsReadIsRefused(t *testing.T) {
	for field, isRefused := range map[string]bool{"folder": true, "path": true, "name": false} {
		p := buildtest.New(t, fmt.Sprintf("features: {%s: string}\ninput: {paths: in}", field))
		p.Options.Append = true
		p.Write("in/cat/1.jpg", "one")
		p.Write("in/dog/2.jpg", "another")
		p.Build()
		must(t, os.Rename(filepath.Join(p.Dir, "in/cat/1.jpg"), filepath.Join(p.Dir, "in/dog/1.jpg")))
		if isRefused {
			p.Fails("its record would differ")
			must(t, os.Chtimes(filepath.Join(p.Dir, "in/dog/1.jpg"), time.Time{}, time.Unix(1, 0)))
			p.Fails("its record would differ")
			continue
		}
		p.Build()
		p.Want("train", `{"name":"1.jpg"}`, `{"name":"2.jpg"}`)
	}
}

func TestNoFeatureIsAddedWhereAStepGoesByTheWholeRecord(t *testing.T) {
	for step, isRefused := range map[string]bool{
		"dedup: true":    true,
		"dedup: {by: x}": false,
		"steps: [partition: {weights: {train: 1, test: 1}}]":        true,
		"steps: [partition: {by: x, weights: {train: 1, test: 1}}]": false,
	} {
		p := grown(t, plain+"\n"+step, "1", "2", "3", "4", "5", "6")
		p.Spec = "features: {x: float32, y: {dtype: int64, optional: true}}\n" + step
		p.Write("in/b.jsonl", `{"x": 1, "y": 1}`, `{"x": 7, "y": 1}`)
		if isRefused {
			p.Fails("whole record", "with by")
		} else {
			p.Build()
		}
	}
}

func TestWhatIsMadeFromDroppedTokensKeepsTheirTokenizer(t *testing.T) {
	cutWith := func(word string) string {
		p := buildtest.With(t, "", `{"text": "a"}`)
		p.Write("tokenizer.json", `{"model": {"type": "WordPiece", "unk_token": "?", "continuing_subword_prefix": "##",
			"max_input_chars_per_word": 100, "vocab": {"?": 0, "`+word+`": 1}}}`)
		p.Spec = "features: {k: {type: tokens, from: text, tokenizer: " + filepath.Join(p.Dir, "tokenizer.json") + "}}\n" +
			`steps: [features: {j: {dtype: int32, sequence_rank: 1, value: "k.slice(0, 1)"}}, drop: k]`
		p.Build()
		return p.Out
	}
	derived(t, "features: {j: {dtype: int32, sequence_rank: 1}}", cutWith("a"), cutWith("b")).Fails("tokenizer of k")
}

func TestOneBuildTakesNoInputByTwoRoutes(t *testing.T) {
	parent := grown(t, plain, "1", "2")
	files := filepath.Join(parent.Dir, "in")
	made := func(spec, input string) string {
		p := derived(t, spec, input)
		p.Build()
		return p.Out
	}
	derived(t, plain, parent.Out, files).Fails("a.jsonl", "stored twice", "dedup")
	derived(t, plain, parent.Out, made(plain, parent.Out)).Fails("stored twice")
	derived(t, plain, parent.Out, made(plain+"\noutput: {shuffle: true}", files)).Fails("a.jsonl", "in the same way")

	for _, merged := range []*buildtest.Project{
		derived(t, plain+"\ndedup: true", parent.Out, files),
		derived(t, plain, made(plain+"\nkeep: {low: x < 2.0}", files), made(plain+"\nkeep: {high: x >= 2.0}", files)),
	} {
		merged.Build()
		merged.WantInAnyOrder("train", records("1.0", "2.0")...)
	}
}
