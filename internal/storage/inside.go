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
	errNotFile  = errors.New("it is not a regular file")
	errTooLarge = errors.New("the file makes the record too large; --max_record_size raises the limit")
)

// IsBadPath reports whether an error of ReadInside is the name's fault, and not a failure of storage.
func IsBadPath(err error) bool {
	for _, cause := range []error{errOutside, errNotFile, errTooLarge, fs.ErrNotExist, syscall.ENOTDIR, syscall.ENAMETOOLONG} {
		if errors.Is(err, cause) {
			return true
		}
	}
	return false
}

// ReadInside reads a file whose name comes from data, and so must not lead out of root.
// It returns the file's path and version too, and its path even if it is missing.
func ReadInside(ctx context.Context, root, name string, limit int64) (data []byte, file Info, err error) {
	data, file, err = readInside(ctx, root, name, limit)
	if errors.Is(err, fs.ErrNotExist) && strings.Contains(name, `\`) {
		return readInside(ctx, root, strings.ReplaceAll(name, `\`, "/"), limit) // it was written on Windows
	}
	return data, file, err
}

func readInside(ctx context.Context, root, name string, limit int64) (data []byte, file Info, err error) {
	path, err := confine(root, name)
	if err == nil {
		file, err = Stat(ctx, path)
	}
	file.Path = Join(Resolve(root, name))
	switch {
	case err != nil:
	case file.IsDir || file.IsPipe:
		err = describe("read", path, errNotFile)
	case file.Size > limit:
		err = errTooLarge
	default:
		data, err = ReadVersion(ctx, file.withPath(path))
	}
	return data, file, err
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
