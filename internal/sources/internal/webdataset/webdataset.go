// Package webdataset makes a record of the files that share a key: those that follow one another in a tar file, or some in a folder.
package webdataset

import (
	"archive/tar"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/storage/archive"
	"github.com/recordmill/recordmill/internal/support/display"
)

// KeyField holds what a record's files have in common: their path up to the first dot of their names.
const KeyField = "__key__"

// SplitName returns a file's key and field, or "" for a file that belongs to no record.
func SplitName(name string) (key, field string) {
	dir, base := path.Split(name)
	stem, field, _ := strings.Cut(base, ".")
	top, _, _ := strings.Cut(name, "/")
	if stem == "" || field == "" || len(top) >= 4 && strings.HasPrefix(top, "__") && strings.HasSuffix(top, "__") {
		return "", ""
	}
	return dir + stem, strings.ToLower(field)
}

// A file is the next one of the archive, whose content is still to be read.
type file struct {
	key, field   string
	offset, size int64
	isHardLink   bool
}

type files struct {
	*archive.Tar
	file
	// seen has a hash of each key so far, which is smaller than most keys.
	seen map[xxh3.Uint128]struct{}
	err  error
}

func newFiles(stream io.Reader, offset int64) files {
	return files{Tar: archive.NewTar(stream, offset), seen: map[xxh3.Uint128]struct{}{}}
}

func (f *files) advance() {
	previous := f.key
	f.file = file{}
	for f.key == "" && f.err == nil {
		var header *tar.Header
		header, f.err = f.Next()
		if f.err == nil && (header.Typeflag == tar.TypeReg || header.Typeflag == tar.TypeLink) {
			f.file = file{offset: f.Start, size: header.Size, isHardLink: header.Typeflag == tar.TypeLink}
			f.key, f.field = SplitName(header.Name)
		}
	}
	if f.err == nil && f.key != previous {
		f.err = f.noteKey()
	}
}

// noteKey refuses a key that comes again. That is no bad record, since its first part has been taken for a whole one.
func (f *files) noteKey() error {
	hash := xxh3.HashString128(f.key)
	if _, isSeen := f.seen[hash]; !isSeen {
		f.seen[hash] = struct{}{}
		return nil
	}
	return &feed.Fault{
		Place: feed.Place{Unit: feed.Offset, N: f.offset},
		Err: fmt.Errorf("the key %s comes twice, with other keys between; "+
			"a record's files must follow one another, as tar --sort=name writes them", display.Quote(f.key)),
	}
}

// Cuts returns the offsets of records that lie at least so many bytes apart, after the first.
// It passes over the whole file, and so refuses a key that comes in two of its pieces.
func Cuts(r io.Reader, size int64) (cuts []int64, _ error) {
	f := newFiles(r, 0)
	for key, next := "", size; f.err == nil; key = f.key {
		f.advance()
		if f.err == nil && f.key != key && f.offset >= next {
			cuts, next = append(cuts, f.offset), f.offset+size
		}
	}
	if f.err == io.EOF {
		return cuts, nil
	}
	return nil, f.err
}

type reader struct {
	files
	end     int64
	options Options
}

// Open reads a stream that is at the offset of a record, up to the records that begin at end.
func Open(stream io.Reader, offset, end int64, options Options) feed.Reader {
	r := &reader{files: newFiles(stream, offset), end: end, options: options}
	r.advance()
	return r
}

func (r *reader) Next(w *feed.Workspace) (feed.Chunk, error) {
	var samples []sample
	for r.err == nil && r.offset < r.end && len(w.Buffer)+512*len(samples) < feed.ChunkSize {
		samples = append(samples, r.readSample(w))
	}
	if r.err != nil && r.err != io.EOF {
		return nil, r.err
	} else if samples == nil {
		return nil, io.EOF
	}
	return func(sink feed.Sink) (int64, error) {
		for i, more := 0, true; more && i < len(samples); i++ {
			more = samples[i].send(sink, w, &r.options)
		}
		return 0, nil
	}, nil
}

func (r *reader) readSample(w *feed.Workspace) sample {
	s := sample{key: r.key, place: feed.Place{Unit: feed.Offset, N: r.offset, Key: r.offset}}
	for ; r.err == nil && r.key == s.key; r.advance() {
		if s.cause != nil || !r.options.wants(r.field) {
			continue
		}
		if r.isHardLink {
			s.cause = fmt.Errorf("its .%s file is a hard link; write the tar with --hard-dereference", display.Excerpt(r.field))
		}
		if _, r.err = io.ReadFull(r.Tar, s.add(w, r.field, r.size, r.options.MaxRecordSize)); r.err == io.ErrUnexpectedEOF {
			r.err = r.Damage("is cut off")
		}
	}
	return s
}

func (r *reader) Close() error { return nil }
