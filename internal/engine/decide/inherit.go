package decide

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/engine/publish"
	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/operators/features"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// A parent is a dataset that is input.
type parent struct {
	dir string
	// source names the one that reads it, if the spec has those.
	source   string
	manifest *shards.Manifest
	spec     *schema.Spec
}

// inherit gives the next dataset the record of inputs and the facts of the datasets that it is made from.
// It refuses those whose values do not mean the same, and those whose records the dataset in dir already has.
//
// A sync is judged as a fresh build is, by all of its files.
func (r Request) inherit(ctx context.Context, dir string, d *Decision) error {
	files, old := d.Files, d.Current
	if d.synced != nil {
		files, old = d.synced, nil
	}
	var parents []parent
	for _, file := range firstOfEachDataset(files) {
		from := storage.Dir(file.Path)
		m, err := shards.ReadManifest(ctx, from)
		if errors.Is(err, shards.ErrNoDataset) {
			m = new(shards.Manifest) // TFDS wrote it
		} else if err != nil {
			return err
		}
		spec, err := sources.StoredSpec(ctx, from)
		if err != nil {
			return err
		} else if spec != nil {
			parents = append(parents, parent{from, file.Source, m, spec})
		}
	}
	if err := r.checkRoutes(ctx, files, parents); err != nil {
		return err
	}
	for _, p := range parents {
		if err := r.checkOverlap(ctx, old, p); err != nil {
			return err
		}
		if err := r.checkTokenizers(p); err != nil {
			return err
		}
		if err := r.of(p.source).carryTokenizers(&d.Target, p); err != nil {
			return err
		}
		r.inheritInputs(&d.Target.Base, p)
	}
	return r.inheritFacts(ctx, dir, d, files, parents)
}

// of returns the request with the spec of one source.
func (r Request) of(source string) Request {
	r.Spec = r.OfSource(source)
	return r
}

func firstOfEachDataset(files []sources.File) (first []sources.File) {
	isSeen := map[[2]string]bool{}
	for _, file := range files {
		if !file.IsInDataset {
			continue
		}
		if key := [2]string{file.Source, storage.Dir(file.Path)}; !isSeen[key] {
			first, isSeen[key] = append(first, file), true
		}
	}
	return first
}

