package transforms_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/transforms"
)

// atEachLook has a build change a dataset of the ids up to 3 before each of a reader's looks at it in turn.
// The reader gets a context under which that happens.
func atEachLook(t *testing.T, change func(*project), read func(context.Context, *project)) {
	for turn, hasChanged := int64(1), true; hasChanged; turn++ {
		p := newProject(t, idSpec)
		p.write("a.jsonl", idLines(0, 3))
		p.build(transforms.Options{Append: true})
		var looks atomic.Int64
		read(storage.WithInterceptor(p.ctx, func(op, path string) error {
			if op != "read" && strings.HasPrefix(path, p.out) && looks.Add(1) == turn {
				change(p)
			}
			return nil
		}), p)
		hasChanged = looks.Load() >= turn
	}
}

func appendTwo(p *project) {
	p.write("b.jsonl", idLines(3, 5))
	p.build(transforms.Options{Append: true})
}

func overwriteWithFive(p *project) {
	p.write("a.jsonl", idLines(10, 15))
	p.build(transforms.Options{Overwrite: true})
}

func TestVerifySeesOneVersion(t *testing.T) {
	for _, change := range []func(*project){appendTwo, overwriteWithFive} {
		atEachLook(t, change, func(ctx context.Context, p *project) {
			m, faults, err := shards.Verify(ctx, p.out)
			if err != nil || faults != nil || m.Records() != 3 && m.Records() != 5 {
				t.Fatalf("got %v and the faults %v", err, faults)
			}
		})
	}
}

func TestABuildReadsOneVersionOfADataset(t *testing.T) {
	copyIDs := func(ctx context.Context, p *project) (string, error) {
		reader := newProject(t, fmt.Sprintf("name: ids\ninput: {paths: %q}\nfeatures: {id: int64}", p.out))
		if _, err := reader.try(ctx, transforms.Options{}); err != nil {
			return "", err
		}
		return fmt.Sprint(reader.ids("train")), nil
	}
	atEachLook(t, appendTwo, func(ctx context.Context, p *project) {
		if got, err := copyIDs(ctx, p); got != "[0 1 2]" && got != "[0 1 2 3 4]" {
			t.Fatalf("during an append: got %s and %v", got, err)
		}
	})
	atEachLook(t, overwriteWithFive, func(ctx context.Context, p *project) {
		got, err := copyIDs(ctx, p)
		hasNoticed := err != nil && strings.Contains(err.Error(), "has been removed since it was listed")
		if got != "[0 1 2]" && got != "[10 11 12 13 14]" && !hasNoticed {
			t.Fatalf("during an overwrite: got %s and %v", got, err)
		}
	})
}

func TestASnapshotOutlivesAnAppendButNotAnOverwrite(t *testing.T) {
	p := newProject(t, idSpec)
	p.write("a.jsonl", idLines(0, 3))
	p.build(transforms.Options{Append: true})
	snapshot, err := shards.ReadSnapshot(p.ctx, p.out)
	p.check(err)
	shard := snapshot.Manifest.Splits[0].Shards[0].Name
	appendTwo(p)
	r, err := snapshot.Open(p.ctx, shard, 0, -1)
	p.check(err)
	p.check(r.Close())
	overwriteWithFive(p)
	if _, err := snapshot.Open(p.ctx, shard, 0, -1); !errors.Is(err, shards.ErrChanged) {
		t.Errorf("got %v", err)
	}
}

func TestVerifyWaitsForAManifestThatIsBeingReplaced(t *testing.T) {
	p := newProject(t, idSpec)
	p.write("a.jsonl", idLines(0, 3))
	p.build(transforms.Options{})
	manifest, aside := filepath.Join(p.out, "manifest.json"), filepath.Join(p.dir, "aside")
	p.check(os.Rename(manifest, aside))
	restored := make(chan error)
	time.AfterFunc(100*time.Millisecond, func() { restored <- os.Rename(aside, manifest) })
	p.wantIDs(idRange(0, 3))
	p.check(<-restored)
}
