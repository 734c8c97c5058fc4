package infer

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/rules/audio"
	"github.com/recordmill/recordmill/internal/rules/ffmpeg"
	"github.com/recordmill/recordmill/internal/rules/imagehead"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/archive"
	"github.com/recordmill/recordmill/internal/support/display"
)

// splitWords matches what people commonly call a split.
const splitWords = `train(?:ing)?|test(?:ing)?|val(?:id(?:ation)?)?|dev|eval`

var (
	splitFolderPattern = regexp.MustCompile(`(?i)^(` + splitWords + `)(_?\d+)?$`)
	annotationsPattern = regexp.MustCompile(`(?i)\.(json|jsonl|csv|tsv)$`)
)

func withPath(splits []schema.Split, name, path string) []schema.Split {
	i := slices.IndexFunc(splits, func(s schema.Split) bool { return s.Name == name })
	if i < 0 {
		return append(splits, schema.Split{Name: name, Paths: []string{path}, IsNamed: true})
	} else if !slices.Contains(splits[i].Paths, path) {
		splits[i].Paths = append(splits[i].Paths, path)
	}
	return splits
}

// splitsByFolder returns a split for each folder, if every file of one path lies below one of some folders side by side that are named for splits.
func splitsByFolder(given []schema.Split, files []sources.File) (splits []schema.Split) {
	if len(given) > 1 || given[0].IsNamed || len(given[0].Paths) > 1 {
		return nil
	}
	parents := map[string]bool{}
	for _, file := range files {
		folders := strings.Split(filepath.ToSlash(storage.Dir(file.BelowRoot())), "/")
		depth := slices.IndexFunc(folders, splitFolderPattern.MatchString)
		if depth < 0 || storage.Join(given[0].Paths[0]) != storage.Join(file.Path[:file.RootLength], ".") {
			return nil
		}
		parents[path.Join(folders[:depth]...)], splits = true, withPath(splits, folders[depth], storage.Join(given[0].Paths[0], folders[:depth+1]...))
	}
	if len(splits) < 2 || len(parents) > 1 {
		return nil
	}
	return splits
}

func isMediaName(name string) bool {
	return imagehead.HasName(name) || audio.HasName(name) || ffmpeg.HasVideoName(name)
}

// annotationFiles returns splits of only the tables and JSON files, if each split has a few of them among its images.
func annotationFiles(given []schema.Split, files []sources.File) (splits []schema.Split) {
	for _, split := range given {
		images := 0
		split.Paths = nil
		for _, file := range files {
			switch {
			case file.Split != split.Name:
			case isMediaName(file.Path):
				images++
			case annotationsPattern.MatchString(file.Path):
				split.Paths = append(split.Paths, file.Path)
			}
		}
		if images == 0 || len(split.Paths) == 0 || len(split.Paths) > 3 {
			return nil
		}
		splits = append(splits, split)
	}
	return splits
}

