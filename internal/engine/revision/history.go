package revision

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"strconv"
	"time"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/shards"
)

// Now returns the time for an entry of a history. SOURCE_DATE_EPOCH stands in for it, as in other tools whose results can be reproduced.
func Now() time.Time {
	if seconds, err := strconv.ParseInt(os.Getenv("SOURCE_DATE_EPOCH"), 10, 64); err == nil {
		return time.Unix(seconds, 0).UTC()
	}
	return time.Now().UTC().Truncate(time.Second)
}

// WriteHistory returns a file with a change, after the history of the dataset in dir unless that is "".
func WriteHistory(ctx context.Context, folder *parts.Folder, dir string, change shards.Change) (parts.File, error) {
	var earlier []byte
	changes := []shards.Change{change}
	if dir != "" {
		var err error
		if earlier, err = storage.ReadFile(ctx, storage.Join(dir, filenames.History)); errors.Is(err, fs.ErrNotExist) {
			changes, err = afterFirstBuild(ctx, dir, change)
		}
		if err != nil {
			return parts.File{}, err
		}
	}
	return folder.Write(int64(len(earlier)), func(w io.Writer) error {
		_, err := w.Write(earlier)
		lines := json.NewEncoder(w)
		lines.SetEscapeHTML(false)
		for _, change := range changes {
			err = cmp.Or(err, lines.Encode(change))
		}
		return err
	})
}

// afterFirstBuild returns the history of a dataset that has had none.
func afterFirstBuild(ctx context.Context, dir string, change shards.Change) ([]shards.Change, error) {
	changes, err := shards.ReadHistory(ctx, dir)
	if err != nil {
		return nil, err
	}
	if changes[0].Time.After(change.Time) {
		changes[0].Time = change.Time
	}
	return append(changes, change), nil
}

// Record adds a change to the draft's history, which goes on from the output's unless it is new.
func (d *Draft) Record(ctx context.Context, change *shards.Change, isNew bool) (err error) {
	dir := d.output.Dir
	if isNew {
		dir = ""
	}
	change.Records = d.Records()
	d.Files[filenames.History], err = WriteHistory(ctx, d.Folder, dir, *change)
	return err
}
