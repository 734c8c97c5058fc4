package sources

import (
	"context"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
)

// FindTable returns the files of an input that every worker reads whole, each at one version, and a hash of their content.
func FindTable(ctx context.Context, spec *schema.Spec, input schema.Input) (files []File, _ string, err error) {
	files, err = Find(ctx, &schema.Spec{Dir: spec.Dir, Input: input}, FindOptions{Exclude: spec.Output.Dir})
	if err != nil {
		return nil, "", err
	}
	hash := xxh3.New()
	for i, file := range files {
		if file.IsPipe {
			return nil, "", fmt.Errorf("%s is a pipe, and it may have to be read more than once", display.Escape(file.Name()))
		}
		if files[i], err = file.Absolute(); err != nil {
			return nil, "", err
		}
		// The name counts too, since that is a field of a file which is read whole.
		_, _ = fmt.Fprintln(hash, files[i].BelowRoot(), file.Size, files[i].Fields()) // a hash takes all
		if err := storage.CopyTo(ctx, hash, files[i].Path); err != nil {
			return nil, "", err
		}
	}
	return files, fmt.Sprintf("%x", hash.Sum128().Bytes()), nil
}
