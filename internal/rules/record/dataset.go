package record

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// ForDataset returns a program with the same features that reads the shards of a dataset with the given ones.
// What is stored has already been through its own feature's rules, and its labels are known by name.
func (p *Program) ForDataset(stored *schema.Spec) (*Program, error) {
	a := adapter{features: map[string]*schema.Feature{}, storedNames: map[string][]string{}}
	a.note(stored.Features, "")
	spec := *p.spec
	spec.Features = a.adapt(spec.Features, "", "")
	if a.err != nil {
		return nil, a.err
	}
	adapted, err := p.recompile(&spec, p.keys)
	if a.soundFiles != nil && err == nil {
		asFiles := spec
		asFiles.Features = a.withSoundFiles(spec.Features, "")
		adapted.asInExamples, err = p.recompile(&asFiles, p.keys)
	}
	for i := 0; err == nil && i < len(adapted.leaves); i++ {
		if l := adapted.leaves[i]; l.labels != nil {
			l.labels.storedNames = a.storedNames[l.Key]
		} else if l.class == learnedName {
			l.namesByIndex = a.storedNames[l.Key]
		}
	}
	return adapted, err
}

// Renamed returns a program with the same features, for an input that has other names for some of the fields that they read.
func (p *Program) Renamed(fields map[string]string) (*Program, error) {
	rename := func(field string) string { return cmp.Or(fields[field], field) }
	spec, keys := *p.spec, slices.Clone(p.keys)
	var renameSizes func([]schema.Feature) []schema.Feature
	renameSizes = func(features []schema.Feature) []schema.Feature {
		features = slices.Clone(features)
		for i := range features {
			f := &features[i]
			f.Features = renameSizes(f.Features)
			if len(f.Size) == 2 {
				f.Size = []string{rename(f.Size[0]), rename(f.Size[1])}
			}
		}
		return features
	}
	spec.Features = renameSizes(spec.Features)
	for i := range spec.Features {
		path := slices.Clone(spec.Features[i].InputPath())
		path[0], spec.Features[i].From = rename(path[0]), path
	}
	for i := range keys {
		keys[i].Field = rename(keys[i].Field)
	}
	return p.recompile(&spec, keys)
}

type adapter struct {
	// features holds the dataset's by key, and storedNames the classes that each of the spec's labels reads.
	features    map[string]*schema.Feature
	storedNames map[string][]string
	// soundFiles has the keys of the spec's sounds that want samples, and read a stored file.
	soundFiles []string
	err        error
}

func (a *adapter) withSoundFiles(features []schema.Feature, prefix string) []schema.Feature {
	features = slices.Clone(features)
	for i := range features {
		f := &features[i]
		if f.Features = a.withSoundFiles(f.Features, prefix+f.Name+"/"); slices.Contains(a.soundFiles, prefix+f.Name) {
			f.Media.StoreAs, f.Default = "file", ""
		}
	}
	return features
}

func (a *adapter) note(features []schema.Feature, prefix string) {
	for i := range features {
		f := &features[i]
		a.features[prefix+f.Name] = f
		a.note(f.Features, prefix+f.Name+"/")
	}
}

// adapt takes the features of a group that has the keys after prefix, and that reads those after storedPrefix.
func (a *adapter) adapt(features []schema.Feature, prefix, storedPrefix string) []schema.Feature {
	features = slices.Clone(features)
	for i := range features {
		f := &features[i]
		if own := a.features[storedPrefix+f.Name]; own != nil && slices.Equal(own.From, f.From) {
			f.From = nil
		}
		key := storedPrefix + strings.Join(f.InputPath(), "/")
		if f.IsGroup() {
			f.Features = a.adapt(f.Features, prefix+f.Name+"/", key+"/")
		} else if stored := a.features[key]; stored != nil {
			a.adaptLeaf(f, prefix+f.Name, stored)
		}
	}
	return features
}

// isResizedAlike reports whether stored images already have the form that a resize asks for.
func isResizedAlike(wanted, stored schema.Media) bool {
	wanted.Orientation, wanted.Check = stored.Orientation, stored.Check
	return wanted == stored && wanted.Resize != schema.Resize{}
}

func (a *adapter) adaptLeaf(f *schema.Feature, key string, stored *schema.Feature) {
	f.Base64 = f.Base64 && !stored.Base64
	switch {
	case f.HasSamples() && schema.LeavesOf(*stored)[0].DType == schema.Bytes:
		a.soundFiles = append(a.soundFiles, key)
	case f.Type != stored.Type:
	case f.Type == schema.Timestamp && f.Unit != stored.Unit:
		a.err = fmt.Errorf("feature %s: the dataset counts it in %s, and the spec in %s", display.Quote(key), stored.Unit, f.Unit)
	case f.Type == schema.Timestamp:
		f.Layout, f.Epoch = "", unixEpoch
	case f.Type == schema.BBox:
		f.Layout, f.Size = "", nil
	case f.Type == schema.Image && turnsByDefault(f.Media) && isResizedAlike(f.Media, stored.Media):
		f.Media.Orientation = "ignore"
	case f.Type == schema.ClassLabel && f.Names == nil && f.NumClasses == 0:
		a.storedNames[key] = stored.Names
	case f.Type == schema.ClassLabel && f.Names != nil && stored.Names != nil:
		f.IDs = nil
		if len(f.Names) >= len(stored.Names) && slices.Equal(f.Names[:len(stored.Names)], stored.Names) {
			return
		}
		isKnown := map[string]bool{}
		for _, name := range f.Names {
			isKnown[name] = true
		}
		f.IDs, a.storedNames[key] = []schema.LabelID{}, stored.Names
		for index, name := range stored.Names {
			if isKnown[name] {
				f.IDs = append(f.IDs, schema.LabelID{ID: strconv.Itoa(index), Name: name})
			}
		}
	}
}
