//go:build cloud

package cloud

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"testing"

	"github.com/recordmill/recordmill/integration/internal/rig"
	"github.com/recordmill/recordmill/internal/storage"
)

func TestEveryStoreKeepsTheSameContract(t *testing.T) {
	t.Run("local", func(t *testing.T) { keepsContract(t, t.TempDir()) })
	onEachCloud(t, func(t *testing.T, cloud *rig.Cloud) { keepsContract(t, cloud.NewBucket(t, nil).URL("dir")) })
}

func keepsContract(t *testing.T, dir string) {
	ctx, path := t.Context(), storage.Join(dir, "a b+%.txt")
	want := func(what string, got, want any) {
		t.Helper()
		err, _ := got.(error)
		if wanted, isError := want.(error); isError && !errors.Is(err, wanted) || !isError && fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s: got %.100v, want %.100v", what, got, want)
		}
	}
	read := func(version string, offset, length int64) any {
		r, err := storage.Open(ctx, path, version, offset, length)
		if err != nil {
			return err
		}
		data, err := io.ReadAll(r)
		if err = errors.Join(err, r.Close()); err != nil {
			return err
		}
		return string(data)
	}
	names := func() (names []string) {
		infos, err := storage.List(ctx, dir)
		rig.Must(t, err)
		for _, info := range infos {
			names = append(names, fmt.Sprint(storage.Base(info.Path), ":", info.IsDir))
		}
		return names
	}
	version := func() string {
		info, err := storage.Stat(ctx, path)
		rig.Must(t, err)
		return info.Version
	}

	want("a missing file", read("", 0, -1), fs.ErrNotExist)
	want("a missing folder", names(), "[]")
	want("deleting what is missing", storage.Remove(ctx, path), nil)

	rig.Must(t, storage.WriteFile(ctx, path, storage.Exclusive, []byte("0123456789")))
	first := version()
	want("a second exclusive write", storage.WriteFile(ctx, path, storage.Exclusive, []byte("late")), fs.ErrExist)
	want("a range", read(first, 2, 3), "234")
	want("the rest", read(first, 7, -1), "789")
	want("a range past the end", read(first, 8, 100), "89")
	want("a range at the end", read(first, 10, -1), "")

	large := bytes.Repeat([]byte("0123456789abcdef"), 17<<16+1) // three parts
	rig.Must(t, storage.WriteFile(ctx, path, storage.Replace, large))
	want("a large file", read("", 0, -1) == string(large), true)
	want("a version that was replaced", read(first, 0, -1), storage.ErrChanged)
	rig.Must(t, storage.RemoveVersion(ctx, path, first))
	want("after deleting another version", names(), "[a b+%.txt:false]")
	second := version()
	rig.Must(t, storage.RemoveVersion(ctx, path, second))
	want("a version that was deleted", read(second, 0, -1), storage.ErrChanged)

	w, err := storage.Create(ctx, path, storage.Durable, 0)
	rig.Must(t, err)
	w.Abort()
	want("an aborted file", read("", 0, -1), fs.ErrNotExist)

	rig.Must(t, storage.WriteFile(ctx, storage.Join(dir, "work", "x"), storage.Scratch, nil))
	rig.Must(t, storage.WriteFile(ctx, storage.Join(dir, "work", "y"), storage.Scratch, nil))
	rig.Must(t, storage.Place(ctx, storage.Join(dir, "work", "x"), path))
	want("an empty file that was placed", read("", 0, -1), "")
	want("a listing", names(), "[a b+%.txt:false work:true]")
	rig.Must(t, storage.RemoveAll(ctx, storage.Join(dir, "work")))
	_, err = storage.Stat(ctx, storage.Join(dir, "work", "y"))
	want("a file of a deleted folder", err, fs.ErrNotExist)
}
