package storage

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/recordmill/recordmill/internal/support/display"
)

// ReadFile returns a whole file.
func ReadFile(ctx context.Context, path string) ([]byte, error) {
	return ReadAtMost(ctx, path, 1<<31)
}

// ReadAtMost returns a whole file, or an error if it is larger than limit.
func ReadAtMost(ctx context.Context, path string, limit int64) ([]byte, error) {
	r, err := Open(ctx, path, "", 0, -1)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err == nil && int64(len(data)) > limit {
		err = describe("read", path, errors.New("it is larger than "+display.Bytes(limit)))
	}
	return data, errors.Join(err, r.Close())
}

// ReadVersion returns a whole file whose size is known.
func ReadVersion(ctx context.Context, file Info) ([]byte, error) {
	r, err := Open(ctx, file.Path, file.Version, 0, -1)
	if err != nil {
		return nil, err
	}
	// Reading on to the end has a bucket's checksum compared.
	data := bytes.NewBuffer(make([]byte, 0, file.Size+bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(r, file.Size+1))
	return data.Bytes(), cmp.Or(err, r.Close())
}

// CopyTo writes a whole file to w.
func CopyTo(ctx context.Context, w io.Writer, path string) error {
	r, err := Open(ctx, path, "", 0, -1)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, r)
	return cmp.Or(err, r.Close())
}

// WriteFile creates a whole file.
func WriteFile(ctx context.Context, path string, mode Mode, data []byte) error {
	w, err := Create(ctx, path, mode, int64(len(data)))
	if err != nil {
		return err
	}
	defer w.Abort()
	if _, err := w.Write(data); err != nil {
		return err
	}
	return w.Commit()
}

// ErrNotJSON is the error of ReadJSON for a file that was read but not understood.
var ErrNotJSON = errors.New("the file is damaged")

// ReadJSON reads a file into value.
func ReadJSON(ctx context.Context, path string, value any) error {
	data, err := ReadFile(ctx, path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, value); err != nil {
		return describe("read", path, fmt.Errorf("%w: %w", ErrNotJSON, err))
	}
	return nil
}

// WriteJSON creates a file from value.
func WriteJSON(ctx context.Context, path string, mode Mode, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return WriteFile(ctx, path, mode, data)
}
