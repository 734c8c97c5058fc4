package pairs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/engine"
	"github.com/recordmill/recordmill/internal/engine/upkeep"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

type row struct {
	ID   int    `json:"id"`
	User int    `json:"user"`
	Kind string `json:"kind"`
	Text string `json:"text"`
	IDs  []int  `json:"ids"`
}

// rowsOf gives each day users of its own, whose texts repeat, exactly or nearly.
func rowsOf(day, edition int) (rows []row) {
	for i := range 40 + 3*edition {
		id, user := 1000*day+100*edition+i+1, 20*day+i/4
		text := []string{"", "", "", "and "}[i%4]
		for _, number := range rowNumbers(100*(i%4/2)+i/4, 30) {
			text += fmt.Sprintf("word%d ", number)
		}
		rows = append(rows, row{id, user, string("aab"[user%3]), text + "end", rowNumbers(id, 1+i%3)})
	}
	return rows
}

func rowNumbers(first, count int) (numbers []int) {
	for i := range count {
		numbers = append(numbers, first+i)
	}
	return numbers
}

// A job is one dataset's spec and life.
type job struct {
	operators []operator
	source    kindOfSource
	container string
	events    []string

	t *testing.T
	// days has the input as it stands, and appends the same rows by the build that has read them.
	days       [][]row
	appends    [][]row
	hasDeleted bool
}

func (j *job) newProject() *buildtest.Project {
	p := buildtest.New(j.t, "")
	p.UseBucket()
	p.Options.AllowPython = true
	p.Write("quiz.jsonl", `{"question": "word1 word2 word3"}`)
	p.Write("code.py", "import json", "def shout(c): return {'text': [t + '!' for t in c['text']]}", "def read(path): return map(json.loads, open(path))")
	return p
}

func (j *job) spec(input, container string, operators ...operator) string {
	tokenizer, err := filepath.Abs("../../../examples/data/tokenizers/bpe")
	must(j.t, err)
	steps := ""
	for _, o := range operators {
		steps += strings.ReplaceAll(o.steps, "TOKENIZER", tokenizer)
	}
	if container == "megatron" {
		steps += "\n  - drop: [id, user, kind, text]"
	}
	if steps != "" {
		steps = "steps:" + steps
	}
	return fmt.Sprintf("input: %s\noutput: {container: %s, shard_size: 3000}\n%s%s\n", input, container, baseFeatures, steps)
}

// refusal returns a part of the message for an event or an operator that comes after the given operators, or "".
func refusal(earlier []operator, later string) string {
	for _, o := range earlier {
		if o.refuses[later] != "" {
			return o.refuses[later]
		}
	}
	return ""
}

// wantRefusal also wants that no stage has begun.
func (j *job) wantRefusal(p *buildtest.Project, text string) {
	p.OnStage = func([]engine.Task) { j.t.Error("data was read before the refusal") }
	p.Fails(text)
}

func (j *job) run(t *testing.T) {
	j.t = t
	p := j.newProject()
	source := j.source.start(t, p)
	put := func(day, edition int) {
		rows := rowsOf(day, edition)
		if day == len(j.days) {
			j.days = append(j.days, nil)
		}
		j.days[day], p.Spec = rows, j.spec(source(day, rows), j.container, j.operators...)
	}
	put(0, 0)
	if len(j.operators) == 2 && refusal(j.operators[:1], j.operators[1].name) != "" {
		j.wantRefusal(p, refusal(j.operators[:1], j.operators[1].name))
		return
	}
	p.Options.Append = j.source.onlyGrows || slices.Contains(j.events, "append")

	if j.events == nil {
		put(1, 0)
	}
	p.Options.Sync = slices.Contains(j.events, "sync")
	j.appends = [][]row{slices.Concat(j.days...)}
	p.Build()
	for number, event := range j.events {
		if !j.happen(p, event, number+1, put) {
			return
		}
	}
	j.compare(p.Records())
	p.WantTrueStatistics()
}

