package transforms_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"
	"pgregory.net/rapid"

	"github.com/recordmill/recordmill/internal/testkit/seeded"
	"github.com/recordmill/recordmill/serializer"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/specs"
	"github.com/recordmill/recordmill/transforms"
)

// records returns each split's records as cat prints them, decoded into T.
func records[T any](p *project) map[string][]T {
	m, faults, err := shards.Verify(p.ctx, p.out)
	if err != nil || faults != nil {
		p.t.Fatalf("%v %v", err, faults)
	}
	spec, err := shards.ReadSpec(p.ctx, p.out)
	p.check(err)
	reader, err := serializer.NewDeserializer(spec)
	p.check(err)
	all, files := map[string][]T{}, p.files()
	for _, split := range m.Splits {
		for _, shard := range split.Shards {
			shards.Scan(bytes.NewReader([]byte(files[shard.Name])), shard.Name, func(example []byte) error {
				var record T
				text, err := reader.AppendJSON(nil, example)
				p.check(cmp.Or(err, json.Unmarshal(text, &record)))
				all[split.Name] = append(all[split.Name], record)
				return nil
			}, func(fault shards.Fault) bool { p.check(fault); return false })
		}
	}
	return all
}

type event struct {
	ID   int     `json:"id"`
	User int     `json:"user"`
	Time int     `json:"time"`
	Item string  `json:"item"`
	X    float64 `json:"x"`
	Seq  []int   `json:"seq"`
	Fold string  `json:"fold"`
}

func drawEvents(t *rapid.T, p *project) []event {
	events, lines := make([]event, rapid.IntRange(12, 120).Draw(t, "rows")), ""
	for i := range events {
		// The first rows make sure that train has something to learn from.
		e := event{ID: i, User: i, Item: "a", Seq: []int{1}, Fold: "train"}
		if i > 5 {
			e.User, e.Time, e.Fold = rapid.IntRange(0, 12).Draw(t, "user"), rapid.IntRange(-3, 3).Draw(t, "time"), rapid.SampledFrom([]string{"train", "test", "dev"}).Draw(t, "fold")
			e.Item, e.X = rapid.StringMatching("[a-e]{1,2}").Draw(t, "item"), float64(rapid.IntRange(-50, 50).Draw(t, "x"))/10
			e.Seq = rapid.SliceOfN(rapid.IntRange(1, 300), 0, 7).Draw(t, "seq")
		}
		text, _ := json.Marshal(e)
		events[i], lines = e, lines+string(text)+"\n"
	}
	p.write("a.jsonl", lines)
	return events
}

// buildTwice builds with the usual sizes, and with ones so small that every stage has many tasks and merges.
func buildTwice(t *rapid.T, p *project) transforms.Result {
	result := p.build(transforms.Options{Force: true, KeepDropped: true, Accept: true, Threads: 1})
	whole := p.files()
	tiny := transforms.Options{Force: true, KeepDropped: true, Accept: true, Threads: 3, RangeSize: int64(rapid.IntRange(300, 2000).Draw(t, "range"))}
	if again := p.build(transforms.Tiny(tiny, 200, 1<<10, rapid.IntRange(2, 5).Draw(t, "fan-in"))); !reflect.DeepEqual(again.Breaches, result.Breaches) {
		t.Fatalf("the breaches depend on how the work is cut:\n%v\n%v", again.Breaches, result.Breaches)
	}
	for name, content := range p.files() {
		if content != whole[name] && name != "manifest.json" {
			t.Fatalf("%s depends on how the work is cut:\n%.2000s\n%.2000s", name, content, whole[name])
		}
	}
	return result
}

func checkStages(outer *testing.T, property func(*rapid.T, *project)) {
	p := newProject(outer, "")
	seeded.CheckTimes(outer, 25, func(t *rapid.T) {
		p.t = t
		property(t, p)
	})
}

