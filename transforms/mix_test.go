package transforms_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"pgregory.net/rapid"

	"github.com/recordmill/recordmill/internal/seeded"
	"github.com/recordmill/recordmill/specs"
	"github.com/recordmill/recordmill/transforms"
)

type object = map[string]any

// A mix is a choice of steps, with a plain model of what they do.
type mix struct {
	Lookup, Keep, Derive, Dedup, Learn, Scale, Pad, Group, Pack bool
	Shuffle, ArrayRecord, Append, Disjoint                      bool

	// What the first build has learned, and the keys that any has published.
	classes   []string
	low, high float64
	published map[[2]int]bool
}

const packed = 9

func (m *mix) spec(paths, partition string) string {
	input, features := object{"paths": paths}, object{
		"id": object{"dtype": "int64"}, "user": object{"dtype": "int64"}, "time": object{"dtype": "int64"}, "item": object{"dtype": "string"},
		"x": object{"dtype": "float32"}, "fold": object{"dtype": "string", "store": false}, "seq": object{"dtype": "int32", "sequence_rank": 1},
	}
	spec := object{"name": "a", "input": input, "features": features, "output": object{"shuffle": m.Shuffle, "shard_size": 2000}}
	set := func(isOn bool, in any, key string, value any) {
		if isOn {
			in.(object)[key] = value
		}
	}
	set(partition == "from", input, "partition", object{"from": "fold"})
	set(partition == "rules", input, "partition", object{"rules": object{"dev": `fold == "dev"`, "test": `fold == "test"`, "train": "true"}})
	set(m.Lookup, input, "lookups", object{"users": object{"paths": "users.csv", "by": "user"}})
	set(m.Lookup, features, "age", object{"dtype": "int32", "from": []string{"users", "age"}, "default": -1})
	set(m.Keep, spec, "keep", object{"early": "time < 2 || size(seq) > 5"})
	set(m.Derive, features, "big", object{"dtype": "int64", "value": "size(seq.filter(v, v > 100)) + time"})
	set(m.Dedup, spec, "dedup", object{"by": []string{"user", "time"}})
	set(m.Learn, features, "item", object{"type": "class_label", "learn": object{"min_count": 2}, "unknown": "other"})
	set(m.Scale, features["x"], "scale", "min_max")
	set(m.Pad, features, "seq", object{"dtype": "int32", "sequence_rank": 1, "max_length": 3, "pad": 0})
	set(m.Group, spec, "group", object{"by": "user", "order_by": "time"})
	set(m.Pack, spec, "pack", object{"length": packed})
	set(m.ArrayRecord, spec["output"], "container", "array_record")
	set(m.Disjoint && !m.Group && !m.Pack, spec, "expect", object{"disjoint": "id"})
	for name, feature := range features {
		set(m.Pack && name != "seq", feature, "store", false)
	}
	text, _ := json.Marshal(spec)
	return string(text)
}

func (m *mix) isRefused() bool { return m.Pack && (m.Group || m.Learn || m.Scale || m.Pad) }

// add returns the records that one build makes of some events, by split.
func (m *mix) add(events []event) map[string][]object {
	events = slices.DeleteFunc(slices.Clone(events), func(e event) bool { return m.Keep && e.Time >= 2 && len(e.Seq) <= 5 })
	winners, bySplit := map[[2]int]event{}, map[string][]event{}
	for _, e := range events {
		if first, ok := winners[[2]int{e.User, e.Time}]; !ok || first.Fold == "train" && e.Fold != "train" {
			winners[[2]int{e.User, e.Time}] = e
		}
	}
	for _, e := range events {
		if key := [2]int{e.User, e.Time}; !m.Dedup || winners[key].ID == e.ID && !m.published[key] {
			bySplit[e.Fold] = append(bySplit[e.Fold], e)
		}
	}
	if m.published == nil {
		m.learn(bySplit["train"])
	}
	for key := range winners {
		m.published[key] = true
	}
	all := map[string][]object{}
	for split, events := range bySplit {
		switch {
		case m.Pack:
			all[split] = pack(events)
		case m.Group:
			all[split] = m.group(events)
		default:
			for _, e := range events {
				all[split] = append(all[split], m.row(e))
			}
		}
	}
	return all
}

func (m *mix) learn(train []event) {
	m.published, m.low, m.high = map[[2]int]bool{}, train[0].X, train[0].X
	seen := map[string]int{}
	for _, e := range train {
		if seen[e.Item]++; seen[e.Item] == 2 {
			m.classes = append(m.classes, e.Item)
		}
		m.low, m.high = min(m.low, e.X), max(m.high, e.X)
	}
}

func (m *mix) row(e event) object {
	row := object{"id": e.ID, "user": e.User, "time": e.Time, "item": e.Item, "x": float32(e.X), "seq": append([]int{}, e.Seq...)}
	if m.Lookup {
		row["age"] = []int{20 + e.User, -1}[e.User%2]
	}
	if m.Derive {
		row["big"] = len(slices.DeleteFunc(slices.Clone(e.Seq), func(v int) bool { return v <= 100 })) + e.Time
	}
	if m.Learn && !slices.Contains(m.classes, e.Item) {
		row["item"] = "other"
	}
	if m.Scale && m.low == m.high {
		row["x"] = 0
	} else if m.Scale {
		row["x"] = float32((e.X - m.low) / (m.high - m.low))
	}
	if m.Pad {
		zeros := make([]int, 3)
		row["seq"], row["seq_mask"] = slices.Concat(e.Seq, zeros)[:3], slices.Concat(slices.Repeat([]int{1}, len(e.Seq)), zeros)[:3]
	}
	return row
}

