package transforms_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"pgregory.net/rapid"

	"github.com/recordmill/recordmill/internal/testkit/seeded"
	"github.com/recordmill/recordmill/transforms"
)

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

func TestAnyMixOfStepsEqualsItsModel(outer *testing.T) {
	times := 40
	if testing.Short() {
		times = 10
	}
	seeded.CheckTimes(outer, times, func(t *rapid.T) {
		m := new(mix)
		for _, step := range []*bool{&m.Lookup, &m.Keep, &m.Derive, &m.Dedup, &m.Learn, &m.Scale, &m.Pad, &m.Group, &m.Tokens, &m.Image, &m.Shuffle, &m.ArrayRecord, &m.Append, &m.Disjoint} {
			*step = rapid.Bool().Draw(t, "step")
		}
		if m.Pack = rapid.IntRange(0, 3).Draw(t, "pack") == 3; m.Pack {
			m.Group, m.Learn, m.Scale, m.Pad = false, false, false, false
		}
		format := rapid.SampledFrom([]string{"jsonl", "csv", "jsonl.gz", "zip", "topic"}).Draw(t, "format")
		m.Partition = rapid.SampledFrom([]string{"weights", "from", "rules", ""}).Draw(t, "partition")
		p, paths := &topicProject{project: newProject(outer, "")}, "data"
		if format == "topic" {
			p, m.Append = newTopicProject(outer, ""), true
			paths = p.path
		}
		p.t, p.spec = t, m.spec(p.dir, paths)
		events := drawEvents(t, newProject(outer, ""))
		p.write("../tokenizer.json", letters)
		for user := range 13 {
			p.write(fmt.Sprintf("../photos/%d.png", user), string(grayPNG(8, user)))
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
