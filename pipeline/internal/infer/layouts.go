package infer

import (
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/feed"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/specs"
)

const (
	questionsPath = "data/paragraphs/qas"
	// smallDocument is the most of a JSON file that is read to see whether it is one record.
	smallDocument = 1 << 20
)

var (
	recordsKeys  = []string{"data", "records", "rows", "items", "results", "examples", "features", "value"}
	linesPattern = regexp.MustCompile(`(?i)\.(jsonl|ndjson)(\.\w+)?$`)
	listPattern  = regexp.MustCompile(`"([^"\\/]+)"\s*:\s*\[\s*\{`)
)

// recognise finds where a JSON file that is one object keeps its records, by trying the layouts that it might have.
func recognise(ctx context.Context, file sources.File, settings *sources.Settings) {
	var keys []string
	isDocument := false
	probe, small := &sample{}, *settings
	small.MaxRecordSize = smallDocument
	probe.onJSON = func(at feed.Place, text []byte, isWhole bool) {
		isDocument = at.Key == 0
		if !isWhole {
			keys = slices.Clone(recordsKeys)
			for _, match := range listPattern.FindAllSubmatch(text, 1) {
				keys = append(keys, string(match[1]))
			}
		}
	}
	if file.IsPipe || linesPattern.MatchString(file.Path) || probe.read(ctx, file, &small, 2) != nil || probe.format != "json" && probe.format != "jsonl" || !isDocument || probe.records+probe.bad != 1 {
		return
	}
	for _, name := range probe.root.names {
		if list := probe.root.fields[name]; list.has(aList) && list.element.has(anObject) && (len(probe.root.names) == 1 || slices.Contains(recordsKeys, name)) {
			keys = append(keys, name)
		}
	}
	try := func(input specs.Input, fits func(*shape) bool) bool {
		trial, s := *settings, &sample{}
		trial.Input.Format, trial.Input.Records = input.Format, input.Records
		if input.Format == "coco" {
			trial.Wants = wantedOfCOCO
		}
		if s.read(ctx, file, &trial, 100) != nil || s.records == 0 || !fits(&s.root) {
			return false
		}
		*settings = trial
		return true
	}
	hasBoxes := func(root *shape) bool { return root.field("annotations").inner().fields["bbox"] != nil }
	if try(specs.Input{Format: "coco"}, hasBoxes) {
		return
	}
	for _, key := range append([]string{questionsPath}, keys...) {
		if try(specs.Input{Records: key}, func(*shape) bool { return true }) {
			return
		}
	}
}

// wantedOfCOCO leaves out the outlines, which are most of a file.
func wantedOfCOCO(path ...string) bool {
	return len(path) < 2 || slices.Contains([]string{"id", "bbox", "area", "iscrowd"}, path[1])
}

// cocoFeatures turns the annotations into labelled boxes.
func cocoFeatures(ctx context.Context, file sources.File, settings sources.Settings, root *shape, found []proposal) []proposal {
	label := proposal{Feature: specs.Feature{Name: "label", Type: specs.ClassLabel, From: []string{"category_id"}}}
	categories := &sample{onJSON: func(_ feed.Place, text []byte, _ bool) {
		var category struct {
			ID   json.Number
			Name string
		}
		if json.Unmarshal(text, &category) == nil {
			label.IDs = append(label.IDs, specs.LabelID{ID: category.ID.String(), Name: strings.TrimSpace(category.Name)})
		}
	}}
	settings.Input, settings.Wants = specs.Input{Records: "categories", Encoding: settings.Input.Encoding}, func(...string) bool { return false }
	if categories.read(ctx, file, &settings, -1) != nil || label.IDs == nil {
		label.Type, label.DType = "", specs.Int64
	}
	box := proposal{Feature: specs.Feature{Name: "bbox", Type: specs.BBox, Layout: "xywh", Size: []string{"width", "height"}}}
	for i, f := range found {
		if f.Name == "annotations" {
			others := slices.DeleteFunc(f.members, func(m proposal) bool { return m.Name == "bbox" || m.Name == "category" })
			found[i].Name, found[i].From, found[i].members = "objects", []string{f.Name}, append([]proposal{label, box}, others...)
		}
	}
	if root.fields["file_name"] == nil {
		return found
	}
	image := specs.Feature{Name: "image", Type: specs.Image, From: []string{"file_name"}, Root: "images"}
	return append(found, proposal{Feature: image, isLeftOut: true, comment: "to store the pictures, set root to their folder"})
}

// fileFeatures proposes an image or a file, and a class for each folder.
func fileFeatures(files []sources.File, root *shape, found []proposal) []proposal {
	content := proposal{Feature: specs.Feature{Name: "content", DType: specs.Bytes}}
	if !root.field("content").notImage {
		content.Feature = specs.Feature{Name: "image", Type: specs.Image, From: []string{"content"}}
	}
	features := []proposal{content}
	folders := map[string]bool{}
	for _, file := range files {
		dir, _ := storage.Abs(storage.Dir(file.Path)) // the file has been read
		folders[storage.Base(dir)] = true
	}
	if len(folders) > 1 {
		label := specs.Feature{Name: "label", Type: specs.ClassLabel, From: []string{"folder"}, Names: slices.Sorted(maps.Keys(folders))}
		features = append(features, proposal{Feature: label})
	}
	features = append(features, proposal{Feature: specs.Feature{Name: "path", DType: specs.String}})
	return append(features, slices.DeleteFunc(found, func(f proposal) bool {
		return slices.Contains([]string{"path", "name", "folder", "content", "image", "label"}, f.Name)
	})...)
}
