package sources

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
)

// growingFormats have whole records from the start of a file on. In others, such as Parquet, two files may begin alike by one column.
var growingFormats = []string{formatJSONL, formatCSV, formatTSV, formatText, formatTFRecord}

// MayGrow reports whether, to judge by its name, a file is one that a program may add records to.
func MayGrow(file File, input schema.Input) bool {
	if file.IsPipe || file.Partition != nil || file.IsMember() || file.IsInDataset || input.PerFile || input.Python != "" {
		return false
	}
	name := cmp.Or(input.Format, formatByName(file.Path))
	return name == "" || slices.Contains(growingFormats, name)
}

// Beginning returns the first bytes of a file that may grow, or nil if they may be no records, as a table's header is not.
func Beginning(ctx context.Context, file File, size int64) ([]byte, error) {
	content, err := storage.Open(ctx, file.Path, file.Version, 0, min(size, file.Size))
	if err != nil {
		return nil, err
	}
	head, err := io.ReadAll(content)
	if err = cmp.Or(err, content.Close()); err != nil {
		return nil, err
	}
	binary := findFormat(func(f format) bool { return f.hasMagic != nil && f.hasMagic(head) }).name
	_, afterFirstLine, _ := bytes.Cut(head, []byte("\n"))
	if binary == formatTFRecord || binary == "" && (len(afterFirstLine) > 0 || bytes.HasPrefix(head, []byte("{"))) {
		return head, nil
	}
	return nil, nil
}
