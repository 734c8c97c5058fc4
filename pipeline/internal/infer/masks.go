package infer

import (
	"context"
	"slices"

	"github.com/recordmill/recordmill/internal/rules/imagehead"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
)

// hasMasks reports whether most of the images outside the folders of masks have a partner there.
func hasMasks(ctx context.Context, input schema.Input, files []sources.File) bool {
	images := 0
	for _, file := range files {
		if imagehead.HasName(file.Path) {
			images++
		}
	}
	input.Format = "masks"
	if images == 0 {
		return false
	}
	found, _ := sources.Find(ctx, &schema.Spec{Input: input}, sources.FindOptions{}) // without any, it is another layout
	paired := slices.DeleteFunc(slices.Clone(found), func(f sources.File) bool { return f.Partner == nil })
	return 2*len(paired) > len(found) && len(found) < images
}

// maskFeatures proposes an image and its mask.
func maskFeatures(files []sources.File, root *shape) []proposal {
	mask := proposal{Feature: schema.Feature{Name: "mask", Type: schema.Mask}, comment: "it follows any resize of the image"}
	mask.Optional = slices.ContainsFunc(files, func(f sources.File) bool { return f.Partner == nil })
	return []proposal{root.field("content").mediaFeature("content"), mask, {Feature: schema.Feature{Name: "path", DType: schema.String}}}
}
