package buildtest

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sinks/shardfile"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/serializer"
	"github.com/recordmill/recordmill/shards"
)

// Files returns the content of each file that a reader of the output sees.
func (p *Project) Files() map[string]string {
	p.t.Helper()
	entries, err := storage.List(p.Ctx, p.Out)
	p.check(err)
	files := map[string]string{}
	for _, entry := range entries {
		if entry.IsDir {
			continue
		}
		data, err := storage.ReadFile(p.Ctx, entry.Path)
		p.check(err)
		files[storage.Base(entry.Path)] = string(data)
	}
	return files
}

// Records verifies the dataset, and returns each split's records as cat prints them.
func (p *Project) Records() map[string][]string {
	p.t.Helper()
	manifest, faults, err := shards.Verify(p.Ctx, p.Out)
	p.check(err)
	if faults != nil {
		p.t.Fatal(faults)
	}
	spec, err := shards.ReadSpec(p.Ctx, p.Out)
	p.check(err)
	reader, err := serializer.NewDeserializer(spec)
	p.check(err)
	files := p.Files()
	records := map[string][]string{}
	for _, split := range manifest.Splits {
		for _, shard := range split.Shards {
			file := shardfile.At(p.Ctx, storage.Join(p.Out, shard.Name), shard.Bytes, (*schema.Spec)(spec))
			examples, err := file.Records(strings.NewReader(files[shard.Name]))
			p.check(err)
			for range shard.Records {
				example, err := examples.Next()
				p.check(err)
				text, err := reader.AppendJSON(nil, example)
				p.check(err)
				records[split.Name] = append(records[split.Name], string(text))
			}
		}
	}
	return records
}

// Want checks a split's records, in order.
func (p *Project) Want(split string, want ...string) {
	p.t.Helper()
	p.compare(split, p.Records()[split], want)
}

// WantInAnyOrder checks a split's records.
func (p *Project) WantInAnyOrder(split string, want ...string) {
	p.t.Helper()
	got := p.Records()[split]
	slices.Sort(got)
	p.compare(split, got, slices.Sorted(slices.Values(want)))
}

func (p *Project) compare(split string, got, want []string) {
	p.t.Helper()
	if !slices.Equal(got, want) {
		p.t.Errorf("%s has\n%s\nwant\n%s\nThe spec is:\n%s", split, strings.Join(got, "\n"), strings.Join(want, "\n"), p.Spec)
	}
}

// WantFiles checks that the output has just these files, byte for byte.
func (p *Project) WantFiles(want map[string]string) {
	p.t.Helper()
	got := p.Files()
	names := slices.Sorted(maps.Keys(got))
	if wantNames := slices.Sorted(maps.Keys(want)); !slices.Equal(names, wantNames) {
		p.t.Fatalf("the files are %v, want %v. The spec is:\n%s", names, wantNames, p.Spec)
	}
	for _, name := range names {
		at := 0
		for at < min(len(got[name]), len(want[name])) && got[name][at] == want[name][at] {
			at++
		}
		if from := max(at-60, 0); got[name] != want[name] {
			p.t.Errorf("%s differs at byte %d:\n got %.160q\nwant %.160q", name, at, got[name][from:], want[name][from:])
		}
	}
}

// At returns the project with another output.
func (p *Project) At(dir string) *Project {
	other := *p
	other.Out = dir
	return &other
}

// Manifest returns the output's.
func (p *Project) Manifest() *shards.Manifest {
	p.t.Helper()
	m, err := shards.ReadManifest(p.Ctx, p.Out)
	p.check(err)
	return m
}

// WantTrueStatistics checks that the output's are those of its records, as a build from its shards counts them.
func (p *Project) WantTrueStatistics() {
	p.t.Helper()
	if p.Manifest().Records() == 0 {
		return
	}
	files, recount := p.Files(), New(p.t, "")
	recount.Ctx = p.Ctx
	features, _, _ := strings.Cut(files[filenames.Spec][strings.Index(files[filenames.Spec], "features:"):], "\noutput:")
	recount.Spec = features + "\ninput: {paths: " + strconv.Quote(p.Out) + "}"
	recount.Build()
	var got, want any
	p.check(json.Unmarshal([]byte(files[filenames.Statistics]), &got))
	p.check(json.Unmarshal([]byte(recount.Files()[filenames.Statistics]), &want))
	if place := firstDifference(got, want); place != "" {
		p.t.Fatalf("the statistics differ at %s\nThe spec is:\n%s", place, p.Spec)
	}
}

// firstDifference words one between two values of JSON, or returns "". An append may change the last digit of a deviation.
func firstDifference(got, want any) string {
	if a, ok := got.([]any); ok {
		got, want = byIndex(a), byIndex(want)
	}
	a, isObject := got.(map[string]any)
	b, _ := want.(map[string]any)
	x, isNumber := got.(float64)
	y, _ := want.(float64)
	switch {
	case isObject && len(a) == len(b):
		for _, key := range slices.Sorted(maps.Keys(a)) {
			if place := firstDifference(a[key], b[key]); place != "" {
				return "/" + key + place
			}
		}
		return ""
	case isNumber && want != nil && math.Abs(x-y) <= 1e-8*math.Abs(y), !isObject && got == want:
		return ""
	}
	return fmt.Sprintf(": got %v, want %v", got, want)
}

func byIndex(list any) map[string]any {
	items, _ := list.([]any)
	object := map[string]any{}
	for i, item := range items {
		object[strconv.Itoa(i)] = item
	}
	return object
}
