package npy

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/storage/archive"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// WriteAll puts each wanted array of a .npy or .npz file on a tape, as a member of the open object.
func WriteAll(tape *values.Tape, content []byte, options feed.Options) error {
	if !archive.IsZip(content) {
		tape.Key(Field)
		return Write(tape, content)
	}
	members, err := archive.Read(archive.Source{ReaderAt: bytes.NewReader(content), Size: int64(len(content))})
	if err != nil {
		return err
	}
	room := int64(options.MaxRecordSize)
	for _, member := range members {
		name := strings.TrimSuffix(member.Name, ".npy")
		if !options.Wants(name) {
			continue
		}
		if room -= member.Size; room < 0 {
			return feed.TooLarge(options.MaxRecordSize)
		}
		tape.Key(name)
		if err := writeMember(tape, &member); err != nil {
			return fmt.Errorf("%s: %w", display.Excerpt(name), err)
		}
	}
	return nil
}

func writeMember(tape *values.Tape, member *archive.Member) error {
	r, err := member.Open(0)
	if err != nil {
		return err
	}
	array, err := io.ReadAll(r)
	if err := cmp.Or(err, r.Close(), member.Verify(context.Background())); err != nil {
		return err
	}
	return Write(tape, array)
}
