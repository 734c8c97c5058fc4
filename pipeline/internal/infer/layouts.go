package infer

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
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
	var members []outline
	isDocument := false
	probe, small := &sample{}, *settings
	small.MaxRecordSize = smallDocument
	probe.onJSON = func(at feed.Place, text []byte, isWhole bool) {
		isDocument = at.Key == 0
		if isDocument {
			members = outlineOf(text)
		}
		if !isWhole {
			keys = slices.Clone(recordsKeys)
			for _, match := range listPattern.FindAllSubmatch(text, 1) {
				keys = append(keys, string(match[1]))
			}
		}
	}
	if file.IsPipe || linesPattern.MatchString(file.Path) || probe.read(ctx, file, &small, 2) != nil || probe.format != "json" && probe.format != "jsonl" {
		return
	}
	if probe.lists > 0 && probe.lists == probe.bad && probe.records == 0 {
		settings.Input.Orient = "values"
	}
	if !isDocument || probe.records+probe.bad != 1 {
		return
	}
	for _, name := range probe.root.names {
		if list := probe.root.fields[name]; list.has(aList) && list.element.has(anObject) && (len(probe.root.names) == 1 || slices.Contains(recordsKeys, name)) {
			keys = append(keys, name)
		}
	}
	try := func(input schema.Input, fits func(*shape) bool) bool {
		trial, s := *settings, &sample{}
		trial.Input.Format, trial.Input.Records, trial.Input.Orient = input.Format, input.Records, input.Orient
		if input.Format == "coco" {
			trial.Wants = new(cocoFilter).wants
		}
		if s.read(ctx, file, &trial, 100) != nil || s.records == 0 || !fits(&s.root) {
			return false
		}
		*settings = trial
		return true
	}
	isAnnotated := func(root *shape) bool { return root.field("annotations").inner().has(anObject) }
	always, orient := func(*shape) bool { return true }, orientOf(members)
	if try(schema.Input{Format: "coco"}, isAnnotated) || orient == "split" && try(schema.Input{Orient: orient}, always) {
		return
	}
	for _, key := range append([]string{questionsPath}, keys...) {
		if try(schema.Input{Records: key}, always) {
			return
		}
	}
	if orient != "" {
		try(schema.Input{Orient: orient}, always)
	}
}

// className makes text fit for a class: one line, with no space around it.
func className(text string) string { return strings.Join(strings.Fields(text), " ") }

// fileFeatures proposes an image or a file, and a class for each folder.
func fileFeatures(files []sources.File, root *shape, found []proposal, warn func(string)) []proposal {
	content := proposal{Feature: schema.Feature{Name: "content", DType: schema.Bytes}}
	if seen := root.field("content"); seen.isMedia() {
		content = seen.mediaFeature("content")
		if seen.notMedia > 0 {
			noun := map[schema.Type]string{schema.Image: "bad image", schema.Audio: "bad audio file", schema.Video: "bad video"}[content.Type]
			warn(fmt.Sprintf("%s would need --max_bad_records; the first is %s", display.Count(seen.notMedia, noun), seen.firstNotMedia))
		}
	}
	if seen := &root.field("content").media; content.Type != schema.Audio && (len(seen.sounds) > 0 || seen.compressed > 0) {
		warn("some of the files are sounds; to decode them, give their paths alone, or a feature of the type audio")
	}
	return slices.Concat([]proposal{content}, placeFeatures(files), slices.DeleteFunc(found, func(f proposal) bool {
		return slices.Contains([]string{"path", "name", "folder", "content", "image", "audio", "label"}, f.Name)
	}))
}

// placeFeatures proposes a file's path, after a class if its folder tells one.
func placeFeatures(files []sources.File) (features []proposal) {
	folders, splits, path := map[string]bool{}, map[string]bool{}, schema.Feature{Name: "path", DType: schema.String}
	for _, file := range files {
		dir, _ := storage.Abs(storage.Dir(file.Path)) // the file has been read
		folders[storage.Base(dir)], splits[file.Split] = true, true
		if !utf8.ValidString(file.Path) {
			path.DType = schema.Bytes
		}
	}
	if len(folders) > 1 && !maps.Equal(folders, splits) {
		features = append(features, folderLabel(slices.Sorted(maps.Keys(folders))))
	}
	return append(features, proposal{Feature: path})
}

// folderLabel names the classes for their folders.
func folderLabel(folders []string) proposal {
	label := proposal{Feature: schema.Feature{Name: "label", Type: schema.ClassLabel, From: []string{"folder"}, Names: folders}}
	for _, folder := range folders {
		if !utf8.ValidString(folder) || className(folder) == "" {
			return proposal{Feature: schema.Feature{Name: "folder", DType: schema.Bytes}, comment: "no label, since a folder's name is no text"}
		}
		label.IDs = append(label.IDs, schema.LabelID{ID: folder, Name: className(folder)})
		if className(folder) != folder {
			label.Names = nil
		}
	}
	if label.Names != nil {
		label.IDs = nil
	}
	return label
}
