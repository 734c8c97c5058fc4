package upkeep_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

// A change is a command that changes the project's output. Earlier is a folder with a former version of that.
type change func(ctx context.Context, p *buildtest.Project, earlier string) error

func errorOf[T any](_ T, err error) error { return err }

var everyChange = map[string]change{
	"sync": func(ctx context.Context, p *buildtest.Project, _ string) error { return errorOf(p.Try(ctx)) },
	"delete": func(ctx context.Context, p *buildtest.Project, _ string) error {
		return errorOf(deleteWhere(ctx, p.Out, "id < 5"))
	},
	"compact": func(ctx context.Context, p *buildtest.Project, _ string) error {
		return errorOf(compact(ctx, p.Out, 560))
	},
	"rollback": func(ctx context.Context, p *buildtest.Project, earlier string) error {
		return errorOf(copyTo(ctx, earlier, p.Out, true))
	},
	"snapshot": func(ctx context.Context, p *buildtest.Project, earlier string) error {
		return errorOf(copyTo(ctx, earlier, p.Out, false))
	},
}

func TestAKillAtAnyStorageCallLeavesTheOldDatasetOrTheNew(t *testing.T) {
	for name, do := range everyChange {
		for _, inBucket := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " in a bucket: ", inBucket), func(t *testing.T) {
				t.Parallel()
				p := days(t, "", 1)
				first := p.Files()
				p.Write(dayFile(1), events(4, 6)...)
				appendDays(p, 2, 4)
				old := p.Files()
				if name == "snapshot" {
					old = map[string]string{}
				}
				if p.Options.Sync, p.Options.Threads = true, 1; inBucket {
					p.UseBucket()
				}
				p.Remove(dayFile(0))
				p.Write(dayFile(1), events(6, 7)...)
				sweep(t, p, do, old, first)
			})
		}
	}
}

func sweep(t *testing.T, p *buildtest.Project, do change, old, first map[string]string) {
	earlier := storage.Join(storage.Dir(p.Out), "earlier")
	try := func(f *buildtest.Fault) error {
		p.Restore(old)
		p.Put(earlier, first)
		return do(f.In(p.Ctx), p, earlier)
	}
	clean := new(buildtest.Fault)
	if err := try(clean); err != nil {
		t.Fatal(err)
	}
	next := p.Files()
	if maps.Equal(next, old) || len(clean.Calls) < 20 {
		t.Fatalf("the clean run makes only the calls %q", clean.Calls)
	}
	stride := 1
	if testing.Short() {
		stride = 13 // under the race detector each run takes ten times as long
	}
	for n := 1; n <= len(clean.Calls); n += stride {
		call := fmt.Sprintf("call %d, %s", n, clean.Calls[n-1])
		err := try(&buildtest.Fault{N: n, IsDeadly: true})
		if seen := p.Files(); seen["manifest.json"] != "" && !maps.Equal(seen, old) && !maps.Equal(seen, next) {
			t.Fatalf("%s: a reader finds %v", call, slices.Sorted(maps.Keys(seen)))
		}
		if settle(t, p); maps.Equal(p.Files(), next) {
			continue
		}
		if err == nil || !maps.Equal(p.Files(), old) {
			t.Fatalf("%s: the error is %v, and the files are %v", call, err, slices.Sorted(maps.Keys(p.Files())))
		}
		if err := do(p.Ctx, p, earlier); err != nil || !maps.Equal(p.Files(), next) {
			t.Fatalf("%s: the next run gives other files, or %v", call, err)
		}
	}
}

// settle claims the output and gives it up, which completes a change that a dead process has begun.
func settle(t *testing.T, p *buildtest.Project) {
	t.Helper()
	if storage.IsBucket(p.Out) {
		p.ExpireLease()
	}
	output, err := publish.Claim(p.Ctx, p.Out, time.Minute)
	if err == nil {
		err = output.Release(p.Ctx)
	}
	if err != nil {
		t.Fatal(err)
	}
}
