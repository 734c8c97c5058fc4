package transforms_test

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/tfrecord"
	"github.com/recordmill/recordmill/transforms"
)

func TestAShardFarAboveItsSizeIsReported(t *testing.T) {
	p := newProject(t, "name: notes\ninput: {paths: data}\nfeatures: {s: string}\noutput: {shard_size: 20KiB}")
	p.write("a.jsonl", strings.Repeat(`{"s":"a"}`+"\n", 500)+strings.Repeat(`{"s":"`+strings.Repeat("b", 5000)+`"}`+"\n", 40))
	p.build(transforms.Options{})
	p.warned("far above shard_size")
}

func TestManySplitsDoNotMeanManyOpenFiles(t *testing.T) {
	const mostOpen = 16 + 1 // the first splits', and one of those that take turns
	weights := ""
	for i := range 60 {
		weights += fmt.Sprintf("s%d: 1, ", i)
	}
	p := newProject(t, "name: ids\ninput: {paths: data, partition: {weights: {"+weights+"}}}\nfeatures: {id: int64}")
	p.write("a.jsonl", idLines(0, 3000))
	var mu sync.Mutex
	open, most := 0, 0
	result, err := p.try(storage.WithInterceptor(p.ctx, func(op, _ string) error {
		mu.Lock()
		defer mu.Unlock()
		open += map[string]int{"create": 1, "close": -1}[op]
		most = max(most, open)
		return nil
	}), transforms.Tiny(transforms.Options{Threads: 2}, 4000, 30_000, 0))
	if err != nil || result.Manifest.Records() != 3000 || len(p.ids("s7")) == 0 || most > mostOpen {
		t.Errorf("%d files were open at once: %v", most, err)
	}
}

func TestACheckCountsTheSplitsOfAllThreads(t *testing.T) {
	p := newProject(t, "name: ids\ninput: {paths: data, partition: {from: s}}\nfeatures: {id: int64, s: {dtype: string, value: '\"s\" + string(id / 20)'}}")
	p.write("a.jsonl", idLines(0, 15_000))
	p.write("b.jsonl", idLines(15_000, 30_000))
	if _, err := transforms.Check(p.ctx, p.load(), transforms.Options{Threads: 2, RangeSize: 100_000}); err == nil || !strings.Contains(err.Error(), "1,000") {
		t.Errorf("got %v", err)
	}
}

func TestAGroupThatIsCutStillMeetsTheLimitOnARecord(t *testing.T) {
	for cut, records := range map[string]int64{"max_length: 900": 1, "max_length: 900, truncate: start": 1, "window: {size: 900}": 0, "max_length: 9, truncate: start": 2} {
		p := newProject(t, "name: ids\ninput: {paths: data}\ngroup: {by: few, "+cut+"}\nfeatures: {id: int64, few: {dtype: bool, value: id < 3}}")
		p.write("a.jsonl", idLines(0, 2000))
		result, _ := p.try(p.ctx, transforms.Options{MaxRecordSize: 500, MaxBadRecords: transforms.Allowance{Count: -1}})
		if isBad := records < 2; result.Records != records || isBad != strings.Contains(fmt.Sprint(result.Examples), "900 rows of it take more than") {
			t.Errorf("%s: got %d records, and %v", cut, result.Records, result.Examples)
		}
	}
}

func TestAStorageErrorIsNoBadRecord(t *testing.T) {
	p := newProject(t, "name: ids\ninput: {paths: data/a.csv}\nfeatures: {image: {type: image, resize: {shorter: 2}}}")
	var file bytes.Buffer
	p.check(png.Encode(&file, image.NewGray(image.Rect(0, 0, 4, 4))))
	p.write("good.png", file.String())
	p.write("unreachable.png", file.String())
	file.Bytes()[44]++ // in its pixels, which only decoding looks at
	p.write("damaged.png", file.String())
	p.write("a.csv", "image\nunreachable.png\ndamaged.png\ngood.png\n")
	unavailable := errors.New("the service is unavailable")
	_, err := p.try(storage.WithInterceptor(p.ctx, func(_, path string) error {
		return map[string]error{"unreachable.png": unavailable}[storage.Base(path)]
	}), transforms.Options{MaxBadRecords: transforms.Allowance{Count: -1}})
	if err == nil || !strings.Contains(err.Error(), unavailable.Error()) {
		t.Errorf("got %v", err)
	}
}

func TestAnAppendThatTFDSCouldNotLoadIsRefused(t *testing.T) {
	p := newProject(t, idSpec+"output: {num_shards: 100000}")
	p.write("a.jsonl", idLines(0, 100_000))
	if _, err := p.try(p.ctx, transforms.Options{Append: true}); !errors.As(err, new(*shards.Refusal)) {
		t.Errorf("got %v", err)
	}
}

func TestAFileThatVanishesHasChanged(t *testing.T) {
	p := newProject(t, idSpec)
	p.write("a.jsonl", idLines(0, 1))
	_, err := p.try(p.ctx, transforms.Options{Append: true, Ready: func(path, _ string) bool { return os.Remove(path) == nil }})
	if !errors.Is(err, storage.ErrChanged) {
		t.Errorf("got %v, which would end a watch", err)
	}
}

func TestListsOfExamplesAreNotTakenForExamples(t *testing.T) {
	p := newProject(t, "name: ids\ninput: {paths: data}\nfeatures: {id: {dtype: int64, optional: true}}")
	p.write("a.tfrecord", string(tfrecord.Append(nil, []byte("\n\x0f\n\r\n\x0b\n\x02id\x12\x05\x1a\x03\n\x01\x07"))))
	p.fails(transforms.Options{}, "neither an Example nor a SequenceExample")
}
