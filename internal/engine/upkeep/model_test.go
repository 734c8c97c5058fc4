package upkeep_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

const modelFeatures = `features:
  id: int64
  user: string
  score: {dtype: float32, optional: true}
  tags: {dtype: int64, sequence_rank: 1}
`

var modelSpecs = map[string]string{
	"plain":    "output: {shard_size: 4KiB}",
	"shuffled": "output: {shuffle: true, num_shards: 3, index: true}\nsteps: [partition: {weights: {train: 3, test: 1}, by: user}]",
	"exploded": "output: {container: array_record, compression: zstd}\nsteps: [keep: {most: id % 7 != 0}, explode: {of: tags}]",
	"learned":  "output: {compression: gzip}\nsteps: [features: {z: {dtype: int64, from: id, buckets: {quantiles: 3}}}]",
	"joined": `  age: {dtype: int64, from: [users, age], default: 0}
input: {sources: {a: "in/[0-4]*", b: "in/[5-9]*"}, lookups: {users: {paths: users.csv, by: user}}}`,
	"parquet":      "output: {container: parquet, shuffle: true, num_shards: 2}",
	"deduplicated": "dedup: {by: id}",
	"grouped":      "steps: [drop: score, group: {by: user, order_by: id, max_length: 6}]",
}

// A world is a project, and what its dataset must hold.
type world struct {
	*buildtest.Project
	t      *testing.T
	random *rand.Rand
	state
	// snapshot is the state of the one in its folder, if there is one.
	snapshot *state
	learned  string
}

type state struct {
	// records are by split, and sorted.
	records map[string][]string
	// forgotten are the users that have been deleted.
	forgotten []string
}

func TestRandomChangesCommandsAndKills(t *testing.T) {
	for number, name := range slices.Sorted(maps.Keys(modelSpecs)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := &world{Project: buildtest.New(t, modelFeatures+modelSpecs[name]), t: t, random: rand.New(rand.NewPCG(31, uint64(number)))}
			if number%2 == 1 {
				w.UseBucket()
			}
			w.begin()
			steps := 200
			if testing.Short() {
				steps = 20
			}
			for step := 0; step < steps && !t.Failed(); step++ {
				w.step()
			}
		})
	}
}

func (w *world) begin() {
	w.SkipBad()
	w.Options.Sync = true
	w.Options.Tuning.LotSize = 600
	// These two are never removed, so that no source vanishes.
	w.writeFile("in/0.jsonl")
	w.writeFile("in/9.jsonl")
	w.writeTable()
	w.Build()
	if w.Manifest().Has("learned.json") {
		w.learned = storage.Join(storage.Dir(w.Out), "learned")
		w.Put(w.learned, w.Files())
	}
	w.records = w.fresh()
}

func (w *world) writeFile(name string) {
	lines := []string{fmt.Sprintf(`{"id": %d, "user": "always", "tags": [1]}`, 7*w.random.IntN(1000)+1)}
	for range w.random.IntN(12) {
		score := []string{"null", "0.5", "-2.25", "7", `"bad"`}[w.random.IntN(5)]
		tags := []string{"[]", "[1]", "[2, 3]"}[w.random.IntN(3)]
		lines = append(lines, fmt.Sprintf(`{"id": %d, "user": "u%d", "score": %s, "tags": %s}`, w.random.IntN(60), w.random.IntN(40), score, tags))
	}
	w.Write(name, lines...)
}

func (w *world) writeTable() {
	w.Write("users.csv", "user,age", fmt.Sprintf("always,%d", w.random.IntN(90)), "u1,20")
}

func (w *world) step() {
	file := fmt.Sprintf("in/%d%d.jsonl", w.random.IntN(10), w.random.IntN(2))
	frozen := storage.Join(storage.Dir(w.Out), "frozen")
	switch choice := w.random.IntN(20); {
	case choice < 6:
		w.writeFile(file)
	case choice < 9:
		w.Remove(file)
	case choice < 10:
		w.writeTable()
	case choice < 15:
		w.run(state{without(w.fresh(), w.forgotten), w.forgotten}, func(ctx context.Context) error { return errorOf(w.Try(ctx)) })
	case choice < 16:
		user := fmt.Sprint("u", w.random.IntN(40))
		forgotten := append(slices.Clip(w.forgotten), user)
		w.run(state{without(w.records, forgotten), forgotten}, func(ctx context.Context) error {
			return errorOf(deleteWhere(ctx, w.Out, `user == "`+user+`"`))
		})
	case choice < 18:
		before, size := w.Records(), int64(500+w.random.IntN(4000))
		if w.Manifest().Container != "" {
			size *= 100
		}
		w.run(w.state, func(ctx context.Context) error { return errorOf(compact(ctx, w.Out, size)) })
		if !reflect.DeepEqual(w.Records(), before) {
			w.t.Error("compact has changed the order")
		}
	case choice < 19 || w.snapshot == nil:
		succeeds(w.t)(copyTo(w.Ctx, w.Out, frozen, true))
		w.snapshot = new(w.state)
	default:
		w.run(*w.snapshot, func(ctx context.Context) error { return errorOf(copyTo(ctx, frozen, w.Out, true)) })
	}
}

// run kills one command in three. The dataset must then be as it was, or as it is to be.
func (w *world) run(next state, command func(context.Context) error) {
	before, ctx := w.Files(), w.Ctx
	isKilled := w.random.IntN(3) == 0
	if isKilled {
		ctx = (&buildtest.Fault{N: 1 + w.random.IntN(300), IsDeadly: true}).In(ctx)
	}
	err := command(ctx)
	if err != nil && (!isKilled || !strings.Contains(err.Error(), buildtest.ErrInjected.Error())) {
		w.t.Fatal(err)
	}
	if settle(w.t, w.Project); err == nil || !maps.Equal(w.Files(), before) {
		w.state = next
	}
	if got := sorted(w.Records()); !reflect.DeepEqual(got, w.records) {
		w.t.Fatalf("the dataset has\n%v\nwant\n%v\nafter\n%s", got, w.records, w.Files()["history.jsonl"])
	}
	w.WantTrueStatistics()
}

// fresh returns the records of a build that knows nothing of the dataset but what that has learned.
func (w *world) fresh() map[string][]string {
	p := w.Fork()
	p.Options.Sync, p.Options.Learned = false, w.learned
	p.Build()
	return sorted(p.Records())
}

func sorted(bySplit map[string][]string) map[string][]string {
	for _, records := range bySplit {
		slices.Sort(records)
	}
	return bySplit
}

func without(bySplit map[string][]string, users []string) map[string][]string {
	rest := map[string][]string{}
	for split, records := range bySplit {
		for _, record := range records {
			if !slices.ContainsFunc(users, func(user string) bool { return strings.Contains(record, `"user":"`+user+`"`) }) {
				rest[split] = append(rest[split], record)
			}
		}
	}
	return rest
}
