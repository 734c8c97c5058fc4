package rewrite

import (
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/rules/where"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/shards"
)

// A Dataset is what a task must know of the one whose shards it reads.
type Dataset struct {
	Dir           string
	HasStatistics bool
	Vocabulary    int `json:",omitempty"`
	// Tokens has the keys of the features of tokens, Labels those of the learned labels, and Scaled those that are scaled or in buckets.
	Tokens, Labels, Scaled []string `json:",omitempty"`
}

// Describe returns that of the dataset in dir.
func Describe(ctx context.Context, dir string, m *shards.Manifest) (Dataset, error) {
	d := Dataset{Dir: dir, HasStatistics: m.Has(filenames.Statistics), Vocabulary: operator.Vocabulary(m.Facts)}
	for _, file := range m.Files {
		if escaped, ok := strings.CutSuffix(file.Name, filenames.TokenizerSuffix); ok && m.Tokens > 0 {
			key, _ := url.PathUnescape(escaped) // a name that is none matches no feature
			d.Tokens = append(d.Tokens, key)
		}
	}
	var learned struct {
		Features map[string]struct{ Names json.RawMessage }
	}
	if m.Has(filenames.Learned) {
		if err := storage.ReadJSON(ctx, storage.Join(dir, filenames.Learned), &learned); err != nil {
			return d, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(learned.Features)) {
		if key, _, _ := strings.Cut(name, " of step "); learned.Features[name].Names != nil {
			d.Labels = append(d.Labels, key)
		}
	}
	d.Scaled = settings.Rescaled(m)
	return d, nil
}

// IsAmong reports whether a stored feature has one of some keys, or had that before a group took it in.
func IsAmong(keys []string, stored string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return stored == key || strings.HasSuffix(stored, "/"+key) })
}

// reading is how a dataset's records are decoded and judged.
type reading struct {
	spec    *schema.Spec
	program *record.Program
	leaves  []schema.Leaf
	filter  *where.Filter
	tokens  []tokenLeaves
}

// tokenLeaves has the number of a feature of tokens, and that of the mask of its padding or -1.
type tokenLeaves struct{ ids, mask int }

func (d Dataset) open(ctx context.Context, condition string) (*reading, error) {
	stored, err := shards.ReadSpec(ctx, d.Dir)
	if err != nil {
		return nil, err
	}
	spec := (*schema.Spec)(stored)
	r := &reading{spec: spec, leaves: spec.Leaves()}
	for i, leaf := range r.leaves {
		if slices.Contains(d.Tokens, leaf.Key) {
			mask := slices.IndexFunc(r.leaves, func(l schema.Leaf) bool { return l.Key == leaf.Key+schema.MaskSuffix })
			r.tokens = append(r.tokens, tokenLeaves{i, mask})
		}
		// Of a learned label, only the most frequent classes are counted.
		if leaf.Feature.Type == schema.ClassLabel && IsAmong(d.Labels, leaf.Key) {
			r.leaves[i].Feature = new(*leaf.Feature)
			r.leaves[i].Feature.Learn = new(schema.Learn)
		}
	}
	if condition != "" {
		if r.filter, err = where.Compile(spec, "--where", condition); err != nil {
			return nil, err
		}
	}
	r.program, err = record.CompileForReading(spec)
	return r, err
}
