package report

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/operators/accounts"
	"github.com/recordmill/recordmill/internal/operators/near"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

const (
	examplesPerRule = 3
	// mostSearched is how much of dropped.jsonl is read for examples.
	mostSearched = 1 << 30
)

// droppedSection shows what the rules and steps have dropped.
type droppedSection struct {
	Rules    []*droppedRule
	Clusters *balance
	// IsListed says that the dataset has dropped.jsonl.
	IsListed bool
}

type droppedRule struct {
	Name     string
	Count    int64
	Examples []droppedExample
}

// A droppedExample has a record and, beside it, what it lost to.
type droppedExample struct{ Place, Text, OtherPlace, OtherText string }

// droppedSection returns nil if nothing was dropped.
func (d *Dataset) droppedSection(ctx context.Context) (*droppedSection, error) {
	counts, clusters := map[string]int64{}, map[string]int64{}
	for _, step := range d.Steps {
		counts, clusters = accounts.Sum(counts, step.Dropped), accounts.Sum(clusters, step.Counts)
	}
	// The lookups' and steps' other counts are among them, and are not shown.
	s := &droppedSection{Clusters: clusterSizes(clusters), IsListed: d.listsDropped}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		s.Rules = append(s.Rules, &droppedRule{Name: name, Count: counts[name]})
	}
	slices.SortStableFunc(s.Rules, func(a, b *droppedRule) int { return cmp.Compare(b.Count, a.Count) })
	if s.Rules == nil {
		return nil, nil
	} else if !s.IsListed {
		return s, nil
	}
	return s, s.findExamples(ctx, storage.Join(d.dir, filenames.Dropped))
}

func clusterSizes(counts map[string]int64) *balance {
	b, all := new(balance), int64(0)
	for _, name := range accounts.ClusterCounts {
		all += counts[name]
	}
	if all == 0 {
		return nil
	}
	for _, name := range accounts.ClusterCounts {
		b.Names = append(b.Names, name)
		b.Rows = append(b.Rows, []bar{{share(counts[name], all), display.Number(counts[name]), percent(counts[name], all)}})
	}
	scale(b.Rows, 100)
	return b
}

func (s *droppedSection) findExamples(ctx context.Context, path string) error {
	file, err := storage.Open(ctx, path, "", 0, -1)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // It is only read.
	wanting := map[string]*droppedRule{}
	for _, rule := range s.Rules {
		wanting[string(values.AppendString(nil, []byte(rule.Name)))] = rule
	}
	for lines := bufio.NewReader(io.LimitReader(file, mostSearched)); len(wanting) > 0; {
		line, err := lines.ReadBytes('\n')
		if err == io.EOF {
			break
		} else if err != nil {
			return err
		}
		// A quote inside a string has a backslash, so this is the member itself.
		_, rest, _ := bytes.Cut(line, []byte(`,"rule":`))
		for name, rule := range wanting {
			if !bytes.HasPrefix(rest, []byte(name)) {
				continue
			}
			var dropped droppedLine
			if err := json.Unmarshal(line, &dropped); err != nil {
				return fmt.Errorf("%s is damaged: %w", display.Escape(path), err)
			}
			rule.add(dropped)
			awaitsPairs := rule.Name == near.Rule && s.Clusters != nil && dropped.DuplicateOf == nil
			if len(rule.Examples) >= int(min(examplesPerRule, rule.Count)) && !awaitsPairs {
				delete(wanting, name)
			}
		}
	}
	return nil
}

// add lets pairs take the place of exact duplicates, which are listed under the same rule.
func (r *droppedRule) add(line droppedLine) {
	example := droppedExample{Place: line.String(), Text: excerpt(line.Text, line.Raw)}
	if other := cmp.Or(line.DuplicateOf, line.Benchmark); other != nil {
		example.OtherPlace, example.OtherText = other.String(), excerpt(other.Text, nil)
		r.Examples = slices.DeleteFunc(r.Examples, func(e droppedExample) bool { return e.OtherPlace == "" })
	}
	if len(r.Examples) < examplesPerRule {
		r.Examples = append(r.Examples, example)
	}
}

func excerpt(text string, raw any) string {
	const most = 500
	if whole, isText := raw.(string); text == "" && isText {
		text = whole
	}
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return display.Escape(text)
}

// A droppedLine is one of dropped.jsonl.
type droppedLine struct {
	namedRecord
	Raw         any
	DuplicateOf *namedRecord `json:"duplicate_of"`
	Benchmark   *namedRecord
}

type namedRecord struct {
	File, Record, Text, Field string
	Line, Row, Offset         *int64
	IsEarlier                 bool `json:"earlier_append"`
}

func (r namedRecord) String() string {
	var place feed.Place
	for unit, n := range map[feed.Unit]*int64{feed.Line: r.Line, feed.Row: r.Row, feed.Offset: r.Offset} {
		if n != nil {
			place = feed.Place{Unit: unit, N: *n}
		}
	}
	words := []string{cmp.Or(place.In(r.File), display.Escape(r.Record))}
	if r.Field != "" {
		words = append(words, "the field "+display.Quote(r.Field))
	}
	if r.IsEarlier {
		words = append(words, "a record of an earlier append")
	}
	return strings.TrimPrefix(strings.Join(words, ", "), ", ")
}
