package publish

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/recordmill/recordmill/internal/checksum"
	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/filenames"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
)

// Existing is what stands in an output folder.
type Existing struct {
	// Manifest is nil where there is no dataset.
	Manifest *shards.Manifest
	// Foreign names a file that Recordmill did not write, if there is one.
	Foreign string
	// Damage says how the dataset is not whole, if it is not.
	Damage string
	names  []string
}

// Look finds what is in the folder. It checks every file's size, and the checksum of any that is newer than the manifest.
func (o *Output) Look(ctx context.Context) (e Existing, err error) {
	entries, err := storage.List(ctx, o.Dir)
	if err != nil {
		return e, err
	}
	found := map[string]storage.Info{}
	for _, entry := range entries {
		if name := storage.Base(entry.Path); !o.worksInside() || name != workName && name != "lost+found" {
			found[name], e.names = entry, append(e.names, name)
		}
	}
	if manifest, ok := found[filenames.Manifest]; ok {
		if e.Manifest, err = shards.ReadManifest(ctx, o.Dir); err != nil {
			return e, err
		}
		delete(found, filenames.Manifest)
		for _, file := range e.Manifest.AllFiles() {
			if e.Damage == "" {
				if e.Damage, err = damageOf(ctx, file, found[file.Name], manifest.Modified); err != nil {
					return e, err
				}
			}
			if !found[file.Name].IsDir {
				delete(found, file.Name)
			}
		}
	}
	if i := slices.IndexFunc(e.names, func(name string) bool { return found[name].Path != "" }); i >= 0 {
		e.Foreign = e.names[i]
	}
	return e, nil
}

// CheckReplaceable refuses a folder that holds files of others.
func (e Existing) CheckReplaceable(dir string) error {
	if e.Foreign == "" {
		return nil
	}
	return &shards.Refusal{Message: fmt.Sprintf("%s holds %s, which is no part of a Recordmill dataset; move it, or choose another --output",
		display.Escape(dir), display.Quote(e.Foreign))}
}

func damageOf(ctx context.Context, want shards.File, got storage.Info, published time.Time) (string, error) {
	switch {
	case got.Path == "":
		return want.Name + " is missing", nil
	case got.Size != want.Bytes:
		return want.Name + " has the wrong size", nil
	case !got.Modified.After(published):
		return "", nil
	}
	sum, err := checksum.OfFile(ctx, got.Path, nil)
	if err == nil && sum.CRC32C != want.CRC32C {
		return want.Name + " has the wrong checksum", nil
	}
	return "", err
}
