package cloud

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"testing"

	"gocloud.dev/blob/memblob"

	"github.com/recordmill/recordmill/internal/storage"
)

// The engine's tests run on the bucket in memory, so it must answer as the code for the clouds does.
func TestTheBucketInMemoryAnswersAsThisOneDoes(t *testing.T) {
	const root = "s3://contract"
	t.Cleanup(func() { storage.UseClients(Open) })
	t.Run("memory", func(t *testing.T) { checkContract(storage.WithMemoryBucket(t.Context(), root), t, root) })

	b := &bucket{Bucket: memblob.OpenBucket(nil), root: root}
	storage.UseClients(func(context.Context, string, bool) (storage.Bucket, error) { return b, nil })
	t.Run("cloud", func(t *testing.T) { checkContract(t.Context(), t, root) })
}

func checkContract(ctx context.Context, t *testing.T, root string) {
	want := func(got, want error) {
		t.Helper()
		if !errors.Is(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
	wantNames := func(want ...string) {
		t.Helper()
		infos, err := storage.List(ctx, root+"/d")
		var got []string
		for _, info := range infos {
			got = append(got, storage.Base(info.Path))
		}
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %q, %v, want %q", got, err, want)
		}
	}
	file := root + "/d/a"
	want(storage.WriteFile(ctx, file, storage.Exclusive, []byte("content")), nil)
	want(storage.WriteFile(ctx, file, storage.Exclusive, []byte("other")), fs.ErrExist)
	want(storage.Place(ctx, file, root+"/d/e/1"), nil)
	want(storage.Place(ctx, file, root+"/d/e/2"), nil)
	want(storage.Place(ctx, file, root+"/d/e/2"), fs.ErrExist)
	want(storage.Place(ctx, root+"/none", root+"/d/b"), fs.ErrNotExist)
	wantNames("a", "e")

	info, err := storage.Stat(ctx, file)
	want(err, nil)
	r, err := storage.Open(ctx, file, info.Version, 3, 2)
	want(err, nil)
	if data, err := io.ReadAll(r); errors.Join(err, r.Close()) != nil || string(data) != "te" {
		t.Errorf("got %q, %v", data, err)
	}
	_, err = storage.Open(ctx, file, "0", 0, -1)
	want(err, storage.ErrChanged)

	want(storage.RemoveVersion(ctx, file, "0"), nil)
	want(storage.RemoveAll(ctx, root+"/d/e"), nil)
	wantNames("a")
	want(storage.RemoveVersion(ctx, file, info.Version), nil)
	wantNames()
}
