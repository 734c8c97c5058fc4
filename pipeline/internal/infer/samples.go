package infer

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
)

// areLooseSamples reports whether most files in the input are images or sounds with a caption or JSON of the same name beside them.
func areLooseSamples(ctx context.Context, input schema.Input) bool {
	input.Format = "webdataset"
	samples, _ := sources.Find(ctx, &schema.Spec{Input: input}, sources.FindOptions{}) // without any, it is another layout
	captioned := 0
	for _, sample := range samples {
		hasMedia, hasText := false, false
		for file := &sample; file != nil; file = file.Partner {
			hasMedia = hasMedia || isMediaName(file.Path)
			hasText = hasText || slices.Contains([]string{".txt", ".caption", ".json", ".cls"}, path.Ext(strings.TrimSuffix(file.Path, ".gz")))
		}
		if hasMedia && hasText {
			captioned++
		}
	}
	return 2*captioned > len(samples)
}

// withOneImage replaces the fields of images in different formats with one, if every sample has just one of those.
func withOneImage(root *shape, records int, features []proposal) []proposal {
	var fields []string
	images := 0
	for _, name := range root.names {
		if sources.IsImageField(name) {
			fields, images = append(fields, name), images+root.fields[name].values
		}
	}
	isField := func(f proposal) bool { return slices.Contains(fields, f.InputPath()[0]) }
	if len(fields) < 2 || images != records || slices.Contains(root.names, "image") {
		return features
	}
	image := proposal{Feature: schema.Feature{Name: "image", Type: schema.Image}, comment: "the sample's " + strings.Join(fields, " or ") + " file"}
	image.Media.Channels = 3
	return append([]proposal{image}, slices.DeleteFunc(features, isField)...)
}

var namedAsPart = regexp.MustCompile(`(?i)part|shard|chunk|batch|-of-`)

// areArraySamples guesses that each NumPy file is one sample: they are many and small, and not named as parts of a whole.
func areArraySamples(files []sources.File) bool {
	const fewest, largest = 4, 16 << 20
	isOther := func(f sources.File) bool {
		name := storage.Base(f.Path)
		isArray := strings.EqualFold(path.Ext(name), ".npy") || strings.EqualFold(path.Ext(name), ".npz")
		return !isArray || f.Size > largest || namedAsPart.MatchString(name) || splitFolderPattern.MatchString(strings.TrimSuffix(name, path.Ext(name)))
	}
	return len(files) >= fewest && !slices.ContainsFunc(files, isOther)
}

// arrayFeatures keeps a file's arrays, and adds its path and a class for each folder.
// An array hides the field of its name.
func arrayFeatures(ctx context.Context, files []sources.File, found []proposal) []proposal {
	names, _ := sources.ArrayNames(ctx, files[0]) // a .npy file has none
	arrays := slices.DeleteFunc(found, func(f proposal) bool {
		return slices.Contains([]string{"path", "name", "folder", "content"}, f.Name) && !slices.Contains(names, f.Name)
	})
	return append(arrays, slices.DeleteFunc(placeFeatures(files), func(f proposal) bool {
		return slices.Contains(names, f.Name) || slices.Contains(names, f.InputPath()[0])
	})...)
}