func (m *mix) group(events []event) (groups []object) {
	rows := map[int][]object{}
	for _, e := range slices.SortedStableFunc(slices.Values(events), func(a, b event) int { return a.Time - b.Time }) {
		row := m.row(e)
		delete(row, "user")
		rows[e.User] = append(rows[e.User], row)
	}
	for user := range rows {
		groups = append(groups, object{"user": user, "rows": rows[user]})
	}
	return groups
}

func pack(events []event) (rows []object) {
	var ids, segments, positions []int
	used := 0
	for _, e := range events {
		for i, id := range e.Seq {
			at := used % packed
			if at == 0 {
				ids, segments, positions = make([]int, packed), make([]int, packed), make([]int, packed)
				segments[0], rows = 1, append(rows, object{"seq": ids, "seq_segment_ids": segments, "seq_positions": positions})
			} else if i == 0 {
				segments[at] = segments[at-1] + 1
			} else {
				segments[at], positions[at] = segments[at-1], positions[at-1]+1
			}
			ids[at], used = id, used+1
		}
	}
	return rows
}

// supply adds events to the input, in a format.
func (p *topicProject) supply(name, format string, events []event) {
	var lines, file bytes.Buffer
	var messages []*kgo.Record
	table := "id,user,time,item,x,fold,seq\n"
	for _, e := range events {
		line, _ := json.Marshal(e)
		seq, _ := json.Marshal(e.Seq)
		lines.Write(append(line, '\n'))
		messages, table = append(messages, kgo.SliceRecord(line)), table+fmt.Sprintf("%d,%d,%d,%s,%v,%s,%q\n", e.ID, e.User, e.Time, e.Item, e.X, e.Fold, seq)
	}
	switch format {
	case "topic":
		p.send(messages...)
		return
	case "csv":
		file.WriteString(table)
	case "jsonl":
		file = lines
	case "jsonl.gz":
		w := gzip.NewWriter(&file)
		_, err := w.Write(lines.Bytes())
		p.check(errors.Join(err, w.Close()))
	case "zip":
		w := zip.NewWriter(&file)
		member, _ := w.Create("events.csv")
		_, err := member.Write([]byte(table))
		p.check(errors.Join(err, w.Close()))
	}
	p.write(name+"."+format, file.String())
}

func TestAnyMixOfStepsEqualsItsModelOrIsRefused(outer *testing.T) {
	times := 120
	if testing.Short() {
		times = 20
	}
	seeded.CheckTimes(outer, times, func(t *rapid.T) {
		m := new(mix)
		for _, step := range []*bool{&m.Lookup, &m.Keep, &m.Derive, &m.Dedup, &m.Learn, &m.Scale, &m.Pad, &m.Group, &m.Shuffle, &m.ArrayRecord, &m.Append, &m.Disjoint} {
			*step = rapid.Bool().Draw(t, "step")
		}
		if m.Pack = rapid.IntRange(0, 3).Draw(t, "pack") == 3; m.Pack && rapid.IntRange(0, 3).Draw(t, "fits") > 0 {
			m.Group, m.Learn, m.Scale, m.Pad = false, false, false, false
		}
		format, partition := rapid.SampledFrom([]string{"jsonl", "csv", "jsonl.gz", "zip", "topic"}).Draw(t, "format"), rapid.SampledFrom([]string{"", "from", "rules"}).Draw(t, "partition")
		p, paths := &topicProject{project: newProject(outer, "")}, "data"
		if format == "topic" {
			p, m.Append = newTopicProject(outer, ""), true
			paths = p.path
		}
		p.t, p.spec = t, m.spec(paths, partition)
		if _, err := specs.Parse([]byte(p.spec)); m.isRefused() != errors.As(err, new(specs.Problems)) {
			t.Fatalf("%s: %v", p.spec, err)
		} else if err != nil {
			return
		}
		events := drawEvents(t, newProject(outer, ""))
		for i := 0; i < len(events) && partition == ""; i++ {
			events[i].Fold = "train"
		}
		p.check(os.WriteFile(filepath.Join(p.dir, "users.csv"), []byte("user,age\n0,20\n2,22\n4,24\n6,26\n8,28\n10,30\n12,32\n"), 0o666))
		options := transforms.Options{Append: m.Append, Threads: rapid.IntRange(1, 4).Draw(t, "threads"), RangeSize: rapid.Int64Range(1500, 9000).Draw(t, "range")}
		rounds, want := [][]event{events}, map[string][]object{}
		if cut := rapid.IntRange(6, len(events)-1).Draw(t, "cut"); m.Append {
			rounds = [][]event{events[:cut], events[cut:]}
		}
		for i, round := range rounds {
			p.supply(fmt.Sprint(i), format, round)
			p.build(transforms.Tiny(options, 400, 4<<10, 3))
			for split, added := range m.add(round) {
				if added != nil {
					want[split] = append(want[split], added...)
				}
			}
		}
		if got, want := m.text(records[object](p.project)), m.text(want); got != want {
			t.Fatalf("%s\n got %s\nwant %s", p.spec, got, want)
		}
	})
}

// text keeps the order of records only where the steps do.
func (m *mix) text(bySplit map[string][]object) (text string) {
	for _, split := range slices.Sorted(maps.Keys(bySplit)) {
		var lines []string
		for _, record := range bySplit[split] {
			line, _ := json.Marshal(record)
			lines = append(lines, string(line))
		}
		if m.Shuffle || m.Group {
			slices.Sort(lines)
		}
		text += split + ":\n" + strings.Join(lines, "\n") + "\n"
	}
	return text
}
