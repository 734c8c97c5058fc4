package model

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/recordmill/recordmill/internal/engine"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/testkit/buildtest"
	"github.com/recordmill/recordmill/shards"
)

var (
	firstSeed = flag.Int("first", 0, "the first seed")
	seeds     = flag.Int("seeds", 0, "how many seeds to try, if not the usual number")
)

func TestAnyListOfStepsEqualsItsModel(t *testing.T) {
	count := 80
	if testing.Short() {
		count = 20 // under the race detector each build takes ten times as long
	}
	if *seeds > 0 {
		count = *seeds
	}
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			newTrial(t, seed).try()
		})
	}
}

// A trial is what one seed draws.
type trial struct {
	t *testing.T
	*rand.Rand
	// builds has the good records of each build, files their lines by name, and unfit how many lines are bad.
	builds [][]record
	files  []map[string][]string
	unfit  []int

	hasHeldOutFiles, hasCopies, usesShortKeys, shuffles bool
	container                                           string
}

func newTrial(t *testing.T, seed int) *trial {
	c := &trial{t: t, Rand: rand.New(rand.NewPCG(uint64(seed), 0))}
	c.hasHeldOutFiles = c.IntN(3) == 0
	c.hasCopies = c.IntN(2) == 0
	c.usesShortKeys = c.IntN(2) == 0
	c.shuffles = c.IntN(4) == 0
	c.container = []string{"tfrecord", "parquet", "array_record"}[c.IntN(3)]
	hasNewUsers := c.IntN(2) == 0
	var earlier []object
	for build := range []int{1, 1, 2, 3}[c.IntN(4)] {
		c.builds = append(c.builds, nil)
		c.files = append(c.files, map[string][]string{})
		c.unfit = append(c.unfit, 0)
		firstUser := 0
		if hasNewUsers {
			firstUser = 100 * build
			earlier = nil
		}
		if c.hasHeldOutFiles {
			earlier = c.drawFile(fmt.Sprintf("held/%d.jsonl", build), firstUser, earlier)
		}
		for file := range 2 {
			earlier = c.drawFile(fmt.Sprintf("train/%d-%d.jsonl", build, file), firstUser, earlier)
		}
	}
	return c
}

// drawFile adds a file to the last build. Some of its lines are bad, and some repeat earlier ones, to which it adds its own.
func (c *trial) drawFile(name string, firstUser int, earlier []object) []object {
	build := len(c.builds) - 1
	split, _, _ := strings.Cut(name, "/")
	var lines []string
	for range 10 + c.IntN(50) {
		values := drawValues(c.Rand, 1000*build+len(c.builds[build]), firstUser+c.IntN(1+c.IntN(20)))
		if c.IntN(25) == 0 {
			lines = append(lines, text(values)[:20])
			c.unfit[build]++
			continue
		}
		if c.IntN(12) == 0 && c.hasCopies && earlier != nil {
			values = earlier[c.IntN(len(earlier))]
		}
		earlier = append(earlier, values)
		lines = append(lines, text(values))
		c.builds[build] = append(c.builds[build], record{values: values, split: split, isHeldOut: split != train})
	}
	c.files[build][name] = lines
	return earlier
}

// spec writes the first steps with the top-level keys, if the trial uses those and they run in that order.
func (c *trial) spec(steps []step) string {
	splits := object{train: train}
	if c.hasHeldOutFiles {
		splits["held"] = "held"
	}
	input := object{"splits": splits}
	spec := inputFeatures
	for _, kind := range []string{"keep", "partition", "dedup", "group"} {
		if !c.usesShortKeys || len(steps) == 0 || steps[0].kind != kind || strings.Contains(text(steps[0].settings), "stratify") {
			continue
		}
		if kind == "group" && strings.Contains(text(input), `"by"`) {
			break // the short keys refuse a partition that may divide a group
		}
		if kind == "partition" {
			input[kind] = steps[0].settings
		} else {
			spec += kind + ": " + text(steps[0].settings) + "\n"
		}
		steps = steps[1:]
	}
	spec += "input: " + text(input) + "\n"
	spec += "output: " + text(object{"shuffle": c.shuffles, "container": c.container, "shard_size": 4000}) + "\n"
	if len(steps) > 0 {
		spec += "steps:\n"
	}
	for _, s := range steps {
		spec += "  - " + s.kind + ": " + text(s.settings) + "\n"
	}
	return spec
}

