package components

import (
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/parts"
)

// check compares with labels that spread until nothing changes, and returns how many files were made on the way.
func check(t *testing.T, links [][2]int64, sortSize int) (files int) {
	dir := t.TempDir()
	var created atomic.Int64
	ctx := storage.WithInterceptor(t.Context(), func(op, _ string) error {
		if op == "create" {
			created.Add(1)
		}
		return nil
	})
	folder := parts.NewFolder(ctx, dir)
	sorter, neighbours := spill.NewSorter(folder, Layout, 1<<20), map[int64][]int64{}
	for _, l := range links {
		if err := sorter.AddInts(max(l[0], l[1]), min(l[0], l[1])); err != nil {
			t.Fatal(err)
		}
		neighbours[l[0]], neighbours[l[1]] = append(neighbours[l[0]], l[1]), append(neighbours[l[1]], l[0])
	}
	runs, err := sorter.Close()
	if err != nil {
		t.Fatal(err)
	}
	var got, want [][2]int64
	err = Finder{ctx, folder, sortSize, 3}.Find(runs, func(least, other int64) error {
		got = append(got, [2]int64{least, other})
		return nil
	})
	isSeen := map[int64]bool{}
	for _, least := range slices.Sorted(maps.Keys(neighbours)) {
		var members []int64
		for next := []int64{least}; len(next) > 0; next = next[1:] {
			if node := next[0]; !isSeen[node] {
				isSeen[node] = true
				members, next = append(members, node), append(next, neighbours[node]...)
			}
		}
		slices.Sort(members)
		for i := 1; i < len(members); i++ {
			want = append(want, [2]int64{least, members[i]})
		}
	}
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("%d links give %d pairs, want %d others; %v", len(links), len(got), len(want), err)
	}
	if left, _ := os.ReadDir(dir); len(left) != len(folder.Files()) {
		t.Errorf("%d files are left, want %d", len(left), len(folder.Files()))
	}
	return int(created.Load())
}

func TestRandomGraphs(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 60 {
		nodes := 2 + random.Int64N(300)
		var links [][2]int64
		for range random.Int64N(2 * nodes) {
			a := random.Int64N(nodes)
			links = append(links, [2]int64{a, (a + 1 + random.Int64N(nodes-1)) % nodes})
		}
		check(t, links, 4<<10)
	}
}

func TestAChainTakesFewTurns(t *testing.T) {
	const nodes = 1 << 13
	for name, order := range map[string][]int{"in order": batch.Numbers(nodes), "shuffled": rand.New(rand.NewPCG(5, 6)).Perm(nodes)} {
		var links [][2]int64
		for i := 1; i < nodes; i++ {
			links = append(links, [2]int64{int64(order[i-1]), int64(order[i])})
		}
		if sorts := check(t, links, 1<<20); sorts < 5 || sorts > 2*15 {
			t.Errorf("a chain %s takes %d sorts", name, sorts)
		}
	}
}
