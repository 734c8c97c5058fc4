package decide

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/operators/features"
	"github.com/recordmill/recordmill/internal/operators/learn"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// The names of the facts that a dataset's files show. The key of a feature follows.
const (
	tokenizerFact = "tokenizer of "
	scaleFact     = "scale of "
)

// inherit gives the next dataset the record of inputs and the facts of the datasets that it is made from.
// It refuses those whose values do not mean the same.
func (r Request) inherit(ctx context.Context, d *Decision) error {
	base := &d.Target.Base
	facts, origins := map[string]string{}, map[string]string{}
	maps.Copy(facts, base.Facts)
	for _, dir := range datasetsAmong(d.Files) {
		m, err := shards.ReadManifest(ctx, dir)
		if errors.Is(err, shards.ErrNoDataset) {
			continue // TFDS wrote it
		} else if err != nil {
			return err
		}
		own, err := r.factsOf(ctx, dir, m)
		if err != nil {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(own)) {
			if known, ok := facts[name]; ok && known != own[name] {
				return &shards.Refusal{Message: fmt.Sprintf("%s and %s differ in the %s, so their values do not mean the same; "+
					"build them alike, or build one dataset from the input of both",
					display.Escape(cmp.Or(origins[name], r.Output.Dir)), display.Escape(dir), display.Escape(name))}
			}
			facts[name], origins[name] = own[name], dir
		}
		if err := r.carryTokenizers(&d.Target, dir, m); err != nil {
			return err
		}
		if r.Limit == 0 {
			inheritInputs(base, m)
		}
	}
	base.Facts = facts
	return nil
}

func datasetsAmong(files []sources.File) (dirs []string) {
	for _, file := range files {
		if dir := storage.Dir(file.Path); file.IsInDataset && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// factsOf returns those of a dataset that are about features which the spec reads.
func (r Request) factsOf(ctx context.Context, dir string, m *shards.Manifest) (map[string]string, error) {
	facts := map[string]string{}
	maps.Copy(facts, m.Facts)
	for _, file := range m.Files {
		if escaped, ok := strings.CutSuffix(file.Name, filenames.TokenizerSuffix); ok {
			key, _ := url.PathUnescape(escaped) // a name that is none matches no feature
			facts[tokenizerFact+key] = fmt.Sprintf("%d bytes with the checksum %08x", file.Bytes, file.CRC32C)
		}
		if file.Name != filenames.Learned {
			continue
		}
		var learned learn.Learned
		if err := storage.ReadJSON(ctx, storage.Join(dir, file.Name), &learned); err != nil {
			return nil, err
		}
		for key, figures := range learned.Features {
			if figures.Moments != nil && isScaled(m, key) {
				facts[scaleFact+key] = settings.Hash(figures.Moments)[:16]
			}
		}
	}
	maps.DeleteFunc(facts, func(name, _ string) bool {
		_, key, isOfFeature := strings.Cut(name, " of ")
		return !isOfFeature || !r.reads(key)
	})
	return facts, nil
}

// isScaled is false for a feature that is known to have been only filled.
func isScaled(m *shards.Manifest, key string) bool {
	return m.Settings["scale of "+key] != "" || m.Settings["fill of "+key] == ""
}

// reads reports whether the spec reads the field with a key, in a group or not.
func (r Request) reads(key string) bool {
	key, _, _ = strings.Cut(key, " of step ")
	return slices.ContainsFunc(r.Leaves(), func(l schema.Leaf) bool {
		field := strings.Join(append(slices.Clip(l.Path[:len(l.Path)-1]), l.Feature.InputPath()...), "/")
		return l.Feature.Value.Text == "" && (field == key || strings.HasSuffix(field, "/"+key))
	})
}

// carryTokenizers takes over the tokenizer of each feature that is stored as it is read.
func (r Request) carryTokenizers(target *publish.Target, dir string, m *shards.Manifest) (err error) {
	for _, leaf := range r.Stored().Leaves() {
		name := filenames.Tokenizer(leaf.Key)
		isThere := slices.ContainsFunc(m.Files, func(f shards.File) bool { return f.Name == name })
		if !isThere || !r.reads(leaf.Key) || r.Hashes[features.TokenizerSetting+leaf.Key] != "" || r.Steps != nil {
			continue
		}
		if target.Carried == nil {
			target.Carried = map[string]string{}
		}
		if target.Carried[name], err = storage.Abs(storage.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

func inheritInputs(base, from *shards.Manifest) {
	has := map[shards.Input]bool{}
	for _, input := range base.Inherited {
		has[input] = true
	}
	base.Inherited = slices.Clip(base.Inherited)
	for _, input := range slices.Concat(from.Inherited, from.Inputs) {
		if !has[input] {
			base.Inherited, has[input] = append(base.Inherited, input), true
		}
	}
	if from.Checksums != nil {
		sums := maps.Clone(from.Checksums)
		maps.Copy(sums, base.Checksums)
		base.Checksums = sums
	}
	for _, topic := range from.Topics {
		if !slices.ContainsFunc(base.Topics, func(t shards.Topic) bool { return t.Name == topic.Name && t.Split == topic.Split }) {
			base.Topics = append(slices.Clip(base.Topics), topic)
		}
	}
}
