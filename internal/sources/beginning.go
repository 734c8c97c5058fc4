package sources

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"slices"

	"github.com/recordmill/recordmill/internal/schema"
)

// growingFormats have whole records from the start of a file on. In others, such as Parquet, two files may begin alike by one column.
var growingFormats = []string{formatJSONL, formatJSON, formatCSV, formatTSV, formatText, formatTFRecord, formatWebDataset}

// MayGrow reports whether, to judge by its name, a file is one that a program may add records to.
func MayGrow(file File, input schema.Input) bool {
	if file.IsPipe || file.Partition != nil || file.SuffixLength > 0 || file.IsInDataset || input.PerFile {
		return false
	}
	name := cmp.Or(input.Format, formatByName(file.Path))
	return name == "" || slices.Contains(growingFormats, name)
}

// Beginning returns the first 64 KiB of a file that may grow, decompressed, or of a WebDataset its first members.
// It returns nil if they may be no records, as a table's header is not, or are damaged, which the build will report.
func Beginning(ctx context.Context, file File, input schema.Input) ([]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	o := &Opened{ctx: ctx, piece: Whole(file), settings: &Settings{Input: input}}
	content, _, err := o.openContent()
	cancel()      // or closing would read the rest of an archive's member
	_ = o.Close() // the build checks the whole file
	if err = Explain(file, err); errors.As(err, new(*DataError)) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	head, binary := content.head, formatByMagic(content.head)
	_, afterFirstLine, hasLine := bytes.Cut(head, []byte("\n"))
	isText := cmp.Or(input.Format, formatByName(file.Path)) == formatText || input.Python != ""
	hasRecord := len(afterFirstLine) > 0 || hasLine && isText || bytes.HasPrefix(head, []byte("{"))
	if input.Python != "" && isBinary(head) {
		return nil, nil
	}
	if input.Format == formatWebDataset {
		return firstMembers(head), nil
	}
	if binary == formatTFRecord || binary == "" && hasRecord {
		return head, nil
	}
	return nil, nil
}

// firstMembers returns the names and content at the start of a tar, without the times and owners that packing it again would change.
// It takes so little that any kind of header leaves room for it in the head.
func firstMembers(head []byte) (beginning []byte) {
	const mostMembers, mostBytes = 4, 32 << 10
	members := tar.NewReader(bytes.NewReader(head))
	for taken := 0; taken < mostMembers; {
		header, err := members.Next()
		if err != nil {
			break
		} else if header.Typeflag == tar.TypeReg {
			content, _ := io.ReadAll(members) // the head may end in it
			beginning = slices.Concat(beginning, []byte(path.Clean(header.Name)), content)
			taken++
		}
	}
	return beginning[:min(len(beginning), mostBytes)]
}
