package publish

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/tfrecord"
)

// An attempt is a commit that makes one storage call each time that it is told to.
type attempt struct {
	turn, paused chan struct{}
	isDone       bool
	err          error
}

func startAttempt(ctx context.Context, commit func(context.Context) error) *attempt {
	a := &attempt{turn: make(chan struct{}), paused: make(chan struct{})}
	go func() {
		<-a.turn
		a.err = commit(storage.WithInterceptor(ctx, func(op, path string) error {
			// Only calls on what the two attempts share can matter.
			if op != "read" && op != "write" && op != "create" && !strings.Contains(path, "/run-") && !strings.Contains(path, leaseDir) {
				a.paused <- struct{}{}
				<-a.turn
			}
			return nil
		}))
		a.isDone = true
		a.paused <- struct{}{}
	}()
	return a
}

func (a *attempt) run(calls int, after func()) {
	for ; calls > 0 && !a.isDone; calls-- {
		a.turn <- struct{}{}
		<-a.paused
		after()
	}
}

// commitOf stages shards of so many empty records each, and returns the step that publishes them.
func commitOf(t *testing.T, ctx context.Context, o *Output, base shards.Manifest, first int, records ...int) func(context.Context) error {
	spec := &schema.Spec{Name: "small", Features: []schema.Feature{{Name: "id", DType: schema.Int64, Optional: true}}}
	var staged []Staged
	for _, split := range base.Splits {
		for _, shard := range split.Shards {
			staged = append(staged, Staged{Shard: shard, Split: split.Name, Path: storage.Join(o.Dir, shard.Name)})
		}
	}
	for i, count := range records {
		file, err := o.Stage(ctx, fmt.Sprintf("small-train.tfrecord-%05d", first+i), 0, func(w io.Writer) error {
			_, err := io.WriteString(w, strings.Repeat(string(tfrecord.Append(nil, nil)), count))
			return err
		})
		succeed(t, err)
		file.Split, file.Records = "train", int64(count)
		staged = append(staged, file)
	}
	base.Fingerprint = fmt.Sprint(records)
	return func(ctx context.Context) error {
		_, err := o.Publish(ctx, base, append([]Staged(nil), staged...), metadataOf(spec))
		return err
	}
}

// One attempt makes any number of calls, the other any number, and then each runs to its end. The dataset is checked after every call of that.
func TestTwoAttemptsOfACommitDoNoHarm(t *testing.T) {
	for _, kind := range []string{"new", "overwrite", "append"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			for first, isFirstDone := 0, false; !isFirstDone; first++ {
				for second, isSecondDone := 0, false; !isSecondDone; second++ {
					isFirstDone, isSecondDone = interleave(t, kind, first, second)
				}
			}
		})
	}
}

func interleave(t *testing.T, kind string, firstCalls, secondCalls int) (isFirstDone, isSecondDone bool) {
	ctx := storage.WithMemoryBucket(t.Context(), "s3://bucket")
	o, err := Claim(ctx, smallDir, time.Hour)
	succeed(t, err)
	defer o.Leave()
	base, firstShard, want := shards.Manifest{Name: "small", Version: "1.0.0"}, 0, int64(4)
	if kind != "new" {
		succeed(t, commitOf(t, ctx, o, base, 0, 1, 2)(ctx))
	}
	if kind == "append" {
		old, err := shards.ReadManifest(ctx, smallDir)
		succeed(t, err)
		base, firstShard, want = *old, 2, 7
	}
	commit, isPublished := commitOf(t, ctx, o, base, firstShard, 1, 3), false
	check := func() {
		m, err := shards.ReadManifest(ctx, smallDir)
		if isPublished && (err != nil || m.Records() != want) {
			t.Fatalf("after %d and %d calls the published dataset is gone: %v", firstCalls, secondCalls, err)
		} else if err != nil {
			return
		}
		isPublished = m.Records() == want
		if existing, err := o.Look(ctx); err != nil || existing.Damage != "" {
			t.Fatalf("after %d and %d calls there is a %s, but %s %v", firstCalls, secondCalls, filenames.Manifest, existing.Damage, err)
		}
	}
	first, second := startAttempt(ctx, commit), startAttempt(ctx, commit)
	first.run(firstCalls, func() {})
	second.run(secondCalls, func() {})
	isFirstDone, isSecondDone = first.isDone, second.isDone
	check()
	first.run(1000, check)
	second.run(1000, check)
	if first.err != nil || second.err != nil || !isPublished || !isWhole(ctx) {
		t.Fatalf("after %d and %d calls: %v, %v", firstCalls, secondCalls, first.err, second.err)
	}
	return isFirstDone, isSecondDone
}
