package publish

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// ErrConfirmed ends a build that has given the dataset which is there.
var ErrConfirmed = errors.New("the dataset is up to date")

// Confirm is for a target that Confirms. It returns nil if the next dataset is to replace the old one.
// If they are the same, the old one gets the new seals.
func (o *Output) Confirm(ctx context.Context, target Target, next *shards.Manifest) error {
	old, err := shards.ReadManifest(ctx, o.Dir)
	if err != nil {
		return err
	}
	refuse := func(why string) error { return &shards.Refusal{Message: display.Escape(o.Dir) + ": " + why} }
	const doubt = "the input, which has been copied or replaced, does not give the dataset that is there, but delete or compact may be why; "
	// The spec may be worded otherwise. Lists of lost records name the input's place, and nothing goes with them.
	hasSameRecords := reflect.DeepEqual(old.Splits, next.Splits) && hasFilesOf(old, next, filenames.Source, filenames.Spec, filenames.Rejected, filenames.Dropped)
	switch {
	case hasSameRecords && hasFilesOf(old, next, filenames.Source, filenames.Spec) && old.Read == next.Read && old.Rejected == next.Rejected:
		old.Seals, old.NamedSeals = next.Seals, next.NamedSeals
		return cmp.Or(o.Amend(ctx, *old), ErrConfirmed)
	case old.Deletions != nil:
		return refuse(doubt + "--force builds it anew, without its rules of deletion")
	case hasSameRecords || target.MayReplace:
		return nil
	case old.Has(filenames.History):
		return refuse(doubt + "--overwrite replaces it")
	}
	return refuse("a different dataset is there: the input has changed, though each file has its old size and time; --overwrite replaces it")
}

func hasFilesOf(m, other *shards.Manifest, except ...string) bool {
	has := map[shards.File]bool{}
	for _, file := range m.Files {
		has[file] = true
	}
	return !slices.ContainsFunc(other.Files, func(file shards.File) bool { return !has[file] && !slices.Contains(except, file.Name) })
}
