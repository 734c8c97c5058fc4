package transforms_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/mtime"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window/trigger"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"

	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/specs"
	"github.com/recordmill/recordmill/transforms"
)

func init() {
	register.Function1x2(visitAtItsMinute)
}

func visitAtItsMinute(id int) (beam.EventTime, string) {
	return mtime.FromDuration(time.Duration(id) * time.Minute), visitJSON(id)
}

// visitsPipeline writes lists of Examples, one for each split.
func visitsPipeline(t *testing.T, spec *specs.Spec, splits map[string][][]byte, options transforms.WriteOptions) *beam.Pipeline {
	t.Helper()
	p, s := beam.NewPipelineWithRoot()
	collections := map[string]beam.PCollection{}
	for name, examples := range splits {
		collections[name] = beam.CreateList(s, examples)
	}
	dirs, err := transforms.WriteDataset(s, spec, collections, options)
	if err != nil {
		t.Fatal(err)
	}
	passert.Equals(s, dirs, spec.Output.Dir)
	return p
}

// wantVisits verifies a dataset, and compares a split's records in any order.
func wantVisits(t *testing.T, dir, split string, want [][]byte) *shards.Manifest {
	t.Helper()
	m, faults, err := shards.Verify(t.Context(), dir)
	if err != nil || len(faults) > 0 {
		t.Fatal(dir, err, faults)
	}
	var got [][]byte
	for _, shard := range m.Split(split).Shards {
		data, err := os.ReadFile(filepath.Join(dir, shard.Name))
		if err != nil {
			t.Fatal(err)
		}
		shards.Scan(bytes.NewReader(data), shard.Name, func(record []byte) error {
			got = append(got, bytes.Clone(record))
			return nil
		}, func(shards.Fault) bool { return false })
	}
	slices.SortFunc(got, bytes.Compare)
	if !slices.EqualFunc(got, slices.SortedFunc(slices.Values(want), bytes.Compare), bytes.Equal) {
		t.Errorf("%s: the %d records of %s are not the %d that were written", dir, len(got), split, len(want))
	}
	return m
}

func wantFolders(t *testing.T, dir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("%s holds %v (%v), want %v", dir, got, err, want)
	}
}

func TestWriteDatasetIsTheSameOnAnyRunnerAndInAnyOrder(t *testing.T) {
	train, test := append(visitExamples(t, 0, 200), visitExamples(t, 0, 3)...), visitExamples(t, 200, 202)
	var first *shards.Manifest
	for _, c := range []struct {
		runner string
		groups int
	}{{"direct", 0}, {"direct", 1}, {runners[0], 5}} {
		spec := visitSpec(t)
		spec.Output.NumShards, spec.Output.Compression = 4, "gzip"
		slices.Reverse(train)
		p := visitsPipeline(t, spec, map[string][][]byte{"train": train, "test": test, "empty": nil}, transforms.WriteOptions{Groups: c.groups})
		if written := runForCounters(t, c.runner, p)["records_written"]; written != 205 {
			t.Errorf("%v: counted %d records", c, written)
		}
		wantVisits(t, spec.Output.Dir, "test", test)
		wantFolders(t, filepath.Dir(spec.Output.Dir), "visits")
		m := wantVisits(t, spec.Output.Dir, "train", train)
		var counts []int64
		for _, shard := range m.Split("train").Shards {
			counts = append(counts, shard.Records)
		}
		if !slices.Equal(counts, []int64{51, 51, 51, 50}) || m.Split("empty") != nil || m.Compression != "gzip" {
			t.Errorf("%v: got the manifest %+v", c, m)
		}
		if first == nil {
			first = m
		} else if !reflect.DeepEqual(m, first) {
			t.Errorf("%v: got %+v, want %+v", c, m, first)
		}
	}
}

func TestWriteDatasetWritesArrayRecord(t *testing.T) {
	spec, train := visitSpec(t), visitExamples(t, 0, 20)
	spec.Output.Container, spec.Output.Compression = specs.ArrayRecord, "zstd"
	runForCounters(t, "direct", visitsPipeline(t, spec, map[string][][]byte{"train": train}, transforms.WriteOptions{}))
	if m := wantVisits(t, spec.Output.Dir, "train", train); m.Splits[0].Shards[0].Name != "visits-train.array_record-00000-of-00001" {
		t.Errorf("got the manifest %+v", m)
	}
}

func TestWriteDatasetReplacesAnotherOnlyWhenToldTo(t *testing.T) {
	spec, old, next := visitSpec(t), visitExamples(t, 0, 9), visitExamples(t, 1, 10)
	write := func(examples [][]byte, overwrite bool) error {
		p := visitsPipeline(t, spec, map[string][][]byte{"train": examples}, transforms.WriteOptions{Overwrite: overwrite})
		_, err := beam.Run(t.Context(), "direct", p)
		wantFolders(t, filepath.Dir(spec.Output.Dir), "visits")
		return err
	}
	if err := errors.Join(write(old, false), write(old, false)); err != nil {
		t.Fatal(err)
	}
	if err := write(next, false); err == nil || !strings.Contains(err.Error(), "a different dataset is there") {
		t.Errorf("got %v", err)
	}
	wantVisits(t, spec.Output.Dir, "train", old)
	if err := write(next, true); err != nil {
		t.Fatal(err)
	}
	wantVisits(t, spec.Output.Dir, "train", next)
}

