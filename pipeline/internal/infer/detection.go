package infer

import (
	"context"
	"encoding/json"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/rules/imagehead"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/specs"
)

var (
	vocPattern     = regexp.MustCompile(`<annotation[\s>]`)
	yoloPattern    = regexp.MustCompile(`^\W*\d+([ \t]+[-+.\deE]+){4,}\s*(\n|$)`)
	vocListPattern = regexp.MustCompile(`(^|/)ImageSets/Main/(train|val|test)\.txt$`)
	namesPattern   = regexp.MustCompile(`(?i)^(.*\.ya?ml|.*\.names|(classes|labels)\.txt)$`)
)

// detectionFormat returns "voc" or "yolo" if some of the first files are annotations in that layout, or else "".
func detectionFormat(ctx context.Context, files []sources.File) string {
	hasImages, tried := slices.ContainsFunc(files, func(f sources.File) bool { return imagehead.HasName(f.Path) }), map[string]int{}
	for _, file := range files {
		extension := strings.ToLower(path.Ext(file.Path))
		tried[extension]++
		if file.IsPipe || file.Size == 0 || tried[extension] > 100 || extension != ".xml" && (extension != ".txt" || !hasImages) {
			tried[extension]--
			continue
		}
		text, _ := storage.ReadAtMost(ctx, file.Path, 1<<20) // a larger file is no annotation
		if extension == ".xml" && vocPattern.Match(text) {
			return "voc"
		} else if extension == ".txt" && yoloPattern.Match(text) {
			return "yolo"
		}
	}
	return ""
}

// vocSplits returns a split for each of the usual lists.
func vocSplits(given []schema.Split, files []sources.File) (splits []schema.Split) {
	for i := 0; i < len(files) && len(given) == 1 && !given[0].IsNamed; i++ {
		if match := vocListPattern.FindStringSubmatch(filepath.ToSlash(files[i].Path)); match != nil {
			splits = withPath(splits, match[2], files[i].Path)
		}
	}
	return splits
}

// classNames returns those of the first file of names that stands beside a record's files, or a few folders above them.
func classNames(ctx context.Context, file sources.File) []string {
	dir, _ := storage.Abs(storage.Dir(file.Path)) // the file has been read
	dirs := []string{dir, storage.Dir(dir), storage.Join(dir, "..", "labels"), storage.Join(dir, "..", "..")}
	if file.Partner != nil {
		dirs = append(dirs, storage.Dir(file.Partner.Path))
	}
	for _, dir := range dirs {
		infos, _ := storage.List(ctx, dir) // a folder above the input may be closed to us
		for _, info := range infos {
			if info.IsDir || info.IsPipe || !namesPattern.MatchString(storage.Base(info.Path)) {
				continue
			}
			absolute, _ := storage.Abs(info.Path)
			quoted, _ := json.Marshal(absolute)
			if spec, err := specs.Parse([]byte("{name: a, features: {a: {type: class_label, names_file: " + string(quoted) + "}}}")); err == nil {
				return spec.Features[0].Names
			}
		}
	}
	return nil
}

// numberedLabel is for data that holds the indices of some names.
func numberedLabel(names []string) schema.Feature {
	label := schema.Feature{Name: "label", Type: schema.ClassLabel}
	isPlain := true
	for i, name := range names {
		label.IDs = append(label.IDs, schema.LabelID{ID: strconv.Itoa(i), Name: className(name)})
		isPlain = isPlain && name == className(name) && !values.IsNumber([]byte(name)) && !slices.Contains(names[:i], name)
	}
	if isPlain {
		label.Names, label.IDs = names, nil
	}
	return label
}

// detectionFeatures proposes an image and its labelled boxes, and keeps what else was found of each object.
func detectionFeatures(ctx context.Context, format string, files []sources.File, root *shape, found []proposal) (features []proposal) {
	names := classNames(ctx, files[0])
	label, box := proposal{Feature: numberedLabel(names)}, proposal{Feature: schema.Feature{Name: "bbox", Type: schema.BBox}}
	if format == "yolo" {
		label.From, box.Layout, box.Clip, box.comment = []string{"class"}, "cxcywh", true, "rounding leaves some boxes just outside their image"
	} else {
		label.Feature = schema.Feature{Name: "label", Type: schema.ClassLabel, From: []string{"name"}, Names: names}
		box.Layout, box.Size = "xyxy", []string{"width", "height"}
	}
	if names == nil && format == "yolo" {
		label.Type, label.DType, label.comment = "", schema.Int64, "no file of class names was found; type: class_label with names_file would read one"
	} else if names == nil {
		label.Learn = new(schema.Learn)
	}
	objects := proposal{Feature: schema.Feature{Name: "objects", SequenceRank: 1}, members: []proposal{label, box}}
	for _, f := range found {
		for _, member := range f.members {
			if f.Name == objects.Name && !slices.Contains([]string{"class", "name", "bbox"}, member.Name) {
				objects.members = append(objects.members, member)
			}
		}
	}
	if content := root.fields["content"]; content != nil {
		features = []proposal{content.mediaFeature("content"), {Feature: schema.Feature{Name: "path", DType: schema.String}}}
	}
	return append(features, objects)
}
