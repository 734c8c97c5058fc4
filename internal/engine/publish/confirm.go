package publish

import (
	"context"
	"errors"
	"slices"

	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// ErrConfirmed ends a build that has given the dataset which is there.
var ErrConfirmed = errors.New("the dataset is up to date")

// Confirm is for a target that Confirms. It returns nil if the next dataset is another, and may replace the old one.
// If they are the same, the old one gets the new seals.
func (o *Output) Confirm(ctx context.Context, target Target, next *shards.Manifest) error {
	old, err := shards.ReadManifest(ctx, o.Dir)
	switch {
	case err != nil:
		return err
	case isSameContent(old, next):
		old.Seals, old.NamedSeals = next.Seals, next.NamedSeals
		if err := o.Amend(ctx, *old); err != nil {
			return err
		}
		return ErrConfirmed
	case target.MayReplace:
		return nil
	}
	return &shards.Refusal{Message: display.Escape(o.Dir) +
		": a different dataset is there: the input has changed, though each file has its old size and time; --overwrite replaces it"}
}

// isSameContent leaves aside the files that follow from the spec's wording and the input's place.
func isSameContent(a, b *shards.Manifest) bool {
	content := func(m *shards.Manifest) []shards.File {
		return slices.DeleteFunc(m.AllFiles(), func(file shards.File) bool {
			return slices.Contains([]string{filenames.Source, filenames.Spec, filenames.Rejected, filenames.Dropped}, file.Name)
		})
	}
	return slices.Equal(content(a), content(b)) && a.Rejected == b.Rejected && a.Read == b.Read
}
