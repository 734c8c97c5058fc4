package sources

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources/internal/webdataset"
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

// Beginning returns the first 64 KiB of a file that may grow, decompressed. That of a WebDataset is one of its MemberBeginnings.
// It returns nil if they may be no records, as a table's header is not, or are damaged, which the build will report.
func Beginning(ctx context.Context, file File, input schema.Input) (beginning []byte, err error) {
	if input.Format == formatWebDataset {
		return tarBeginning(ctx, file, input)
	}
	err = lookInto(ctx, file, input, func(content *peeked) error {
		if beginsWithRecord(content.head, file, input) {
			beginning = content.head
		}
		return nil
	})
	return beginning, err
}

func beginsWithRecord(head []byte, file File, input schema.Input) bool {
	if input.Python != "" && isBinary(head) {
		return false
	}
	if binary := formatByMagic(head); binary != "" {
		return binary == formatTFRecord
	}
	_, afterFirstLine, hasLine := bytes.Cut(head, []byte("\n"))
	isText := cmp.Or(input.Format, formatByName(file.Path)) == formatText || input.Python != ""
	return len(afterFirstLine) > 0 || hasLine && isText || bytes.HasPrefix(head, []byte("{"))
}

// tarBeginning takes the largest of the first members, since labels are often alike.
func tarBeginning(ctx context.Context, file File, input schema.Input) (beginning []byte, err error) {
	const candidates = 4
	seen, largest := 0, int64(0)
	err = MemberBeginnings(ctx, file, input, func(size int64, own []byte) bool {
		if size > largest {
			largest, beginning = size, own
		}
		seen++
		return seen < candidates
	})
	return beginning, err
}

// MemberBeginnings visits the name and first 64 KiB of each file of a WebDataset's samples, which stay the same however it is packed again.
// It ends when visit returns false, or at damage, which the build will report.
func MemberBeginnings(ctx context.Context, file File, input schema.Input, visit func(size int64, beginning []byte) bool) error {
	return lookInto(ctx, file, input, func(content *peeked) error {
		return webdataset.EachFile(content.from(0), func(name string, size int64, member io.Reader) (bool, error) {
			start, err := io.ReadAll(io.LimitReader(member, headSize))
			return err == nil && visit(size, slices.Concat([]byte(name+"\x00"), start)), err
		})
	})
}

// lookInto shows a file's content, decompressed. Damage is no error here.
func lookInto(ctx context.Context, file File, input schema.Input, look func(*peeked) error) error {
	ctx, cancel := context.WithCancel(ctx)
	o := &Opened{ctx: ctx, piece: Whole(file), settings: &Settings{Input: input}}
	content, _, err := o.openContent()
	if err == nil {
		err = look(content)
	}
	cancel()      // or closing would read the rest of an archive's member
	_ = o.Close() // the build checks the whole file
	if err = Explain(file, err); errors.As(err, new(*DataError)) {
		return nil
	}
	return err
}
