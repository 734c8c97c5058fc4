package infer

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
)

var arrayPattern = regexp.MustCompile(`(?i)^(?:(\w+)_(` + splitWords + `)|(` + splitWords + `)_(\w+))$`)

// arraySplits returns the splits of a .npz file whose arrays are named as x_train and x_test are.
func arraySplits(ctx context.Context, given []schema.Split, files []sources.File) (splits []schema.Split) {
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
		if !slices.ContainsFunc(splits, func(s schema.Split) bool { return s.Name == split }) {
			splits = append(splits, schema.Split{Name: split, Paths: given[0].Paths, Fields: map[string]string{}, IsNamed: true})
		}
		splits[slices.IndexFunc(splits, func(s schema.Split) bool { return s.Name == split })].Fields[field] = name
	}
	if len(splits) < 2 || slices.ContainsFunc(splits, func(s schema.Split) bool { return len(s.Fields) != len(splits[0].Fields) }) {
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
