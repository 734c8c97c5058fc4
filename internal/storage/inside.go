package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"

	"github.com/recordmill/recordmill/internal/support/display"
)

var (
	errOutside  = errors.New("the path leads outside the feature's root")
	errURL      = errors.New("a URL in a record is never fetched; download the files, or give an archive of them as the feature's root")
	errNotFile  = errors.New("it is not a regular file")
	errTooLarge = errors.New("the file makes the record too large; --max_record_size raises the limit")
)

// IsBadPath reports whether an error of ReadInside is the name's fault, and not a failure of storage.
func IsBadPath(err error) bool {
	for _, cause := range []error{errOutside, errURL, errNotFile, errTooLarge, fs.ErrNotExist, syscall.ENOTDIR, syscall.ENAMETOOLONG} {
		if errors.Is(err, cause) {
			return true
		}
	}
	return false
}

// ReadInside reads a file whose name comes from data, and so must not lead out of root.
// It returns the file's path and version too, and its path even if it is missing.
func ReadInside(ctx context.Context, root, name string, limit int64) (data []byte, file Info, err error) {
	file, path, err := FindInside(ctx, root, name)
	if err == nil {
		data, err = ReadFound(ctx, file, path, limit)
	}
	return data, file, err
}

// FindInside is the first half of ReadInside. It also returns the path without links.
func FindInside(ctx context.Context, root, name string) (file Info, path string, err error) {
	if path, err = confine(root, name); err == nil {
		file, err = Stat(ctx, path)
	}
	file.Path = Join(Resolve(root, name))
	switch {
	case errors.Is(err, fs.ErrNotExist) && strings.Contains(name, `\`):
		return FindInside(ctx, root, strings.ReplaceAll(name, `\`, "/")) // it was written on Windows
	case err == nil && (file.IsDir || file.IsPipe):
		err = describe("read", path, errNotFile)
	}
	return file, path, err
}

// ReadFound is the second half.
func ReadFound(ctx context.Context, file Info, path string, limit int64) ([]byte, error) {
	if file.Size > limit {
		return nil, errTooLarge
	}
	return ReadVersion(ctx, file.withPath(path))
}

func (i Info) withPath(path string) Info {
	i.Path = path
	return i
}

func isNotAFolder(err error) bool { return errors.Is(err, syscall.ENOTDIR) }

func confine(root, name string) (string, error) {
	outside := fmt.Errorf("%w, %s", errOutside, display.Escape(root))
	root, err := Abs(root)
	if err != nil {
		return "", err
	}
	path := Join(Resolve(root, name))
	if _, _, isInArchive := cutAtArchive(root + "/"); IsWeb(name) || IsWeb(root) && !isInArchive {
		return "", errURL
	}
	if _, ok := Below(root, path); !ok || strings.ContainsRune(name, 0) {
		return "", outside
	}
	if IsBucket(root) {
		return path, nil
	}
	realRoot, err := withoutLinks(root)
	if err != nil {
		return "", describe("read", root, err)
	}
	realPath, err := withoutLinks(path)
	if !errors.As(err, new(*fs.PathError)) && err != nil && !isNotAFolder(err) {
		err = errNotFile // a loop of links
	}
	if err != nil {
		return "", describe("read", path, err)
	}
	if _, ok := Below(realRoot, realPath); !ok {
		return "", outside
	}
	return realPath, nil
}
