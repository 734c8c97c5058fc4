package storage

import (
	"context"
	"errors"
	"os"
	"slices"
	"syscall"
)

// Rename moves a local file or folder.
func Rename(ctx context.Context, from, to string) error {
	return do(ctx, "rename", to, func(store) error { return os.Rename(from, to) })
}

// Link gives a local file a second name. Where the file system cannot, the error matches errors.ErrUnsupported.
func Link(ctx context.Context, from, to string) error {
	return do(ctx, "link", to, func(store) error { return unsupportedIf(os.Link(from, to), syscall.EPERM, syscall.EXDEV) })
}

// Exchange swaps two local folders in one step. Where the system cannot, the error matches errors.ErrUnsupported.
func Exchange(ctx context.Context, a, b string) error {
	return do(ctx, "exchange", b, func(store) error {
		return unsupportedIf(exchange(a, b), syscall.EINVAL, syscall.EXDEV, syscall.EBUSY)
	})
}

func unsupportedIf(err error, causes ...error) error {
	if slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) }) {
		return errors.ErrUnsupported
	}
	return err
}

// SyncDir makes the names in a local folder durable. In a bucket they already are.
func SyncDir(ctx context.Context, dir string) error {
	if IsBucket(dir) || !canSyncFolders {
		return nil
	}
	file, err := os.Open(dir)
	if err == nil {
		err = errors.Join(unsupportedIf(syncFile(ctx, file), syscall.EINVAL), file.Close())
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return describe("sync", dir, err)
}

// Sync makes a local Scratch file durable after all.
func Sync(ctx context.Context, path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		err = errors.Join(syncFile(ctx, file), file.Close())
	}
	return describe("sync", path, err)
}