func (c *trial) newProject(steps []step) *buildtest.Project {
	p := buildtest.New(c.t, c.spec(steps))
	p.UseBucket()
	p.SkipBad()
	p.Options.KeepDropped = true
	p.Options.Append = len(c.builds) > 1
	return p
}

func (c *trial) supply(p *buildtest.Project, build int) {
	for name, lines := range c.files[build] {
		p.Write(name, lines...)
	}
}

func (c *trial) observe(steps []step) (records []record) {
	p := c.newProject(steps)
	for build := range c.builds {
		c.supply(p, build)
		p.Build()
	}
	for split, lines := range p.Records() {
		for _, line := range lines {
			records = append(records, record{values: c.parse(line), split: split})
		}
	}
	return records
}

func (c *trial) parse(line string) (values object) {
	if err := json.Unmarshal([]byte(line), &values); err != nil {
		c.t.Fatal(err)
	}
	return values
}

// try builds the dataset twice: plainly, and with tiny sizes and kills.
func (c *trial) try() {
	plan := newPlan(c.Rand)
	plan.appends = len(c.builds) > 1
	plan.observe = c.observe
	model := plan.grow(c.builds)

	plain := c.newProject(plan.steps)
	c.t.Log("The spec is:\n" + plain.Spec)
	rough := plain.Fork()
	if c.IntN(4) > 0 {
		rough.UseBucket()
	}
	for build := range model.builds {
		c.supply(plain, build)
		plain.Build()
		c.buildRoughly(rough)
		rough.WantFiles(plain.Files())
	}
	if model.refusal != "" {
		c.supply(plain, model.builds)
		plain.Fails(model.refusal)
		plain.WantFiles(rough.Files())
	}
	for _, check := range plan.checks {
		if err := check(); err != nil {
			c.t.Error(err)
		}
	}
	c.compareRecords(plain, &plan, model)
	c.compareCounts(plain, &plan, model)
	c.compareClasses(plain, model)
}

var errKilled = errors.New("killed")

func (c *trial) buildRoughly(p *buildtest.Project) {
	p.Options.Tuning = buildtest.Tiny
	p.Options.Tuning.ChunkSize = 150 + c.IntN(2000)
	p.Options.Tuning.SortSize = 1 << (10 + c.IntN(5))
	p.Options.Tuning.FanIn = 2 + c.IntN(4)
	p.Options.Tuning.MostBlocks = int64(c.IntN(4))
	p.Options.RangeSize = 800 + c.Int64N(4000)
	p.RunsTwice = c.IntN(4) == 0
	for range c.IntN(3) {
		p.Options.Threads = 1 + c.IntN(4)
		c.kill(p)
	}
	p.Options.Threads = 1 + c.IntN(4)
	p.Build()
}

// kill starts a build, and some way into one of its stages cancels it or fails all its storage calls. A short build may end first.
func (c *trial) kill(p *buildtest.Project) {
	ctx, cancel := context.WithCancel(p.Ctx)
	defer cancel()
	var stagesLeft, callsLeft atomic.Int64
	stagesLeft.Store(1 + c.Int64N(8))
	callsLeft.Store(c.Int64N(60))
	cancels := c.IntN(2) == 0
	p.OnStage = func([]engine.Task) { stagesLeft.Add(-1) }
	defer func() { p.OnStage = nil }()
	_, err := p.Try(storage.WithInterceptor(ctx, func(string, string) error {
		if stagesLeft.Load() > 0 || callsLeft.Add(-1) >= 0 {
			return nil
		}
		if cancels {
			cancel()
			return nil
		}
		return errKilled
	}))
	if err != nil && callsLeft.Load() >= 0 {
		c.t.Fatalf("a build fails before it is killed: %v", err)
	}
	p.ExpireLease()
}

