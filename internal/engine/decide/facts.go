package decide

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/operators/features"
	"github.com/recordmill/recordmill/internal/operators/learn"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// The names of the facts that say what a feature's values mean as they are read. Its key follows.
const (
	tokenizerFact = "tokenizer of "
	scaleFact     = "scale of "
	classesFact   = "classes of "
)

var meanings = []string{tokenizerFact, scaleFact, classesFact, features.RateFact, operator.VocabularyFact}

// An origin is where some of a dataset's records come from. Its facts are by the spec's keys, and an empty one says "not scaled".
type origin struct {
	name  string
	facts map[string]string
}

// inheritFacts gives the next dataset those of all its origins, which must agree.
func (r Request) inheritFacts(ctx context.Context, dir string, d *Decision, files []sources.File, parents []parent) error {
	var origins []origin
	if d.Target.Extends {
		old, err := r.oldOrigin(ctx, dir, d.Current, parents)
		if err != nil {
			return err
		}
		origins = append(origins, old)
	}
	for _, p := range parents {
		facts, err := r.of(p.source).factsAsRead(ctx, p)
		if err != nil {
			return err
		}
		origins = append(origins, origin{p.dir, facts})
	}
	for _, spec := range r.BySource() {
		isRaw := func(f sources.File) bool { return !f.IsInDataset && f.Source == spec.SourceName() }
		if i := slices.IndexFunc(files, isRaw); i >= 0 {
			origins = append(origins, origin{files[i].Path, unscaled(spec.Leaves())})
		}
	}
	facts, sourceOf := map[string]string{}, map[string]string{}
	for _, o := range origins {
		for _, name := range slices.Sorted(maps.Keys(o.facts)) {
			if known, ok := facts[name]; ok && known != o.facts[name] {
				return disagreement(name, sourceOf[name], o.name, known, o.facts[name])
			}
			facts[name], sourceOf[name] = o.facts[name], o.name
		}
	}
	maps.DeleteFunc(facts, func(_, fact string) bool { return fact == "" })
	for _, leaf := range r.scaledInSteps() {
		facts[settings.StepScaleFact+leaf.Key] = cmp.Or(leaf.Feature.Scale, "buckets")
	}
	d.Target.Base.Facts = facts
	return nil
}

func disagreement(name, a, b, ofA, ofB string) error {
	if ofA == "" {
		a, b = b, a
	}
	a, b = display.Escape(a), display.Escape(b)
	message := fmt.Sprintf("%s and %s differ in the %s, so their values do not mean the same; ", a, b, display.Escape(name))
	switch key := display.Quote(strings.TrimPrefix(name, scaleFact)); {
	case ofA == "" || ofB == "":
		message = fmt.Sprintf("%s has scaled values of %s and %s has unscaled ones; "+
			"make a dataset of those with the same scale or buckets and --learned first", a, key, b)
	case strings.HasPrefix(name, classesFact):
		message += "read it as a class_label with names or learn"
	default:
		message += "build them alike"
	}
	return &shards.Refusal{Message: message + ", or build one dataset from the input of both"}
}

func unscaled(leaves []schema.Leaf) map[string]string {
	facts := map[string]string{}
	for _, leaf := range leaves {
		if leaf.Feature.Value.Text == "" {
			facts[scaleFact+leaf.Key] = ""
		}
	}
	return facts
}

// oldOrigin describes the input that a dataset has had so far.
func (r Request) oldOrigin(ctx context.Context, dir string, old *shards.Manifest, parents []parent) (origin, error) {
	o := origin{r.Output.Dir, map[string]string{}}
	// A dataset of an older release has no facts, but what it has read of a parent agrees with that.
	hasReadParent := slices.ContainsFunc(parents, func(p parent) bool {
		name := settings.InputName(r.Dir, p.dir)
		return slices.ContainsFunc(old.Inputs, func(input shards.Input) bool { return storage.Dir(input.Name) == name })
	})
	if parents != nil && !hasReadParent && old.Records() > 0 {
		stored, err := sources.StoredSpec(ctx, dir)
		if err != nil {
			return o, err
		}
		o.facts = unscaled(slices.DeleteFunc(r.Leaves(), func(l schema.Leaf) bool { return l.Optional && storedKey(stored, l.Key) == "" }))
	}
	maps.Copy(o.facts, old.Facts)
	return o, nil
}

// storedKey returns the key under which a dataset stores a feature, which a group may have taken in, or "".
func storedKey(stored *schema.Spec, key string) (found string) {
	for _, leaf := range stored.Leaves() {
		if leaf.Key == key || found == "" && strings.HasSuffix(leaf.Key, "/"+key) {
			found = leaf.Key
		}
	}
	return found
}

// A field is a feature of the spec, with the one of a dataset that it reads.
type field struct{ own, stored schema.Leaf }

// fieldsIn pairs features as record.Program.ForDataset does.
func (r Request) fieldsIn(stored *schema.Spec) (fields []field) {
	byKey := map[string]schema.Leaf{}
	for _, leaf := range stored.Leaves() {
		byKey[leaf.Key] = leaf
	}
	for _, leaf := range r.Leaves() {
		var path []string
		own, theirs := r.Features, stored.Features
		for _, name := range leaf.Path {
			f := featureNamed(own, name)
			from := f.InputPath()
			if twin := featureNamed(theirs, name); twin.Name != "" && slices.Equal(twin.From, f.From) {
				from = []string{name}
			}
			for _, part := range from {
				theirs = featureNamed(theirs, part).Features
			}
			own, path = f.Features, append(path, from...)
		}
		if read, ok := byKey[strings.Join(path, "/")]; ok && leaf.Feature.Value.Text == "" {
			fields = append(fields, field{leaf, read})
		}
	}
	return fields
}

