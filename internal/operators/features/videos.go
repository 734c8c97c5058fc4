package features

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/operators/video"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// framesAndFile returns a video's sequence of images, and then an unstored feature for its file.
func framesAndFile(f schema.Feature) []schema.Feature {
	file := f
	file.Unstored, file.Length = true, schema.Length{}
	return append(f.Finished(), file)
}

func (m *nodeMaker) videoNode(asked schema.Feature) operator.Node {
	s, first := m.step, m.next
	m.next += 2
	s.videos[first] = &video.Feature{Asked: asked, Key: s.leaves[first].Key, Frames: s.columns[first], File: s.columns[first+1]}
	if !asked.Unstored {
		s.keys[s.columns[first]] = s.leaves[first].Key
	}
	return operator.Node{Feature: asked.Finished()[0], Column: s.columns[first]}
}

// findTimes gives each video the columns of its start and its end.
func (s *step) findTimes() {
	for _, v := range s.videos {
		v.Start, v.End = s.secondsNamed(v, "start", v.Asked.Media.Start), s.secondsNamed(v, "end", v.Asked.Media.End)
	}
}

func (s *step) secondsNamed(v *video.Feature, key, name string) operator.Column {
	if name == "" {
		return operator.NoColumn
	}
	i := s.leafNamed(strings.ReplaceAll(name, ".", "/"))
	if i = max(i, s.leafNamed(name)); i < 0 || len(s.leaves[i].Shape) > 0 || s.leaves[i].Feature.Type != "" || s.leaves[i].DType.IsBytes() {
		s.site.Problems.Add(v.Asked.Position(key), "feature %s: %s must name a feature that holds a number of seconds", display.Quote(v.Key), key)
		return operator.NoColumn
	}
	return s.columns[i]
}

// checkDecoder fails if the step has a video and nothing to decode it with.
func (s *step) checkDecoder(ctx context.Context) error {
	for _, leaf := range slices.Sorted(maps.Keys(s.videos)) {
		if err := s.videos[leaf].Check(ctx); err != nil {
			return err
		}
	}
	return nil
}