// arrange finds the files, and changes the input's splits to what their folders show.
func arrange(ctx context.Context, o *Options) (files []sources.File, hasImagesBeside bool, err error) {
	input, warn := &o.Input, o.Warn
	if splits, err := splitsOfCard(ctx, o); err != nil {
		return nil, false, err
	} else if splits != nil {
		input.Splits = splits
	}
	if input.Format == "" && isWebDataset(ctx, *input) {
		input.Format = "webdataset"
	}
	var warnings []string
	if files, err = sources.Find(ctx, &schema.Spec{Input: *input}, sources.FindOptions{Warn: func(w string) { warnings = append(warnings, w) }}); err != nil {
		return nil, false, err
	}
	if input.Format == "" {
		input.Format = detectionFormat(ctx, files)
		if input.Format == "" && hasMasks(ctx, *input, files) {
			input.Format = "masks"
		}
		if input.Format == "" && areLooseSamples(ctx, *input) {
			input.Format = "webdataset"
		}
		if lists := vocSplits(input.Splits, files); input.Format == "voc" && lists != nil {
			input.Splits = lists
		}
		if input.Format != "" {
			warnings = nil
			files, err = sources.Find(ctx, &schema.Spec{Input: *input}, sources.FindOptions{Warn: warn})
		}
	}
	for _, warning := range warnings {
		warn(warning)
	}
	if err != nil {
		return nil, false, err
	}
	use := func(splits []schema.Split, note string) bool {
		if splits != nil && err == nil {
			warn(note)
			input.Splits = splits
			files, err = sources.Find(ctx, &schema.Spec{Input: *input}, sources.FindOptions{})
		}
		return splits != nil
	}
	if o.GuessesPerFile && (input.Format == "" || input.Format == "npy") && areArraySamples(files) {
		input.PerFile = true
		warn("each file is taken to be one sample; if the first dimension of its arrays counts records, give --per_file=false")
	}
	use(arraySplits(ctx, input.Splits, files), "the arrays are named for splits, so each split reads its own")
	use(splitsByFolder(input.Splits, files), "the folders are named for splits, so each is one")
	if splits := annotationFiles(input.Splits, files); splits != nil && input.Format != "files" {
		hasImagesBeside = use(splits, "the records are those of "+display.Escape(splits[0].Paths[0])+"; for a record an image give --format=files")
	} else if media := mostlyMedia(files); media != nil && input.Format == "" {
		use(splitsByFolder(input.Splits, media), "the folders are named for splits, so each is one")
		// A glob cannot be put below every kind of path.
		narrowed := schema.Input{Splits: withGlobFor(media, input.Splits)}
		if found, _ := sources.Find(ctx, &schema.Spec{Input: narrowed}, sources.FindOptions{}); len(found) == len(media) && len(files) > len(media) {
			use(narrowed.Splits, "the paths leave out "+display.Count(len(files)-len(media), "file")+" of other kinds")
		}
	}
	return files, hasImagesBeside, err
}

// withImage adds a feature for the first field whose first value names an image or audio beside the file.
func withImage(ctx context.Context, file sources.File, root *shape, features []proposal) []proposal {
	features = slices.DeleteFunc(features, func(f proposal) bool { return f.Type == schema.Image && f.isLeftOut })
	for _, name := range root.names {
		example := strings.ReplaceAll(root.fields[name].example, `\`, "/")
		for _, folder := range mediaFolders(ctx, storage.Dir(file.Path), example) {
			var seen shape
			data, _, err := storage.ReadInside(ctx, storage.Join(storage.Dir(file.Path), folder), example, schema.DefaultMaxRecordSize)
			if err != nil {
				continue
			}
			_ = seen.media.add(data) // trying the spec words what is wrong with it
			image := seen.mediaFeature(name)
			image.Name = freeName(image.Name, features)
			if folder != "" {
				image.Root, _ = storage.Abs(storage.Join(storage.Dir(file.Path), folder)) // it has been found
			}
			return append(features, image)
		}
	}
	return features
}

// mediaFolders returns those below dir in which a table's path may start. An archive may hold a folder of its own name.
func mediaFolders(ctx context.Context, dir, path string) []string {
	if !isMediaName(path) {
		return nil
	}
	folders := []string{"", "images", "audio", "clips", "videos"}
	infos, _ := storage.List(ctx, dir) // the table in it has been read
	for _, info := range infos {
		if name := storage.Base(info.Path); archive.HasName(name) {
			stem, _, _ := strings.Cut(name, ".")
			folders = append(folders, name, name+"/"+stem, name+"/images")
		}
	}
	return folders
}

func freeName(name string, features []proposal) string {
	for slices.ContainsFunc(features, func(f proposal) bool { return f.Name == name }) {
		name += "_"
	}
	return name
}

// isWebDataset reports whether the first file is a tar whose members mostly share their keys with others.
func isWebDataset(ctx context.Context, input schema.Input) bool {
	input.Format = "webdataset"
	tars, err := sources.Find(ctx, &schema.Spec{Input: input}, sources.FindOptions{})
	if err != nil || !archive.HasName(storage.Base(tars[0].Path)) || strings.EqualFold(path.Ext(tars[0].Path), ".zip") {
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
	for _, hasName := range []func(string) bool{imagehead.HasName, audio.HasName, ffmpeg.HasVideoName} {
		media := slices.DeleteFunc(slices.Clone(files), func(f sources.File) bool { return !hasName(f.Path) })
		if len(media) < len(files) && 4*len(media) >= 3*len(files) {
			return media
		}
	}
	return nil
}

// withGlobFor narrows each path to the extensions of some files.
func withGlobFor(files []sources.File, given []schema.Split) (splits []schema.Split) {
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