func equal(t *rapid.T, what string, got, want any) {
	if a, b := fmt.Sprintf("%.4f", got), fmt.Sprintf("%.4f", want); a != b {
		t.Fatalf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func TestDedupAndLearnAgreeWithAPlainModel(outer *testing.T) {
	checkStages(outer, func(t *rapid.T, p *project) {
		p.spec = `{name: a, input: {paths: data, partition: {from: fold}}, keep: {early: time < 3}, dedup: {by: [user, time]}, features: {
  id: int64, user: int64, time: int64, fold: string, x: {dtype: float32, scale: {method: z_score, constant: zero}},
  item: {type: class_label, learn: {max_classes: 3, min_count: 2}, unknown: other}}}`
		events := drawEvents(t, p)
		kept := slices.DeleteFunc(slices.Clone(events), func(e event) bool { return e.Time >= 3 })
		winners := map[[2]int]event{}
		for _, e := range kept {
			if first, ok := winners[[2]int{e.User, e.Time}]; !ok || first.Fold == "train" && e.Fold != "train" {
				winners[[2]int{e.User, e.Time}] = e
			}
		}
		want, counts, sum, squares := map[string][]event{}, map[string]int{}, 0.0, 0.0
		for _, e := range slices.SortedFunc(maps.Values(winners), func(a, b event) int { return a.ID - b.ID }) {
			if e.Seq, want[e.Fold] = nil, append(want[e.Fold], e); e.Fold == "train" {
				counts[e.Item], sum, squares = counts[e.Item]+1, sum+e.X, squares+e.X*e.X
			}
		}
		names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
		names = slices.DeleteFunc(names[:min(len(names), 3)], func(name string) bool { return counts[name] < 2 })
		n, result := float64(len(want["train"])), buildTwice(t, p)
		mean, std, got := sum/n, math.Sqrt(squares/n-sum*sum/n/n), records[event](p)
		for split, events := range want {
			equal(t, "records", len(got[split]), len(events))
			for i, e := range events {
				if !slices.Contains(names, e.Item) {
					e.Item = "other"
				}
				if own := got[split][i]; own.ID != e.ID || own.Item != e.Item || math.Abs(own.X*std-(e.X-mean)*min(std*1e9, 1)) > 1e-4 {
					t.Fatalf("got %+v, want %+v scaled by %v and %v", own, e, mean, std)
				}
			}
		}
		equal(t, "accounts", []int64{result.Read, result.Dropped["early"], result.Duplicates, result.Records},
			[]int64{int64(len(events)), int64(len(events) - len(kept)), int64(len(kept) - len(winners)), int64(len(winners))})
	})
}

func TestStratifyGivesEachClassItsShares(outer *testing.T) {
	checkStages(outer, func(t *rapid.T, p *project) {
		p.spec = `{name: a, input: {paths: data, partition: {weights: {train: 5, test: 2, dev: 1}, stratify: fold}}, dedup: true, output: {shuffle: true},
  features: {user: int64, time: int64, fold: string}}`
		distinct, totals := map[string]bool{}, map[string]float64{}
		for _, e := range drawEvents(t, p) {
			if key := fmt.Sprint(e.User, e.Time, e.Fold); !distinct[key] {
				distinct[key], totals[e.Fold] = true, totals[e.Fold]+1
			}
		}
		equal(t, "records", buildTwice(t, p).Records, int64(len(distinct)))
		got := records[event](p)
		for split, share := range map[string]float64{"train": 5. / 8, "test": 2. / 8, "dev": 1. / 8} {
			for class, total := range totals {
				own := slices.DeleteFunc(slices.Clone(got[split]), func(e event) bool { return e.Fold != class })
				if math.Abs(float64(len(own))-share*total) > 1 {
					t.Fatalf("%s has %d of the %v records of %s", split, len(own), total, class)
				}
			}
		}
	})
}

func TestGroupAgreesWithAPlainModel(outer *testing.T) {
	type history struct {
		User int
		Rows []event
	}
	checkStages(outer, func(t *rapid.T, p *project) {
		size, stride := rapid.IntRange(1, 3).Draw(t, "size"), rapid.IntRange(1, 4).Draw(t, "stride")
		kind := rapid.SampledFrom([]string{"", "window: {size: S, stride: T}", "max_length: S", "max_length: S, truncate: start"}).Draw(t, "kind")
		p.spec = "{name: a, input: {paths: data}, features: {user: int64, id: int64, time: int64, item: string, seq: {dtype: int32, sequence_rank: 1}}, " +
			rapid.SampledFrom([]string{"", "dedup: true, "}).Draw(t, "before") +
			"group: {by: user, order_by: time, " + strings.NewReplacer("S", fmt.Sprint(size), "T", fmt.Sprint(stride)).Replace(kind) + "}}"
		events, groups := drawEvents(t, p), map[int][]event{}
		for _, e := range events {
			groups[e.User] = append(groups[e.User], event{ID: e.ID, Time: e.Time, Item: e.Item, Seq: e.Seq})
		}
		var want []history
		used := map[int]bool{}
		for _, user := range slices.Sorted(maps.Keys(groups)) {
			rows := slices.SortedStableFunc(slices.Values(groups[user]), func(a, b event) int { return a.Time - b.Time })
			switch {
			case strings.HasPrefix(kind, "window"):
				for start := 0; start+size <= len(rows); start += stride {
					want = append(want, history{user, rows[start : start+size]})
				}
				continue
			case strings.HasSuffix(kind, "start"):
				rows = rows[max(len(rows)-size, 0):]
			case kind != "":
				rows = rows[:min(len(rows), size)]
			}
			want = append(want, history{user, rows})
		}
		if want == nil {
			p.fails(transforms.Options{Force: true}, "shorter than a window")
			return
		}
		for _, h := range want {
			for _, row := range h.Rows {
				used[row.ID] = true
			}
		}
		counts, got := buildTwice(t, p).Group, records[history](p)["train"]
		slices.SortStableFunc(got, func(a, b history) int { return a.User - b.User })
		equal(t, "groups", got, want)
		equal(t, "counts", []int64{counts.RowsIn, counts.RecordsOut, counts.RowsCut + counts.RowsUncovered}, []int64{int64(len(events)), int64(len(want)), int64(len(events) - len(used))})
	})
}

func TestPackLosesAndDoublesNothing(outer *testing.T) {
	type row struct {
		Seq       []int
		Segments  []int `json:"seq_segment_ids"`
		Positions []int `json:"seq_positions"`
	}
	checkStages(outer, func(t *rapid.T, p *project) {
		length, method := rapid.IntRange(7, 12).Draw(t, "length"), rapid.SampledFrom([]string{"concat", "whole"}).Draw(t, "method")
		p.spec = fmt.Sprintf("{name: a, input: {paths: data}, features: {seq: {dtype: int32, sequence_rank: 1}}, pack: {length: %d, method: %s}}", length, method)
		var want, got [][]int
		used := 0
		for _, e := range drawEvents(t, p) {
			for rest := e.Seq; len(rest) > 0; {
				n := len(rest)
				if method == "concat" {
					n = min(n, length-used%length)
				}
				want, rest, used = append(want, rest[:n]), rest[n:], used+n
			}
		}
		counts := buildTwice(t, p).Pack
		for _, r := range records[row](p)["train"] {
			for i, segment := range r.Segments {
				if segment == 0 {
					equal(t, "filling", r.Seq[i]+r.Positions[i], 0)
					continue
				} else if i == 0 || segment != r.Segments[i-1] {
					equal(t, "segment", segment, append([]int{0}, r.Segments...)[i]+1)
					got = append(got, nil)
				}
				equal(t, "position", r.Positions[i], len(got[len(got)-1]))
				got[len(got)-1] = append(got[len(got)-1], r.Seq[i])
			}
		}
		if method == "whole" {
			slices.SortFunc(got, slices.Compare)
			slices.SortFunc(want, slices.Compare)
		}
		equal(t, "segments", got, want)
		equal(t, "counts", []int64{counts.Values, counts.Filling}, []int64{int64(used), counts.RecordsOut*int64(length) - int64(used)})
	})
}

func TestATableOfWholeFilesIsKeyedByTheirNames(t *testing.T) {
	p := newProject(t, `{name: a, input: {paths: data/a.jsonl, lookups: {notes: {paths: data/notes, format: files, by: path}}},
  features: {id: {dtype: int64, value: size(note)}, note: {dtype: bytes, from: [notes, content], store: false}}}`)
	p.write("a.jsonl", `{"path": "cat/a.txt"}`)
	p.write("notes/cat/a.txt", "one")
	p.write("notes/cat/b.txt", "three")
	p.build(transforms.Options{})
	p.wantIDs([]int64{3})

	here, err := os.Getwd()
	p.check(err)
	spec := p.load()
	spec.Dir, err = filepath.Rel(here, spec.Dir)
	p.check(err)
	for options, want := range map[*transforms.Options]transforms.Status{{}: transforms.UpToDate, {Force: true}: transforms.Built} {
		if result, err := transforms.Build(p.ctx, spec, *options); err != nil || result.Status != want {
			t.Errorf("from a relative folder: got %s, %v", result.Status, err)
		}
	}

	// The contents keep their order, so only the names tell that the table has changed.
	cats := filepath.Join(p.dir, "data", "notes", "cat")
	p.check(os.Rename(filepath.Join(cats, "a.txt"), filepath.Join(cats, "0.txt")))
	p.check(os.Rename(filepath.Join(cats, "b.txt"), filepath.Join(cats, "a.txt")))
	p.build(transforms.Options{Overwrite: true})
	p.wantIDs([]int64{5})
}

func TestASerializerPreparesARecordAsTheBuildDid(t *testing.T) {
	p := newProject(t, "")
	p.spec = fmt.Sprintf(`{name: a, input: {paths: data/a.jsonl, lookups: {more: {paths: %s/data/more.csv, by: id}}}, keep: {small: id < 9}, features: {
  id: int64, x: {dtype: float32, from: [more, x], fill: mean, scale: z_score},
  tags: {type: class_label, sequence_rank: 1, value: '[string(id %% 2)]', learn: true, max_length: 2, pad: -1}}}`, p.dir)
	p.write("a.jsonl", idLines(0, 4))
	p.write("more.csv", "id,x\n0,1\n1,5\n3,6\n")
	p.build(transforms.Options{})
	if _, err := serializer.New(p.load()); err == nil || !strings.Contains(err.Error(), "Learned") {
		t.Errorf("without the figures: %v", err)
	}
	s, err := serializer.Open(t.Context(), p.load(), serializer.Options{Learned: p.out})
	p.check(err)
	shard := p.files()["a-train.tfrecord-00000-of-00001"]
	for id := range 4 {
		if result, err := s.Process(nil, map[string]int{"id": id}); err != nil || len(result.Example) == 0 || !strings.Contains(shard, string(result.Example)) {
			t.Errorf("record %d is not as it is stored: %v", id, err)
		}
	}
	if result, err := s.ProcessJSON(nil, []byte(`{"id": 9}`)); err != nil || result.DroppedBy != "small" || result.Example != nil {
		t.Errorf("got %+v, %v", result, err)
	}
	if _, err := s.AppendJSON(nil, []byte(`{"id": 9}`)); !errors.Is(err, serializer.ErrDropped) {
		t.Errorf("got %v", err)
	}
}

func TestProcessSendsEachElementToOneOutput(t *testing.T) {
	for _, runner := range runners {
		p, s := beam.NewPipelineWithRoot()
		spec, err := specs.Parse([]byte("{name: a, keep: {even: id % 2 == 0}, features: {id: int64}}"))
		if err != nil {
			t.Fatal(err)
		}
		outputs, err := transforms.Process(s, spec, beam.Create(s, `{"id": 1}`, `{"id": 2}`, `{"id": 3}`, `{}`), serializer.Options{})
		if err != nil {
			t.Fatal(err)
		}
		passert.Count(s, outputs.Examples, "examples", 1)
		passert.Equals(s, beam.DropValue(s, outputs.Rejects), `{}`)
		passert.Equals(s, beam.DropKey(s, outputs.Dropped), "even", "even")
		runForCounters(t, runner, p)
	}
}
