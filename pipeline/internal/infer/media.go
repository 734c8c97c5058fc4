package infer

import (
	"context"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/archive"
	"github.com/recordmill/recordmill/internal/audio"
	"github.com/recordmill/recordmill/internal/imagehead"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/specs"
)

// seenMedia is what a field's bytes were, as images or as audio.
type seenMedia struct {
	images int
	// sizes holds a few of the images' heights and widths, and sounds counts the audio files by their headers.
	sizes  map[[2]int]bool
	sounds map[audio.Head]int
}

// add returns why some bytes are no image, unless they are one or are audio.
func (m *seenMedia) add(data []byte) error {
	if m.sounds == nil {
		m.sizes, m.sounds = map[[2]int]bool{}, map[audio.Head]int{}
	}
	if sound, err := audio.Open(data); err == nil {
		m.sounds[sound.Head]++
		return nil
	}
	head, err := imagehead.Read(data)
	if err == nil {
		m.images++
	}
	if err == nil && len(m.sizes) < 2 {
		m.sizes[[2]int{head.Height, head.Width}] = true
	}
	return err
}

// isMedia reports whether most of the field's values are images, or audio.
func (s *shape) isMedia() bool { return s.has(someBytes) && !s.has(aString) && 2*s.notMedia < s.values }

// mediaFeature proposes an image or audio, under that name.
func (s *shape) mediaFeature(from string) proposal {
	if s.media.images > 0 || len(s.media.sounds) == 0 {
		f := proposal{Feature: specs.Feature{Name: "image", Type: specs.Image, From: []string{from}}}
		if len(s.media.sizes) > 1 {
			f.comment = "the sizes differ; to batch them, add resize: {height: 224, width: 224, crop: center}"
		}
		return f
	}
	heads := slices.SortedFunc(maps.Keys(s.media.sounds), func(a, b audio.Head) int {
		return 1e6*(s.media.sounds[b]-s.media.sounds[a]) + b.Rate - a.Rate
	})
	f := proposal{Feature: specs.Feature{Name: "audio", Type: specs.Audio, From: []string{from}, Media: specs.Media{SampleRate: heads[0].Rate}}}
	if slices.ContainsFunc(heads, func(h audio.Head) bool { return h.Channels != heads[0].Channels }) {
		f.Media.Channels, f.comment = 1, "the files' channels differ, so each is mixed down to one"
	} else if heads[0].Channels > 1 {
		f.Media.Channels = heads[0].Channels
	}
	return f
}

// becomeMedia makes a feature an image or audio, whose bytes were seen in a field.
func (f *proposal) becomeMedia(field *shape) {
	media := field.mediaFeature("")
	f.DType, f.Type, f.Media, f.comment = "", media.Type, media.Media, media.comment
}

// isFileStruct reports whether objects are Hugging Face's {bytes, path}, with images or audio in them.
func (s *shape) isFileStruct() bool {
	return len(s.names) == 2 && s.fields["path"] != nil && s.fields["bytes"] != nil && s.fields["bytes"].isMedia()
}

// A hubFeature is one in the metadata that Hugging Face's datasets writes into Parquet and Arrow files.
type hubFeature struct {
	Type    string `json:"_type"`
	Names   []string
	Feature json.RawMessage
}

func applyHubMetadata(metadata string, features []proposal) {
	var file struct {
		Info struct{ Features json.RawMessage }
	}
	if json.Unmarshal([]byte(metadata), &file) == nil {
		(&proposal{members: features}).applyHubFeature(file.Info.Features)
	}
}

func (f *proposal) applyHubFeature(description json.RawMessage) {
	var own hubFeature
	var list []json.RawMessage
	var members map[string]json.RawMessage
	// Each kind of description fails to be read as the others.
	_, _, _ = json.Unmarshal(description, &own), json.Unmarshal(description, &list), json.Unmarshal(description, &members)
	switch {
	case len(list) == 1:
		f.applyHubFeature(list[0])
	case own.Type != "" && own.Feature != nil:
		f.applyHubFeature(own.Feature)
	case own.Type == "ClassLabel" && own.Names != nil && f.DType.Bits() > 0 && f.Shape == nil:
		label := numberedLabel(own.Names)
		f.DType, f.Type, f.Names, f.IDs, f.comment = "", label.Type, label.Names, label.IDs, ""
		if f.Optional && f.SequenceRank == 0 {
			f.Optional, f.Default = false, "-1"
		}
	case (own.Type == "Image" || own.Type == "Audio") && f.members != nil:
		f.Type, f.members, f.isLeftOut = specs.Type(strings.ToLower(own.Type)), nil, false // the rows have only paths
	default:
		for i := range f.members {
			f.members[i].applyHubFeature(members[f.members[i].Name])
		}
	}
}