func (c *trial) compareRecords(p *buildtest.Project, plan *plan, model *run) {
	got, want := p.Records(), model.bySplit()
	for _, all := range []map[string][]string{got, want} {
		for split, lines := range all {
			all[split] = c.comparable(plan, lines)
		}
	}
	if !slices.Equal(slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want))) {
		c.t.Fatalf("the splits are %v, want %v", slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
	}
	for split := range want {
		gotLines, wantLines := append(got[split], "the end"), append(want[split], "the end")
		for i := range min(len(gotLines), len(wantLines)) {
			if gotLines[i] != wantLines[i] {
				c.t.Errorf("%s has %d records, want %d; record %d is\n%s, want\n%s", split, len(got[split]), len(want[split]), i, gotLines[i], wantLines[i])
				break
			}
		}
	}
}

// comparable leaves of a split's records what the manual promises.
func (c *trial) comparable(plan *plan, lines []string) (promised []string) {
	for _, line := range lines {
		values := c.parse(line)
		if !plan.isLoose {
			promised = append(promised, text(values))
			continue
		}
		for i, segment := range values[plan.packed+"_segment_ids"].([]any) {
			if segment != 0.0 {
				promised = append(promised, text(values[plan.packed].([]any)[i]))
			}
		}
	}
	if plan.isUnordered || plan.isLoose || c.shuffles {
		slices.Sort(promised)
	}
	return promised
}

func (c *trial) compareCounts(p *buildtest.Project, plan *plan, model *run) {
	manifest, err := shards.ReadManifest(p.Ctx, p.Out)
	if err != nil || len(manifest.Steps) != len(plan.steps) {
		c.t.Fatalf("the manifest has %+v, %v", manifest, err)
	}
	var read, rejected, dropped, stored int64
	for build := range model.builds {
		read += int64(len(c.builds[build]) + c.unfit[build])
		rejected += int64(c.unfit[build])
	}
	left := read - rejected
	for i, s := range manifest.Steps {
		got := account{in: s.In, out: s.Out, rejected: s.Rejected}
		for _, count := range s.Dropped {
			got.dropped += count
		}
		want := model.states[i].account
		if plan.isLoose && i == len(plan.steps)-1 {
			want.out = max(want.out, got.out) // rows of whole records may be less full
		}
		if s.Step != plan.steps[i].kind || got != want || got.in != left {
			c.t.Errorf("step %d, %s, follows %d records and counts %+v, want %+v", i+1, s.Step, left, got, want)
		}
		left = s.Out
		rejected += want.rejected
		dropped += want.dropped
	}
	for _, split := range manifest.Splits {
		stored += split.Records
	}
	got := []int64{manifest.Read, manifest.Rejected, stored, countLines(p, "rejected"), countLines(p, "dropped")}
	if want := []int64{read, rejected, left, rejected, dropped}; !slices.Equal(got, want) {
		c.t.Errorf("read, rejected, stored, and listed as rejected and as dropped: %v, want %v", got, want)
	}
}

func countLines(p *buildtest.Project, prefix string) (lines int64) {
	for name, content := range p.Files() {
		if strings.HasPrefix(name, prefix) {
			lines += int64(strings.Count(content, "\n"))
		}
	}
	return lines
}

// compareClasses checks the numbers of the labels, since records show only their names.
func (c *trial) compareClasses(p *buildtest.Project, model *run) {
	spec, err := shards.ReadSpec(p.Ctx, p.Out)
	if err != nil {
		c.t.Fatal(err)
	}
	for _, leaf := range spec.Leaves() {
		want := model.classes[leaf.Key[strings.LastIndex(leaf.Key, "/")+1:]]
		if !slices.Equal(leaf.Feature.Names, want) {
			c.t.Errorf("%s has the classes %q, want %q", leaf.Key, leaf.Feature.Names, want)
		}
	}
}