func featureNamed(among []schema.Feature, name string) schema.Feature {
	if i := slices.IndexFunc(among, func(f schema.Feature) bool { return f.Name == name }); i >= 0 {
		return among[i]
	}
	return schema.Feature{}
}

// factsAsRead returns those of a parent that bear on what the spec reads. It refuses a feature that would misread its field.
func (r Request) factsAsRead(ctx context.Context, p parent) (map[string]string, error) {
	all, err := p.facts(ctx)
	if err != nil {
		return nil, err
	}
	facts, ofStored := map[string]string{}, map[string]string{}
	for name, fact := range all {
		for _, meaning := range meanings {
			key, ok := strings.CutPrefix(name, meaning)
			if !ok {
				continue
			}
			if key = storedKey(p.spec, key); key != "" {
				ofStored[meaning+key] = fact
			} else {
				facts[name] = fact // any feature may have been made from one that is not stored
			}
		}
	}
	for _, f := range r.fieldsIn(p.spec) {
		own, stored, key := f.own.Feature, f.stored.Feature, f.stored.Key
		facts[scaleFact+f.own.Key] = ofStored[scaleFact+key]
		if ofStored[scaleFact+key] != "" && r.Learned != "" && r.scales(f.own) {
			return nil, &shards.Refusal{Message: fmt.Sprintf("%s stores %s already scaled or in buckets, and --learned would scale it again; "+
				"take scale or buckets out of the spec", display.Escape(p.dir), display.Quote(key))}
		}
		rate, classes := ofStored[features.RateFact+key], ofStored[classesFact+key]
		if stored.Media.SampleRate > 0 {
			rate = strconv.Itoa(stored.Media.SampleRate)
		}
		if stated := own.Media.SampleRate; stated > 0 && stored.Type == schema.Audio && !stored.HasSamples() {
			rate = "" // a file is resampled
		} else if stated > 0 && rate != "" && rate != strconv.Itoa(stated) {
			return nil, &shards.Refusal{Message: fmt.Sprintf("%s stores %s at the sample rate %s, and the feature %s has sample_rate %d; "+
				"stored samples are not resampled, so build from the sound files", display.Escape(p.dir), display.Quote(key), rate, display.Quote(f.own.Key), stated)}
		}
		if stored.Names != nil {
			classes = settings.Hash(stored.Names)[:16]
		}
		if stored.Names != nil && own.Type == schema.ClassLabel && (own.Names != nil || own.NumClasses == 0) {
			classes = "" // it goes by name
		}
		inherited := map[string]string{
			features.RateFact: rate, classesFact: classes,
			tokenizerFact: ofStored[tokenizerFact+key], operator.VocabularyFact: ofStored[operator.VocabularyFact+key],
		}
		for meaning, fact := range inherited {
			if fact != "" {
				facts[meaning+f.own.Key] = fact
			}
		}
	}
	return facts, nil
}

// facts returns those that a dataset has inherited, with those that its own build has added.
func (p parent) facts(ctx context.Context) (map[string]string, error) {
	m, facts := p.manifest, map[string]string{}
	maps.Copy(facts, m.Facts)
	for name, hash := range m.Settings {
		if key, ok := strings.CutPrefix(name, features.TokenizerSetting); ok {
			facts[tokenizerFact+key] = hash
		}
	}
	var learned learn.Learned
	for _, file := range m.Files {
		if escaped, ok := strings.CutSuffix(file.Name, filenames.TokenizerSuffix); ok {
			key, _ := url.PathUnescape(escaped) // a name that is none matches no feature
			facts[tokenizerFact+key] = fmt.Sprintf("%d bytes with the checksum %08x", file.Bytes, file.CRC32C)
		}
		if file.Name != filenames.Learned {
			continue
		}
		if err := storage.ReadJSON(ctx, storage.Join(p.dir, file.Name), &learned); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(learned.Features)) {
		key, _, _ := strings.Cut(name, " of step ")
		way := cmp.Or(m.Settings["scale of "+name], m.Facts[settings.StepScaleFact+key])
		switch figures := learned.Features[name]; {
		case figures.Bounds != nil:
			facts[scaleFact+key] = settings.Hash(facts[scaleFact+key], figures.Bounds)[:16]
		case figures.By != "":
			facts[scaleFact+key] = settings.Hash(facts[scaleFact+key], way, figures)[:16]
		case figures.Moments != nil && way != "":
			facts[scaleFact+key] = settings.Hash(facts[scaleFact+key], way, figures.Moments)[:16]
		}
	}
	return facts, nil
}

func (r Request) scaledInSteps() (scaled []schema.Leaf) {
	for _, step := range r.Steps {
		made, _ := step.Settings.([]schema.Feature)
		scaled = append(scaled, slices.DeleteFunc(schema.LeavesOf(made...), func(l schema.Leaf) bool { return !l.Feature.Rescales() })...)
	}
	return scaled
}

// scales reports whether one of the spec's own features is scaled or put into buckets, at once or by a step.
func (r Request) scales(own schema.Leaf) bool {
	return own.Feature.Rescales() || slices.ContainsFunc(r.scaledInSteps(), func(l schema.Leaf) bool {
		return l.Key == own.Key || strings.Join(l.Feature.InputPath(), "/") == own.Key
	})
}
