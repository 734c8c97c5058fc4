package sources

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/sources/internal/annotated"
	"github.com/recordmill/recordmill/internal/sources/internal/npy"
	"github.com/recordmill/recordmill/internal/sources/internal/webdataset"
	"github.com/recordmill/recordmill/internal/sources/internal/wholefile"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

func namesOf(file File) (wholefile.Names, error) {
	if file.IsPipe {
		return wholefile.Names{}, errors.New("this format needs regular files, not a pipe")
	}
	dir, err := storage.Abs(storage.Dir(file.Path))
	return wholefile.Names{Path: filepath.ToSlash(file.BelowRoot()), Name: storage.Base(file.Path), Folder: storage.Base(dir)}, err
}

func openWholeFile(o *Opened, options feed.Options) (feed.Reader, error) {
	names, err := namesOf(o.piece.File)
	return wholefile.Open(new(o.file()), names, options, nil), err
}

// partner returns the piece's, or nil.
func (o *Opened) partner() *feed.File {
	if o.piece.Partner == nil {
		return nil
	}
	return new((&Opened{ctx: o.ctx, piece: Whole(*o.piece.Partner), settings: withoutProgress(o.settings)}).file())
}

func openVOC(o *Opened, options feed.Options) (feed.Reader, error) {
	names, err := namesOf(*cmp.Or(o.piece.Partner, &o.piece.File))
	return annotated.Open(o.partner(), new(o.file()), names, annotated.VOC, "", o.settings.Input.Encoding, options), err
}

func openYOLO(o *Opened, options feed.Options) (feed.Reader, error) {
	names, err := namesOf(o.piece.File)
	labels := display.Escape(cmp.Or(o.piece.Partner, new(File)).Path)
	return annotated.Open(new(o.file()), o.partner(), names, annotated.YOLO, labels, o.settings.Input.Encoding, options), err
}

func openWithMask(o *Opened, options feed.Options) (feed.Reader, error) {
	names, err := namesOf(o.piece.File)
	return annotated.OpenWithMask(new(o.file()), o.partner(), names, options), err
}

func openWebDataset(o *Opened, options feed.Options) (feed.Reader, error) {
	stream := binaryInput{o}.Stream()
	if o.piece.Start > 0 {
		rest, err := o.openAt(o.piece.Start, -1)
		if err != nil {
			return nil, err
		}
		stream, o.closers = rest, append(o.closers, rest.Close)
	}
	return webdataset.Open(bufio.NewReaderSize(stream, 8<<10), o.piece.Start, o.end(), o.sampleOptions(options)), nil
}

// cutWebDataset must pass over every header, which is worth it only for a file of many ranges.
func cutWebDataset(o *Opened, size int64) ([]int64, error) {
	if o.piece.Size < 32*size {
		return nil, nil
	}
	file := o.file().Seekable()
	o.closers = append(o.closers, file.Close)
	return webdataset.Cuts(io.NewSectionReader(file, 0, o.piece.Size), size)
}

func openArrays(o *Opened, options feed.Options) (feed.Reader, error) {
	return npy.OpenInput(o.ctx, binaryInput{o}, options)
}

// openArrayFile makes one record of a file's arrays.
func openArrayFile(o *Opened, options feed.Options) (feed.Reader, error) {
	names, err := namesOf(o.piece.File)
	file := o.file()
	more := func(tape *values.Tape) (cause, err error) {
		if file.Size > int64(options.MaxRecordSize) {
			return feed.TooLarge(options.MaxRecordSize), nil
		}
		content := make([]byte, file.Size)
		if _, err := file.ReadAt(content, 0); err != nil && file.Size > 0 {
			return nil, err
		}
		return npy.WriteAll(tape, content, options), nil
	}
	return wholefile.Open(&file, names, options, more), err
}

// ArrayNames returns those of a .npz file.
func ArrayNames(ctx context.Context, file File) ([]string, error) {
	return npy.Names((&Opened{ctx: ctx, piece: Whole(file), settings: new(Settings)}).file())
}

// KeyField holds the key of a WebDataset's sample.
const KeyField = webdataset.KeyField

// IsImageField reports whether a field of a WebDataset is an image's extension and no more.
func IsImageField(field string) bool { return webdataset.IsImage(field) }

// WebDatasetKey returns the key under which a member of a tar file would join a record, or "".
func WebDatasetKey(member string) string {
	key, _ := webdataset.SplitName(member)
	return key
}