// carryTokenizers takes over the tokenizer of each feature that is stored as it is read.
func (r Request) carryTokenizers(target *publish.Target, p parent) (err error) {
	read := r.fieldsIn(p.spec)
	for _, leaf := range r.Stored().Leaves() {
		name := filenames.Tokenizer(leaf.Key)
		isThere := slices.ContainsFunc(p.manifest.Files, func(f shards.File) bool { return f.Name == name })
		isRead := slices.ContainsFunc(read, func(f field) bool { return f.stored.Key == leaf.Key })
		if !isThere || !isRead || r.Hashes[features.TokenizerSetting+leaf.Key] != "" || r.Steps != nil {
			continue
		}
		if target.Carried == nil {
			target.Carried = map[string]string{}
		}
		if target.Carried[name], err = storage.Abs(storage.Join(p.dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// checkTokenizers refuses a source's dataset whose ids stand in for tokens that the spec makes with another tokenizer.
func (r Request) checkTokenizers(p parent) error {
	for _, f := range r.of(p.source).fieldsIn(p.spec) {
		// A hash begins with that of the vocabulary.
		own, _, _ := strings.Cut(r.Hashes[features.TokenizerSetting+f.own.Key], " ")
		theirs, _, _ := strings.Cut(p.manifest.Settings[features.TokenizerSetting+f.stored.Key], " ")
		if f.own.Feature.Type != schema.Tokens && own != "" && theirs != "" && own != theirs {
			message := fmt.Sprintf("%s has made %s with another tokenizer than the spec's, so its ids do not mean the same",
				display.Escape(p.dir), display.Quote(f.stored.Key))
			return &shards.Refusal{Message: schema.InSource(p.source, message)}
		}
	}
	return nil
}

// checkOverlap refuses a parent that was made from an input which the old dataset has by another route.
func (r Request) checkOverlap(ctx context.Context, old *shards.Manifest, p parent) error {
	if old == nil {
		return nil
	}
	byVersion := map[string][]shards.Input{}
	for _, input := range slices.Concat(old.Inputs, old.Inherited) {
		byVersion[input.Version] = append(byVersion[input.Version], input)
	}
	isParent := map[string]bool{"": false}
	for _, input := range slices.Concat(p.manifest.Inherited, p.manifest.Inputs) {
		isHad, isFromParent := false, false
		for _, had := range byVersion[input.Version] {
			if input.Version == "" || !mayBeOneFile(input.Name, had.Name, p.manifest.Checksums[input.Name], old.Checksums[had.Name]) {
				continue
			}
			if _, ok := isParent[had.Through]; !ok {
				isParent[had.Through] = r.hasGrownInto(ctx, old, had.Through, p)
			}
			isHad = true
			isFromParent = isFromParent || isParent[had.Through]
		}
		if isHad && !isFromParent {
			return r.refuse("cannot append: %s was made from %s, which the dataset already has, so records would be added twice; "+
				"leave it out, or build anew with --append --overwrite", display.Escape(p.dir), display.Escape(input.Name))
		}
	}
	return nil
}

// mayBeOneFile judges two inputs of the same version by their checksums or, if either has none, by their names.
func mayBeOneFile(name, otherName, sum, otherSum string) bool {
	if sum != "" && otherSum != "" {
		return sum == otherSum
	}
	return mayNameOneFile(name, otherName)
}

// mayNameOneFile allows for names that are relative to different specs.
func mayNameOneFile(a, b string) bool {
	return a == b || strings.HasSuffix(a, "/"+b) || strings.HasSuffix(b, "/"+a)
}

// hasGrownInto reports whether a parent is the dataset that the old one read under a name, with all the shards that it had then.
func (r Request) hasGrownInto(ctx context.Context, old *shards.Manifest, name string, p parent) bool {
	var names storage.RealNames
	then, now := storage.Join(name, filenames.Manifest), storage.Join(p.dir, filenames.Manifest)
	if names.File(r.pathOf(then)) != names.File(now) && !r.isGone(ctx, then) {
		return false
	}
	sizes := map[string]int64{}
	for _, split := range p.manifest.Splits {
		for _, shard := range split.Shards {
			sizes[shard.Name] = shard.Bytes
		}
	}
	return !slices.ContainsFunc(old.Inputs, func(input shards.Input) bool {
		return storage.Dir(input.Name) == name && sizes[storage.Base(input.Name)] != input.Size
	})
}

// asFile returns an input without what says how it was inherited.
func asFile(input shards.Input) shards.Input {
	input.Through, input.Partial = "", false
	return input
}

func (r Request) inheritInputs(base *shards.Manifest, p parent) {
	from := p.manifest
	isLimited := r.Limit > 0 || from.Settings["--limit"] != ""
	has := map[shards.Input]bool{}
	for _, input := range base.Inherited {
		has[input] = true
	}
	base.Inherited = slices.Clip(base.Inherited)
	through := settings.InputName(r.Dir, p.dir)
	for _, input := range slices.Concat(from.Inherited, from.Inputs) {
		input.Through = through
		input.Partial = input.Partial || isLimited
		if !has[input] {
			base.Inherited, has[input] = append(base.Inherited, input), true
		}
	}
	base.Checksums = merged(from.Checksums, base.Checksums)
	base.Samples, base.Sampled = merged(from.Samples, base.Samples), merged(from.Sampled, base.Sampled)
	base.Moved = merged(from.Moved, base.Moved)
	if isLimited {
		return
	}
	for _, topic := range from.Topics {
		if !slices.ContainsFunc(base.Topics, func(t shards.Topic) bool { return t.Name == topic.Name && t.Split == topic.Split }) {
			base.Topics = append(slices.Clip(base.Topics), topic)
		}
	}
}
