package infer

import (
	"context"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/specs"
)

var (
	splitFolderPattern = regexp.MustCompile(`(?i)^(train(ing)?|test(ing)?|val(id(ation)?)?|dev|eval)(_?\d+)?$`)
	imagePattern       = regexp.MustCompile(`(?i)\.(png|jpe?g)$`)
	annotationsPattern = regexp.MustCompile(`(?i)\.(json|jsonl|csv|tsv)$`)
)

// splitsByFolder returns a split for each folder, if one path holds only folders that are named for splits.
func splitsByFolder(given []specs.Split, files []sources.File) (splits []specs.Split) {
	if len(given) > 1 || given[0].IsNamed || len(given[0].Paths) > 1 {
		return nil
	}
	for _, file := range files {
		folder, _, isBelow := strings.Cut(filepath.ToSlash(file.Path[file.RootLength:]), "/")
		if !isBelow || !splitFolderPattern.MatchString(folder) || storage.Join(given[0].Paths[0]) != storage.Join(file.Path[:file.RootLength], ".") {
			return nil
		}
		if !slices.ContainsFunc(splits, func(s specs.Split) bool { return s.Name == folder }) {
			splits = append(splits, specs.Split{Name: folder, Paths: []string{storage.Join(given[0].Paths[0], folder)}, IsNamed: true})
		}
	}
	if len(splits) < 2 {
		return nil
	}
	return splits
}

// annotationFiles returns splits of only the tables and JSON files, if each split has a few of them among its images.
func annotationFiles(given []specs.Split, files []sources.File) (splits []specs.Split) {
	for _, split := range given {
		images := 0
		split.Paths = nil
		for _, file := range files {
			switch {
			case file.Split != split.Name:
			case imagePattern.MatchString(file.Path):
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
func arrange(ctx context.Context, input *specs.Input, warn func(string)) (files []sources.File, hasImagesBeside bool, err error) {
	files, err = sources.Find(ctx, &specs.Spec{Input: *input}, sources.FindOptions{Warn: warn})
	use := func(splits []specs.Split, note string) bool {
		if splits != nil && err == nil {
			warn(note)
			input.Splits = splits
			files, err = sources.Find(ctx, &specs.Spec{Input: *input}, sources.FindOptions{})
		}
		return splits != nil
	}
	use(splitsByFolder(input.Splits, files), "the folders are named for splits, so each is one")
	if splits := annotationFiles(input.Splits, files); splits != nil && input.Format != "files" {
		hasImagesBeside = use(splits, "the records are those of "+display.Escape(splits[0].Paths[0])+"; for a record an image give --format=files")
	}
	return files, hasImagesBeside, err
}

// withImage adds a feature for the first field whose first value names an image beside the file.
func withImage(ctx context.Context, file sources.File, root *shape, features []proposal) []proposal {
	features = slices.DeleteFunc(features, func(f proposal) bool { return f.Type == specs.Image && f.isLeftOut })
	for _, name := range root.names {
		example := strings.ReplaceAll(root.fields[name].example, `\`, "/")
		for _, folder := range []string{"", "images"} {
			if _, err := storage.Stat(ctx, storage.Join(storage.Dir(file.Path), folder, example)); err != nil || !imagePattern.MatchString(path.Base(example)) {
				continue
			}
			image := proposal{Feature: specs.Feature{Name: freeName("image", features), Type: specs.Image, From: []string{name}}}
			if folder != "" {
				image.Root, _ = storage.Abs(storage.Join(storage.Dir(file.Path), folder)) // it has been found
			}
			return append(features, image)
		}
	}
	return features
}

func freeName(name string, features []proposal) string {
	for slices.ContainsFunc(features, func(f proposal) bool { return f.Name == name }) {
		name += "_"
	}
	return name
}
