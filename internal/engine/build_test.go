package engine_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/engine"
	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
)

const records = 300

// newRequest returns a build of some ids, with sizes so small that every stage has several tasks.
func newRequest(t *testing.T, shuffle bool) *engine.Request {
	t.Helper()
	var lines []byte
	for id := range records {
		lines = fmt.Appendf(lines, "{\"id\": %d}\n", id)
	}
	spec, err := schema.Parse([]byte("name: ids\ninput: {paths: ids.jsonl}\noutput: {num_shards: 3}\nfeatures: {id: int64}"))
	if err != nil {
		t.Fatal(err)
	}
	spec.Dir = t.TempDir()
	spec.Output.Dir, spec.Output.Shuffle = filepath.Join(spec.Dir, "out"), shuffle
	if err := os.WriteFile(filepath.Join(spec.Dir, "ids.jsonl"), lines, 0o666); err != nil {
		t.Fatal(err)
	}
	r := &engine.Request{Runner: "loop", RangeSize: 500}
	r.Tuning = engine.Tuning{ChunkSize: 100, Sizes: operator.Sizes{SortSize: 1000, FanIn: 3, TaskSize: 1}}
	r.Spec = spec
	return r
}

// launch is the smallest runner there can be. It runs each task so many times.
func launch(ctx context.Context, r *engine.Request, attempts int) (engine.Outcome, error) {
	return r.Launch(ctx, func(ctx context.Context, output *publish.Output) error {
		next, err := r.Start(ctx, output)
		for err == nil && next.Checkpoint != nil {
			var results []stages.Message
			if results, err = runTasks(ctx, r, next, attempts); err == nil {
				next, err = r.Advance(ctx, *next.Checkpoint, results)
			}
		}
		return err
	})
}

func runTasks(ctx context.Context, r *engine.Request, next engine.Next, attempts int) ([]stages.Message, error) {
	bundle, err := r.NewBundle(ctx, next.Checkpoint.Output)
	if err != nil {
		return nil, err
	}
	for range attempts {
		for _, task := range next.Tasks {
			bundle.Add(task)
		}
	}
	return bundle.Wait()
}

func TestTasksThatRunTwiceChangeNothing(t *testing.T) {
	for _, shuffle := range []bool{false, true} {
		var splits [][]shards.Split
		for attempts := 1; attempts <= 2; attempts++ {
			r := newRequest(t, shuffle)
			outcome, err := launch(t.Context(), r, attempts)
			if err != nil || outcome.Status != engine.Built || outcome.Records != records {
				t.Fatalf("shuffle %v, %d attempts: %+v, %v", shuffle, attempts, outcome, err)
			}
			if _, faults, err := shards.Verify(t.Context(), r.Output.Dir); err != nil || faults != nil {
				t.Fatal(err, faults)
			}
			splits = append(splits, outcome.Manifest.Splits)
		}
		if !reflect.DeepEqual(splits[0], splits[1]) {
			t.Errorf("shuffle %v: one attempt gave %v, and two %v", shuffle, splits[0], splits[1])
		}
	}
}

func TestALostResultPublishesNothing(t *testing.T) {
	r := newRequest(t, false)
	_, err := r.Launch(t.Context(), func(ctx context.Context, output *publish.Output) error {
		next, startErr := r.Start(ctx, output)
		results, runErr := runTasks(ctx, r, next, 1)
		_, err := r.Advance(ctx, *next.Checkpoint, results[1:])
		return errors.Join(startErr, runErr, err)
	})
	if !errors.Is(err, stages.ErrIncomplete) {
		t.Errorf("got %v", err)
	}
	wantNoDataset(t, r)
}

func wantNoDataset(t *testing.T, r *engine.Request) {
	t.Helper()
	if _, err := shards.ReadManifest(t.Context(), r.Output.Dir); !errors.Is(err, shards.ErrNoDataset) {
		t.Errorf("reading the manifest gave %v", err)
	}
}

func TestAPanicNamesTheInputAndPublishesNothing(t *testing.T) {
	for _, c := range []struct{ op, file, want string }{
		{"open", "ids.jsonl", "ids.jsonl: "},
		{"read", "ids.jsonl", "ids.jsonl: "},
		{"open", "note.txt", "ids.jsonl:2: "},
		{"create", "parts", "ids.jsonl"},
	} {
		r := newRequest(t, false)
		r.RangeSize, r.Features = 0, append(r.Features, schema.Feature{Name: "note", Type: schema.File, Optional: true})
		// The launcher would be the first to read a small input, for its checksum.
		padding := strings.Repeat(" ", 5<<20)
		err := errors.Join(
			os.WriteFile(filepath.Join(r.Dir, "ids.jsonl"), []byte(`{"id": 1}`+"\n"+`{"id": 2, "note": "note.txt"}`+padding+"\n"), 0o666),
			os.WriteFile(filepath.Join(r.Dir, "note.txt"), nil, 0o666))
		if err != nil {
			t.Fatal(err)
		}
		ctx := storage.WithInterceptor(t.Context(), func(op, path string) error {
			if op == c.op && strings.Contains(strings.TrimPrefix(path, r.Dir), c.file) {
				panic("out of luck")
			}
			return nil
		})
		if _, err = launch(ctx, r, 1); err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "out of luck") {
			t.Errorf("%v: got %v", c, err)
		}
		wantNoDataset(t, r)
	}
}
