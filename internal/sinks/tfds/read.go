package tfds

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
)

// A storedConnector is a feature in features.json. One of its fields is set.
type storedConnector struct {
	FeaturesDict *struct{ Features map[string]storedConnector }
	Sequence     *struct{ Feature storedConnector }
	Tensor       *struct {
		Shape           storedShapeProto
		DType, Encoding string
		Optional        bool
	}
	ClassLabel  *struct{ NumClasses json.Number }
	Translation *struct {
		Languages                   []string
		VariableLanguagesPerExample bool
	}
	Image *struct{ Shape storedShapeProto }
	Audio *struct {
		Shape      storedShapeProto
		DType      string
		LazyDecode bool
	}
	BoundingBox *struct{ BBoxFormat string }
	Text        *struct{}
}

type storedShapeProto struct{ Dimensions []json.Number }

func (s storedShapeProto) dims() (dims []int) {
	for _, dim := range s.Dimensions {
		length, _ := dim.Int64()
		dims = append(dims, int(length))
	}
	return dims
}

// ReadSpec describes a dataset that TFDS wrote. It returns nil if that has a feature of a kind that specs do not.
func ReadSpec(ctx context.Context, dir string) (*schema.Spec, error) {
	var root storedConnector
	var info struct{ Name, Version string }
	err := storage.ReadJSON(ctx, storage.Join(dir, filenames.Features), &root)
	if err == nil {
		err = storage.ReadJSON(ctx, storage.Join(dir, filenames.Info), &info)
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, storage.ErrNotJSON) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	spec := &schema.Spec{Name: strings.ToLower(info.Name), Version: info.Version, Features: root.feature("").Features}
	for _, leaf := range spec.Leaves() {
		if leaf.Feature.Type != schema.ClassLabel {
			continue
		}
		names, err := storage.ReadFile(ctx, storage.Join(dir, leaf.LabelsFile()))
		if err == nil {
			leaf.Feature.Names, leaf.Feature.NumClasses = strings.Split(strings.TrimSpace(string(names)), "\n"), 0
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	if spec.Validate() != nil {
		return nil, nil
	}
	return spec, nil
}

// feature gives one of an unknown kind no dtype, which makes the spec invalid.
func (c storedConnector) feature(name string) schema.Feature {
	f := schema.Feature{Name: name}
	switch {
	case c.FeaturesDict != nil:
		for _, member := range slices.Sorted(maps.Keys(c.FeaturesDict.Features)) {
			f.Features = append(f.Features, c.FeaturesDict.Features[member].feature(member))
		}
	case c.Sequence != nil:
		f = c.Sequence.Feature.feature(name)
		f.SequenceRank++
		if f.Shape != nil {
			f.Shape = append([]int{schema.Unknown}, f.Shape...)
		}
	case c.Tensor != nil:
		f.DType, f.Optional = schema.DType(strings.NewReplacer("object", "string", "bool_", "bool").Replace(c.Tensor.DType)), c.Tensor.Optional
		f.Encoding = schema.Encoding(strings.TrimPrefix(cmp.Or(c.Tensor.Encoding, "none"), "none"))
		f.Shape = c.Tensor.Shape.dims()
	case c.ClassLabel != nil:
		count, _ := c.ClassLabel.NumClasses.Int64()
		f.Type, f.NumClasses = schema.ClassLabel, int(count)
	case c.Translation != nil && !c.Translation.VariableLanguagesPerExample:
		for _, language := range c.Translation.Languages {
			f.Features = append(f.Features, schema.Feature{Name: language, Type: schema.Text})
		}
	case c.Image != nil:
		f.Type, f.Shape = schema.Image, c.Image.Shape.dims()
		if slices.Equal(f.Shape, imageShape(new(schema.Feature))) {
			f.Shape = nil
		}
	case c.Audio != nil && !c.Audio.LazyDecode:
		// Its samples may have any dtype, and lie outside those of type audio.
		f.DType, f.Shape = schema.DType(c.Audio.DType), c.Audio.Shape.dims()
	case c.BoundingBox != nil && cmp.Or(c.BoundingBox.BBoxFormat, "REL_YXYX") == "REL_YXYX":
		f.Type = schema.BBox
	case c.Text != nil:
		f.Type = schema.Text
	}
	return f
}
