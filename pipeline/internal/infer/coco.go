package infer

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/feed"
)

// A cocoFilter leaves out the outlines, which are most of a file, and notes that there are some.
type cocoFilter struct{ hasOutlines bool }

func (c *cocoFilter) wants(path ...string) bool {
	if len(path) < 2 {
		return true
	}
	c.hasOutlines = c.hasOutlines || path[1] == "segmentation"
	return !slices.Contains([]string{"segmentation", "polygons", "points", "image_id", "category_id"}, path[1])
}

// cocoLabel reads the classes by their ids or, since those may differ between files, by their names.
func cocoLabel(ctx context.Context, files []sources.File, encoding string) proposal {
	label := proposal{Feature: schema.Feature{Name: "label", Type: schema.ClassLabel, From: []string{"category_id"}}}
	names, isAmbiguous := map[string]string{}, false
	var byName []schema.LabelID
	categories := &sample{onJSON: func(_ feed.Place, text []byte, _ bool) {
		var category struct {
			ID   json.RawMessage
			Name string
		}
		if json.Unmarshal(text, &category) != nil {
			return
		}
		id := strings.Trim(string(category.ID), `"`)
		name := cmp.Or(className(category.Name), id)
		if names[id] == "" {
			names[id], label.IDs = name, append(label.IDs, schema.LabelID{ID: id, Name: name})
		}
		if own := (schema.LabelID{ID: category.Name, Name: name}); !slices.Contains(byName, own) {
			byName = append(byName, own)
		}
		isAmbiguous = isAmbiguous || names[id] != name
	}}
	settings := &sources.Settings{
		Input: schema.Input{Records: "categories", Encoding: encoding}, MaxRecordSize: schema.DefaultMaxRecordSize, Wants: func(...string) bool { return false },
	}
	for _, file := range files[:min(len(files), sampleFiles)] {
		_ = categories.read(ctx, file, settings, -1) // a file may have none
	}
	if isAmbiguous {
		label.From, label.IDs = []string{"category"}, byName
	} else if label.IDs == nil {
		label.Type, label.DType = "", schema.Int64
	}
	return label
}

// cocoFeatures turns the annotations that have boxes into labelled ones. Captions and panoptic segments stay as they are.
func (p *proposer) cocoFeatures(label proposal, hasOutlines bool, root *shape, found []proposal) []proposal {
	box := proposal{Feature: schema.Feature{Name: "bbox", Type: schema.BBox, Layout: "xywh", Size: []string{"width", "height"}}}
	for i := range found {
		f := &found[i]
		if f.Name != "annotations" {
			continue
		}
		if root.fields[f.Name].inner().fields["bbox"] != nil {
			others := slices.DeleteFunc(f.members, func(m proposal) bool { return m.Name == "bbox" || m.Name == "category" })
			label.Name = freeName(label.Name, others)
			f.Name, f.From, f.members = freeName("objects", found), []string{f.Name}, append([]proposal{label, box}, others...)
		}
		if hasOutlines {
			outlines := proposal{Feature: schema.Feature{Name: "segmentation", Type: schema.JSON, Default: "null"}, isLeftOut: true}
			p.note(&outlines, featurePlace{key: f.Name + "/" + outlines.Name}, "left out, since outlines are large; its line in the spec would keep them as JSON, and type: mask beside the image would draw them")
			polygons := schema.Feature{Name: "polygons", DType: schema.Float32, SequenceRank: 2, Default: "[]"}
			f.members = append(f.members, outlines, proposal{Feature: polygons, isLeftOut: true, comment: "or as lists of x and y, in pixels"})
		}
	}
	if root.fields["file_name"] == nil {
		return found
	}
	image := schema.Feature{Name: "image", Type: schema.Image, From: []string{"file_name"}, Root: "images"}
	return append(found, proposal{Feature: image, isLeftOut: true, comment: "to store the pictures, set root to their folder"})
}
