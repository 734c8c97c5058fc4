package serializer

import (
	"cmp"
	"context"

	"github.com/recordmill/recordmill/internal/feed"
	"github.com/recordmill/recordmill/internal/imagehead"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/specs"
)

// putFile stores bytes given as such, or those of the file that a string names.
func (s *Serializer) putFile(r values.Reader, l *leaf) *Error {
	isPath := (s.token.Kind == values.String || s.token.Kind == values.Cell) && !l.feature.Base64
	if isPath && s.file.skipPaths {
		return nil
	}
	data, fault := s.bytesValue(r, l)
	if fault != nil {
		return fault
	}
	if isPath {
		ctx := s.file.ctx
		if ctx == nil {
			ctx = context.Background()
		}
		room := cmp.Or(s.file.limit, feed.DefaultMaxRecordSize) - int64(len(l.values))
		var err error
		if data, err = storage.ReadInside(ctx, cmp.Or(l.feature.Root, s.file.dir, "."), string(data), room); err != nil {
			if !storage.IsRefusal(err) {
				s.file.failure = err
			}
			return l.fault(kindFile, "%v", err)
		}
	}
	if l.feature.Type == specs.Image {
		if fault := l.checkImage(data); fault != nil {
			return fault
		}
	}
	l.putBytes(data)
	return nil
}

func (l *leaf) checkImage(data []byte) *Error {
	head, err := imagehead.Read(data)
	if err != nil {
		return l.fault(kindFile, "%v", err)
	}
	if l.feature.Shape == nil {
		return nil
	}
	got := [3]int{head.Height, head.Width, head.Channels}
	for i, want := range l.feature.Shape[l.feature.SequenceRank:] {
		if want != specs.Unknown && want != got[i] {
			return l.fault(kindShape, "want an image with %s %d, got the shape [%d, %d, %d]",
				[3]string{"height", "width", "channels"}[i], want, got[0], got[1], got[2])
		}
	}
	return nil
}