// happen reports whether the event has taken place, and was not rightly refused.
func (j *job) happen(p *buildtest.Project, event string, number int, put func(day, edition int)) bool {
	if event == "delete" {
		return j.delete(p)
	}
	put(len(j.days), 0)
	if text := refusal(j.operators, event); text != "" {
		j.wantRefusal(p, text)
		return false
	}
	grows := p.Options.Append || p.Options.Sync
	p.Options.Sync = event == "sync"
	p.Options.Append, p.Options.Overwrite = grows, !grows
	if event == "sync" && !j.source.onlyGrows {
		put(0, number)
	}
	if event == "sync" && !j.source.onlyGrows || !grows {
		j.appends, j.hasDeleted = [][]row{slices.Concat(j.days...)}, j.hasDeleted && grows
	} else {
		j.appends = append(j.appends, j.days[len(j.days)-1])
	}
	if event == "resume" {
		j.stopAtEachStage(p)
	}
	p.Build()
	return true
}

// stopAtEachStage cancels one build after another, each a stage later than the last, until one ends.
func (j *job) stopAtEachStage(p *buildtest.Project) {
	defer func() { p.OnStage = nil }()
	for stages, err := 1, context.Canceled; errors.Is(err, context.Canceled); stages++ {
		ctx, cancel := context.WithCancel(p.Ctx)
		begun := 0
		p.OnStage = func([]engine.Task) {
			if begun++; begun > stages {
				cancel()
			}
		}
		_, err = p.Try(ctx)
		cancel()
	}
}

func (j *job) delete(p *buildtest.Project) bool {
	deletion := upkeep.Deletion{Options: upkeep.Options{Warn: func(string) {}, OnSize: func(int64) {}}, Where: "ids[0] % 3 == 0"}
	before := p.Files()
	_, err := deletion.Run(p.Ctx, p.Out)
	if text := refusal(j.operators, "delete"); text != "" {
		if p.WantFiles(before); err == nil || !strings.Contains(err.Error(), text) {
			j.t.Errorf("want a refusal with %q, got %v", text, err)
		}
		return false
	}
	must(j.t, err)
	j.hasDeleted = true
	return true
}

// plainly takes some rows through the operators with a build for each.
func (j *job) plainly(rows []row) map[string][]string {
	p := j.newProject()
	p.Write("in/a.jsonl", string(asJSON(j.t, rows)))
	input := "{paths: in}"
	operators := j.operators
	if operators == nil {
		operators = []operator{{name: "none"}}
	}
	for i, o := range operators {
		p.Spec, p.Out = j.spec(input, schema.TFRecord, o), fmt.Sprint("s3://bucket/plain/", i)
		p.Build()
		input = "{paths: '" + p.Out + "'}"
	}
	return p.Records()
}

func (j *job) compare(got map[string][]string) {
	var last operator
	batches := [][]row{slices.Concat(j.days...)}
	if len(j.operators) > 0 {
		last = j.operators[len(j.operators)-1]
	}
	if last.worksByAppend {
		batches = j.appends
	}
	var want []string
	for _, rows := range batches {
		want = append(want, j.comparable(j.plainly(rows), last, j.hasDeleted)...)
	}
	if slices.Sort(want); len(want) == 0 || !slices.Equal(j.comparable(got, last, false), want) {
		j.t.Errorf("got\n%.1500s\nwant\n%.1500s", strings.Join(j.comparable(got, last, false), "\n"), strings.Join(want, "\n"))
	}
}

// comparable keeps of each record what the manual promises.
func (j *job) comparable(splits map[string][]string, last operator, deletes bool) (lines []string) {
	for split, records := range splits {
		if last.dealsAnew && len(j.appends) > 1 {
			split = ""
		}
		for _, line := range records {
			var r row
			must(j.t, json.Unmarshal([]byte(line), &r))
			if deletes && r.IDs[0]%3 == 0 {
				continue
			}
			if last.samples && len(j.operators) > 1 {
				r = row{Kind: r.Kind}
			} else if j.container == "megatron" {
				r = row{IDs: r.IDs}
			}
			lines = append(lines, fmt.Sprint(split, r.ID, r.User, r.Kind, r.IDs, r.Text))
		}
	}
	slices.Sort(lines)
	return lines
}