// isWebDataset reports whether the first file is a tar whose members mostly share their keys with others.
func isWebDataset(ctx context.Context, input specs.Input) bool {
	input.Format = "webdataset"
	tars, err := sources.Find(ctx, &specs.Spec{Input: input}, sources.FindOptions{})
	if err != nil || !archive.HasName(tars[0].Path) || strings.EqualFold(path.Ext(tars[0].Path), ".zip") {
		return false
	}
	var members []sources.File
	counts, sharing := map[string]int{}, 0
	err = storage.Walk(ctx, tars[0].Path, func(info storage.Info) error {
		name, _ := storage.Below(tars[0].Path, info.Path)
		members = append(members, sources.File{Path: info.Path, Size: info.Size, IsPipe: info.IsPipe})
		counts[sources.WebDatasetKey(name)]++
		return nil
	})
	for key, count := range counts {
		if key != "" && count > 1 {
			sharing += count
		}
	}
	return err == nil && 10*sharing > 9*(len(members)-counts[""]) && detectionFormat(ctx, members) == ""
}

// mostlyMedia returns the images, or else the audio files, if a few files of other kinds stand among them.
func mostlyMedia(files []sources.File) []sources.File {
	for _, hasName := range []func(string) bool{imagehead.HasName, audio.HasName} {
		media := slices.DeleteFunc(slices.Clone(files), func(f sources.File) bool { return !hasName(f.Path) })
		if len(media) < len(files) && 4*len(media) >= 3*len(files) {
			return media
		}
	}
	return nil
}

// withGlobFor narrows each path to the extensions of some files.
func withGlobFor(files []sources.File, given []specs.Split) (splits []specs.Split) {
	extensions := map[string]bool{}
	for _, file := range files {
		extensions[path.Ext(file.Path)[1:]] = true
	}
	glob := strings.Join(slices.Sorted(maps.Keys(extensions)), ",")
	if len(extensions) > 1 {
		glob = "{" + glob + "}"
	}
	for _, split := range given {
		split.Paths = slices.Clone(split.Paths)
		for i := range split.Paths {
			split.Paths[i] = storage.Join(split.Paths[i], "**", "*."+glob)
		}
		splits = append(splits, split)
	}
	return splits
}

var arrayPattern = regexp.MustCompile(`(?i)^(?:(\w+)_(train|test|val|valid|validation)|(train|test|val|valid|validation)_(\w+))$`)

// arraySplits returns the splits of a .npz file whose arrays are named as x_train and x_test are.
func arraySplits(ctx context.Context, given []specs.Split, files []sources.File) (splits []specs.Split) {
	if len(given) > 1 || given[0].IsNamed || !strings.EqualFold(path.Ext(files[0].Path), ".npz") {
		return nil
	}
	names, _ := sources.ArrayNames(ctx, files[0]) // reading the file meets any error again
	for _, name := range names {
		match := arrayPattern.FindStringSubmatch(name)
		if match == nil {
			continue
		}
		field, split := match[1]+match[4], strings.ToLower(match[2]+match[3])
		if !slices.ContainsFunc(splits, func(s specs.Split) bool { return s.Name == split }) {
			splits = append(splits, specs.Split{Name: split, Paths: given[0].Paths, Fields: map[string]string{}, IsNamed: true})
		}
		splits[slices.IndexFunc(splits, func(s specs.Split) bool { return s.Name == split })].Fields[field] = name
	}
	if len(splits) < 2 || slices.ContainsFunc(splits, func(s specs.Split) bool { return len(s.Fields) != len(splits[0].Fields) }) {
		return nil
	}
	return splits
}

// renameFields gives the arrays that were seen their fields' names.
func (s *shape) renameFields(fields map[string]string) {
	for field, name := range fields {
		if i := slices.Index(s.names, name); i >= 0 {
			s.names[i], s.fields[field] = field, s.fields[name]
		}
	}
}