func TestWriteDatasetPublishesNothingAfterAFailure(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for want, c := range map[string]struct {
		ctx      context.Context
		examples [][]byte
	}{
		"does not fit the spec": {t.Context(), append(visitExamples(t, 0, 3), []byte("junk"))},
		"context canceled":      {cancelled, visitExamples(t, 0, 3)},
	} {
		spec := visitSpec(t)
		p := visitsPipeline(t, spec, map[string][][]byte{"train": c.examples}, transforms.WriteOptions{})
		if _, err := beam.Run(c.ctx, "direct", p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		wantFolders(t, filepath.Dir(spec.Output.Dir))
	}
}

func TestWriteDatasetRefusesWrongCalls(t *testing.T) {
	_, s := beam.NewPipelineWithRoot()
	records, hourly := beam.Create(s, []byte{}), window.NewFixedWindows(time.Hour)
	for want, splits := range map[string]map[string]beam.PCollection{
		"at least one split": nil,
		"must be letters":    {"../up": records},
		"of []byte":          {"train": beam.Create(s, "text")},
		"the same windows":   {"train": records, "test": beam.WindowInto(s, hourly, records)},
		"session windows":    {"train": beam.WindowInto(s, window.NewSessions(time.Hour), records)},
		"default trigger":    {"train": beam.WindowInto(s, hourly, records, beam.Trigger(trigger.Always()))},
		"late records":       {"train": beam.WindowInto(s, hourly, records, beam.AllowedLateness(time.Hour))},
	} {
		if _, err := transforms.WriteDataset(s, visitSpec(t), splits, transforms.WriteOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	gated := visitSpec(t)
	gated.Expect = &specs.Expect{MinRecords: 1}
	if _, err := transforms.WriteDataset(s, gated, map[string]beam.PCollection{"train": records}, transforms.WriteOptions{}); err == nil || !strings.Contains(err.Error(), "judges expect") {
		t.Errorf("with expect: %v", err)
	}
}

func writeVisitWindows(t *testing.T, runner string, windows *window.Fn, lines func(beam.Scope) beam.PCollection) (dir string) {
	t.Helper()
	spec := visitSpec(t)
	spec.Output.NumShards, spec.Output.Index = 2, true
	p, s := beam.NewPipelineWithRoot()
	examples, _, err := transforms.SerializeJSON(s, spec, beam.WindowInto(s, windows, lines(s)))
	if err == nil {
		_, err = transforms.WriteDataset(s, spec, map[string]beam.PCollection{"train": examples}, transforms.WriteOptions{Groups: 3})
	}
	if err != nil {
		t.Fatal(err)
	}
	runForCounters(t, runner, p)
	return spec.Output.Dir
}

func TestWriteDatasetPutsARecordInEachOfItsWindows(t *testing.T) {
	for _, runner := range runners {
		dir := writeVisitWindows(t, runner, window.NewSlidingWindows(2*time.Minute, 4*time.Minute), func(s beam.Scope) beam.PCollection {
			return beam.ParDo(s, visitAtItsMinute, beam.Create(s, 2, 3, 4, 5))
		})
		names := []string{"19700101T000000Z-19700101T000400Z", "19700101T000200Z-19700101T000600Z", "19700101T000400Z-19700101T000800Z"}
		wantFolders(t, dir, names...)
		for i, ids := range [][2]int{{2, 4}, {2, 6}, {4, 6}} {
			wantVisits(t, filepath.Join(dir, names[i]), "train", visitExamples(t, ids[0], ids[1]))
		}
	}
}

func TestWriteDatasetGivesTheStatisticsOfABuild(t *testing.T) {
	p := newProject(t, `name: visits
input: {paths: data}
features:
  id: uint64
  score: {dtype: float32, optional: true}
  page: {type: class_label, names: [home, cart]}
  words: {dtype: string, sequence_rank: 2}
  grid: {dtype: int16, shape: [null, null], encoding: zlib}
`)
	lines := []string{
		`{"id": 18446744073709551615, "score": 0.5, "page": "cart", "words": [["a", "bc"], []], "grid": [[1, 2], [3, 4]]}`,
		`{"id": 2, "score": NaN, "page": -1, "words": [], "grid": [[-5]]}`,
		`{"id": 3, "page": "home", "words": [["def"]], "grid": [[6, 7, 8]]}`,
	}
	p.write("a.jsonl", strings.Join(lines, "\n"))
	p.build(transforms.Options{})
	built := p.files()["statistics.json"]

	p.out += "-written"
	pipeline, s := beam.NewPipelineWithRoot()
	examples, _, err := transforms.SerializeJSON(s, p.load(), beam.CreateList(s, lines))
	p.check(err)
	_, err = transforms.WriteDataset(s, p.load(), map[string]beam.PCollection{"train": examples}, transforms.WriteOptions{})
	p.check(err)
	_, err = beam.Run(p.ctx, "direct", pipeline)
	p.check(err)
	if written := p.files()["statistics.json"]; written != built || !strings.Contains(built, `"cart": 1`) {
		t.Errorf("WriteDataset gave\n%s\nand Build\n%s", written, built)
	}
}
